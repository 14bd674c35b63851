/* Taking what identifies a machine or a person out of free text. */
#pragma once

#include <jansson.h>

#define REDACTED "(redacted)"

/* Names and numbers that must not be shown. */
typedef struct {
    json_t *phrases; /* in lower case: true for a secret, false for its first words */
} Secrets;

Secrets secrets_new(void);
void secrets_free(Secrets secrets);
/* `secret` may be NULL. One as short and common as "1" or "N/A" is passed over. */
void secrets_add(Secrets secrets, const char *secret);
/* With and without its domain. */
void secrets_add_host(Secrets secrets, const char *name);

/* Without the secrets, UUIDs, hardware addresses and private paths. NULL for NULL. */
const char *redact_text(Secrets secrets, const char *text);
/* Also without the processes and serial numbers that the kernel's lines name. */
const char *redact_log_line(Secrets secrets, const char *line);
