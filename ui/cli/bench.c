#include "ui/cli/commands.h"
#include "ui/cli/subject.h"
#include "ui/report/sections.h"

#include <stdlib.h>

static void warn_of_busy_gpus(const Machine *machine, CellList cells)
{
    for (int device = 0; device < machine->device_count; device++) {
        bool wanted = false;
        for (int i = 0; i < cells.count && machine->devices[device].processes > 0; i++)
            wanted |= cells.items[i].src == device || cells.items[i].dst == device;
        if (wanted)
            warn(textf("%s is busy with other processes, so its figures may be low",
                       machine_id(machine, device)));
    }
}

static int measure_and_show(Subject *subject, CellList cells)
{
    const Options *options = subject->options;
    const Machine *machine = subject->session.machine;
    RunLimits limits = USUAL_RUN_LIMITS;
    limits.cell_seconds = options->bench.cell_seconds;
    warn_of_busy_gpus(machine, cells);
    if (options->from.count && options->operands.count)
        warn("with --from nothing is measured, and all of the file's results are shown");
    if (cells.count)
        subject_measure(subject, cells, &options->bench, limits);
    subject_conclude(subject);
    Document document = {0};
    add_title(&document, machine);
    document_say(&document, ROLE_MUTED, machine->host.settings);
    add_results(&document, machine, options->statistics);
    if (machine->result_count == 0)
        document_say(&document, ROLE_TEXT, "There are no results.");
    add_history(&document, machine, &subject->session.history);
    add_gaps(&document, machine);
    add_findings(&document, machine, SEVERITY_WARNING);
    add_notes(&document, machine);
    add_averages(&document, machine);
    return subject_write(subject, &document) ? subject_exit_code(subject) : EXIT_FAILURE;
}

int run_bench(const Options *options)
{
    Subject subject;
    CellList cells = {0};
    Problem problem = subject_open(&subject, options, true);
    if (!problem)
        problem = subject_cells(&subject, &options->bench, &cells);
    int status = problem ? refuse(options, problem) : measure_and_show(&subject, cells);
    subject_close(&subject);
    return status;
}
