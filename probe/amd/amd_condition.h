/* An AMD GPU's identity, heat, power, clocks and memory, from amdgpu's sysfs files. */
#pragma once

#include "model/device.h"
#include "probe/amd/gpu_metrics.h"

void describe_amd_card(Device *device);
/* Slowdowns of MI300 show only as a rise since the last call for that `device`. */
void read_amd_condition(const char *pci, int device, const GpuMetrics *metrics,
                        Condition *condition);
