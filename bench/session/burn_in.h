/* A session's burn-in: passes of the check, each followed by a load on all links at once. */
#pragma once

#include "bench/session/session.h"

/* The session must be idle, with a machine that can be measured. */
void session_begin_burn_in(Session *session, double seconds);
/* Asks for a reading. The pass's Run follows once that has come, so that it spares busy GPUs. */
void session_begin_pass(Session *session);
/* Once it is idle again. False if the pass had nothing that it could measure. */
bool session_end_pass(Session *session, bool interrupted);
/* The history so far, without its tracks. */
const BurnIn *session_burn_in(const Session *session);
/* Negative once the time is up. */
double session_burn_in_seconds_left(const Session *session);
/* Leaves the history in the machine, ready to be judged. */
void session_end_burn_in(Session *session, BurnInState state);
