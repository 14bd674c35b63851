/* The command lines of srun, mpirun, clush and pdsh. No shell of ours is involved. */
#pragma once

#include "base/hostlist.h"

typedef enum { LAUNCHER_NONE, LAUNCHER_SLURM, LAUNCHER_MPI, LAUNCHER_SSH } LauncherKind;

typedef struct {
    const char **items;
    int count;
} Arguments;

typedef struct {
    LauncherKind kind;
    const char *node_set;   /* for ssh */
    Arguments site;         /* the user's own arguments for the launcher */
    Arguments remote;       /* the command to run on each node */
    double seconds;         /* the most that one node may take */
    double burn_in_seconds; /* of those, what its burn-in takes; 0 for a single check */
} Launch;

void arguments_add(Arguments *arguments, const char *argument);

/* The nodes that the arguments name, if they name any. */
Problem launch_named_nodes(const Launch *launch, Hostlist *nodes);
/* Tells of each of these nodes on which Slurm could start no job now. */
void slurm_find_unavailable(Hostlist nodes,
                            void (*found)(void *context, const char *node, const char *state),
                            void *context);
/*
 * The whole command, ending with NULL. Unless `only` is NULL, it replaces the nodes that the
 * arguments name. The caller frees `items`.
 */
Problem launch_command(const Launch *launch, const Hostlist *only, Arguments *command);
/* How many nodes the launcher works on at once; 0 for all. */
int launch_fan_out(const Launch *launch);
