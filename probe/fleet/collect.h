/* Starts `check` on many nodes and gathers their records. */
#pragma once

#include "health/fleet.h"
#include "probe/fleet/launchers.h"

typedef void ProgressHandler(const void *context, int arrived, int expected);

/* Every node that is known of ends up in the fleet, with its snapshot or the reason for none. */
Problem fleet_collect(Fleet *fleet, const Launch *launch, ProgressHandler *progress,
                      const void *context);
