/* Copies on NVIDIA GPUs, by copy engine or by kernel, timed with events on the device. */
#include "base/memory.h"
#include "base/number.h"
#include "bench/by_host.h"
#include "bench/cuda/dma_buf.h"
#include "bench/cuda/nccl.h"
#include "bench/cuda/peers.h"
#include "bench/host/stream.h"
#include "probe/nvidia/cuda_api.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

extern const BenchBackend cuda_backend;

/* A flow's stream, on the GPU that drives it. */
typedef struct {
    Flow *flow;
    const CudaGpu *gpu;
    cudaStream_t stream;
    cudaEvent_t origin, marks[MAX_STEPS + 1];
    void *from, *to; /* as kernels see them */
} Lane;

typedef struct {
    Lane *lanes;
    int lane_count;
    bool fused; /* one kernel, on the first lane, moves both flows */
    bool warm;
    Grants grants;
} State;

static Problem open_lane(Lane *lane)
{
    Problem problem = cuda_address(lane->flow->src, lane->flow->from, &lane->from);
    if (!problem)
        problem = cuda_address(lane->flow->dst, lane->flow->to, &lane->to);
    if (problem)
        return problem;
    cudaError_t error = cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking);
    if (error == cudaSuccess)
        error = cudaEventCreate(&lane->origin);
    for (int i = 0; i <= MAX_STEPS && error == cudaSuccess; i++)
        error = cudaEventCreate(&lane->marks[i]);
    return cuda_problem(error, "creating a stream");
}

static bool crosses_pcie(const Flow *flow)
{
    /* Between what is expected of PCIe 6 one way and of the slowest C2C both ways. */
    enum { FASTEST_PCIE_GB_PER_S = 108 };
    return flow->src != flow->dst && flow->expected_gb_per_s < FASTEST_PCIE_GB_PER_S;
}

static void favour_reads(Flow *flows)
{
    Flow *writing = &flows[area_is_host(flows->src)];
    int64_t copies = writing->span / writing->bytes;
    writing->bytes = writing->bytes / UNEVEN_READS * UNEVEN_WRITES / COPY_GRANULE * COPY_GRANULE;
    writing->span = copies * writing->bytes;
}

static int usual_blocks(const Transfer *transfer, const State *state)
{
    /* PCIe is fullest with few requests waiting; memory, with a thread for every few bytes. */
    enum { BOTH_WAYS_OVER_PCIE = 32, MOST_BLOCKS = 1 << 16 };
    const Flow *flow = transfer->flows;
    int sms = state->lanes->gpu->sm_count;
    if (flow->src == flow->dst)
        return (int)CLAMP(flow->bytes / (state->fused ? 4 * KIB : 16 * KIB), sms, MOST_BLOCKS);
    if (state->fused)
        return crosses_pcie(flow) ? BOTH_WAYS_OVER_PCIE : 8 * sms;
    /* Kernels that share a GPU must all fit on it at once. */
    int sharers = 0;
    for (int i = 0; i < state->lane_count; i++)
        sharers += state->lanes[i].gpu == state->lanes->gpu;
    return GREATER(1, sms / GREATER(sharers, 1));
}

static Outcome begin(Transfer *transfer)
{
    State *state = transfer->state = NEW(State, 1);
    state->lanes = NEW(Lane, transfer->flow_count);
    Outcome outcome = peers_enable(transfer, &state->grants);
    for (int i = 0; i < transfer->flow_count && !outcome.status; i++) {
        Lane *lane = &state->lanes[state->lane_count++];
        lane->flow = &transfer->flows[i];
        lane->gpu = cuda_gpu(flow_driver(transfer, lane->flow));
        if (transfer->key.engine == ENGINE_KERNEL && lane->gpu->no_kernels)
            return skipped(CAUSE_UNSUPPORTED, lane->gpu->no_kernels);
        outcome = failed_if(cuda_use(lane->gpu));
        if (!outcome.status)
            outcome = cuda_pin(flow_passenger(transfer, lane->flow));
        if (!outcome.status)
            outcome = failed_if(open_lane(lane));
    }
    if (outcome.status)
        return outcome;
    state->fused = transfer->key.engine == ENGINE_KERNEL && transfer->key.mode == MODE_BI &&
                   state->lanes[0].gpu == state->lanes[1].gpu;

    if (transfer->blocks <= 0 && test_is(transfer->key.test, COPIES_IN_BULK))
        transfer->blocks = usual_blocks(transfer, state);
    return outcome;
}

static void end(Transfer *transfer)
{
    State *state = transfer->state;
    for (Lane *lane = state->lanes; lane < state->lanes + state->lane_count; lane++) {
        cuda_use(lane->gpu);
        for (int i = 0; i <= MAX_STEPS && lane->marks[i]; i++)
            cudaEventDestroy(lane->marks[i]);
        if (lane->origin)
            cudaEventDestroy(lane->origin);
        if (lane->stream)
            cudaStreamDestroy(lane->stream);
    }
    peers_disable(&state->grants);
    free(state->lanes);
    free(state);
}

/* A warm-up copy is small, and leaves the flow where it is. */
static Copy next_copy(const Lane *lane, bool warming)
{
    int64_t offset = warming ? 0 : flow_advance(lane->flow), bytes = lane->flow->bytes;
    return (Copy){(char *)lane->to + offset, (const char *)lane->from + offset,
                  warming ? LESSER(bytes, 64 * KIB) : bytes};
}

static cudaError_t queue_copy(const Transfer *transfer, const Lane *lane, bool warming)
{
    const State *state = transfer->state;
    const Flow *flow = lane->flow;
    Copy copy = next_copy(lane, warming);
    if (state->fused) {
        Copy back = next_copy(lane + 1, warming);
        return back.bytes > copy.bytes
                   ? launch_copy_both(back, copy, transfer->blocks, lane->stream)
                   : launch_copy_both(copy, back, transfer->blocks, lane->stream);
    }
    if (transfer->key.engine == ENGINE_KERNEL)
        return launch_copy(copy, transfer->blocks, lane->stream);
    ptrdiff_t offset = (char *)copy.to - (char *)lane->to;
    int64_t bytes = copy.bytes;
    if (flow_peer(transfer, flow))
        return cudaMemcpyPeerAsync(flow->to + offset, cuda_gpu(flow->dst)->ordinal,
                                   flow->from + offset, cuda_gpu(flow->src)->ordinal, (size_t)bytes,
                                   lane->stream);
    return cudaMemcpyAsync(flow->to + offset, flow->from + offset, (size_t)bytes, cudaMemcpyDefault,
                           lane->stream);
}

/* The driver sets things up at the first copy of a kind, which it cannot do behind a latch. */
static cudaError_t warm_up(const Transfer *transfer, const Lane *lane)
{
    cudaError_t error = queue_copy(transfer, lane, true);
    return error == cudaSuccess ? cudaStreamSynchronize(lane->stream) : error;
}

static cudaError_t queue_latch(const Transfer *transfer, const Lane *lane)
{
    const State *state = transfer->state;
    /* The latch must outlast the queuing of every lane, and yet give way if a queue fills. */
    enum { LEAST_MICROSECONDS = 100000, MICROSECONDS_PER_CALL = 20 };
    int64_t calls = (int64_t)state->lane_count * (transfer->steps + 1) * (lane->flow->copies + 2);
    cudaError_t error =
        lane->gpu->no_kernels
            ? cudaSuccess
            : launch_latch(state->lanes->gpu->latch,
                           LEAST_MICROSECONDS + calls * MICROSECONDS_PER_CALL, lane->stream);
    return error == cudaSuccess ? cudaEventRecord(lane->origin, lane->stream) : error;
}

static cudaError_t queue_step(const Transfer *transfer, const Lane *lane, int step)
{
    cudaError_t error = cudaSuccess;
    for (int copy = 0; copy < lane->flow->copies && error == cudaSuccess; copy++)
        error = queue_copy(transfer, lane, false);
    return error == cudaSuccess ? cudaEventRecord(lane->marks[step], lane->stream) : error;
}

/* Lanes on one GPU share its clock. Across GPUs, the opening of the latch is the common zero. */
static cudaError_t collect_marks(const Transfer *transfer, const Lane *lane)
{
    const Lane *first = ((const State *)transfer->state)->lanes;
    while (first->gpu != lane->gpu)
        first++;
    cudaError_t error = cudaStreamSynchronize(lane->stream);
    for (int step = 0; step <= transfer->steps && error == cudaSuccess; step++) {
        float milliseconds = 0;
        error = cudaEventElapsedTime(&milliseconds, first->origin, lane->marks[step]);
        lane->flow->marks[step] = (double)milliseconds / 1000;
    }
    return error;
}

typedef enum { WARM_UP, LATCH, STEP, COLLECT } Phase;

static cudaError_t on_every_lane(const Transfer *transfer, Phase phase, int step)
{
    const State *state = transfer->state;
    cudaError_t error = cudaSuccess;
    for (int i = 0; i < (state->fused ? 1 : state->lane_count) && error == cudaSuccess; i++) {
        const Lane *lane = &state->lanes[i];
        error = cudaSetDevice(lane->gpu->ordinal);
        if (error != cudaSuccess)
            break;
        switch (phase) {
        case WARM_UP:
            error = warm_up(transfer, lane);
            break;
        case LATCH:
            error = queue_latch(transfer, lane);
            break;
        case STEP:
            error = queue_step(transfer, lane, step);
            break;
        case COLLECT:
            error = collect_marks(transfer, lane);
            break;
        }
    }
    return error;
}

static void set_latch(const State *state, int open)
{
    *(volatile int *)state->lanes->gpu->latch = open;
    atomic_thread_fence(memory_order_seq_cst);
}

/* All the work is queued behind a latch, so that the host's speed is never part of a figure. */
static Outcome run(Transfer *transfer)
{
    State *state = transfer->state;
    cudaError_t error = state->warm ? cudaSuccess : on_every_lane(transfer, WARM_UP, 0);
    state->warm = true;
    set_latch(state, 0);
    if (error == cudaSuccess)
        error = on_every_lane(transfer, LATCH, 0);
    for (int step = 0; step <= transfer->steps && error == cudaSuccess; step++)
        error = on_every_lane(transfer, STEP, step);
    set_latch(state, 1);
    if (error == cudaSuccess)
        error = on_every_lane(transfer, COLLECT, 0);
    for (int step = 0; state->fused && step <= transfer->steps; step++)
        transfer->flows[1].marks[step] = transfer->flows[0].marks[step];
    return failed_if(cuda_problem(error, "copying"));
}

static double trial_rate(Transfer *transfer)
{
    Flow *flows = transfer->flows;
    transfer->steps = 1;
    /* An error is met again, and reported, when the samples are taken. */
    bool ran = !run(transfer).status;
    flows[0].cursor = flows[1].cursor = 0;
    return ran ? (double)(flows[0].bytes + flows[1].bytes) / (flows->marks[1] - flows->marks[0])
               : 0;
}

/* Favouring reads fills the link, but loses where busy host memory is slow to answer them. */
static void tune(Transfer *transfer)
{
    if (!((const State *)transfer->state)->fused || !crosses_pcie(transfer->flows))
        return;
    double even_rate = trial_rate(transfer);
    const Flow even[] = {transfer->flows[0], transfer->flows[1]};
    favour_reads(transfer->flows);
    if (trial_rate(transfer) < even_rate)
        memcpy(transfer->flows, even, sizeof even);
}

/* A GPU works on its own memory; host memory falls to the flow's GPU. */
static const CudaGpu *gpu_for(const Transfer *transfer, Stretch stretch)
{
    return cuda_gpu(area_is_host(stretch.area) ? flow_driver(transfer, stretch.flow)
                                               : stretch.area);
}

static Problem reach(const CudaGpu *gpu, Stretch stretch, void **address)
{
    Problem problem = cuda_use(gpu);
    return problem ? problem : cuda_address(stretch.area, stretch.start, address);
}

/* Waits for work on the default stream, which the lanes do not wait for by themselves. */
static Outcome finish(cudaError_t error, const char *what)
{
    return failed_if(
        cuda_problem(error == cudaSuccess ? cudaStreamSynchronize(NULL) : error, what));
}

static Outcome exchange(Transfer *transfer, Stretch stretch, void *ordinary, bool to_device)
{
    Problem problem = cuda_use(gpu_for(transfer, stretch));
    if (problem)
        return failed_if(problem);
    return finish(cudaMemcpy(to_device ? stretch.start : ordinary,
                             to_device ? ordinary : stretch.start, (size_t)stretch.bytes,
                             cudaMemcpyDefault),
                  "copying test data");
}

static Outcome fill(Transfer *transfer, Stretch stretch, uint64_t seed)
{
    const CudaGpu *gpu = gpu_for(transfer, stretch);
    if (gpu->no_kernels)
        return fill_by_host(&cuda_backend, transfer, stretch, seed);
    void *address;
    Problem problem = reach(gpu, stretch, &address);
    return problem ? failed_if(problem)
                   : finish(launch_fill(address, stretch.bytes, seed, 4 * gpu->sm_count, NULL),
                            "writing test data");
}

static Outcome count_wrong(Transfer *transfer, Stretch stretch, uint64_t seed, int64_t *words)
{
    const CudaGpu *gpu = gpu_for(transfer, stretch);
    if (gpu->no_kernels)
        return count_wrong_by_host(&cuda_backend, transfer, stretch, seed, words);
    void *address;
    Problem problem = reach(gpu, stretch, &address);
    if (problem)
        return failed_if(problem);
    *words = 0;
    cudaError_t error = cudaMemcpy(gpu->scratch, words, sizeof *words, cudaMemcpyDefault);
    if (error == cudaSuccess)
        error = launch_check(address, stretch.bytes, seed, gpu->scratch, 4 * gpu->sm_count, NULL);
    if (error == cudaSuccess)
        error = cudaMemcpy(words, gpu->scratch, sizeof *words, cudaMemcpyDefault);
    return finish(error, "verifying");
}

static Outcome chase_pointers(Transfer *transfer, Chase *chase)
{
    const Lane *lane = ((const State *)transfer->state)->lanes;
    ChaseState progress = {.node = chase->node};
    cudaError_t error = cudaSetDevice(lane->gpu->ordinal);
    if (error == cudaSuccess)
        error = cudaMemcpy(lane->gpu->scratch, &progress, sizeof progress, cudaMemcpyDefault);
    if (error == cudaSuccess)
        error = launch_chase(lane->to, chase->hops, lane->gpu->scratch, lane->gpu->sm_count, NULL);
    if (error == cudaSuccess)
        error = cudaMemcpy(&progress, lane->gpu->scratch, sizeof progress, cudaMemcpyDefault);
    chase->node = progress.node;
    chase->nanoseconds = (double)progress.nanoseconds / chase->hops;
    return finish(error, "chasing pointers");
}

static void configure(bool many_flows)
{
    /* Blocking launches would wait on the latch that holds each stream back. */
    unsetenv("CUDA_LAUNCH_BLOCKING");
    /* Each hardware queue adds 10 ms to opening a context; streams that share one take turns. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", many_flows ? "32" : "4", 1);
}

static void wake(void)
{
    int count;
    cuda_start(&count);
}

const BenchBackend cuda_backend = {
    .most_copies = 24,
    .configure = configure,
    .wake = wake,
    .open = cuda_open,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .begin = begin,
    .end = end,
    .tune = tune,
    .run = run,
    .chase = chase_pointers,
    .exchange = exchange,
    .fill = fill,
    .count_wrong = count_wrong,
    .export_dma_buf = cuda_export_dma_buf,
    .reducer = &nccl_reducer,
};
