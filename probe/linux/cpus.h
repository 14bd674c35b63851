#pragma once

#include "model/machine.h"

/* The CPUs' kind and cores, and which of them this process may use. hwloc must have loaded. */
void describe_cpus(Host *host);
