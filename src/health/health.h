/* Rules that turn a graph and its results into findings. They change nothing else. */
#pragma once

#include "base/number.h"
#include "health/policy.h"

/* Smaller copies do not fill a fast link, so their rate says little about it. */
#define LINK_FILLING_BYTES (16 * MIB)

/* Adds the findings that the machine does not have yet, worst first. `baseline` may be NULL. */
void health_judge(Machine *machine, const Policy *policy, const Machine *baseline);
/* The measured cells that look too slow or too fast and have not been measured again. */
int health_suspects(const Machine *machine, const Policy *policy, const Machine *baseline,
                    CellKey **suspects);

/* The values are the exit codes of `gputopo check`. */
typedef enum { VERDICT_OK, VERDICT_WARNING, VERDICT_CRITICAL, VERDICT_UNKNOWN } VerdictStatus;
extern const char *const verdict_names[], *const verdict_titles[];

typedef struct {
    VerdictStatus status;
    const char *summary;
} Verdict;

Verdict health_verdict(const Machine *machine, const Policy *policy);
/* How many GPUs have no figure at all. */
int health_unmeasured_gpus(const Machine *machine);
/* OK, then UNKNOWN, then WARNING, then CRITICAL. */
int verdict_rank(VerdictStatus status);

/* The worst warning or critical finding that is about this cell, or NULL. */
const Finding *finding_for_cell(const Machine *machine, int src, int dst);
bool finding_concerns_cell(const Machine *machine, const Finding *finding, int src, int dst);
