#pragma once

#include "place/placement.h"

/*
 * Divides the allowed CPUs of each NUMA node among its ranks, by whole cores where there are
 * enough. A rank whose node has none left takes the nearest. False if some ranks have to share.
 */
bool share_cpus(const Machine *machine, Rank *ranks, int count);
