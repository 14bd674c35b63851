/* Many nodes' snapshots, compared with each other and ranked. */
#pragma once

#include "health/health.h"

typedef struct {
    const char *name;
    Machine *machine;   /* NULL until, and unless, its record arrives */
    const char *reason; /* why there is none */
    Verdict verdict;
    const char *group;
    double *gpu_shares; /* by GPU number: its rate against the group's, or NAN */
    int gpu_count;
    double worst_share;
} Node;

typedef struct {
    Node *nodes;
    int count;
    bool simulated;
} Fleet;

/* Takes over `machine`, which may be NULL. */
Node *fleet_add(Fleet *fleet, const char *name, Machine *machine, const char *reason);
/* Adds a snapshot, or every .json file of a folder. A damaged file is an unknown node. */
Problem fleet_add_path(Fleet *fleet, const char *path);
/* Writes one snapshot a node into a folder that fleet_add_path() reads back. */
Problem fleet_save(const Fleet *fleet, const char *folder);
void fleet_free(Fleet *fleet);

/*
 * Judges each node with its group's median as a further reference, and sorts the worst first.
 * `criteria.policy` is not used: each node has the settings that match it.
 */
void fleet_rank(Fleet *fleet, const char *settings_path, int expected_gpus, Criteria criteria);

/* The worst node's status, and the count of each. */
Verdict fleet_verdict(const Fleet *fleet);
/* The nodes that are not OK, as a host list such as "n[01-03,07]"; NULL if there are none. */
const char *fleet_bad_hosts(const Fleet *fleet);
