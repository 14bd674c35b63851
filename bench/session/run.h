/* The part of a session that takes a run through its phases. */
#pragma once

#include "bench/session/state.h"

/* For the runner. */
void run_take_result(void *context, const Result *result);
/* What the machine is held against, given the last run. */
Criteria run_criteria(const Session *session);
/* Moves on by one phase at the most. */
void run_advance(Session *session);
