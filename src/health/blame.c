#include "health/blame.h"

#include "base/memory.h"
#include "base/number.h"
#include "model/route.h"

#include <math.h>
#include <stdlib.h>

/* What the cells of one series that cross a part in one direction say. */
typedef struct {
    int cells, slow, conclusive;
    bool layout_known;
    const Cell *best_slow;
    double best_share;
} Tally;

typedef struct {
    Tally tallies[2];
    bool suspect;
    bool only_hinted; /* by figures that an unknown layout could also give */
    int cleared;      /* the directions in which some series runs at the full rate */
    int directions;
    const Cell *example;
} Part;

enum { MOST_CROSSED = 16 };

typedef struct {
    int part;
    bool inward;
} Crossing;

typedef struct {
    Crossing items[MOST_CROSSED];
    int count;
} Crossings;

typedef struct {
    Judge *judge;
    Part *parts; /* by kind, then by device */
    int part_count;
    Crossings *crossings; /* by cell */
} Inquiry;

static int part_at(const Inquiry *inquiry, PartKind kind, int device)
{
    return (int)kind * inquiry->judge->machine->device_count + GREATER(device, 0);
}

static PartKind kind_at(const Inquiry *inquiry, int part)
{
    return (PartKind)(part / inquiry->judge->machine->device_count);
}

static bool is_port(PartKind kind)
{
    return kind == PART_HOST_PORT || kind == PART_FABRIC_PORT;
}

static void cross(const Inquiry *inquiry, Crossings *crossings, PartKind kind, int device,
                  bool inward)
{
    if (crossings->count < MOST_CROSSED)
        crossings->items[crossings->count++] = (Crossing){part_at(inquiry, kind, device), inward};
}

static Crossings crossings_of(const Inquiry *inquiry, const Cell *cell)
{
    const Machine *machine = inquiry->judge->machine;
    const CellKey *key = &cell->result->key;
    Crossings crossings = {0};
    if (cell->category == CPU_TO_CPU || cell->category == WITHIN_GPU || cell->like.within_card)
        return crossings;
    bool fabric = cell_is_on_fabric(cell);
    for (int inward = 0; inward < 2; inward++) {
        int end = inward ? key->dst : key->src;
        if (machine_is(machine, end, IS_HOST))
            cross(inquiry, &crossings, PART_MEMORY, end, false);
        else
            cross(inquiry, &crossings, fabric ? PART_FABRIC_PORT : PART_HOST_PORT,
                  card_of(machine, end), inward);
    }
    cross(inquiry, &crossings, fabric ? PART_ALL_FABRIC : PART_ALL_HOST_LINKS, NO_DEVICE, false);
    if (cell->like.across_sockets && !fabric)
        cross(inquiry, &crossings, PART_SOCKETS, NO_DEVICE, false);
    Route route;
    route_of_result(machine, cell->result, &route);
    for (int i = 0; i < route.hop_count; i++) {
        const Link *link = route.hops[i].link;
        if (link && machine_is(machine, link->b, IS_PCI_SWITCH))
            cross(inquiry, &crossings, PART_UPLINK, link->b, false);
    }
    return crossings;
}

static void count_cell(Tally *tally, PartKind kind, const Cell *cell)
{
    double share = cell_share(cell);
    bool slow = cell_is_slow(cell);
    /* The link between sockets is the narrowest on its routes, so they may pass over a slow part.
     */
    bool may_hide_fault = cell->like.across_sockets || cell->like.route == ROUTE_FAR_HOST;
    bool clears_anyway =
        (kind == PART_MEMORY || kind == PART_SOCKETS) && share >= limit(LIMIT_FULL_SHARE);
    if (cell->explained || isnan(share) ||
        (!slow && may_hide_fault && !clears_anyway && kind != PART_SOCKETS))
        return;
    tally->cells++;
    tally->slow += slow;
    tally->conclusive += cell->conclusive != 0;
    tally->layout_known |= cell->layout_known || (cell->short_of & ~BASIS_BIT(BY_SIBLINGS));
    if (cell_basis(cell) != BY_MODEL)
        tally->best_share = fmax(tally->best_share, share);
    /* A part's best cell shows its own fault; the others may show their partners' too. */
    if (slow && (!tally->best_slow || share > cell_share(tally->best_slow)))
        tally->best_slow = cell;
}

static bool speaks_against(const Tally *tally, PartKind kind, bool of_host)
{
    /* With one partner, the fault could as well be the partner's. */
    int fewest = is_port(kind) ? (of_host ? 1 : 2) : (of_host ? 2 : 3);
    if (tally->slow < fewest || (kind == PART_UPLINK && !of_host))
        return false;
    return tally->slow == tally->cells ||
           (is_port(kind) && !of_host && 2 * tally->conclusive > tally->cells &&
            tally->conclusive >= fewest);
}

static void weigh_series(Inquiry *inquiry, int first, int count)
{
    const Cell *cells = inquiry->judge->cells;
    for (int i = first; i < first + count; i++) {
        const Crossings *crossings = &inquiry->crossings[i];
        for (const Crossing *at = crossings->items; at && at < crossings->items + crossings->count;
             at++)
            count_cell(&inquiry->parts[at->part].tallies[at->inward], kind_at(inquiry, at->part),
                       &cells[i]);
    }
    bool one_way = cell_has_direction(&cells[first]);
    for (int i = 0; i < 2 * inquiry->part_count; i++) {
        Part *part = &inquiry->parts[i / 2];
        Tally tally = part->tallies[i % 2];
        int direction = !one_way ? 0 : i % 2 ? INWARD : OUTWARD;
        part->tallies[i % 2] = (Tally){0};
        if (tally.best_share >= limit(LIMIT_FULL_SHARE))
            part->cleared |= direction;
        if (!speaks_against(&tally, kind_at(inquiry, i / 2), cell_is_of_host(&cells[first])))
            continue;
        bool hint = !tally.layout_known && cell_share(tally.best_slow) >= limit(LIMIT_LAYOUT_SHARE);
        part->only_hinted = hint && (part->only_hinted || !part->suspect);
        part->suspect = true;
        part->directions |= direction;
        part->example = plainer_cell(part->example, tally.best_slow);
    }
}

static void find_suspects(Inquiry *inquiry)
{
    enum { FEWEST_FOR_HINT = 4 };
    const Judge *judge = inquiry->judge;
    for (int at = 0, count; at < judge->cell_count; at += count) {
        for (count = 1; at + count < judge->cell_count &&
                        cells_share_series(&judge->cells[at], &judge->cells[at + count]);)
            count++;
        weigh_series(inquiry, at, count);
    }
    for (Part *part = inquiry->parts; part && part < inquiry->parts + inquiry->part_count; part++)
        if (part->only_hinted &&
            (judge->cards.count < FEWEST_FOR_HINT ||
             part->cleared & (part->directions ? part->directions : OUTWARD | INWARD)))
            part->suspect = false;
}

/* The suspect that accounts for the most slow cells that are left; UNKNOWN when none does. */
static int best_suspect(const Inquiry *inquiry)
{
    int *counts = NEW(int, inquiry->part_count), best = UNKNOWN;
    for (int i = 0; i < inquiry->judge->cell_count; i++) {
        const Cell *cell = &inquiry->judge->cells[i];
        for (int j = 0; cell_is_slow(cell) && !cell->explained && j < inquiry->crossings[i].count;
             j++)
            counts[inquiry->crossings[i].items[j].part]++;
    }
    for (int i = 0; i < inquiry->part_count; i++)
        if (inquiry->parts[i].suspect && counts[i] > (best == UNKNOWN ? 0 : counts[best]))
            best = i;
    free(counts);
    return best;
}

unsigned cell_claim(const Cell *cell)
{
    if (cell_is_of_host(cell))
        return CLAIM_BIT(CLAIM_HOST_LINK);
    if (cell->category != GPU_TO_GPU)
        return 0;
    return CLAIM_BIT(cell_is_on_fabric(cell) ? CLAIM_FABRIC_LINKS : CLAIM_PEER_ACCESS);
}

static void take_cells(Inquiry *inquiry, int index, Culprit *culprit)
{
    const Machine *machine = inquiry->judge->machine;
    Part *part = &inquiry->parts[index];
    if (!part->suspect)
        return;
    part->suspect = false;
    culprit->directions |= part->directions;
    culprit->example = plainer_cell(culprit->example, part->example);
    for (int i = 0; i < inquiry->judge->cell_count; i++) {
        Cell *cell = &inquiry->judge->cells[i];
        bool crosses = false;
        for (int j = 0; j < inquiry->crossings[i].count; j++)
            crosses |= inquiry->crossings[i].items[j].part == index;
        if (!crosses || !cell_is_slow(cell) || cell->explained)
            continue;
        cell->explained = true;
        culprit->short_of |= cell->short_of;
        culprit->claims |= cell_claim(cell);
        bool names_ends =
            !is_port(culprit->kind) && (cell_is_of_host(cell) || culprit->kind != PART_UPLINK);
        for (int j = 0, end;
             names_ends && (end = key_device_at(&cell->result->key, j)) != NO_DEVICE; j++)
            if (machine_is(machine, end, IS_ACCELERATOR))
                add_device_once(&culprit->gpus, card_of(machine, end));
    }
}

static Culprit blame(Inquiry *inquiry, int index)
{
    PartKind kind = kind_at(inquiry, index);
    bool whole = kind == PART_ALL_HOST_LINKS || kind == PART_ALL_FABRIC;
    int device =
        whole || kind == PART_SOCKETS ? NO_DEVICE : index % inquiry->judge->machine->device_count;
    Culprit culprit = {.kind = kind, .device = device};
    take_cells(inquiry, index, &culprit);
    /* One thing that is slow in both its roles is one culprit. */
    if (is_port(kind)) {
        culprit.gpus = one_device(device);
        take_cells(
            inquiry,
            part_at(inquiry, kind == PART_HOST_PORT ? PART_FABRIC_PORT : PART_HOST_PORT, device),
            &culprit);
    } else if (whole) {
        take_cells(inquiry,
                   part_at(inquiry, kind == PART_ALL_FABRIC ? PART_ALL_HOST_LINKS : PART_ALL_FABRIC,
                           NO_DEVICE),
                   &culprit);
    }
    return culprit;
}

CulpritList blame_parts(Judge *judge)
{
    CulpritList culprits = {0};
    bool any = false;
    for (int i = 0; i < judge->cell_count; i++)
        any |= cell_is_slow(&judge->cells[i]) && !judge->cells[i].explained;
    if (!any)
        return culprits;
    Inquiry inquiry = {.judge = judge, .part_count = PART_KINDS * judge->machine->device_count};
    inquiry.parts = NEW(Part, inquiry.part_count);
    inquiry.crossings = NEW(Crossings, judge->cell_count);
    for (int i = 0; i < judge->cell_count; i++)
        inquiry.crossings[i] = crossings_of(&inquiry, &judge->cells[i]);
    find_suspects(&inquiry);
    for (int part; (part = best_suspect(&inquiry)) != UNKNOWN;)
        APPEND(culprits.items, culprits.count, blame(&inquiry, part));
    free(inquiry.parts);
    free(inquiry.crossings);
    return culprits;
}
