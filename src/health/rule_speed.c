/* Slow cells, traced to the fewest causes: the node, an uplink, a GPU, a pair, a direction. */
#include "base/memory.h"
#include "base/number.h"
#include "health/rules.h"
#include "model/product.h"
#include "model/route.h"

#include <math.h>
#include <stdlib.h>

/* Less than PCIe 2 x8 gives: no GPU slot is designed to be this slow. */
static const double IMPLAUSIBLE_GB_PER_S = 2.5;

enum { OUTWARD = 1, INWARD = 2 };

/* What the cells say about one GPU. */
typedef struct {
    int directions; /* in which some whole set of its cells is slow */
    bool to_host;   /* such a set is of copies to or from the host */
    const Cell *example;
} Suspicion;

static double share_of(const Cell *cell)
{
    return cell->result->gb_per_s / cell->reference;
}

/* One-way figures make the plainest evidence; among those, the lowest. */
static const Cell *plainer(const Cell *a, const Cell *b)
{
    if (!a || !b)
        return a ? a : b;
    if (a->result->key.mode != b->result->key.mode)
        return a->result->key.mode == MODE_UNI ? a : b;
    return share_of(b) < share_of(a) ? b : a;
}

static bool same_series(const Cell *a, const Cell *b)
{
    return key_compare(&a->result->key, &b->result->key, IGNORE_DEVICES) == 0 &&
           a->category == b->category;
}

typedef struct {
    int cells, low;
    const Cell *example;
} Tally;

static void count_cell(Tally *tally, const Cell *cell)
{
    /* A far NUMA node has so wide a band that its passing proves nothing. */
    if (cell->explained ||
        (!cell->low && cell->category != GPU_TO_GPU && text_equal(cell->class_name, "SYS")))
        return;
    tally->cells++;
    tally->low += cell->low;
    /* A GPU's best cell shows its own fault; the others may show their partners' too. */
    if (cell->low && (!tally->example || share_of(cell) > share_of(tally->example)))
        tally->example = cell;
}

/* A GPU is suspect when, in one series, all of its cells over one kind of link are slow. */
static void weigh_series(const Judge *judge, const Cell *cells, int count, Suspicion *suspicions)
{
    Tally(*tallies)[2][2] = allocate((size_t)judge->machine->device_count, sizeof *tallies);
    for (const Cell *cell = cells; cell < cells + count; cell++) {
        count_cell(&tallies[cell->result->key.src][cell->on_fabric][0], cell);
        count_cell(&tallies[cell->result->key.dst][cell->on_fabric][1], cell);
    }
    bool to_host = cells->category != GPU_TO_GPU;
    for (int i = 0; i < 4 * judge->gpus.count; i++) {
        int gpu = judge->gpus.items[i / 4], inward = i % 2;
        const Tally *tally = &tallies[gpu][i / 2 % 2][inward];
        /* With one partner, the fault could as well be the partner's. */
        if (tally->low < tally->cells || tally->cells < (to_host ? 1 : 2))
            continue;
        Suspicion *suspicion = &suspicions[gpu];
        if (cells->result->key.mode == MODE_UNI)
            suspicion->directions |= inward ? INWARD : OUTWARD;
        suspicion->to_host |= to_host;
        suspicion->example = plainer(suspicion->example, tally->example);
    }
    free(tallies);
}

static Suspicion *find_suspicions(const Judge *judge)
{
    Suspicion *suspicions = NEW(Suspicion, judge->machine->device_count);
    for (int at = 0, count; at < judge->cell_count; at += count) {
        const Cell *first = &judge->cells[at];
        for (count = 1; at + count < judge->cell_count && same_series(first, first + count);)
            count++;
        if (first->category != CPU_TO_CPU && first->category != WITHIN_GPU)
            weigh_series(judge, first, count, suspicions);
    }
    return suspicions;
}

static void clear_gpus(Judge *judge, Suspicion *suspicions, DeviceList gpus)
{
    for (int i = 0; i < judge->cell_count; i++)
        if (!judge->cells[i].explained)
            judge->cells[i].explained =
                result_involves(judge->machine, judge->cells[i].result, gpus);
    for (int i = 0; i < gpus.count; i++)
        suspicions[gpus.items[i]] = (Suspicion){0};
}

static void judge_whole_node(Judge *judge, Suspicion *suspicions)
{
    DeviceList tested = {0};
    double best = 0;
    bool unexplained = false;
    for (int i = 0; i < judge->cell_count; i++) {
        const Cell *cell = &judge->cells[i];
        const Result *result = cell->result;
        if (cell->category == CPU_TO_CPU || cell->category == WITHIN_GPU ||
            result->key.engine == ENGINE_CPU || (result->bytes > 0 && result->bytes < MIB))
            continue;
        add_device_once(&tested, cell->category == CPU_TO_GPU ? result->key.dst : result->key.src);
        if (cell->category == GPU_TO_GPU)
            add_device_once(&tested, result->key.dst);
        best = fmax(best, result->gb_per_s / (result->key.mode == MODE_BI ? 2 : 1));
        unexplained |= !cell->explained && (cell->low || isnan(cell->expected));
    }
    const Cell *example = NULL;
    int suspects = 0;
    for (int i = 0; i < tested.count; i++) {
        suspects += suspicions[tested.items[i]].example != NULL;
        example = plainer(example, suspicions[tested.items[i]].example);
    }
    bool implausible = unexplained && best < IMPLAUSIBLE_GB_PER_S;
    if (!implausible && (suspects < 2 || suspects < tested.count)) {
        free(tested.items);
        return;
    }
    const char *evidence =
        implausible
            ? textf("the best rate is %s GB/s, where any x8 or x16 slot gives several times that",
                    figure_text(best))
            : cell_evidence(judge, example);
    clear_gpus(judge, suspicions, tested);
    report(
        judge, "slow-node", implausible ? SEVERITY_CRITICAL : SEVERITY_WARNING, tested,
        textf("every %s is slow (%s)", accelerator_title(judge->machine), names_of(judge, tested)),
        evidence);
}

/* The switch with the most GPUs below it, all of them slow to the host. */
static bool judge_an_uplink(Judge *judge, Suspicion *suspicions)
{
    const Machine *machine = judge->machine;
    DeviceList widest = {0};
    int culprit = NO_DEVICE;
    for (int device = 0; device < machine->device_count; device++) {
        const Link *uplink =
            machine_is(machine, device, IS_PCI_SWITCH) ? machine_uplink(machine, device) : NULL;
        DeviceList below = uplink ? gpus_below(machine, uplink) : (DeviceList){0};
        bool all_slow = below.count > GREATER(widest.count, 1);
        for (int i = 0; i < below.count; i++)
            all_slow &= suspicions[below.items[i]].to_host;
        free(all_slow ? widest.items : below.items);
        if (all_slow) {
            widest = below;
            culprit = device;
        }
    }
    if (culprit == NO_DEVICE)
        return false;
    const char *evidence = cell_evidence(judge, suspicions[widest.items[0]].example);
    clear_gpus(judge, suspicions, widest);
    report(judge, "slow-uplink", SEVERITY_WARNING, widest,
           textf("%s are slow behind the uplink of %s", names_of(judge, widest),
                 device_place(machine, culprit)),
           evidence);
    return true;
}

static Severity severity_of(const Cell *cell)
{
    return share_of(cell) < 0.2 ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

static void judge_gpu(Judge *judge, Suspicion *suspicions, int gpu)
{
    Suspicion suspicion = suspicions[gpu];
    if (!suspicion.example)
        return;
    const char *id = machine_id(judge->machine, gpu),
               *evidence = cell_evidence(judge, suspicion.example);
    const char *rate =
        textf("%.0f %% of the rate it should have", 100 * share_of(suspicion.example));
    DeviceList named = one_device(gpu);
    clear_gpus(judge, suspicions, named);
    if (suspicion.directions == OUTWARD || suspicion.directions == INWARD)
        report(
            judge, "slow-direction", severity_of(suspicion.example), named,
            textf("%s %s at %s", id, suspicion.directions == OUTWARD ? "sends" : "receives", rate),
            evidence);
    else
        report(judge, "slow-gpu", severity_of(suspicion.example), named,
               textf("%s runs at %s", id, rate), evidence);
}

/* Accounts for every slow cell between the two devices of `first`. */
static void judge_pair(Judge *judge, const Cell *first)
{
    int a = first->result->key.src, b = first->result->key.dst, directions = 0, low_cells = 0;
    const Cell *example = first;
    for (Cell *cell = judge->cells; cell < judge->cells + judge->cell_count; cell++) {
        const Result *result = cell->result;
        if (!cell->low || !((result->key.src == a && result->key.dst == b) ||
                            (result->key.src == b && result->key.dst == a)))
            continue;
        cell->explained = true;
        low_cells++;
        example = plainer(example, cell);
        if (result->key.mode == MODE_UNI)
            directions |= result->key.src == a ? OUTWARD : INWARD;
    }
    DeviceList pair = one_device(a);
    add_device_once(&pair, b);
    const char *names = names_of(judge, pair), *evidence = cell_evidence(judge, example);
    const char *rate = textf("%.0f %% of the rate it should have", 100 * share_of(example));
    if (low_cells == 1 && example->result->origin == ORIGIN_IMPORTED && share_of(example) > 0.5)
        report(judge, "unconfirmed-dip", SEVERITY_INFO, pair,
               textf("%s: one figure is low, and its mirror is not", names), evidence);
    else if (a == b)
        report(judge, "slow-memory", SEVERITY_WARNING, pair,
               textf("a copy within %s runs at %s", names, rate), evidence);
    else if (directions == OUTWARD || directions == INWARD)
        report(judge, "slow-direction", severity_of(example), pair,
               textf("%s -> %s runs at %s", machine_id(judge->machine, example->result->key.src),
                     machine_id(judge->machine, example->result->key.dst), rate),
               evidence);
    else
        report(judge, "slow-pair", severity_of(example), pair,
               textf("%s: the pair runs at %s", names, rate), evidence);
}

static void judge_too_fast(Judge *judge)
{
    DeviceList gpus = {0};
    const Cell *example = NULL;
    bool certain = false;
    for (Cell *cell = judge->cells; cell < judge->cells + judge->cell_count; cell++) {
        if (!cell->too_fast)
            continue;
        cell->explained = true;
        example = example ? example : cell;
        for (int end = 0; end < 2; end++) {
            int device = end ? cell->result->key.dst : cell->result->key.src;
            const Product *product = product_of(&judge->machine->devices[device]);
            add_device_once(&gpus, device);
            /* A file may leave out a fabric that such cards can have. */
            certain |= cell->result->origin != ORIGIN_IMPORTED || (product && !product->fabric);
        }
    }
    /* Figures that are made up say nothing about each other. */
    for (int i = 0; i < judge->cell_count; i++)
        judge->cells[i].explained |= list_has(gpus, judge->cells[i].result->key.src) &&
                                     list_has(gpus, judge->cells[i].result->key.dst);
    if (example)
        report(judge, "above-link-limit", certain ? SEVERITY_WARNING : SEVERITY_INFO, gpus,
               textf("%s: a rate is higher than the link can carry", names_of(judge, gpus)),
               cell_evidence(judge, example));
}

void judge_speed(Judge *judge)
{
    enum { MOST_PAIR_FINDINGS = 64 };
    if (judge->cell_count == 0)
        return;
    judge_too_fast(judge);
    Suspicion *suspicions = find_suspicions(judge);
    judge_whole_node(judge, suspicions);
    while (judge_an_uplink(judge, suspicions))
        continue;
    for (int i = 0; i < judge->gpus.count; i++)
        judge_gpu(judge, suspicions, judge->gpus.items[i]);
    free(suspicions);
    for (int i = 0, pairs = 0; i < judge->cell_count && pairs < MOST_PAIR_FINDINGS; i++) {
        if (judge->cells[i].alone_low && !judge->cells[i].explained) {
            judge_pair(judge, &judge->cells[i]);
            pairs++;
        }
    }
}
