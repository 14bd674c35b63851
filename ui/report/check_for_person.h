/* What `check` says on a terminal. */
#pragma once

#include "ui/report/content.h"

/* The verdict, what was proven, and what to do. */
Describer describe_check_for_person;

/* With nothing wrong and nothing measured, the other processes are all that there is to tell. */
bool check_was_only_busy(const Machine *machine, Verdict verdict);
#define ADVICE_WHEN_BUSY "Check again when that has finished, or add --force to measure beside it."
