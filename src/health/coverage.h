/* Says of each claim about each accelerator whether it is proven, faulty or unproven. */
#pragma once

#include "health/judge.h"

/* After the rules have run. Replaces the machine's coverage. */
void settle_coverage(const Judge *judge, Machine *machine);
