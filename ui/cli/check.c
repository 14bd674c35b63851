#include "model/derive.h"
#include "probe/fleet/messages.h"
#include "ui/cli/commands.h"
#include "ui/cli/subject.h"
#include "ui/report/sections.h"

#include <stdlib.h>

/* Pairs that have peer access over PCIe are tried without it too, to see whether it helps. */
static CellList cells_to_check(const Machine *machine, BenchOptions bench)
{
    Selection all = selection_new(machine), pcie_peers = selection_new(machine);
    selection_add_all(all, machine);
    bool has_gpus = machine_count(machine, IS_ACCELERATOR) > 0;
    for (int src = 0; src < machine->device_count; src++) {
        for (int dst = 0; dst < machine->device_count; dst++) {
            const Path *path = machine_path(machine, src, dst);
            bool usable = !device_is(&machine->devices[src], IS_HOST) ||
                          machine->devices[src].state == STATE_READY;
            usable &= !device_is(&machine->devices[dst], IS_HOST) ||
                      machine->devices[dst].state == STATE_READY;
            *selection_at(all, src, dst) &=
                usable && (!has_gpus || category_of(machine, src, dst) != CPU_TO_CPU);
            *selection_at(pcie_peers, src, dst) = path->peer_access == ANSWER_YES &&
                                                  device_can(&machine->devices[src], CAN_STAGE) &&
                                                  class_is_pcie(path->class_name);
        }
    }
    CellList cells = {0};
    request_cells(machine, &bench, all, &cells);
    bench.no_peer = true;
    bench.modes = BIT(MODE_UNI);
    request_cells(machine, &bench, pcie_peers, &cells);
    free(all.cells);
    free(pcie_peers.cells);
    return cells;
}

static void measure(Subject *subject)
{
    const Options *options = subject->options;
    const Machine *machine = subject->session.machine;
    bool pointless =
        machine_count(machine, IS_ACCELERATOR) == 0 && subject->session.policy.expected_gpus != 0;
    if (options->passive || !machine->measurable || pointless)
        return;
    BenchOptions bench = options->bench;
    if (bench.bytes && bench.bytes < LINK_FILLING_BYTES)
        machine_note(subject->session.machine,
                     textf("copies of %s do not fill a link, so a slow one may go unnoticed; leave "
                           "--size out for a full check",
                           size_text(bench.bytes)));
    bench.spare_busy_gpus = !options->force;
    /* A hang must be found, and tried again alone, well before the time is up. */
    double left = subject->deadline - now_seconds();
    RunLimits limits = {.stall_seconds = CLAMP(left / 8, 0.5, 5),
                        .start_seconds = CLAMP(left / 2.5, 2, 30)};
    subject_measure(subject, cells_to_check(machine, bench), &bench, limits);
}

static void write_account(Output *output, const Subject *subject, Verdict verdict, double seconds)
{
    const Options *options = subject->options;
    const Machine *machine = subject->session.machine;
    Document document = {0};
    if (options->format == AS_TEXT) {
        write_nagios_line(output->stream, machine, verdict, seconds);
        add_title(&document, machine);
        add_findings(&document, machine, SEVERITY_INFO);
        add_gaps(&document, machine);
        add_notes(&document, machine);
        add_averages(&document, machine);
    } else {
        add_whole_node(&document, machine, verdict, false);
    }
    output_document(output, options, &document);
}

static int judge_and_show(Subject *subject)
{
    const Options *options = subject->options;
    const Machine *machine = subject->session.machine;
    Verdict verdict = subject_conclude(subject);
    double seconds = now_seconds() - subject->started;
    Output output;
    output_open(&output);
    if (options->format == AS_JSON)
        write_machine_json(output.stream, machine, &verdict, NULL);
    else if (options->format == AS_PROMETHEUS)
        write_prometheus(output.stream, machine, verdict, seconds);
    else if (options->format == AS_CSV)
        write_findings_csv(output.stream, machine, verdict);
    else
        write_account(&output, subject, verdict, seconds);
    if (!output_close(&output, options))
        return VERDICT_UNKNOWN;
    if (options->output)
        write_nagios_line(stdout, machine, verdict, seconds);
    return (int)verdict.status;
}

/* The record carries the verdict. A failing exit would make some launchers end the other nodes. */
static int run_for_fleet(const Options *options)
{
    Greeting greeting = greeting_of_this_process();
    send_greeting(&greeting);
    if (greeting.bystander)
        return EXIT_SUCCESS;
    Subject subject;
    Problem problem = subject_open(&subject, options, !options->passive);
    if (!problem) {
        measure(&subject);
        subject_conclude(&subject);
        send_snapshot(&greeting, subject.session.machine);
    }
    warn(problem ? textf("%s: %s", greeting.name, problem) : NULL);
    subject_close(&subject);
    return EXIT_SUCCESS;
}

int run_check(const Options *options)
{
    if (options->record)
        return run_for_fleet(options);
    Subject subject;
    Problem problem = subject_open(&subject, options, !options->passive);
    if (!problem)
        measure(&subject);
    int status = problem ? refuse(options, problem) : judge_and_show(&subject);
    subject_close(&subject);
    return status;
}
