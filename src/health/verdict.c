#include "health/health.h"

const char *const verdict_names[] = {"ok", "warning", "critical", "unknown", NULL};
const char *const verdict_titles[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN", NULL};

int verdict_rank(VerdictStatus status)
{
    return (const int[]){0, 2, 3, 1}[status];
}

typedef struct {
    int ok, skipped, cut_short;
    const char *reason; /* why the first GPU without a result has none */
} Coverage;

static const char *why_untested(const Machine *machine, int gpu)
{
    const char *reason = NULL;
    for (int i = 0; i < machine->result_count; i++) {
        const Result *result = &machine->results[i];
        if (!key_involves(&result->key, gpu))
            continue;
        if (result->status != STATUS_SKIPPED)
            return NULL;
        if (!reason || result->key.src == result->key.dst)
            reason = text_or(result->reason, "its tests were skipped");
    }
    return reason;
}

/* A GPU that is hidden from this process belongs to another job, and is not ours to test. */
static Coverage coverage_of(const Machine *machine)
{
    Coverage coverage = {0};
    for (int i = 0; i < machine->result_count; i++) {
        const Result *result = &machine->results[i];
        coverage.ok += result->status == STATUS_OK;
        coverage.skipped += result->status == STATUS_SKIPPED;
        coverage.cut_short +=
            result->cause == CAUSE_OUT_OF_TIME || result->cause == CAUSE_INTERRUPTED;
    }
    for (int i = 0; i < machine->device_count && coverage.skipped && !coverage.reason; i++)
        if (machine_is(machine, i, IS_ACCELERATOR) &&
            (machine->devices[i].state != STATE_HIDDEN || !coverage.ok))
            coverage.reason = why_untested(machine, i);
    return coverage;
}

int health_unmeasured_gpus(const Machine *machine)
{
    bool measured[MAX_DEVICES] = {false};
    for (int i = 0; i < machine->result_count; i++)
        if (machine->results[i].status == STATUS_OK)
            measured[machine->results[i].key.src] = measured[machine->results[i].key.dst] = true;
    int count = 0;
    for (int i = 0; i < machine->device_count; i++)
        count += machine_is(machine, i, IS_ACCELERATOR) && !measured[i];
    return count;
}

static Verdict worst_finding(const Machine *machine)
{
    enum { MOST_IN_SUMMARY = 3 };
    Verdict verdict = {VERDICT_OK, NULL};
    int faults = 0;
    for (int i = 0; i < machine->finding_count; i++) {
        const Finding *finding = &machine->findings[i];
        if (finding->severity == SEVERITY_INFO)
            continue;
        if (verdict.status != VERDICT_CRITICAL)
            verdict.status =
                finding->severity == SEVERITY_CRITICAL ? VERDICT_CRITICAL : VERDICT_WARNING;
        if (faults++ < MOST_IN_SUMMARY)
            verdict.summary =
                text_join(verdict.summary, "; ", text_or(finding->message, finding->code));
    }
    if (faults > MOST_IN_SUMMARY)
        verdict.summary = textf("%s; and %d more", verdict.summary, faults - MOST_IN_SUMMARY);
    return verdict;
}

Verdict health_verdict(const Machine *machine, const Policy *policy)
{
    Verdict verdict = worst_finding(machine);
    if (verdict.status != VERDICT_OK)
        return verdict;
    int gpus = machine_count(machine, IS_ACCELERATOR);
    const char *title = accelerator_title(machine);
    if (gpus == 0 && policy->expected_gpus != 0)
        return (Verdict){
            VERDICT_UNKNOWN,
            "no GPU found on PCI or by any driver (pass --expect-gpus 0 if there should be none)"};
    Coverage coverage = coverage_of(machine);
    if (coverage.reason)
        return (Verdict){VERDICT_UNKNOWN, textf("not tested: %s", coverage.reason)};
    if (coverage.cut_short)
        return (Verdict){VERDICT_UNKNOWN, textf("not tested: the run ended with %d cell%s to go",
                                                coverage.cut_short, plural(coverage.cut_short))};
    const char *devices = textf("%d %s%s", gpus, title, plural(gpus));
    const char *skipped = coverage.skipped ? textf(", %d skipped", coverage.skipped) : "";
    int unmeasured = health_unmeasured_gpus(machine);
    if (unmeasured)
        skipped = textf("%s; %d %s%s not measured", skipped, unmeasured, title, plural(unmeasured));
    if (coverage.ok == 0)
        return (Verdict){VERDICT_OK,
                         textf("%s, no fault in the topology; no speed was tested", devices)};
    return (Verdict){VERDICT_OK, textf("%s, no fault in %d result%s%s", devices, coverage.ok,
                                       plural(coverage.ok), skipped)};
}
