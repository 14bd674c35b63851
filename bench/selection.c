#include "bench/selection.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

Selection selection_new(const Machine *machine)
{
    int side = machine->device_count;
    return (Selection){NEW(bool, (size_t)side *(size_t)side), side};
}

bool *selection_at(Selection selection, int src, int dst)
{
    return &selection.cells[(size_t)src * (size_t)selection.side + (size_t)dst];
}

bool selection_involves(Selection selection, int device)
{
    for (int other = 0; other < selection.side; other++)
        if (*selection_at(selection, device, other) || *selection_at(selection, other, device))
            return true;
    return false;
}

static void add_product(Selection selection, DeviceList a, DeviceList b)
{
    for (int i = 0; i < a.count; i++)
        for (int j = 0; j < b.count; j++)
            *selection_at(selection, a.items[i], b.items[j]) =
                *selection_at(selection, b.items[j], a.items[i]) = true;
}

void selection_add_all(Selection selection, const Machine *machine)
{
    DeviceList all = machine_list(machine, HAS_MEMORY);
    add_product(selection, all, all);
    free(all.items);
}

/* Reads "", "3" or "0-3". */
static bool parse_numbers(const char *text, int *first, int *last)
{
    *first = 0;
    *last = MAX_DEVICE_NUMBER;
    if (!*text)
        return true;
    const char *dash = strchr(text, '-');
    return parse_int(dash ? textf("%.*s", (int)(dash - text), text) : text, first) &&
           parse_int(dash ? dash + 1 : text, last);
}

static Problem parse_side(const Machine *machine, const char *side, DeviceList *chosen)
{
    int letters = (int)strcspn(side, "0123456789"), first, last;
    int kind = word_index(device_kind_names, textf("%.*s", letters, side));
    DeviceList all = machine_list(machine, HAS_MEMORY);
    bool valid = kind > 0 && parse_numbers(side + letters, &first, &last);
    /* Numbers inside a range may be missing, as NUMA numbers often are; its ends may not. */
    if (valid && side[letters])
        valid = machine_find(machine, (DeviceKind)kind, first) != NO_DEVICE &&
                machine_find(machine, (DeviceKind)kind, last) != NO_DEVICE;
    for (int i = 0; valid && i < all.count; i++) {
        const Device *device = &machine->devices[all.items[i]];
        if ((int)device->kind == kind && device->number >= first && device->number <= last)
            APPEND(chosen->items, chosen->count, all.items[i]);
    }
    Problem problem = chosen->count ? NULL
                                    : textf("%s '%s'; give one of %s",
                                            machine_find_id(machine, side) == NO_DEVICE
                                                ? "unknown device"
                                                : "nothing is measured on",
                                            side, machine_ids_text(machine, all.items, all.count));
    free(all.items);
    return problem;
}

Problem selection_add_pair(Selection selection, const Machine *machine, const char *pair)
{
    const char *colon = strchr(pair, ':');
    if (!colon || colon == pair || !colon[1] || strchr(colon + 1, ':'))
        return textf("'%s' is not a pair; write A:B, where a side is a device (gpu3, numa0), a "
                     "range (gpu0-3) or a kind (gpu, numa)",
                     pair);
    DeviceList a = {0}, b = {0};
    Problem problem = parse_side(machine, textf("%.*s", (int)(colon - pair), pair), &a);
    if (!problem)
        problem = parse_side(machine, colon + 1, &b);
    if (!problem)
        add_product(selection, a, b);
    free(a.items);
    free(b.items);
    return problem;
}
