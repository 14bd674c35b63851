/* What the judge has to say about a machine. */
#pragma once

#include <stdbool.h>

typedef enum { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_CRITICAL } Severity;
extern const char *const severity_names[];

typedef struct {
    Severity severity;
    const char *code; /* stable, for scripts */
    int *devices;
    int device_count;
    const char *message, *evidence, *cause, *action;
} Finding;

bool finding_names(const Finding *finding, int device);
