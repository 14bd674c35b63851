/* A rule is a file in rules/ and a row in rules.c. It owns its codes and their texts. */
#pragma once

#include "health/judge.h"

typedef struct {
    const FindingKind *kinds; /* ends with a NULL code */
    void (*judge)(Judge *judge);
    bool reads_controls; /* they are measured only for what the rules before it leave unexplained */
} Rule;

/* In the order in which they run, and NULL after the last. */
const Rule *rule_at(int position);
/* NULL for a code that this release does not know. */
const FindingKind *finding_kind(const char *code);
