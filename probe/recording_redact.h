/* Takes out of a recording what identifies a machine or its users, and keeps what the probe needs.
 */
#pragma once

#include <jansson.h>

/* Equal identifiers get equal stand-ins. */
void recording_redact(json_t *answers);
