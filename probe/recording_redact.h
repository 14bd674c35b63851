/* Takes out of a recording what identifies a machine or its users, and keeps what the probe needs.
 */
#pragma once

#include "model/machine.h"

#include <jansson.h>

/* Equal identifiers get equal stand-ins. `machine` is what the answers gave, or NULL. */
void recording_redact(json_t *answers, const Machine *machine);
