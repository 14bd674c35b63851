/* The HSA runtime, opened at run time, and its agents. */
#pragma once

#include "probe/amd/amd_location.h"
#include "probe/library.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#define HSA_FUNCTIONS(X)                                                                           \
    X(hsa_init)                                                                                    \
    X(hsa_status_string)                                                                           \
    X(hsa_system_get_info)                                                                         \
    X(hsa_iterate_agents)                                                                          \
    X(hsa_agent_get_info)                                                                          \
    X(hsa_amd_agent_iterate_memory_pools)                                                          \
    X(hsa_amd_memory_pool_get_info)                                                                \
    X(hsa_amd_agent_memory_pool_get_info)                                                          \
    X(hsa_amd_memory_pool_allocate)                                                                \
    X(hsa_amd_memory_pool_free)                                                                    \
    X(hsa_amd_agents_allow_access)                                                                 \
    X(hsa_amd_memory_async_copy)                                                                   \
    X(hsa_amd_profiling_async_copy_enable)                                                         \
    X(hsa_amd_profiling_get_async_copy_time)                                                       \
    X(hsa_amd_profiling_set_profiler_enabled)                                                      \
    X(hsa_amd_profiling_get_dispatch_time)                                                         \
    X(hsa_signal_create)                                                                           \
    X(hsa_signal_destroy)                                                                          \
    X(hsa_signal_store_screlease)                                                                  \
    X(hsa_signal_wait_scacquire)                                                                   \
    X(hsa_queue_create)                                                                            \
    X(hsa_queue_destroy)                                                                           \
    X(hsa_queue_add_write_index_relaxed)                                                           \
    X(hsa_queue_load_read_index_scacquire)                                                         \
    X(hsa_code_object_reader_create_from_memory)                                                   \
    X(hsa_code_object_reader_destroy)                                                              \
    X(hsa_executable_create_alt)                                                                   \
    X(hsa_executable_load_agent_code_object)                                                       \
    X(hsa_executable_freeze)                                                                       \
    X(hsa_executable_destroy)                                                                      \
    X(hsa_executable_get_symbol_by_name)                                                           \
    X(hsa_executable_symbol_get_info)

/* A pool that the agent lacks has the handle 0. */
typedef struct {
    hsa_agent_t agent;
    bool is_gpu;
    int node;             /* KFD's number, which for a CPU is the NUMA node's */
    AmdLocation location; /* of a GPU */
    const char *architecture;
    hsa_amd_memory_pool_t coarse, fine, kernarg;
} HsaAgent;

typedef struct {
    Library library;
    Problem problem; /* why it cannot be used */
    HsaAgent *agents;
    int agent_count;
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    HSA_FUNCTIONS(DECLARE)
#undef DECLARE
} Hsa;

/* Opens and starts the runtime on the first call. */
const Hsa *hsa(void);
/* Makes the functions that the probe calls record or replay their answers. */
void hsa_use_source(Hsa *api);
/* NULL for success, else "what: the runtime's words". */
Problem hsa_problem(hsa_status_t status, const char *what);
/* The agent of a GPU or of a NUMA node; NULL when the runtime shows none. */
const HsaAgent *hsa_agent_of(const Device *device);
/* Whether the agent can be given access to the pool's memory. */
bool hsa_can_reach(const HsaAgent *agent, hsa_amd_memory_pool_t pool);
/* A text attribute of at most 64 characters; NULL when it is empty or unknown. */
const char *hsa_agent_text(hsa_agent_t agent, unsigned attribute);
/* A 32-bit attribute; 0 when it is unknown. */
uint32_t hsa_agent_number(hsa_agent_t agent, unsigned attribute);
