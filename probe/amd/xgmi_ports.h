/* KFD lists the XGMI links of the day that the driver loaded. A card's ports say which are up now.
 */
#pragma once

#include "model/machine.h"
#include "probe/amd/gpu_metrics.h"

/* How many of a card's wires are down, or UNKNOWN. */
int xgmi_wires_down(const Machine *machine, int card, const GpuMetrics *metrics);
/* Lowers the count of each link that is down. Where its far end cannot be told, the card keeps it.
 */
void xgmi_mark_links_down(Machine *machine, DeviceList cards);
