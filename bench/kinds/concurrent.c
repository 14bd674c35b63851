/* Many flows at once, to show what they share. */
#include "bench/kinds/copies.h"
#include "bench/kinds/method.h"
#include "bench/sharing.h"
#include "model/series.h"

/* A GPU's host traffic goes to its closest node, if that is selected, else to the first that is. */
static int host_of(const Expansion *expansion, int gpu)
{
    int closest = expansion->machine->devices[gpu].closest_numa;
    if (closest != NO_DEVICE && *selection_at(expansion->selection, closest, gpu) &&
        expansion->machine->devices[closest].state == STATE_READY)
        return closest;
    for (int i = 0; i < expansion->devices.count; i++) {
        int node = expansion->devices.items[i];
        if (machine_is(expansion->machine, node, IS_HOST) &&
            *selection_at(expansion->selection, node, gpu) &&
            expansion->machine->devices[node].state == STATE_READY)
            return node;
    }
    return closest;
}

static void add_flows(const Expansion *expansion, CellKey cell)
{
    Pattern first = PATTERN_ONE_TO_ALL, last = PATTERN_ALL_TO_ALL;
    Category category = category_of(expansion->machine, cell.src, cell.dst);
    if (category == CPU_TO_GPU && host_of(expansion, cell.dst) == cell.src)
        first = last = PATTERN_HOST_TO_ALL;
    else if (category == GPU_TO_CPU && host_of(expansion, cell.src) == cell.dst)
        first = last = PATTERN_ALL_TO_HOST;
    else if (category == CPU_TO_CPU && !expansion->has_gpu_pair)
        first = PATTERN_ALL_TO_ALL;
    else if (category != GPU_TO_GPU)
        return;
    if (expansion->options->pattern == PATTERN_ALL_LINKS)
        first = last = PATTERN_ALL_LINKS;
    for (cell.pattern = first; cell.pattern <= last; cell.pattern++)
        if (!expansion->options->pattern || cell.pattern == expansion->options->pattern)
            expansion_add(expansion, cell);
}

static void expand(const Expansion *expansion, CellKey key)
{
    for (key.engine = ENGINE_DMA; key.engine <= ENGINE_CPU; key.engine++)
        if (expansion_engines(expansion, key.src, key.dst) & BIT(key.engine))
            add_flows(expansion, key);
}

const TestMethod concurrent_method = {
    .expand = expand,
    .bytes_needed = copies_bytes_needed,
    .size_flow = copies_size_flow,
    .measure = copies_measure,
    .conclude = name_limiting_links,
};
