/* Peer access that is missing, one-way or slower than no peer access. */
#include "base/memory.h"
#include "base/number.h"
#include "health/rules.h"
#include "model/derive.h"
#include "model/route.h"

#include <math.h>
#include <stdlib.h>

static const double SLOWER_THAN_HOST = 0.7;

static const char *acs_evidence(const Machine *machine, DeviceList gpus)
{
    DeviceList redirected = {0};
    const char *places = NULL;
    bool known = false;
    for (int i = 0; i < gpus.count; i++) {
        const Link *link = machine_uplink(machine, gpus.items[i]);
        for (int depth = 0; link && depth < MAX_TREE_DEPTH;
             depth++, link = machine_uplink(machine, link->a)) {
            known |= machine->devices[link->b].acs_redirect != ANSWER_UNKNOWN;
            if (machine->devices[link->b].acs_redirect != ANSWER_YES ||
                list_has(redirected, link->a))
                continue;
            add_device_once(&redirected, link->a);
            places = text_join(places, ", ", device_place(machine, link->a));
        }
    }
    free(redirected.items);
    if (places)
        return textf("redirects at %s", places);
    return known ? "off on the route" : "not checked, needs root";
}

const char *peer_evidence(const Judge *judge, DeviceList gpus)
{
    const char *iommu = NULL;
    int64_t bar = INT64_MAX;
    for (int i = 0; i < gpus.count; i++) {
        const Device *gpu = &judge->machine->devices[gpus.items[i]];
        if (!iommu || text_equal(gpu->iommu, "translating"))
            iommu = gpu->iommu;
        if (gpu->bar_bytes > 0)
            bar = LESSER(bar, gpu->bar_bytes);
    }
    return textf("IOMMU: %s; ACS: %s; smallest BAR: %s", text_or(iommu, "unknown"),
                 acs_evidence(judge->machine, gpus), bar == INT64_MAX ? "unknown" : size_text(bar));
}

/* Pairs with something in common, and the GPUs to name for them. */
typedef struct {
    DeviceList gpus;
    int *pairs_of; /* by device */
    int pairs;
    const char *first;
} PairSet;

static void add_pair(const Judge *judge, PairSet *set, int a, int b, const char *evidence)
{
    if (!set->pairs_of)
        set->pairs_of = NEW(int, judge->machine->device_count);
    for (int end = 0; end < 2; end++)
        if (set->pairs_of[end ? b : a]++ == 0)
            APPEND(set->gpus.items, set->gpus.count, end ? b : a);
    set->pairs++;
    set->first = text_or(set->first, evidence);
}

static void report_pairs(Judge *judge, PairSet *set, const char *code, Severity severity,
                         const char *what)
{
    if (set->pairs == 0)
        return;
    for (int i = 0; i < set->gpus.count && set->gpus.count > 2; i++) {
        if (set->pairs_of[set->gpus.items[i]] == set->pairs) {
            set->gpus.items[0] = set->gpus.items[i];
            set->gpus.count = 1;
        }
    }
    const char *evidence = textf("%d pair%s, first %s", set->pairs, plural(set->pairs), set->first);
    if (severity != SEVERITY_INFO)
        evidence = textf("%s. %s", evidence, peer_evidence(judge, set->gpus));
    report(judge, code, severity, set->gpus, textf("%s: %s", names_of(judge, set->gpus), what),
           evidence);
    free(set->pairs_of);
}

/* The one GPU that lacks peer access where three or more like it all have it; else NO_DEVICE. */
static int odd_one_out(const Judge *judge)
{
    const Machine *machine = judge->machine;
    int odd = NO_DEVICE, refusals = 0, others = judge->gpus.count - 1;
    for (int i = 0; i < judge->gpus.count && others >= 3; i++) {
        int gpu = judge->gpus.items[i], own = 0;
        for (int j = 0; j < judge->gpus.count; j++)
            own += machine_path(machine, gpu, judge->gpus.items[j])->peer_access == ANSWER_NO;
        refusals += own;
        if (own == others &&
            gpus_are_alike(&machine->devices[gpu], &machine->devices[judge->gpus.items[!i]]))
            odd = gpu;
    }
    return refusals == 2 * others ? odd : NO_DEVICE;
}

static bool is_designed_in(const Judge *judge, int a, int b)
{
    int from = judge->in_baseline[a], to = judge->in_baseline[b];
    if (from != NO_DEVICE && to != NO_DEVICE &&
        machine_path(judge->baseline, from, to)->peer_access == ANSWER_YES)
        return true;
    return class_is_fabric(machine_path(judge->machine, a, b)->class_name);
}

/* Peer access goes with the links, so a GPU that is already blamed for them is left out. */
static bool has_other_cause(const Judge *judge, int gpu)
{
    DeviceState state = judge->machine->devices[gpu].state;
    for (const Finding *finding = judge->findings;
         finding && finding < judge->findings + judge->finding_count; finding++)
        if (finding->severity == SEVERITY_CRITICAL && finding_names(finding, gpu))
            return true;
    return state != STATE_UNKNOWN && state != STATE_READY;
}

static void judge_access(Judge *judge)
{
    const Machine *machine = judge->machine;
    PairSet missing = {0}, one_way = {0}, by_design = {0};
    int odd = odd_one_out(judge);
    for (int i = 0; i < judge->gpus.count; i++) {
        for (int j = 0; j < judge->gpus.count; j++) {
            int a = judge->gpus.items[i], b = judge->gpus.items[j];
            const Path *path = machine_path(machine, a, b);
            Answer back = machine_path(machine, b, a)->peer_access;
            if (path->peer_access != ANSWER_NO || (back == ANSWER_NO && j < i) ||
                has_other_cause(judge, a) || has_other_cause(judge, b))
                continue;
            PairSet *set =
                a == odd || b == odd || is_designed_in(judge, a, b) ? &missing : &by_design;
            add_pair(judge, back == ANSWER_YES ? &one_way : set, a, b,
                     textf("%s to %s: %s", machine_id(machine, a), machine_id(machine, b),
                           text_or(path->peer_reason, "no reason was given")));
        }
    }
    report_pairs(judge, &missing, "peer-access-missing", SEVERITY_WARNING,
                 "no peer access where the design has it");
    report_pairs(judge, &one_way, "peer-access-one-way", SEVERITY_WARNING,
                 "peer access works one way only");
    report_pairs(judge, &by_design, "no-peer-access", SEVERITY_INFO,
                 "some or all pairs have no peer access");
}

static void judge_gain(Judge *judge)
{
    const Machine *machine = judge->machine;
    const Series through_host = {.no_peer = true};
    PairSet slower = {0};
    int compared = 0;
    for (int i = 0; i < judge->cell_count; i++) {
        const Result *direct = judge->cells[i].result;
        if (judge->cells[i].explained || judge->cells[i].staged || direct->key.peer != ANSWER_YES ||
            direct->key.mode != MODE_UNI || direct->key.engine != ENGINE_DMA ||
            direct->key.initiator == INITIATOR_DST)
            continue;
        double staged =
            result_figure(series_result(machine, through_host, direct->key.src, direct->key.dst));
        compared += !isnan(staged);
        if (direct->gb_per_s < SLOWER_THAN_HOST * staged)
            add_pair(judge, &slower, direct->key.src, direct->key.dst,
                     textf("%s -> %s: %s GB/s direct, %s through the host",
                           machine_id(machine, direct->key.src),
                           machine_id(machine, direct->key.dst), figure_text(direct->gb_per_s),
                           figure_text(staged)));
    }
    for (int i = 0; i < judge->cell_count && slower.pairs; i++) {
        const Result *result = judge->cells[i].result;
        /* What ails every pair does not account for some being slower than the rest. */
        bool has_own_cause = judge->cells[i].odd && slower.pairs == compared;
        judge->cells[i].explained |= !has_own_cause && result->key.peer == ANSWER_YES &&
                                     slower.pairs_of[result->key.src] &&
                                     slower.pairs_of[result->key.dst];
    }
    report_pairs(judge, &slower, "peer-slower-than-host", SEVERITY_WARNING,
                 "peer copies are slower than copies through the host");
}

void judge_peers(Judge *judge)
{
    judge_access(judge);
    judge_gain(judge);
}
