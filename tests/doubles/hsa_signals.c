/* The HSA double's signals and DMA copies, with modelled times. */
#include "hsa_double.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COPIES = 8192, MOST_WAITS = 2 };
/* From 1 MiB, ROCr copies within a GPU by kernel, through a queue of its own. */
enum { BLIT_BYTES = 1 << 20, BLIT_QUEUE_PACKETS = 64 };

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
    hsa_agent_t engine;
    hsa_signal_t waits[MOST_WAITS], done;
    int packets; /* that it takes in that queue */
} DmaCopy;

static DmaCopy copies[MOST_COPIES];
static int copy_count;
static bool timing;

void *object_of(uint64_t handle)
{
    RULE(handle, "a null handle was used");
    return (void *)(uintptr_t)handle; /* NOLINT(performance-no-int-to-ptr) */
}

hsa_status_t hsa_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                               const hsa_agent_t *consumers, hsa_signal_t *signal)
{
    RULE(num_consumers == 0 && !consumers, "a signal that not every agent may wait for");
    Signal *state = calloc(1, sizeof *state);
    state->value = initial_value;
    signal->handle = (uintptr_t)state;
    owe(OWED_SIGNAL, 1);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal)
{
    LOCKED;
    Signal *state = object_of(signal.handle);
    RULE(!state->pending, "a signal was destroyed before its work had ended");
    free(state);
    owe(OWED_SIGNAL, -1);
    return HSA_STATUS_SUCCESS;
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value)
{
    LOCKED;
    Signal *state = object_of(signal.handle);
    RULE(!state->pending, "a signal was reused before its work had ended");
    if (state->rings)
        ring_doorbell(state->rings, value);
    else
        *state = (Signal){.value = value};
}

void complete(hsa_signal_t signal, uint64_t start, uint64_t end, bool succeeded)
{
    Signal *state = object_of(signal.handle);
    state->value = succeeded ? state->value - 1 : -1;
    state->start = start;
    state->end = end;
    state->pending = false;
}

hsa_status_t hsa_amd_profiling_async_copy_enable(bool enable)
{
    LOCKED;
    timing = enable;
    /* A transfer is about to start, which is when a node's "changes" replace files of its sysfs. */
    const char *path;
    json_t *replacement;
    json_object_foreach(node_value("changes"), path, replacement)
        rename(json_string_value(replacement), path);
    return HSA_STATUS_SUCCESS;
}

static int blit_packets(hsa_agent_t engine)
{
    int packets = 0;
    for (int i = 0; i < copy_count; i++)
        packets += copies[i].engine.handle == engine.handle ? copies[i].packets : 0;
    return packets;
}

/* The source's engine does the work, or the destination's if the source is a CPU. */
hsa_status_t hsa_amd_memory_async_copy(void *dst, hsa_agent_t dst_agent, const void *src,
                                       hsa_agent_t src_agent, size_t size, uint32_t num_dep_signals,
                                       const hsa_signal_t *dep_signals,
                                       hsa_signal_t completion_signal)
{
    LOCKED;
    DmaCopy copy = {dst,   src,
                    size,  gpu_of_agent(src_agent) == NO_GPU ? dst_agent : src_agent,
                    {{0}}, completion_signal,
                    0};
    int gpu = gpu_of_agent(copy.engine);
    Signal *done = object_of(completion_signal.handle);
    RULE(gpu != NO_GPU && size > 0, "a copy that no GPU would make");
    RULE(!getenv("HSA_ENABLE_SDMA") && !getenv("HSA_REV_COPY_DIR") &&
             !getenv("HSA_ENABLE_SDMA_GANG") && !getenv("HSA_FORCE_SDMA_SIZE"),
         "another engine would make this copy");
    RULE(num_dep_signals <= MOST_WAITS && !num_dep_signals == !dep_signals,
         "a bad list of signals");
    RULE(done->value == 1 && !done->pending && copy_count < MOST_COPIES,
         "a completion signal that is not ready");
    if (gpu_has_fault(gpu, "refuses") && copy_count > 2)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    for (uint32_t i = 0; i < num_dep_signals; i++)
        copy.waits[i] = dep_signals[i];
    if ((src_agent.handle == dst_agent.handle && size >= BLIT_BYTES) || gpu_number(gpu, "no_sdma"))
        copy.packets = 1 + (num_dep_signals > 0);
    while (copy.packets && blit_packets(copy.engine) + copy.packets > BLIT_QUEUE_PACKETS)
        RULE(run_work(), "the runtime's own queue is full, and nothing will empty it");
    done->pending = true;
    done->timed = timing;
    copies[copy_count++] = copy;
    return HSA_STATUS_SUCCESS;
}

static bool run_copy(const DmaCopy *copy)
{
    uint64_t start = 0;
    for (int i = 0; i < MOST_WAITS && copy->waits[i].handle; i++) {
        const Signal *wait = object_of(copy->waits[i].handle);
        if (wait->value > 0)
            return false;
        start = wait->end > start ? wait->end : start;
    }
    const Block *from = reach(copy->engine, copy->from, copy->bytes),
                *to = reach(copy->engine, copy->to, copy->bytes);
    memcpy(backing_of(copy->to, copy->bytes), backing_of(copy->from, copy->bytes), copy->bytes);
    if (start == 0)
        trace("copy %d %d by %d", from->gpu, to->gpu, gpu_of_agent(copy->engine));
    double ticks = TICKS_PER_SECOND * copy_seconds(from, to, copy->bytes, true);
    /* Copies that wait for nothing carry test data, and are spared. */
    complete(copy->done, start, start + (uint64_t)ticks,
             !copy->waits[0].handle || suffer_faults(from, to, copy->to, true));
    return true;
}

/* Last first: copies have no order but what their signals give them. */
static bool run_copies(void)
{
    int before = copy_count;
    for (int i = copy_count - 1; i >= 0; i--)
        if (run_copy(&copies[i]))
            copies[i] = copies[--copy_count];
    return copy_count < before;
}

bool run_work(void)
{
    return run_copies() || run_queues();
}

/* Every other wait ends early, as the specification allows. */
hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t compare_value,
                                             uint64_t timeout_hint,
                                             hsa_wait_state_t wait_state_hint)
{
    static _Thread_local bool early;
    LOCKED;
    const Signal *state = object_of(signal.handle);
    RULE(condition == HSA_SIGNAL_CONDITION_LT && timeout_hint &&
             wait_state_hint <= HSA_WAIT_STATE_ACTIVE,
         "a wait that the double lacks");
    early = !early;
    while (!early && state->value >= compare_value)
        RULE(run_work(), "a wait that nothing will end");
    return state->value;
}

static const Signal *timed(hsa_signal_t signal, bool by_kernel)
{
    const Signal *state = object_of(signal.handle);
    RULE(state->timed && state->by_kernel == by_kernel,
         "times were read that were not being taken");
    RULE(!state->pending, "times were read before the work had ended");
    return state;
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal,
                                                   hsa_amd_profiling_async_copy_time_t *time)
{
    LOCKED;
    const Signal *state = timed(signal, false);
    *time = (hsa_amd_profiling_async_copy_time_t){state->start, state->end};
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t *time)
{
    LOCKED;
    const Signal *state = timed(signal, true);
    RULE(gpu_of_agent(agent) != NO_GPU, "a CPU's kernel was timed");
    *time = (hsa_amd_profiling_dispatch_time_t){state->start, state->end};
    return HSA_STATUS_SUCCESS;
}
