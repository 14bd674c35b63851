/*
 * One rank of an all-reduce through the site's NCCL. It has a CUDA runtime of its own, which shares
 * the GPU's primary context, and so its memory and streams, with ours.
 */
#include "bench/cuda/nccl.h"

#include "base/memory.h"
#include "probe/network_libraries.h"
#include "probe/nvidia/cuda_api.h"

#include <stdlib.h>

enum { NCCL_FLOAT32 = 7, NCCL_SUM = 0 };

typedef struct NcclCommunicator NcclCommunicator;

static struct {
    int (*ncclGetUniqueId)(Ticket *id);
    int (*ncclCommInitRank)(NcclCommunicator **communicator, int ranks, Ticket id, int rank);
    int (*ncclAllReduce)(const void *from, void *to, size_t count, int type, int operation,
                         NcclCommunicator *communicator, cudaStream_t stream);
    int (*ncclCommGetAsyncError)(NcclCommunicator *communicator, int *error);
    int (*ncclCommDestroy)(NcclCommunicator *communicator);
    const char *(*ncclGetErrorString)(int error);
    const char *(*ncclGetLastError)(NcclCommunicator *communicator); /* from 2.13; else NULL */
} nccl;

static NcclCommunicator *communicator;
static cudaStream_t stream;
static cudaEvent_t marks[MAX_STEPS + 1];

static Problem nccl_problem(int error, const char *what)
{
    if (!error)
        return NULL;
    const char *warning = nccl.ncclGetLastError ? text_share(nccl.ncclGetLastError(NULL)) : NULL;
    return text_join(textf("%s: %s", what, nccl.ncclGetErrorString(error)), ": ", warning);
}

/* The site's other settings stay, since the figure is to be what its jobs get. */
static void keep_within_this_host(void)
{
    static const char *const settings[][2] = {
        {"NCCL_SOCKET_IFNAME", "lo"}, {"NCCL_NET", "Socket"},   {"NCCL_NET_PLUGIN", "none"},
        {"NCCL_IB_DISABLE", "1"},     {"NCCL_RAS_ENABLE", "0"}, {"NCCL_COMM_BLOCKING", "1"}};
    for (int i = 0; i < COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], 1);
    unsetenv("NCCL_COMM_ID");
}

#define BIND(library, name) library_bind(library, #name, &nccl.name)

static Outcome load(const char **title)
{
    keep_within_this_host();
    Library library = nccl_library();
    if (library.problem)
        return skipped(
            CAUSE_UNSUPPORTED,
            textf("there is no NCCL: %s; GPUTOPO_NCCL_LIBRARY may name it", library.problem));
    *title = text_join("NCCL", " ", nccl_version(&library));
    BIND(&library, ncclGetLastError);
    bool whole = BIND(&library, ncclGetUniqueId) && BIND(&library, ncclCommInitRank) &&
                 BIND(&library, ncclAllReduce) && BIND(&library, ncclCommGetAsyncError) &&
                 BIND(&library, ncclCommDestroy) && BIND(&library, ncclGetErrorString);
    return whole ? SUCCEEDED
                 : skipped(CAUSE_UNSUPPORTED, textf("%s is not NCCL 2.4 or later", library.path));
}

/* A small /dev/shm, a stray setting or a build for another driver says nothing of the hardware. */
static Outcome start_outcome(int error)
{
    return error ? skipped(CAUSE_NOT_READY, nccl_problem(error, "NCCL did not start")) : SUCCEEDED;
}

static Outcome invite(Ticket *ticket)
{
    return start_outcome(nccl.ncclGetUniqueId(ticket));
}

static Outcome join(const Ticket *ticket, int rank, int ranks)
{
    cudaError_t error = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    for (int i = 0; i <= MAX_STEPS && error == cudaSuccess; i++)
        error = cudaEventCreate(&marks[i]);
    if (error != cudaSuccess)
        return failed_if(cuda_problem(error, "creating a stream"));
    return start_outcome(nccl.ncclCommInitRank(&communicator, ranks, *ticket, rank));
}

static Problem queue_step(const Flow *flow, int step)
{
    int error = 0;
    for (int i = 0; i < flow->copies && !error; i++)
        error = nccl.ncclAllReduce(flow->from, flow->to, (size_t)flow->bytes / sizeof(float),
                                   NCCL_FLOAT32, NCCL_SUM, communicator, stream);
    return error ? nccl_problem(error, "ncclAllReduce")
                 : cuda_problem(cudaEventRecord(marks[step], stream), "timing the all-reduce");
}

static Problem collect_marks(Flow *flow, int steps)
{
    cudaError_t error = cudaStreamSynchronize(stream);
    for (int step = 0; step <= steps && error == cudaSuccess; step++) {
        float milliseconds = 0;
        error = cudaEventElapsedTime(&milliseconds, marks[0], marks[step]);
        flow->marks[step] = (double)milliseconds / 1000;
    }
    if (error != cudaSuccess)
        return cuda_problem(error, "the all-reduce");
    int later = 0, asking = nccl.ncclCommGetAsyncError(communicator, &later);
    return nccl_problem(asking ? asking : later, "the all-reduce");
}

static Outcome sum(Flow *flow, int steps)
{
    Problem problem = NULL;
    for (int step = 0; step <= steps && !problem; step++)
        problem = queue_step(flow, step);
    return failed_if(problem ? problem : collect_marks(flow, steps));
}

static void leave(void)
{
    if (communicator)
        nccl.ncclCommDestroy(communicator);
    for (int i = 0; i <= MAX_STEPS && marks[i]; i++)
        cudaEventDestroy(marks[i]);
    if (stream)
        cudaStreamDestroy(stream);
}

const Reducer nccl_reducer = {load, invite, join, sum, leave};
