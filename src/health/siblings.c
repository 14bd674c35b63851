/* Holds each figure against the others of its likeness in the same node. */
#include "base/memory.h"
#include "base/number.h"
#include "health/cells.h"

#include <math.h>
#include <stdlib.h>

/* Beyond this, looking at every third device for every pair takes too long. */
enum { MOST_FOR_TRIANGLES = 128, FEWEST_FOR_OUTLIER = 4 };

typedef struct {
    const Judge *judge;
    Cell *cells;
    int count;
} Group;

static double figure_of(const Cell *cell)
{
    return isnan(cell->limit) ? cell->figure : NAN;
}

/*
 * What a healthy member gives. Faults only ever slow a cell, and may have most of them, so it is
 * taken from the top; among enough cells the very best is passed over as luck.
 */
static double top_below(Group group, double ceiling)
{
    double best = NAN, second = NAN;
    int count = 0;
    for (const Cell *cell = group.cells; cell < group.cells + group.count; cell++) {
        double figure = figure_of(cell);
        if (!(figure < ceiling))
            continue;
        second = count++ ? fmax(second, fmin(best, figure)) : NAN;
        best = fmax(best, figure);
    }
    if (count < 2)
        return NAN;
    return count >= FEWEST_FOR_OUTLIER ? second : best;
}

static void hold(Cell *cell, double reference, bool conclusive)
{
    double share = cell->figure / reference;
    cell->references[BY_SIBLINGS] = reference;
    if (share < cell->tolerance.siblings)
        cell->short_of |= BASIS_BIT(BY_SIBLINGS);
    if (conclusive && share < cell->tolerance.alone)
        cell->conclusive |= BASIS_BIT(BY_SIBLINGS);
}

static double median_figure(Group group)
{
    double *figures = NEW(double, group.count);
    for (int i = 0; i < group.count; i++)
        figures[i] = group.cells[i].result->gb_per_s;
    double median = median_of(figures, group.count);
    free(figures);
    return median;
}

/* Bridges show as far faster pairs that share no member. Their least rate, or INFINITY for none. */
static double find_bridges(Group group, int *partner)
{
    const CellKey *first = &group.cells->result->key;
    const Product *product = group.judge->machine->devices[first->src].product;
    double least = fmax(limit(LIMIT_BRIDGE_GB_PER_S) * (first->mode == MODE_BI ? 2 : 1),
                        limit(LIMIT_BRIDGE_FACTOR) * median_figure(group));
    bool found = false, disjoint = !product || product->fabric;
    for (const Cell *cell = group.cells; cell < group.cells + group.count && disjoint; cell++) {
        int a = cell->result->key.src, b = cell->result->key.dst;
        if (!(figure_of(cell) >= least))
            continue;
        disjoint = (!partner[a] || partner[a] == b + 1) && (!partner[b] || partner[b] == a + 1);
        partner[a] = b + 1;
        partner[b] = a + 1;
        found = true;
    }
    return found && disjoint ? least : INFINITY;
}

/*
 * In a tree, two devices are at least as close as the farther of them is to any third. A pair that
 * breaks this is slow whatever the layout; where many do, the layout is a mesh and no tree.
 */
static void find_slow_pairs(Group group)
{
    const Machine *machine = group.judge->machine;
    DeviceList gpus = group.judge->gpus;
    double *references = NEW(double, group.count);
    int breaches = 0;
    for (int i = 0; i < group.count; i++) {
        const Cell *cell = &group.cells[i];
        CellKey out = cell->result->key, in = out;
        for (int third = 0; third < gpus.count && cell_is_slow(cell); third++) {
            out.dst = in.src = gpus.items[third];
            double first = result_figure(machine_result(machine, &out)),
                   second = result_figure(machine_result(machine, &in));
            if (out.src != out.dst && in.src != in.dst && !isnan(first + second))
                references[i] = fmax(references[i], fmin(first, second));
        }
        breaches += cell->result->gb_per_s < cell->tolerance.alone * references[i];
    }
    const Board *board = machine->devices[group.cells->result->key.src].board;
    bool is_tree =
        breaches <= 2 * GREATER(1, gpus.count / 4) && !(board && board->wiring == WIRING_UNEVEN);
    for (int i = 0; i < group.count; i++) {
        Cell *cell = &group.cells[i];
        CellKey back = key_mirrored(&cell->result->key);
        double reference =
            fmax(is_tree ? references[i] : 0, result_figure(machine_result(machine, &back)));
        if (cell->result->gb_per_s <
                cell->tolerance.alone * fmin(reference, cell->references[BY_SIBLINGS]) &&
            cell->references[BY_SIBLINGS] > 0)
            hold(cell, fmin(reference, cell->references[BY_SIBLINGS]), true);
    }
    free(references);
}

/* A slow cell may only be far from its partner. It counts if all of a device's cells are slow. */
static void compare_without_layout(Group group)
{
    const Machine *machine = group.judge->machine;
    const Board *board = machine->devices[group.cells->result->key.src].board;
    /* A few GPUs of an uneven board need not each have a wide link among them. */
    if (board && board->wiring == WIRING_UNEVEN && group.judge->gpus.count < FEWEST_FOR_OUTLIER)
        return;
    int *partner = NEW(int, machine->device_count);
    double least_bridge = find_bridges(group, partner), top = top_below(group, INFINITY),
           unbridged_top = top_below(group, least_bridge);
    for (Cell *cell = group.cells; cell < group.cells + group.count; cell++) {
        const CellKey *key = &cell->result->key;
        if (cell->result->gb_per_s >= least_bridge)
            hold(cell, top, true);
        else
            hold(cell, unbridged_top, false);
        /* Among GPUs that each have a wide link, narrower ones of several widths are usual. */
        if (isfinite(least_bridge) && partner[key->src] && partner[key->dst] && !cell->conclusive) {
            cell->short_of &= ~BASIS_BIT(BY_SIBLINGS);
            cell->references[BY_SIBLINGS] = NAN;
        }
    }
    free(partner);
    if (group.judge->gpus.count <= MOST_FOR_TRIANGLES)
        find_slow_pairs(group);
}

void hold_against_siblings(Judge *judge)
{
    for (int at = 0; at < judge->cell_count;) {
        Group group = {judge, &judge->cells[at], 0};
        bool layout_known = true;
        for (; at < judge->cell_count && compare_likeness(group.cells, &judge->cells[at]) == 0;
             at++, group.count++)
            layout_known &= judge->cells[at].layout_known;
        double top = layout_known ? top_below(group, INFINITY) : NAN;
        for (int i = 0; i < group.count && layout_known; i++)
            hold(&group.cells[i], top, true);
        if (!layout_known)
            compare_without_layout(group);
    }
}
