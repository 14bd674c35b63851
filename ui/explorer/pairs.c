#include "ui/explorer/pairs.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

static size_t size_of(Selection selection)
{
    return (size_t)selection.side * (size_t)selection.side * sizeof(bool);
}

void pairs_reset(Pairs *pairs, const Machine *machine)
{
    pairs_free(pairs);
    *pairs = (Pairs){.src = ON_LABELS, .dst = ON_LABELS, .marks = selection_new(machine)};
    DeviceList all = machine_list(machine, HAS_MEMORY);
    int gpu = 0;
    while (gpu < all.count - 1 && machine_is(machine, all.items[gpu], IS_HOST))
        gpu++;
    if (all.count) {
        pairs->dst = all.items[gpu > 0 ? gpu : LESSER(1, all.count - 1)];
        int closest = machine->devices[pairs->dst].closest_numa;
        pairs->src = gpu > 0 && closest != NO_DEVICE ? closest : all.items[0];
    }
    free(all.items);
}

void pairs_free(Pairs *pairs)
{
    free(pairs->marks.cells);
}

/* Returns how many cells changed. */
static int set_cells(Selection selection, const Machine *machine, int src, int dst, bool value)
{
    /* A NIC is measured only where its own row or column is picked. */
    bool nic = machine_is(machine, src, IS_NIC) || machine_is(machine, dst, IS_NIC);
    DeviceList devices = machine_list(machine, nic ? HAS_PATHS : HAS_MEMORY);
    int changed = 0;
    for (int i = 0; i < devices.count; i++) {
        for (int j = 0; j < devices.count; j++) {
            if ((src != ON_LABELS && src != devices.items[i]) ||
                (dst != ON_LABELS && dst != devices.items[j]))
                continue;
            bool *cell = selection_at(selection, devices.items[i], devices.items[j]);
            changed += *cell != value;
            *cell = value;
        }
    }
    free(devices.items);
    return changed;
}

void pairs_mark(Pairs *pairs, int src, int dst)
{
    bool *mark = selection_at(pairs->marks, src, dst);
    pairs->mark_count += !*mark;
    *mark = true;
}

void pairs_toggle(Pairs *pairs, const Machine *machine, int src, int dst)
{
    int added = set_cells(pairs->marks, machine, src, dst, true);
    pairs->mark_count += added ? added : -set_cells(pairs->marks, machine, src, dst, false);
}

void pairs_clear_marks(Pairs *pairs)
{
    memset(pairs->marks.cells, 0, size_of(pairs->marks));
    pairs->mark_count = 0;
}

void pairs_mark_between(Pairs *pairs, DeviceList devices)
{
    pairs_clear_marks(pairs);
    for (int i = 0; i < devices.count; i++)
        for (int j = 0; j < devices.count; j++)
            if (i != j || devices.count == 1)
                pairs_mark(pairs, devices.items[i], devices.items[j]);
}

static bool has_marked_line(const Pairs *pairs, DeviceList line, int device)
{
    bool row = *selection_at(pairs->marks, device, device), column = row;
    for (int i = 0; i < line.count && (row || column); i++) {
        row &= *selection_at(pairs->marks, device, line.items[i]);
        column &= *selection_at(pairs->marks, line.items[i], device);
    }
    return row || column;
}

DeviceList pairs_marked_devices(const Pairs *pairs, const Machine *machine, DeviceTraits traits)
{
    DeviceList all = machine_list(machine, HAS_PATHS), line = machine_list(machine, HAS_MEMORY);
    bool by_lines = false;
    for (int i = 0; i < all.count; i++)
        by_lines |= has_marked_line(pairs, line, all.items[i]);
    int kept = 0;
    for (int i = 0; i < all.count && pairs->mark_count; i++) {
        int device = all.items[i];
        if (machine_is(machine, device, traits) &&
            (by_lines ? has_marked_line(pairs, line, device)
                      : selection_involves(pairs->marks, device)))
            all.items[kept++] = device;
    }
    free(line.items);
    return (DeviceList){all.items, kept};
}

void pairs_choose(const Pairs *pairs, const Machine *machine, Selection chosen)
{
    if (pairs->mark_count)
        memcpy(chosen.cells, pairs->marks.cells, size_of(chosen));
    else
        set_cells(chosen, machine, pairs->src, pairs->dst, true);
}

int position_in(DeviceList list, int device)
{
    for (int i = 0; i < list.count; i++)
        if (list.items[i] == device)
            return i;
    return ON_LABELS;
}
