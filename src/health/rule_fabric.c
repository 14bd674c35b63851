/* NVLink, XGMI and C2C links that are down, told apart from those that were never there. */
#include "base/memory.h"
#include "base/number.h"
#include "health/rules.h"
#include "model/derive.h"
#include "model/route.h"

#include <stdlib.h>

typedef struct {
    LinkKind kind;
    int up;       /* or UNKNOWN; XGMI counts neighbours, as its links differ in width by design */
    int designed; /* the most that the graph says it should have */
    int partners;
    bool switched, by_class;
} Wiring;

/* Where a file gives only classes, their link counts are summed over the peers. */
static Wiring wiring_by_class(const Machine *machine, int gpu)
{
    Wiring wiring = {.by_class = true};
    for (int peer = 0; peer < machine->device_count; peer++) {
        const Path *path = machine_path(machine, gpu, peer);
        LinkKind medium = class_medium(path->class_name);
        if (peer == gpu || !machine_is(machine, peer, IS_ACCELERATOR))
            continue;
        if (!medium)
            return (Wiring){.up = UNKNOWN};
        if (!link_kind_is(medium, IS_FABRIC) || path->hops > 1)
            continue;
        wiring.kind = medium;
        wiring.up += GREATER(class_link_count(path->class_name), 1);
        wiring.partners++;
    }
    return wiring;
}

static Wiring wiring_of(const Machine *machine, int gpu)
{
    Wiring wiring = {0};
    const Link *link;
    for (int i = 0; (link = machine_link_at(machine, gpu, i)); i++) {
        if (!link_is(link, IS_FABRIC))
            continue;
        int other = link_other_end(link, gpu), count = link->count == UNKNOWN ? 1 : link->count;
        int lost = GREATER(link->max_count - count, 0);
        if (link_is(link, UNEVEN_BY_DESIGN)) {
            count = count > 0 && !lost;
            lost = lost > 0;
        }
        wiring.kind = lost || !wiring.kind ? link->kind : wiring.kind;
        wiring.up += count;
        wiring.designed += count + lost;
        wiring.partners++;
        wiring.switched |= machine_is(machine, other, IS_FABRIC_SWITCH);
    }
    DeviceState state = machine->devices[gpu].state;
    if (state != STATE_UNKNOWN && state != STATE_READY)
        return (Wiring){.up = UNKNOWN};
    return wiring.kind ? wiring : wiring_by_class(machine, gpu);
}

/* What GPUs like this one have: on a switch the most that any has, else what most agree on. */
static Wiring usual_wiring(const Judge *judge, const Wiring *wirings, int index)
{
    const Device *devices = judge->machine->devices;
    Wiring usual = {0};
    for (int i = 0; i < judge->gpus.count; i++) {
        int alike = 0, agreeing = 0;
        if (wirings[i].up <= GREATER(usual.up, wirings[index].up))
            continue;
        for (int j = 0; j < judge->gpus.count; j++) {
            bool comparable =
                wirings[j].up != UNKNOWN &&
                gpus_are_alike(&devices[judge->gpus.items[index]], &devices[judge->gpus.items[j]]);
            alike += comparable;
            agreeing += comparable && wirings[j].up == wirings[i].up;
        }
        if ((wirings[i].switched && agreeing) || (alike >= 4 && 4 * agreeing >= 3 * alike))
            usual = wirings[i];
    }
    return usual;
}

static void explain_fabric_cells(Judge *judge, DeviceList gpus)
{
    for (int i = 0; i < judge->cell_count; i++) {
        Cell *cell = &judge->cells[i];
        if (cell->on_fabric || cell->category == GPU_TO_GPU)
            cell->explained |= result_involves(judge->machine, cell->result, gpus);
    }
}

/* Some drivers leave out the links to GPUs that belong to another container or job. */
static bool hides_partners(const Judge *judge)
{
    for (int i = 0; i < judge->gpus.count; i++) {
        const Device *gpu = &judge->machine->devices[judge->gpus.items[i]];
        if (gpu->state == STATE_HIDDEN && vendor_has(gpu, HIDES_OTHERS_LINKS))
            return true;
    }
    return false;
}

/* Says what is missing, or returns NULL. */
static const char *shortfall(const Judge *judge, const Wiring *wirings, int index, LinkKind *kind)
{
    int gpu = judge->gpus.items[index], ports = judge->machine->devices[gpu].fabric_ports;
    Wiring own = wirings[index], usual = usual_wiring(judge, wirings, index);
    Wiring before = judge->in_baseline[gpu] == NO_DEVICE
                        ? own
                        : wiring_of(judge->baseline, judge->in_baseline[gpu]);
    const char *has =
        textf("%s has %d link%s up%s", machine_id(judge->machine, gpu), own.up, plural(own.up),
              own.by_class && own.up ? ", summed over its peers" : "");
    *kind = own.kind ? own.kind : usual.kind ? usual.kind : before.kind;
    if (own.up < own.designed)
        return textf("%s of %d", has, own.designed);
    if (link_kind_is(*kind, IS_FABRIC) && hides_partners(judge))
        return NULL;
    if (own.up < before.up && (own.by_class == before.by_class || own.up == 0))
        return textf("%s; the baseline has %d", has, before.up);
    /* Where the others are bridged in pairs, a GPU with no links just has no bridge. */
    if (own.up < usual.up && (own.up > 0 || usual.switched || usual.partners > 1))
        return textf("%s; the others have %d", has, usual.up);
    *kind = LINK_NVLINK;
    if (judge->machine->devices[gpu].fabric == FABRIC_DEGRADED)
        return textf("%s, and the driver calls its fabric degraded", has);
    if (own.up == 0 && ports > 0 && machine_count(judge->machine, IS_FABRIC_SWITCH) > 0)
        return textf("%s of %d, though the node has NVSwitches", has, ports);
    return NULL;
}

static void judge_links(Judge *judge, const Wiring *wirings)
{
    DeviceList lost = {0}, unbridged = {0};
    const char *evidence = NULL;
    LinkKind lost_kind = LINK_NVLINK;
    bool cut_off = false;
    for (int i = 0; i < judge->gpus.count; i++) {
        int gpu = judge->gpus.items[i];
        LinkKind kind;
        const char *missing = wirings[i].up == UNKNOWN ? NULL : shortfall(judge, wirings, i, &kind);
        if (missing) {
            add_device_once(&lost, gpu);
            evidence = lost.count <= 4 ? text_join(evidence, ". ", missing) : evidence;
            lost_kind = kind;
            cut_off |= wirings[i].up == 0;
        } else if (wirings[i].up == 0 && judge->machine->devices[gpu].fabric_ports > 0) {
            add_device_once(&unbridged, gpu);
        }
    }
    explain_fabric_cells(judge, lost);
    if (lost.count)
        report(judge, "links-lost", cut_off ? SEVERITY_CRITICAL : SEVERITY_WARNING, lost,
               textf("%s %s %s links down", names_of(judge, lost), lost.count == 1 ? "has" : "have",
                     link_kind_title(lost_kind)),
               evidence);
    if (unbridged.count)
        report(judge, "links-not-fitted", SEVERITY_INFO, unbridged,
               textf("%s: no NVLink is connected", names_of(judge, unbridged)),
               "every port is inactive, and nothing says that one should be up");
}

void judge_fabric(Judge *judge)
{
    const Machine *machine = judge->machine;
    Wiring *wirings = NEW(Wiring, judge->gpus.count);
    DeviceList unready = {0};
    FabricState worst = FABRIC_UNKNOWN;
    for (int i = 0; i < judge->gpus.count; i++) {
        int gpu = judge->gpus.items[i];
        wirings[i] = wiring_of(machine, gpu);
        /* Some baseboards and hypervisors keep their switches off the PCI bus. */
        bool switched = machine_count(machine, IS_FABRIC_SWITCH) > 0 ||
                        (judge->gpus.count >= 4 && machine->devices[gpu].fabric_ports > 0 &&
                         wirings[i].up == 0);
        if (machine->devices[gpu].fabric < FABRIC_NOT_READY || !switched)
            continue;
        add_device_once(&unready, gpu);
        worst = GREATER(worst, machine->devices[gpu].fabric);
        /* Its links cannot train until the fabric is up. */
        wirings[i].up = UNKNOWN;
    }
    explain_fabric_cells(judge, unready);
    bool reported = false;
    for (int i = 0; i < judge->finding_count; i++)
        reported |= text_equal(judge->findings[i].code, "fabric-not-ready");
    if (unready.count && !reported)
        report(judge, "fabric-not-ready", SEVERITY_CRITICAL, unready,
               textf("%s: the NVSwitch fabric is not ready", names_of(judge, unready)),
               worst == FABRIC_FAILED ? "registration with the fabric ended in an error"
                                      : "registration with the fabric has not completed");
    else
        free(unready.items);
    if (!reported)
        judge_links(judge, wirings);
    free(wirings);
}
