/* RDMA ports that are down, slow or gone. Nothing tells a missing cable from a dead one. */
#include "health/port_siblings.h"
#include "health/rule.h"
#include "model/nic.h"

#include <math.h>
#include <stdlib.h>

enum { DOWN, SLOW, UNUSED, LESSER_RATE };

static const FindingKind kinds[] = {
    [DOWN] = {.code = "port-down",
              SCOPE_NO_CELLS,
              0,
              {"The cable, a transceiver or the switch's port has failed or is turned off.",
               "Check the switch's port, then reseat or replace the cable."}},
    [SLOW] = {.code = "port-slow",
              SCOPE_NO_CELLS,
              0,
              {"The link trained with fewer lanes or at a lower speed.",
               "Compare the switch's port with its neighbours, then reseat or replace the cable."}},
    [UNUSED] = {.code = "port-unused",
                SCOPE_NO_CELLS,
                0,
                {"It seems to be a spare or management port, or to have no cable.",
                 "If it should be up, check its cable. With a baseline of a good node, a port that "
                 "goes down is a fault."}},
    [LESSER_RATE] = {.code = "port-rate-differs",
                     SCOPE_NO_CELLS,
                     0,
                     {"It seems to be on another network, such as one for storage.",
                      "If it should be as fast as the others, check its cable."}},
    {0},
};

typedef struct {
    DeviceList nics;
    const char *names, *evidence;
    int count;
} Remark;

static const char *port_evidence(const Port *port)
{
    return textf("%s: %s", port_title(port), port_text(port));
}

static void add_remark(Remark *remark, const Port *port)
{
    enum { MOST_NAMED = 16 };
    if (port->device != NO_DEVICE)
        add_device_once(&remark->nics, port->device);
    if (remark->count++ >= MOST_NAMED)
        return;
    remark->names = text_join(remark->names, ", ", port_title(port));
    remark->evidence = text_join(remark->evidence, "; ", port_evidence(port));
}

static Finding *report_remark(Judge *judge, const FindingKind *kind, Remark remark,
                              const char *what)
{
    return report(judge, kind, SEVERITY_INFO, remark.nics,
                  textf("%s %s %s", remark.names, remark.count == 1 ? "is" : "are", what),
                  remark.evidence);
}

static Finding *report_port(Judge *judge, const FindingKind *kind, const Port *port,
                            const char *what, const char *why, int gpu)
{
    const Machine *machine = judge->machine;
    const Device *nic = &machine->devices[port->device];
    const char *evidence = text_join(port_evidence(port), ", at ", nic->pci);
    evidence = text_join(evidence, "; ", why);
    if (gpu != NO_DEVICE)
        evidence = textf("%s; it is next to %s", evidence, machine_id(machine, gpu));
    return report(judge, kind, SEVERITY_WARNING, one_device(port->device),
                  textf("%s's port %s %s", nic->id, port_title(port), what), evidence);
}

/* Its rate in the baseline, if it served jobs there; otherwise 0. */
static double earlier_rate(const Judge *judge, const Port *port)
{
    const Port *before =
        judge->baseline ? port_counterpart(judge->machine, port, judge->baseline) : NULL;
    return before ? port_working_rate(judge->baseline, before) : 0;
}

/* Slower ports that all wait, as do those that manage a board's NVSwitches, serve no job. */
static bool lacks_subnet_manager(const Machine *machine, const Port *port,
                                 const PortSiblings *siblings)
{
    bool is_lesser = false;
    for (int i = 0; i < machine->port_count; i++)
        is_lesser |= port_working_rate(machine, &machine->ports[i]) > port->status.gbit_per_s;
    return port->layer == LAYER_INFINIBAND && port->status.state != PORT_DOWN &&
           (siblings->active || !is_lesser);
}

/* NULL if nothing says that it should be. */
static const char *why_it_should_be_up(const Judge *judge, const Port *port,
                                       const PortSiblings *siblings)
{
    const Machine *machine = judge->machine;
    if (earlier_rate(judge, port) > 0)
        return "it is active in the baseline";
    if (port_is_auxiliary(machine, port, port->dropped ? port->status.gbit_per_s : siblings->rate))
        return NULL;
    if (port->dropped)
        return "it was active when the test began";
    if (lacks_subnet_manager(machine, port, siblings))
        return "its cable works";
    if (2 * siblings->active > siblings->count &&
        (siblings->cut_off != NO_DEVICE || !is_full_set(judge, siblings->active)))
        return textf("%d of %d like ports are active", siblings->active, siblings->count);
    return port->was_up ? "it still has the address that it was given while it was up" : NULL;
}

/* Drivers, the network's settings and the subnet manager bring ports up some time after a boot. */
static void report_waiting(Judge *judge, Remark waiting)
{
    for (int i = 0; i < judge->cards.count; i++)
        rule_on(judge, judge->cards.items[i], CLAIM_RDMA, PROOF_UNPROVEN,
                "ports are still coming up after the boot");
    waiting.evidence = textf("%s; the node booted %.0f s ago", waiting.evidence,
                             judge->machine->host.uptime_seconds);
    Finding *finding = report_remark(judge, &kinds[DOWN], waiting, "not up yet");
    finding->cause = "The node is still starting its network.";
    finding->action = "Check again in a few minutes.";
}

static void judge_inactive(Judge *judge, const Port *port, const PortSiblings *siblings,
                           Remark *unused, Remark *waiting)
{
    const char *why = why_it_should_be_up(judge, port, siblings);
    bool waits = port->status.state != PORT_DOWN;
    if (!why || (is_booting(judge->machine) && !port->dropped)) {
        add_remark(why ? waiting : unused, port);
        return;
    }
    Finding *finding = report_port(judge, &kinds[DOWN], port, waits ? "is not active" : "is down",
                                   why, siblings->cut_off);
    if (waits) {
        finding->cause = "No subnet manager has set the port up.";
        finding->action = "See with sminfo whether the fabric's subnet manager runs.";
    }
}

static void judge_rate(Judge *judge, const Port *port, const PortSiblings *siblings, Remark *lesser)
{
    double rate = port->status.gbit_per_s, earlier = earlier_rate(judge, port);
    const char *why = rate < earlier ? textf("it has %g Gb/s in the baseline", earlier) : NULL;
    bool is_spare = siblings->slowed == NO_DEVICE && is_full_set(judge, siblings->fastest) &&
                    2 * siblings->fastest > siblings->active;
    if (!why && rate < siblings->rate && !is_spare && 2 * siblings->fastest >= siblings->active &&
        !port_is_auxiliary(judge->machine, port, siblings->rate))
        why = textf("%d of %d like ports have %g Gb/s", siblings->fastest, siblings->count,
                    siblings->rate);
    if (why)
        report_port(judge, &kinds[SLOW], port,
                    textf("runs at %g of %g Gb/s", rate, fmax(earlier, siblings->rate)), why,
                    siblings->slowed);
    else if (rate < siblings->rate)
        add_remark(lesser, port);
}

/* A file may list only some ports, and an old snapshot none. */
static void judge_missing(Judge *judge, Remark *waiting)
{
    const Machine *machine = judge->machine, *baseline = judge->baseline;
    if (!baseline || is_from_other_tool(machine) || machine->host.trouble ||
        !(machine->port_count || machine->measurable))
        return;
    for (int i = 0; i < baseline->port_count; i++) {
        const Port *before = &baseline->ports[i];
        if (port_working_rate(baseline, before) == 0 || port_counterpart(baseline, before, machine))
            continue;
        const char *pci = baseline->devices[before->device].pci;
        int nic = pci ? machine_find_pci(machine, DEVICE_NIC, pci) : NO_DEVICE;
        if (is_booting(machine)) {
            Port absent = port_blank(nic, before->name, before->number);
            add_remark(waiting, &absent);
            continue;
        }
        Finding *finding =
            report(judge, &kinds[DOWN], SEVERITY_WARNING,
                   nic == NO_DEVICE ? (DeviceList){0} : one_device(nic),
                   textf("the port %s is gone", port_title(before)),
                   textf("the baseline has %s", text_join(port_evidence(before), ", at ", pci)));
        finding->cause = "The NIC has left the bus, its driver has not started it, or a container "
                         "hides it.";
        finding->action = "Look for its address in the kernel log, then power-cycle the node.";
    }
}

static void judge_ports(Judge *judge)
{
    const Machine *machine = judge->machine;
    PortSiblings *siblings = port_siblings(judge);
    Remark unused = {0}, lesser = {0}, waiting = {0};
    for (int i = 0; i < machine->port_count; i++) {
        const Port *port = &machine->ports[i];
        if (!port->status.state || siblings[i].is_virtual)
            continue;
        if (port_is_active(port))
            judge_rate(judge, port, &siblings[i], &lesser);
        else
            judge_inactive(judge, port, &siblings[i], &unused, &waiting);
    }
    free(siblings);
    judge_missing(judge, &waiting);
    if (waiting.count)
        report_waiting(judge, waiting);
    if (unused.count)
        report_remark(judge, &kinds[UNUSED], unused, "down, and taken to be unused");
    if (lesser.count)
        report_remark(judge, &kinds[LESSER_RATE], lesser, "slower than like ports");
}

const Rule ports_rule = {.kinds = kinds, .judge = judge_ports};
