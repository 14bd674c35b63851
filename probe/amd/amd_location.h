/* How KFD and the HSA runtime say where a GPU is. */
#pragma once

#include "model/device.h"

typedef struct {
    const char *stated; /* taken at its word */
    const char *card;   /* function 0: a partition's number may stand in the function bits */
    int partition;
} AmdLocation;

AmdLocation amd_location(unsigned domain, unsigned location_id);
bool amd_device_is_at(const Device *device, AmdLocation location);
