/* An all-reduce's peak against the estimate. Its average says only which sizes were tried. */
#include "base/number.h"
#include "health/rule.h"
#include "model/collective.h"

#include <math.h>
#include <stdlib.h>

enum { SLOW, TOO_SMALL };

static const FindingKind kinds[] = {
    [SLOW] =
        {.code = "slow-allreduce",
         SCOPE_NO_CELLS,
         CLAIM_BIT(CLAIM_ALLREDUCE),
         {"One slow link holds back the whole ring; or NCCL is not using the fabric, because of "
          "a setting such as NCCL_P2P_DISABLE or a wrong topology file.",
          "Run gputopo check to find a slow link. If it finds none, run the all-reduce with "
          "NCCL_DEBUG=INFO and read which transport it takes."}},
    [TOO_SMALL] = {.code = "allreduce-too-small",
                   SCOPE_NO_CELLS,
                   0,
                   {"A small all-reduce spends most of its time starting, on healthy links too.",
                    "Run it up to 1 GiB or more: --size 1G, or -e 8G for nccl-tests."}},
    {0},
};

static DeviceList members_of(const DeviceSet *set)
{
    DeviceList list = {0};
    for (int i = 0; i < set->count; i++)
        add_device_once(&list, set->items[i]);
    return list;
}

static void settle(Judge *judge, const DeviceSet *set, Proof proof)
{
    for (int i = 0; i < set->count; i++)
        rule_with(judge, set->items[i], CLAIM_ALLREDUCE, proof);
}

/* Why a low figure says nothing new; NULL if it does. */
static const char *excuse_for(const Judge *judge, const DeviceSet *set)
{
    for (int i = 0; i < set->count; i++) {
        if (judge->machine->devices[set->items[i]].processes > 0)
            return "another process was using one of them, and the figure is low";
        if (is_blamed(judge, set->items[i], SEVERITY_WARNING))
            return "it is slow for a cause that lies elsewhere";
    }
    return NULL;
}

static void judge_low_peak(Judge *judge, const Collective *run, double expected)
{
    const char *names = machine_set_text(judge->machine, run->devices),
               *excuse = excuse_for(judge, run->devices);
    double share = run->peak->gb_per_s / expected;
    int64_t largest = run->sweep.points[run->sweep.count - 1]->bytes;
    const char *evidence =
        textf("its peak is %s GB/s of bus bandwidth at %s, %.0f %% of the estimate of %s",
              figure_text(run->peak->gb_per_s), size_text(run->peak->bytes), 100 * share,
              figure_text(expected));
    /* Starting explains a low rate only where an all-reduce is soon over. */
    double seconds = (double)largest / run->peak->gb_per_s / 1e9;
    if (seconds < limit(LIMIT_ALLREDUCE_SECONDS)) {
        const char *reason = textf("sizes up to %s are too small to tell", size_text(largest));
        report(judge, &kinds[TOO_SMALL], SEVERITY_INFO, members_of(run->devices),
               textf("the all-reduce of %s: %s", names, reason), evidence);
        settle(judge, run->devices,
               (Proof){.reason = reason,
                       .left_out = judge->criteria.omission || judge->criteria.size_was_chosen});
    } else if (excuse) {
        settle(judge, run->devices, (Proof){.reason = excuse});
    } else {
        report(judge, &kinds[SLOW],
               share < limit(LIMIT_CRITICAL_SHARE) &&
                       collective_is_on_fabric(judge->machine, run->devices)
                   ? SEVERITY_CRITICAL
                   : SEVERITY_WARNING,
               members_of(run->devices),
               textf("the all-reduce of %s runs at %.0f %% of the rate it should have", names,
                     100 * share),
               evidence);
    }
}

static void judge_run(Judge *judge, const Collective *run)
{
    if (!run->sweep.count || (run->trouble && !result_is_untested(run->trouble)))
        return;
    double expected = collective_expected(judge->machine, run->devices);
    RouteKind route =
        collective_is_on_fabric(judge->machine, run->devices) ? ROUTE_FABRIC : ROUTE_CPU;
    if (!(expected > 0))
        settle(judge, run->devices,
               (Proof){.reason = "no rate is known to hold its peak against", .left_out = true});
    else if (run->peak->gb_per_s >= expected * tolerance_for(judge->policy, route, false).design)
        settle(judge, run->devices,
               (Proof){.state = PROOF_PROVEN,
                       .reason = run->peak->verified == ANSWER_YES
                                     ? "its sums are right, and its peak is as estimated"
                                     : "its peak is as estimated; its sums were not checked"});
    else
        judge_low_peak(judge, run, expected);
}

static void judge_allreduces(Judge *judge)
{
    CollectiveList runs = collectives_of(judge->machine);
    for (int i = 0; i < runs.count; i++)
        judge_run(judge, &runs.items[i]);
    free(runs.items);
}

const Rule allreduce_rule = {.kinds = kinds, .judge = judge_allreduces};
