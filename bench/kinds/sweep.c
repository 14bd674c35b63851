/* Copies of every size, doubling from a page up. */
#include "base/number.h"
#include "bench/kinds/copies.h"
#include "bench/kinds/method.h"

static const int64_t SMALLEST = 4 * KIB, LARGEST = GIB;

static void add_sizes(const Expansion *expansion, CellKey key)
{
    int64_t largest = expansion->options->bytes ? expansion->options->bytes : LARGEST;
    for (key.size = LESSER(SMALLEST, largest); key.size <= largest; key.size *= 2)
        expansion_add(expansion, key);
}

static void expand(const Expansion *expansion, CellKey key)
{
    expansion_vary(expansion, key, BIT(MODE_UNI), add_sizes);
}

/* It takes its largest size at the first need, rather than growing at every size. */
static int64_t bytes_needed(const CellRequest *cell)
{
    return GREATER(copies_bytes_needed(cell), cell->bytes > 64 * MIB ? LARGEST : 0);
}

static Outcome size_flow(const Measurement *measurement, Flow *flow, int64_t room)
{
    int64_t size = measurement->transfer.key.size;
    return room < size ? skipped(CAUSE_NO_MEMORY,
                                 textf("too little free memory for copies of %s", size_text(size)))
                       : copies_size_flow(measurement, flow, room);
}

const TestMethod sweep_method = {
    .expand = expand,
    .bytes_needed = bytes_needed,
    .size_flow = size_flow,
    .measure = copies_measure,
};
