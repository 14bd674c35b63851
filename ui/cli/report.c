#include "ui/cli/commands.h"
#include "ui/cli/subject.h"
#include "ui/report/sections.h"

#include <stdlib.h>

/* A fault is what a report is for, so only a failure to write it is an error. */
static int measure_and_write(Subject *subject, CellList cells, const BenchOptions *bench)
{
    const Options *options = subject->options;
    RunLimits limits = USUAL_RUN_LIMITS;
    limits.cell_seconds = bench->cell_seconds;
    if (cells.count)
        subject_measure(subject, cells, bench, limits);
    Verdict verdict = subject_conclude(subject);
    Document document = {0};
    add_whole_node(&document, subject->session.machine, verdict, options->statistics);
    if (!subject_write(subject, &document))
        return EXIT_FAILURE;
    if (options->output)
        warn(textf("wrote %s", options->output));
    return EXIT_SUCCESS;
}

int run_report(const Options *options)
{
    Subject subject;
    CellList cells = {0};
    BenchOptions bench = options->bench;
    bench.spare_busy_gpus = !options->force;
    Problem problem = subject_open(&subject, options, !options->passive);
    if (!problem && !options->passive)
        problem = subject_cells(&subject, &bench, &cells);
    int status = problem ? refuse(options, problem) : measure_and_write(&subject, cells, &bench);
    subject_close(&subject);
    return status;
}
