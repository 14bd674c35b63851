/* What links can carry, and what healthy machines get from them. docs/rates.md gives the sources.
 */
#pragma once

#include "model/route.h"

/* Each rate is in GB/s, and NAN when it cannot be known. */
double pcie_rate(int generation, int width);
/* Of one link, where its generation fixes that. */
double fabric_rate(LinkKind kind, int generation);
/* One way: PCIe as designed, a fabric by the links that are up. */
double link_limit(const Link *link);
/* One way, in the state that the link is in now. */
double link_limit_now(const Link *link);

/* The hop with the lowest limit; NULL when the route has no hop of known speed. */
const Hop *narrowest_hop(const Route *route);

/* The rate in each direction that a healthy link with that limit gives. */
double reachable_rate(LinkKind medium, int generation, double limit, Engine engine, Mode mode);

/* Of a copy within a healthy device. */
double local_rate(const Device *device);
/* The figure that a healthy machine would give for this result; both directions summed for bi. */
double expected_rate(const Machine *machine, const Result *result);
/* The figure that this result cannot truly exceed. */
double limit_rate(const Machine *machine, const Result *result);
