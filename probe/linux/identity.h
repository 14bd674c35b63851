/* What the firmware tells any user of the chassis and its slots. */
#pragma once

#include "model/machine.h"

/* From the two names in the firmware's record of the system; NULL if it gives no model. */
const char *chassis_model(const char *maker, const char *model);
/* Once the PCI devices are in the graph. */
void probe_identity(Machine *machine);
