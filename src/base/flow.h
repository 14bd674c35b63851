/* The greatest flow through a small network that is built anew for each question. */
#pragma once

#include <stdbool.h>

typedef struct Network Network;

/* Nodes are numbers below `node_count`. */
Network *network_new(int node_count);
void network_free(Network *network);
/* Removes every edge. */
void network_clear(Network *network);
/* Edges are numbered from 0, as they are added. Capacities are finite. */
void network_join(Network *network, int a, int b, double forward, double backward);

/* Stops once `enough` has passed, and then returns exactly that. */
double network_flow(Network *network, int source, int sink, double enough);
/* After a flow that fell short: whether the edge is in the narrowest cut, nearest the source. */
bool network_cuts(const Network *network, int edge);
