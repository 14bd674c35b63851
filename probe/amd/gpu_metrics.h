/* amdgpu's gpu_metrics file, versions 1.4 and later: the table of MI300 and its successors. */
#pragma once

#include <stdint.h>

/* What the file lacks is UNKNOWN or NAN. */
typedef struct {
    int64_t pcie_replays;
    double pcie_gb_per_s; /* both directions together */
    double xgmi_bytes_read, xgmi_bytes_written;
    int ports_up, ports_down; /* XGMI; ports that are disabled are in neither */
} GpuMetrics;

GpuMetrics gpu_metrics_read(const char *pci);
