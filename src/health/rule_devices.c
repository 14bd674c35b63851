/* GPUs that are missing, busy or untested, and error counters. */
#include "base/memory.h"
#include "base/number.h"
#include "health/rules.h"
#include "model/route.h"

#include <stdlib.h>

static void report_states(Judge *judge, DeviceState state, const char *code, const char *what)
{
    DeviceList found = {0};
    const char *evidence = NULL;
    for (int i = 0; i < judge->gpus.count; i++) {
        const Device *gpu = &judge->machine->devices[judge->gpus.items[i]];
        if (gpu->state != state)
            continue;
        add_device_once(&found, judge->gpus.items[i]);
        evidence = text_or(evidence,
                           textf("%s at %s: %s", gpu->id, text_or(gpu->pci, "an unknown address"),
                                 text_or(gpu->reason, device_state_names[state])));
    }
    if (found.count)
        report(judge, code, SEVERITY_CRITICAL, found, textf("%s: %s", names_of(judge, found), what),
               evidence);
}

static void judge_count(Judge *judge)
{
    int expected = judge->policy->expected_gpus, count = judge->gpus.count;
    const char *source = expected == 1 ? "was expected" : "were expected";
    if (expected == UNKNOWN && judge->baseline) {
        expected = machine_count(judge->baseline, IS_ACCELERATOR);
        source = expected == 1 ? "is in the baseline" : "are in the baseline";
    }
    if (count < expected)
        report(
            judge, "gpu-count", SEVERITY_CRITICAL, (DeviceList){0},
            textf("%d %s%s found where %d %s", count,
                  accelerator_title(judge->baseline && !count ? judge->baseline : judge->machine),
                  plural(count), expected, source),
            textf("present: %s", names_of(judge, judge->gpus)));
}

static void judge_errors(Judge *judge, int index)
{
    const Device *device = &judge->machine->devices[index];
    const int64_t counts[] = {device->new_pcie_errors, device->new_fabric_errors};
    const char *evidence = NULL;
    for (int fabric = 0; fabric < 2; fabric++)
        if (counts[fabric] >= GREATER(judge->policy->error_count, 1))
            evidence = text_join(
                evidence, ", ",
                textf("%lld new %s errors", (long long)counts[fabric],
                      fabric ? link_kind_title(fabric_total(judge->machine, index).kind) : "PCIe"));
    if (evidence)
        report(judge, "link-errors", SEVERITY_WARNING, one_device(index),
               textf("%s's link errors rose during the test", device_place(judge->machine, index)),
               evidence);
}

static void judge_busy(Judge *judge)
{
    DeviceList busy = {0};
    int processes = 0;
    for (int i = 0; i < judge->gpus.count; i++) {
        int count = judge->machine->devices[judge->gpus.items[i]].processes;
        if (count > 0)
            add_device_once(&busy, judge->gpus.items[i]);
        processes += GREATER(count, 0);
    }
    if (busy.count)
        report(judge, "gpu-busy", SEVERITY_INFO, busy,
               textf("%s %s busy", names_of(judge, busy), busy.count == 1 ? "is" : "are"),
               textf("the driver lists %d other process%s", processes, processes == 1 ? "" : "es"));
}

static void judge_skipped(Judge *judge)
{
    enum { MOST_REASONS = 6 };
    const char *reasons[MOST_REASONS], *evidence = NULL;
    int skipped = 0, reason_count = 0;
    for (int i = 0; i < judge->machine->result_count; i++) {
        const Result *result = &judge->machine->results[i];
        if (result->status != STATUS_SKIPPED)
            continue;
        skipped++;
        int known = 0;
        while (known < reason_count && !text_equal(reasons[known], result->reason))
            known++;
        if (known == reason_count && reason_count < MOST_REASONS)
            evidence = text_join(evidence, "; ", reasons[reason_count++] = result->reason);
    }
    if (skipped)
        report(
            judge, "not-tested", SEVERITY_INFO, (DeviceList){0},
            textf("%d cell%s skipped, and not passed", skipped, skipped == 1 ? " was" : "s were"),
            evidence);
}

void judge_devices(Judge *judge)
{
    report_states(judge, STATE_NO_DRIVER, "gpu-missing", "on PCI, but no driver serves it");
    report_states(judge, STATE_LOST, "gpu-missing", "lost to its driver");
    report_states(judge, STATE_MISMATCH, "driver-mismatch",
                  "the driver and its libraries differ in version");
    judge_count(judge);
    for (int i = 0; i < judge->machine->device_count; i++)
        judge_errors(judge, i);
    judge_busy(judge);
    judge_skipped(judge);
}
