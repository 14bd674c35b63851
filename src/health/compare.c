/* Holds each figure against its route, its equivalents in the node, and the baseline. */
#include "base/memory.h"
#include "base/number.h"
#include "health/health.h"
#include "health/rules.h"
#include "model/derive.h"
#include "model/product.h"
#include "model/rates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Unlike GPUs may differ by a generation and half the lanes, but by no more. */
static const double UNLIKE_SHARE = 0.26;
/* Drivers quote some links a little below their real rate. */
static const double LIMIT_MARGIN = 1.10;

static bool is_host_cell(const Cell *cell)
{
    return cell->category == CPU_TO_GPU || cell->category == GPU_TO_CPU;
}

/* Healthy machines vary most where data crosses a CPU's own interconnect. */
static bool crosses_cpu(const Cell *cell)
{
    return is_host_cell(cell) ? text_equal(cell->class_name, "SYS")
                              : class_rank(cell->class_name) >= class_rank("PHB");
}

static void mark_low(Cell *cell, double reference, const char *basis, bool alone)
{
    if (!cell->low || (alone && !cell->alone_low)) {
        cell->reference = reference;
        cell->basis = basis;
    }
    cell->low = true;
    cell->alone_low |= alone;
}

/* How much further than usual this kind of cell may fall below its expected rate. */
static double expected_band(const Judge *judge, const Cell *cell)
{
    const Result *result = cell->result;
    if (cell->category == WITHIN_GPU)
        return 0.7;
    if (cell->staged || (!cell->on_fabric && crosses_cpu(cell)) ||
        machine_path(judge->machine, result->key.src, result->key.dst)->hops > 1)
        return 0.4;
    return result->key.mode == MODE_BI || result->key.engine != ENGINE_DMA ? 0.78 : 1;
}

static void compare_with_route(const Judge *judge, Cell *cell)
{
    const Result *result = cell->result;
    /* On a slow link, half a millisecond is enough to hide the cost of starting a copy. */
    double enough =
        cell->category == WITHIN_GPU
            ? 128 * MIB
            : fmin(LINK_FILLING_BYTES, cell->expected * 1e9 * 0.0005 / (1 + result->key.mode));
    bool small_copies = result->bytes > 0 && (double)result->bytes < enough;
    if (!small_copies && result->gb_per_s < cell->expected * judge->policy->expected_share *
                                                expected_band(judge, cell))
        mark_low(cell, cell->expected, "expected of its route", true);
}

/* Where a file names a server GPU and says nothing of its links, the model still sets a floor. */
static void compare_with_model(const Judge *judge, Cell *cell)
{
    /* A host one generation older, or half the lanes, stays above the first; four NVLinks above the
     * second. */
    static const double LEAST_HOST_SHARE = 0.28, LEAST_SXM_GB_PER_S = 50;
    enum { FEWEST_SXM_LINKS = 4 };
    if (!isnan(cell->expected))
        return;
    const Result *result = cell->result;
    const Device *gpu =
        &judge->machine->devices[cell->category == CPU_TO_GPU ? result->key.dst : result->key.src];
    const Product *product = product_of(gpu);
    if (!product || !link_kind_is(product->fabric, COUNTS_IN_CLASS) ||
        product->fabric_gb_per_s_each < 25 || result->key.mode != MODE_UNI ||
        result->key.engine != ENGINE_DMA ||
        (result->bytes > 0 && result->bytes < LINK_FILLING_BYTES))
        return;
    double slot = pcie_rate(product->pcie_generation, 16),
           scale = judge->policy->expected_share / DEFAULT_POLICY.expected_share;
    if (is_host_cell(cell) && result->gb_per_s < scale * LEAST_HOST_SHARE * slot)
        mark_low(cell,
                 reachable_rate(LINK_PCIE, product->pcie_generation, slot, ENGINE_DMA, MODE_UNI),
                 "usual for this model", true);
    bool on_baseboard = gpu->name && strstr(gpu->name, "SXM") && product->fabric_generation >= 3;
    if (on_baseboard && result->key.peer == ANSWER_YES && !cell->staged &&
        result->gb_per_s < scale * LEAST_SXM_GB_PER_S)
        mark_low(cell,
                 reachable_rate(LINK_NVLINK, product->fabric_generation,
                                FEWEST_SXM_LINKS * product->fabric_gb_per_s_each, ENGINE_DMA,
                                MODE_UNI),
                 "that this model's smallest baseboard gives", true);
}

static bool driver_sees_real_slot(const Machine *machine)
{
    for (VendorId vendor = 0; vendor < VENDOR_COUNT; vendor++)
        if (vendors[vendor].traits & DRIVER_SEES_REAL_SLOT && machine->host.software[vendor].driver)
            return true;
    return false;
}

static void compare_with_limit(const Judge *judge, Cell *cell)
{
    const Result *result = cell->result;
    const Machine *machine = judge->machine;
    const Path *path = machine_path(machine, result->key.src, result->key.dst);
    double limit = limit_rate(machine, result);
    /* Files and hypervisors quote links that are idle or invented. */
    bool invented = machine->host.virtual_pci == ANSWER_YES && !driver_sees_real_slot(machine);
    if (path->origin == ORIGIN_IMPORTED || path->origin == ORIGIN_ASSUMED || invented)
        limit = NAN;
    if (vendor_has(&machine->devices[result->key.src], HAS_NO_SOUND_RATES) ||
        vendor_has(&machine->devices[result->key.dst], HAS_NO_SOUND_RATES))
        return;
    bool by_product = isnan(limit) && result->key.src != result->key.dst;
    for (int end = 0; end < 2 && by_product; end++) {
        const Product *product =
            product_of(&machine->devices[end ? result->key.dst : result->key.src]);
        if (product && (!product->fabric ||
                        (text_equal(cell->class_name, "PCIE") && cell->category == GPU_TO_GPU)))
            limit = fmin(limit, pcie_rate(product->pcie_generation, 16) *
                                    (result->key.mode == MODE_BI ? 2 : 1));
    }
    cell->too_fast = result->gb_per_s > limit * LIMIT_MARGIN;
    if (cell->too_fast) {
        cell->reference = limit;
        cell->basis = "that the link can carry";
    }
}

static void compare_with_baseline(const Judge *judge, Cell *cell)
{
    CellKey like = cell->result->key;
    if (!key_translate(&like, judge->in_baseline))
        return;
    double before =
        result_figure(series_result(judge->baseline, series_of(&like), like.src, like.dst));
    bool wanders = cell->staged || cell->category == CPU_TO_CPU ||
                   (is_host_cell(cell) && like.mode == MODE_BI);
    if (cell->result->gb_per_s < before * judge->policy->baseline_share * (wanders ? 0.85 : 1))
        mark_low(cell, before, "in the baseline", true);
}

static int compare_groups(const void *left, const void *right)
{
    const Cell *a = left, *b = right;
    int order = key_compare(&a->result->key, &b->result->key, IGNORE_DEVICES);
    if (order || a->category != b->category)
        return order ? order : COMPARE(a->category, b->category);
    return strcmp(text_or(a->class_name, ""), text_or(b->class_name, ""));
}

/* Cells that should all give the same figure, or the same share of their expected figures. */
typedef struct {
    Cell *cells;
    int count;
    bool by_share, has_one_way;
    double *best, *reference; /* by device */
    double typical;           /* of the GPUs' best cells */
} Group;

static double value_of(const Group *group, const Cell *cell)
{
    return cell->result->gb_per_s / (group->by_share ? cell->expected : 1);
}

static double upper_median(double *values, int count)
{
    median_of(values, count);
    return count ? values[count / 2] : NAN;
}

/* A pair runs at its slower GPU's rate, so a GPU's best cell shows what that GPU can do. */
static void find_references(const Judge *judge, Group *group)
{
    for (const Cell *cell = group->cells; cell < group->cells + group->count; cell++) {
        group->best[cell->result->key.src] =
            fmax(group->best[cell->result->key.src], value_of(group, cell));
        group->best[cell->result->key.dst] =
            fmax(group->best[cell->result->key.dst], value_of(group, cell));
    }
    double *alike = NEW(double, judge->gpus.count), *all = NEW(double, judge->gpus.count);
    for (int i = 0; i < judge->gpus.count; i++) {
        int gpu = judge->gpus.items[i], alike_count = 0, count = 0;
        for (int j = 0; j < judge->gpus.count; j++) {
            int other = judge->gpus.items[j];
            if (other == gpu || group->best[other] <= 0)
                continue;
            all[count++] = group->best[other];
            if (gpus_are_alike(&judge->machine->devices[gpu], &judge->machine->devices[other]))
                alike[alike_count++] = group->best[other];
        }
        group->reference[gpu] =
            fmax(upper_median(alike, alike_count), UNLIKE_SHARE * upper_median(all, count));
        if (group->best[gpu] > 0)
            group->typical = fmax(group->typical, upper_median(all, count));
    }
    free(alike);
    free(all);
}

/* How much further than usual this kind of cell may fall below its equivalents. */
static double sibling_band(const Judge *judge, const Group *group, const Cell *cell)
{
    const Result *result = cell->result;
    bool both_ways = result->key.mode == MODE_BI;
    if (cell->staged &&
        machine_path(judge->machine, result->key.src, result->key.dst)->peer_access != ANSWER_NO)
        return 0.55;
    if (is_host_cell(cell) && crosses_cpu(cell))
        return 0.45;
    if (is_host_cell(cell) &&
        (both_ways || (result->key.engine == ENGINE_KERNEL && cell->category == CPU_TO_GPU)))
        return 0.72;
    if (both_ways)
        return group->has_one_way ? 0.83 : 0.955;
    return 1;
}

static double reference_for(const Group *group, const Cell *cell)
{
    double from = cell->category == CPU_TO_GPU ? NAN : group->reference[cell->result->key.src];
    return fmin(from, cell->category == GPU_TO_CPU ? NAN : group->reference[cell->result->key.dst]);
}

static void compare_group(const Judge *judge, Group *group)
{
    /* What a PCIe 3 x16 link gives at the least. */
    static const double PLAUSIBLE_PCIE = 9;
    find_references(judge, group);
    int odd = 0, fast = 0;
    for (const Cell *cell = group->cells; cell < group->cells + group->count; cell++) {
        odd += value_of(group, cell) < 0.85 * reference_for(group, cell);
        fast += value_of(group, cell) > 0.8 * reference_for(group, cell);
    }
    /* Without classes, a matrix that is not uniform may just show its topology. */
    bool classed = group->cells->class_name && !text_equal(group->cells->class_name, "PCIE");
    bool uniform = group->count >= 12 && odd <= 2 * GREATER(1, judge->gpus.count / 8);
    bool bridged_pairs = !classed && group->cells->category == GPU_TO_GPU &&
                         fast <= judge->gpus.count && fast < group->count / 2;
    for (Cell *cell = group->cells; cell < group->cells + group->count; cell++) {
        double reference = reference_for(group, cell), share = value_of(group, cell) / reference;
        double threshold = judge->policy->sibling_share * sibling_band(judge, group, cell);
        if (!(share < threshold) ||
            (bridged_pairs && share < 0.6 && cell->result->gb_per_s > PLAUSIBLE_PCIE))
            continue;
        bool comparable = cell->category == WITHIN_GPU ||
                          (cell->category == GPU_TO_GPU && !cell->staged && (classed || uniform));
        cell->odd = true;
        double pair_band = cell->on_fabric || !classed ? 0.95 : 0.8;
        /* The floor for unlike GPUs is a threshold, and no figure to quote. */
        double quoted = reference <= UNLIKE_SHARE * group->typical
                            ? value_of(group, cell) / group->typical
                            : share;
        mark_low(cell, cell->result->gb_per_s / quoted, "of equivalent pairs",
                 comparable && share < threshold * pair_band);
    }
}

static void compare_with_siblings(const Judge *judge)
{
    bool has_one_way = false;
    for (int i = 0; i < judge->cell_count; i++)
        has_one_way |= judge->cells[i].result->key.mode == MODE_UNI;
    for (int at = 0; at < judge->cell_count;) {
        int devices = judge->machine->device_count;
        Group group = {&judge->cells[at],    0, true, has_one_way, NEW(double, devices),
                       NEW(double, devices), 0};
        for (; at < judge->cell_count && compare_groups(group.cells, &judge->cells[at]) == 0;
             at++, group.count++)
            group.by_share &= judge->cells[at].expected > 0;
        if (group.cells->category != CPU_TO_CPU)
            compare_group(judge, &group);
        free(group.best);
        free(group.reference);
    }
}

static bool can_be_judged(const Machine *machine, const Result *result)
{
    /* Other tools time a GPU's first local copy before its clocks have risen. */
    bool noisy_diagonal = result->key.src == result->key.dst && result->origin == ORIGIN_IMPORTED;
    return test_is(result->key.test, RATES_THE_LINK) && !result->key.devices &&
           result_figure(result) >= 0 && !noisy_diagonal &&
           machine->devices[result->key.src].processes <= 0 &&
           machine->devices[result->key.dst].processes <= 0;
}

void compare_cells(Judge *judge)
{
    const Machine *machine = judge->machine;
    for (int i = 0; i < machine->result_count; i++) {
        const Result *result = &machine->results[i];
        if (!can_be_judged(machine, result))
            continue;
        Cell cell = {.result = result,
                     .category = category_of(machine, result->key.src, result->key.dst),
                     .class_name =
                         machine_path(machine, result->key.src, result->key.dst)->class_name,
                     .staged = result_is_staged(machine, result),
                     .expected = expected_rate(machine, result)};
        cell.on_fabric = class_is_fabric(cell.class_name) && !cell.staged;
        compare_with_route(judge, &cell);
        compare_with_model(judge, &cell);
        compare_with_baseline(judge, &cell);
        APPEND(judge->cells, judge->cell_count, cell);
    }
    sort_items(judge->cells, judge->cell_count, sizeof(Cell), compare_groups);
    compare_with_siblings(judge);
    for (int i = 0; i < judge->cell_count; i++)
        compare_with_limit(judge, &judge->cells[i]);
}
