/* What a machine is held against, besides its own design. */
#pragma once

#include "health/policy.h"

/* What the nodes of one fleet and of the same hardware usually have. */
typedef struct {
    const Machine *median; /* a usual node, with the median of each figure */
    const char *vbios;     /* NULL unless most nodes have only that one */
    int nodes, gpus;
    const char *driver; /* NULL unless most nodes have the same */
    int nodes_with_driver;
    const char *nic_firmware; /* these two are NULL and 0 unless most nodes have the same */
    double port_gbit_per_s;
    bool layout_differs; /* this node's, from that of most */
} FleetReference;

#define LEFT_OUT_BY_PASSIVE "left out by --passive"
#define NOT_IN_FILE "the file does not show it"

typedef struct {
    const Policy *policy;
    const Machine *baseline;     /* may be NULL */
    const FleetReference *fleet; /* may be NULL */
    /* Why cells were not asked for, by the user's choice; NULL in a whole check. */
    const char *omission;
    bool size_was_chosen;
} Criteria;
