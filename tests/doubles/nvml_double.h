/* Shared by the files of the NVML double. */
#pragma once

#include "node.h"

#include <nvml.h>

int gpu_of(nvmlDevice_t device);
nvmlReturn_t status_of(nvmlDevice_t device);
nvmlReturn_t give_text(char *buffer, unsigned length, unsigned needed, const char *text);
/* A GPU's value of that name, which is not supported where the node has none. */
nvmlReturn_t give(nvmlDevice_t device, const char *key, unsigned *value);
/* Negative for a field that is not supported. */
long long state_field(int gpu, unsigned id);
