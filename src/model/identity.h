/* What a repair ticket needs to say of a device. */
#pragma once

#include "model/device.h"

/* "module 3, slot 12", or NULL. */
const char *position_text(const Device *device);
/* "serial 1650123, part 2330-885-A1, VBIOS 96.00.74.00.01, module 3", or NULL. */
const char *identity_text(const Device *device);
