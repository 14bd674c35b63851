/* The HSA runtime's answers to the probe, recorded or replayed. Handles are only ever compared. */
#include "model/machine.h"
#include "probe/amd/hsa_api.h"
#include "probe/calls.h"

#define UNASKED ((hsa_status_t)HSA_STATUS_ERROR_INVALID_ARGUMENT)
#define HANDLE(object) ((unsigned long long)(object).handle)

enum { TEXT_SIZE = 64, MOST_HOPS = 64 };

static Hsa real;

static void pass_agent_info(Exchange *exchange, unsigned attribute, void *value)
{
    if (attribute == HSA_AGENT_INFO_NAME || attribute == HSA_AMD_AGENT_INFO_PRODUCT_NAME)
        CHARS("text", value, TEXT_SIZE + 1);
    else if (attribute == HSA_AMD_AGENT_INFO_UUID)
        CHARS("uuid", value, TEXT_SIZE + 1);
    else
        NUMBER("value", *(uint32_t *)value);
}

static void pass_pool_info(Exchange *exchange, hsa_amd_memory_pool_info_t attribute, void *value)
{
    if (attribute == HSA_AMD_MEMORY_POOL_INFO_SIZE)
        NUMBER("value", *(size_t *)value);
    else if (attribute == HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED)
        NUMBER("value", *(bool *)value);
    else if (attribute == HSA_AMD_MEMORY_POOL_INFO_SEGMENT ||
             attribute == HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS)
        NUMBER("value", *(uint32_t *)value);
}

static void pass_way(Exchange *exchange, hsa_amd_agent_memory_pool_info_t attribute, void *value)
{
    /* The caller makes room for as many links as it was last told of. */
    static uint32_t hops;
    hsa_amd_memory_pool_link_info_t *links = value;
    if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS)
        hops = COUNT("value", *(uint32_t *)value, MOST_HOPS);
    else if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS)
        NUMBER("value", *(uint32_t *)value);
    for (uint32_t i = 0; attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO && i < hops; i++) {
        NUMBER(ITEM("type", i), links[i].link_type);
        NUMBER(ITEM("min_bandwidth", i), links[i].min_bandwidth);
        NUMBER(ITEM("max_bandwidth", i), links[i].max_bandwidth);
        NUMBER(ITEM("distance", i), links[i].numa_distance);
    }
}

/* clang-format off */
VIA_SOURCE(hsa_init, (void), (), (), )
VIA_SOURCE(hsa_status_string, (hsa_status_t code, const char **words), (code, words),
           (" %u", (unsigned)code), *words = exchange_text(exchange, "text", *words))
VIA_SOURCE(hsa_agent_get_info, (hsa_agent_t agent, hsa_agent_info_t attribute, void *value),
           (agent, attribute, value), (" %llu %u", HANDLE(agent), (unsigned)attribute),
           pass_agent_info(exchange, attribute, value))
VIA_SOURCE(hsa_amd_memory_pool_get_info,
           (hsa_amd_memory_pool_t pool, hsa_amd_memory_pool_info_t attribute, void *value),
           (pool, attribute, value), (" %llu %u", HANDLE(pool), (unsigned)attribute),
           pass_pool_info(exchange, attribute, value))
VIA_SOURCE(hsa_amd_agent_memory_pool_get_info,
           (hsa_agent_t agent, hsa_amd_memory_pool_t pool,
            hsa_amd_agent_memory_pool_info_t attribute, void *value),
           (agent, pool, attribute, value),
           (" %llu %llu %u", HANDLE(agent), HANDLE(pool), (unsigned)attribute),
           pass_way(exchange, attribute, value))

/* They are collected first, because the visitor asks questions of its own. */
typedef struct {
    uint64_t items[MAX_DEVICES];
    int count;
} Handles;
/* clang-format on */

static hsa_status_t collect(Handles *handles, uint64_t handle)
{
    if (handles->count < MAX_DEVICES)
        handles->items[handles->count++] = handle;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t collect_agent(hsa_agent_t agent, void *handles)
{
    return collect(handles, agent.handle);
}

static hsa_status_t collect_pool(hsa_amd_memory_pool_t pool, void *handles)
{
    return collect(handles, pool.handle);
}

static hsa_status_t end_with_handles(Exchange *exchange, hsa_status_t status, Handles *handles)
{
    status = (hsa_status_t)exchange_status(exchange, "status", status, UNASKED);
    COUNT("count", handles->count, MAX_DEVICES);
    for (int i = 0; i < handles->count; i++)
        NUMBER(ITEM("handle", i), handles->items[i]);
    exchange_end(exchange);
    return status;
}

static hsa_status_t via_source_hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *),
                                                  void *context)
{
    Exchange exchange;
    Handles agents = {0};
    hsa_status_t status = UNASKED, visited = HSA_STATUS_SUCCESS;
    if (exchange_begin(&exchange, "hsa_iterate_agents"))
        status = real.hsa_iterate_agents(collect_agent, &agents);
    status = end_with_handles(&exchange, status, &agents);
    for (int i = 0; i < agents.count && !visited; i++)
        visited = visit((hsa_agent_t){agents.items[i]}, context);
    return visited ? visited : status;
}

static hsa_status_t via_source_hsa_amd_agent_iterate_memory_pools(
    hsa_agent_t agent, hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *), void *context)
{
    Exchange exchange;
    Handles pools = {0};
    hsa_status_t status = UNASKED, visited = HSA_STATUS_SUCCESS;
    if (exchange_begin(&exchange, "hsa_amd_agent_iterate_memory_pools %llu", HANDLE(agent)))
        status = real.hsa_amd_agent_iterate_memory_pools(agent, collect_pool, &pools);
    status = end_with_handles(&exchange, status, &pools);
    for (int i = 0; i < pools.count && !visited; i++)
        visited = visit((hsa_amd_memory_pool_t){pools.items[i]}, context);
    return visited ? visited : status;
}

void hsa_use_source(Hsa *api)
{
    real = *api;
    USE_SOURCE(hsa_init)
    USE_SOURCE(hsa_status_string)
    USE_SOURCE(hsa_iterate_agents)
    USE_SOURCE(hsa_agent_get_info)
    USE_SOURCE(hsa_amd_agent_iterate_memory_pools)
    USE_SOURCE(hsa_amd_memory_pool_get_info)
    USE_SOURCE(hsa_amd_agent_memory_pool_get_info)
}
