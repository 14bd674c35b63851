#include "ui/cli/subject.h"

#include "base/interrupt.h"
#include "model/demo.h"
#include "model/snapshot.h"
#include "probe/import/import.h"

#include <math.h>
#include <stdlib.h>

/* A check must end inside the minute that Slurm gives a health check. */
static const double USUAL_CHECK_SECONDS = 50, USUAL_PROBE_SECONDS = 30, POLL_SECONDS = 0.02;

/*
 * The lock comes before the probe, which would otherwise take the other gputopo's worker for a
 * user's job. The worker starts its driver while the probe runs.
 */
static void prepare_to_measure(Subject *subject)
{
    double patience = subject->started + 0.8 * (subject->deadline - subject->started);
    while (!node_lock_try(&subject->session.lock) && now_seconds() < patience &&
           !interrupt_signal()) {
        progress_show(subject->options, "waiting for another gputopo to finish measuring", 0, 0);
        sleep_seconds(POLL_SECONDS);
    }
    subject->session.runner.many_flows = subject->options->bench.test == TEST_CONCURRENT;
    if (subject->session.lock.held && !getenv("HWLOC_FSROOT"))
        runner_wake(&subject->session.runner);
}

Problem subject_begin(Subject *subject, const Options *options, bool to_measure)
{
    *subject = (Subject){
        .options = options, .session = NEW_SESSION, .started = now_seconds(), .deadline = INFINITY};
    if (options->command == COMMAND_CHECK)
        subject->deadline =
            subject->started + (options->timeout > 0 ? options->timeout : USUAL_CHECK_SECONDS);
    Session *session = &subject->session;
    Machine *machine = NULL;
    Problem problem =
        options->baseline ? import_files(&options->baseline, 1, &subject->baseline) : NULL;
    if (!problem && options->from.count)
        problem = import_files(options->from.items, options->from.count, &machine);
    else if (!problem && options->demo)
        problem = demo_load(machine = machine_new(), options->demo);
    session->settings_path = options->settings;
    session->expected_gpus = options->expected_gpus;
    session->baseline = subject->baseline;
    interrupt_catch();
    if (machine)
        session_open(session, machine);
    if (machine || problem)
        return problem;
    if (to_measure)
        prepare_to_measure(subject);
    /* One pair that CUDA refuses would spoil all the flows that were planned beside it. */
    return session_open_local(session, options->command == COMMAND_DOCTOR ||
                                           options->bench.test == TEST_CONCURRENT);
}

Problem subject_open(Subject *subject, const Options *options, bool to_measure)
{
    Problem problem = subject_begin(subject, options, to_measure);
    if (problem)
        return problem;
    Session *session = &subject->session;
    bool bounds_probe = options->timeout > 0 &&
                        (options->command == COMMAND_TOPO || options->command == COMMAND_DOCTOR);
    double begun = now_seconds(),
           deadline = fmin(subject->deadline,
                           begun + (bounds_probe ? options->timeout : USUAL_PROBE_SECONDS));
    for (session_step(session); session->probing; session_step(session)) {
        if (interrupt_signal())
            return "interrupted";
        if (now_seconds() >= deadline)
            session_abandon_probe(session, deadline - begun);
        else
            session_wait(session, -1, deadline - now_seconds());
    }
    return NULL;
}

void subject_close(Subject *subject)
{
    session_close(&subject->session);
    machine_free(subject->baseline);
}

Problem subject_cells(const Subject *subject, const BenchOptions *bench, CellList *cells)
{
    const Machine *machine = subject->session.machine;
    const Arguments *pairs = &subject->options->operands;
    Selection selection = selection_new(machine);
    Problem problem = NULL;
    for (int i = 0; i < pairs->count && !problem; i++)
        problem = selection_add_pair(selection, machine, pairs->items[i]);
    if (pairs->count == 0)
        selection_add_all(selection, machine);
    if (!problem && !subject->options->from.count)
        request_cells(machine, bench, selection, cells);
    free(selection.cells);
    return problem;
}

static void show_progress(const Subject *subject)
{
    const Session *session = &subject->session;
    const Result *cell = runner_current_cell(&session->runner);
    if (!cell)
        return;
    const char *label = textf("%s%s%s", result_pair_text(session->machine, cell),
                              session->phase == PHASE_RETESTING ? ", again" : "",
                              session->machine->simulated ? " (simulated)" : "");
    if (session->history.count)
        label = textf("%s, run %d", label, session->history.items[session->history.count - 1].runs);
    progress_show(subject->options, label, session->runner.cells_done,
                  session->runner.plan.cells.count);
}

void subject_measure(Subject *subject, CellList cells, const BenchOptions *bench, RunLimits limits)
{
    Session *session = &subject->session;
    session->repeating = subject->options->repeats != 1;
    session->repeats_left = subject->options->repeats;
    session_measure(session, cells, bench, limits);
    bool cancelled = false;
    for (session_step(session); session->phase != PHASE_IDLE; session_step(session)) {
        if (!cancelled && (interrupt_signal() || now_seconds() >= subject->deadline)) {
            session_cancel(session, interrupt_signal() ? REASON_INTERRUPTED : REASON_OUT_OF_TIME);
            cancelled = true;
        }
        show_progress(subject);
        session_wait(session, -1,
                     cancelled ? POLL_SECONDS : fmin(0.1, subject->deadline - now_seconds()));
    }
    progress_clear();
}

Verdict subject_conclude(Subject *subject)
{
    const Options *options = subject->options;
    Session *session = &subject->session;
    bool only_converts = options->from.count && options->format == AS_JSON &&
                         options->command != COMMAND_CHECK && !options->baseline;
    if (!only_converts)
        session_judge(session);
    if (options->redact)
        machine_redact(session->machine);
    if (session->hurried)
        return (Verdict){VERDICT_UNKNOWN, textf("not tested: %s", session->trouble)};
    return health_verdict(session->machine, &session->policy);
}

bool subject_write(const Subject *subject, Document *document)
{
    const Options *options = subject->options;
    const Machine *machine = subject->session.machine;
    Output output;
    output_open(&output);
    if (options->format == AS_JSON)
        write_machine_json(output.stream, machine, NULL, &subject->session.history);
    else if (options->format != AS_CSV)
        output_document(&output, options, document);
    else if (options->command == COMMAND_DOCTOR)
        write_backends_csv(output.stream, machine);
    else if (options->command > COMMAND_TOPO && machine->result_count)
        write_results_csv(output.stream, machine);
    else
        write_paths_csv(output.stream, machine);
    document_free(document);
    return output_close(&output, options);
}

int subject_show(const Options *options, void (*describe)(Document *, const Subject *))
{
    Subject subject;
    Problem problem = subject_open(&subject, options, false);
    int status;
    if (problem) {
        status = refuse(options, problem);
    } else {
        Document document = {0};
        subject_conclude(&subject);
        describe(&document, &subject);
        status = subject_write(&subject, &document) && !subject.session.trouble ? EXIT_SUCCESS
                                                                                : EXIT_FAILURE;
    }
    subject_close(&subject);
    return status;
}

int subject_exit_code(const Subject *subject)
{
    const Session *session = &subject->session;
    if (subject->options->from.count || subject->options->passive)
        return session->trouble ? EXIT_FAILURE : EXIT_SUCCESS;
    int ok = 0, failed = 0;
    const char *reason = NULL;
    for (int i = 0; i < session->machine->result_count; i++) {
        const Result *result = &session->machine->results[i];
        ok += result->status == STATUS_OK;
        failed += result->status >= STATUS_FAILED;
        reason = text_or(reason, result->reason);
    }
    for (int i = 0; i < session->history.count && !failed; i++)
        failed += session->history.items[i].failures > 0;
    if (failed)
        warn(textf("%d cell%s failed or hung", failed, plural(failed)));
    else if (!ok)
        warn(textf("nothing was measured: %s", text_or(text_or(session->trouble, reason),
                                                       "this test has no cell for those pairs")));
    return failed || !ok ? EXIT_FAILURE : EXIT_SUCCESS;
}
