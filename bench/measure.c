#include "bench/measure.h"

#include "base/memory.h"
#include "base/number.h"
#include "bench/backends.h"
#include "bench/host/stream.h"

#include <math.h>
#include <stdlib.h>

/* Long enough that starting a copy costs under 0.2 % of it; longer buys nothing. */
static const double STEP_SECONDS = 0.0025;

int64_t cell_bytes_needed(const Result *cell)
{
    /* A sweep takes its largest size at the first need, rather than growing at every size. */
    if (cell->test == TEST_SWEEP && cell->bytes > 64 * MIB)
        return GREATER(cell->bytes, SWEEP_LARGEST);
    return GREATER(cell->bytes, 0) * (cell->mode == MODE_BI && cell->src == cell->dst ? 2 : 1);
}

bool wants_more_samples(const Result *cell, int count, bool settled)
{
    if (cell->samples > 0)
        return count < cell->samples;
    return count < USUAL_SAMPLES || (!settled && count < MOST_UNSETTLED_SAMPLES);
}

static Outcome reserve(Measurement *measurement, Areas *areas, int device, Area **area)
{
    Result *cell = &measurement->transfer.cell;
    Holding *holding;
    Outcome outcome = areas_reserve(areas, measurement->backend, device, cell_bytes_needed(cell),
                                    cell->grain, &holding);
    *area = &holding->area;
    if (!outcome.status && holding->area.bytes < holding->wanted_bytes)
        cell->note = textf("the buffer shrank to %s: %s has too little free memory",
                           size_text(holding->area.bytes), machine_id(areas->machine, device));
    return outcome;
}

static Outcome add_flow(Measurement *measurement, Areas *areas, int src, int dst, double expected)
{
    Flow *flow = &measurement->transfer.flows[measurement->transfer.flow_count++];
    flow->expected_gb_per_s = expected;
    Outcome outcome = reserve(measurement, areas, src, &flow->src);
    return outcome.status ? outcome : reserve(measurement, areas, dst, &flow->dst);
}

static void size_copies(const Measurement *measurement, Flow *flow, int64_t room)
{
    double step_bytes = flow->expected_gb_per_s * 1e9 * STEP_SECONDS;
    flow->bytes = measurement->transfer.cell.bytes;
    if (flow->bytes <= 0) {
        double nearest_power = exp2(round(log2(fmax(step_bytes, MIB))));
        flow->bytes = measurement->backend->copies_whole_areas ? room : (int64_t)nearest_power;
    }
    flow->bytes = LESSER(flow->bytes, room) / COPY_GRANULE * COPY_GRANULE;
    double copies = round(step_bytes / (double)flow->bytes);
    flow->copies = (int)CLAMP(copies, 1, measurement->backend->most_copies);
    flow->span = room / flow->bytes * flow->bytes;
}

/* Flows that leave or enter the same device each get a slice of its area. */
static Outcome lay_out(Measurement *measurement, const Machine *machine)
{
    typedef struct {
        int out, in, next_out, next_in;
    } Use;
    Transfer *transfer = &measurement->transfer;
    Use *uses = NEW(Use, machine->device_count);
    for (int i = 0; i < transfer->flow_count; i++) {
        uses[transfer->flows[i].src->device - machine->devices].out++;
        uses[transfer->flows[i].dst->device - machine->devices].in++;
    }
    Outcome outcome = SUCCEEDED;
    for (int i = 0; i < transfer->flow_count && !outcome.status; i++) {
        Flow *flow = &transfer->flows[i];
        Use *src = &uses[flow->src->device - machine->devices],
            *dst = &uses[flow->dst->device - machine->devices];
        int64_t out = flow->src->bytes / src->out / COPY_GRANULE * COPY_GRANULE;
        int64_t in = flow->dst->bytes / dst->in / COPY_GRANULE * COPY_GRANULE;
        flow->from = flow->src->memory + out * src->next_out++;
        flow->to = flow->dst->memory + flow->dst->bytes + in * dst->next_in++;
        if (transfer->cell.test == TEST_SWEEP && LESSER(out, in) < transfer->cell.bytes)
            outcome = skipped(
                textf("too little free memory for copies of %s", size_text(transfer->cell.bytes)));
        else if (transfer->cell.test != TEST_LATENCY)
            size_copies(measurement, flow, LESSER(out, in));
    }
    free(uses);
    return outcome;
}

Measurement measure_prepare(Areas *areas, Job job, uint64_t seed)
{
    Measurement measurement = {
        .job = job,
        .backend = backend_for(areas->machine, job.cells->src, job.cells->dst),
        .transfer = {.cell = job.cells[0], .flows = NEW(Flow, job.count + 1), .seed = seed},
    };
    Outcome outcome = measurement.backend
                          ? SUCCEEDED
                          : skipped("this gputopo was built without that GPU's back end");
    for (int i = 0; i < job.count && !outcome.status; i++) {
        const Result *cell = &job.cells[i];
        outcome = add_flow(&measurement, areas, cell->src, cell->dst, cell->forward_gb_per_s);
        if (!outcome.status && cell->mode == MODE_BI)
            outcome = add_flow(&measurement, areas, cell->dst, cell->src, cell->reverse_gb_per_s);
    }
    if (!outcome.status)
        outcome = lay_out(&measurement, areas->machine);
    measurement.begun = !outcome.status;
    if (measurement.begun && measurement.backend->begin)
        outcome = measurement.backend->begin(&measurement.transfer);
    measurement.outcome = outcome;
    return measurement;
}

void measure_run(Measurement *measurement)
{
    Job job = measurement->job;
    for (int i = 0; i < job.count; i++)
        result_forget_figures(&job.cells[i]);
    const Result *asked = &measurement->transfer.cell;
    if (!measurement->outcome.status)
        measurement->outcome = asked->test == TEST_LATENCY ? measure_latency(measurement)
                                                           : measure_bandwidth(measurement);
    for (Result *cell = job.cells; cell < job.cells + job.count; cell++) {
        cell->peer = asked->peer;
        cell->threads = asked->engine == ENGINE_CPU ? asked->threads : UNKNOWN;
        cell->blocks = asked->engine == ENGINE_KERNEL ? asked->blocks : UNKNOWN;
        cell->note = asked->note;
        if (measurement->outcome.status) {
            result_forget_figures(cell);
            cell->status = measurement->outcome.status;
            cell->reason = measurement->outcome.reason;
        }
    }
}

void measure_finish(Measurement *measurement)
{
    if (measurement->begun && measurement->backend->end)
        measurement->backend->end(&measurement->transfer);
    free(measurement->transfer.flows);
}
