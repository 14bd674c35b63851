/*
 * The host link alone: copies from and to a buffer that the CPU has just written, and so holds in
 * its cache. Busy host memory then slows them little. Not every CPU serves devices from its cache,
 * so a full rate proves the link, and a low one proves nothing.
 */
#include "base/number.h"
#include "bench/by_host.h"
#include "bench/kinds/copies.h"
#include "bench/kinds/method.h"
#include "model/series.h"

/* Smaller copies lose more to their start; larger ones spill from the cache. */
static const int64_t CACHED_BYTES = 2 * MIB;

static void expand(const Expansion *expansion, CellKey key)
{
    Category category = category_of(expansion->machine, key.src, key.dst);
    if (category == CPU_TO_GPU || category == GPU_TO_CPU)
        expansion_vary(expansion, key, BIT(MODE_UNI), expansion_add);
}

static Outcome size_flow(const Measurement *measurement, Flow *flow, int64_t room)
{
    int64_t asked = measurement->transfer.request->bytes;
    return copies_size_flow(measurement, flow, LESSER(room, asked > 0 ? asked : CACHED_BYTES));
}

static Outcome fill_in_cache(Measurement *measurement, const Flow *flow, uint64_t seed)
{
    const BenchBackend *backend = measurement->backend;
    Transfer *transfer = &measurement->transfer;
    Stretch source = {flow, flow->src, flow->from, flow->span};
    if (backend->moves_no_data)
        return SUCCEEDED;
    if (area_is_host(flow->src))
        return fill_by_host(backend, transfer, source, seed);
    Outcome outcome = backend->fill(transfer, source, seed);
    return outcome.status ? outcome
                          : fill_by_host(backend, transfer,
                                         (Stretch){flow, flow->dst, flow->to, flow->span}, ~seed);
}

static Outcome measure(Measurement *measurement)
{
    return copies_measure_filled(measurement, fill_in_cache);
}

const TestMethod link_method = {
    .expand = expand,
    .bytes_needed = copies_bytes_needed,
    .size_flow = size_flow,
    .measure = measure,
};
