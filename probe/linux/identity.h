/* What the firmware tells any user of the chassis and its slots. */
#pragma once

#include "model/machine.h"

/* Once the PCI devices are in the graph. */
void probe_identity(Machine *machine);
