/* How a runtime is told which accelerators a job may see, in the order of its ranks. */
#pragma once

#include "model/machine.h"

/* Puts them in an order that their runtime accepts. */
void visibility_sort(const Machine *machine, DeviceList gpus);
/* The value for their vendor's variable: UUIDs if each has its own, otherwise the runtime's
 * indexes. */
const char *visibility_list(const Machine *machine, DeviceList gpus);
