#include "bench/sharing.h"

#include "base/memory.h"
#include "model/design.h"
#include "model/rates.h"

#include <stdlib.h>

/* A link that carries this much of what it can is taken to be full. */
static const double FULL = 0.8;

double *link_loads_new(const Machine *machine)
{
    return NEW(double, 2 * machine->link_count);
}

double *link_load_at(const Machine *machine, double *loads, const Hop *hop)
{
    /* A hop through NVSwitches names one switch for all, so only its GPU end is exact. */
    bool forward = machine_is(machine, hop->link->a, IS_FABRIC_SWITCH)
                       ? hop->to == hop->link->b
                       : hop->from == hop->link->a || card_of(machine, hop->from) == hop->link->a;
    return &loads[2 * (hop->link - machine->links) + forward];
}

static const char *fullest_link(const Machine *machine, double *loads, const Result *flow)
{
    Route route;
    route_of_result(machine, flow, &route);
    const Hop *fullest = NULL;
    double most = 0;
    for (const Hop *hop = route.hops; hop < route.hops + route.hop_count; hop++) {
        if (!hop->link)
            continue;
        Link link = hop_link(hop);
        double share = *link_load_at(machine, loads, hop) /
                       reachable_rate(link.kind, link.generation, link_limit_now(&link),
                                      flow->key.engine, MODE_UNI);
        if (share > most) {
            most = share;
            fullest = hop;
        }
    }
    if (!fullest)
        return NULL;
    if (most < FULL)
        return "no link is full: memory, the CPU or the copy engines";
    Link link = hop_link(fullest);
    return textf("%s to %s (%s)", device_place(machine, card_of(machine, fullest->from)),
                 device_place(machine, card_of(machine, fullest->to)), link_text(&link));
}

void name_limiting_links(const Machine *machine, Result *flows, int count)
{
    double *loads = link_loads_new(machine);
    for (Result *flow = flows; flow < flows + count; flow++) {
        Route route;
        route_of_result(machine, flow, &route);
        for (int i = 0; i < route.hop_count && flow->status == STATUS_OK; i++)
            if (route.hops[i].link)
                *link_load_at(machine, loads, &route.hops[i]) += flow->gb_per_s;
    }
    for (Result *flow = flows; flow < flows + count; flow++)
        if (flow->status == STATUS_OK)
            flow->limited_by = fullest_link(machine, loads, flow);
    free(loads);
}
