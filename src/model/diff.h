/* What changed between two snapshots of a machine. Devices are matched by id. */
#pragma once

#include "model/series.h"

typedef struct {
    const char *kind; /* "host", "device", "link", "port", "event", "path" or "result" */
    const char *subject, *property;
    const char *before, *after;
    double ratio; /* of two figures; else NAN */
} Change;

typedef struct {
    Change *items;
    int count;
} ChangeList;

/* The caller frees `items`. */
ChangeList machine_diff(const Machine *before, const Machine *after);
/* Whether two figures differ by more than 5 % and by more than their own spread explains. */
bool differs_beyond_noise(const Result *before, const Result *after);
