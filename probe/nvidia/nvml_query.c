#include "probe/nvidia/nvml_query.h"

#include "base/memory.h"

#include <stdlib.h>

static NvmlGpu handles[MAX_DEVICES];

void nvml_keep_gpu(int device, NvmlGpu gpu)
{
    handles[device] = gpu;
}

NvmlGpu nvml_gpu_of(int device)
{
    return handles[device];
}

int nvml_number(NvmlStatus (*query)(NvmlGpu, unsigned *), NvmlGpu gpu)
{
    unsigned value;
    return query && query(gpu, &value) == NVM_OK ? (int)value : UNKNOWN;
}

static int64_t field_value(const NvmlField *field)
{
    if (field->status != NVM_OK)
        return UNKNOWN;
    switch (field->type) {
    case NVM_VALUE_DOUBLE:
        return (int64_t)field->value.real;
    case NVM_VALUE_UINT:
    case NVM_VALUE_INT:
        return field->value.small;
    case NVM_VALUE_USHORT:
        return field->value.tiny;
    default:
        return (int64_t)(field->value.large & INT64_MAX);
    }
}

void nvml_fields(NvmlGpu gpu, unsigned id, int count, int64_t *values)
{
    NvmlField *fields = NEW(NvmlField, count);
    for (int i = 0; i < count; i++)
        fields[i] = (NvmlField){.id = id, .scope = (unsigned)i};
    bool answered = count > 0 && NVML(nvmlDeviceGetFieldValues, gpu, count, fields) == NVM_OK;
    for (int i = 0; i < count; i++)
        values[i] = answered ? field_value(&fields[i]) : UNKNOWN;
    free(fields);
}

int64_t nvml_field(NvmlGpu gpu, unsigned id, unsigned scope)
{
    NvmlField field = {.id = id, .scope = scope};
    return NVML(nvmlDeviceGetFieldValues, gpu, 1, &field) == NVM_OK ? field_value(&field) : UNKNOWN;
}
