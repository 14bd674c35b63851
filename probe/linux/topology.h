/* hwloc's view of CPUs and memory. */
#pragma once

#include "base/text.h"

#include <hwloc.h>

/* Sets hwloc's variables; call it before any thread starts. */
void topology_prepare(void);
/* Loaded on the first call, with disallowed CPUs and nodes included; NULL if hwloc fails. */
hwloc_topology_t topology(void);
/* Whether HWLOC_FSROOT or the like stands in for this machine. */
bool topology_is_replay(void);
/* "0-15,32-47"; NULL for an empty set. */
const char *cpu_list_text(hwloc_const_bitmap_t cpus);
/* A mask such as "0x0000ffff,0x000000ff"; empty for NULL or a bad one. The caller frees it. */
hwloc_bitmap_t mask_parse(const char *mask);
/* Such a mask as a list; NULL for an empty one. */
const char *cpu_mask_text(const char *mask);
