/* What joins Ascend NPUs to each other and to the CPU. */
#include "base/memory.h"
#include "probe/ascend/acl_api.h"
#include "probe/ascend/hccs_ports.h"
#include "probe/ascend/sources.h"

#include <stdlib.h>

typedef enum { BOND_UNKNOWN, BOND_NONE, BOND_HCCS, BOND_SIO, BOND_SWITCH } Bond;

static Bond bond_by_dcmi(const Device *first, const Device *second)
{
    const DcmiChip *a = dcmi_chip_at(first->pci), *b = dcmi_chip_at(second->pci);
    int type;
    if (!a || !b ||
        DCMI(dcmi_get_topo_info_by_device_id, a->card, a->chip, b->card, b->chip, &type) != DCMI_OK)
        return BOND_UNKNOWN;
    /* The 910B's manual gives SIO's number to "unknown", but SIO never leaves a card. */
    if (type == DCMI_OVER_SIO)
        return a->card == b->card ? BOND_SIO : BOND_UNKNOWN;
    return type == DCMI_OVER_HCCS ? BOND_HCCS : type == DCMI_OVER_SWITCH ? BOND_SWITCH : BOND_NONE;
}

static Bond bond_by_acl(const Device *first, const Device *second)
{
    int a = acl_id_at(first->pci), b = acl_id_at(second->pci);
    uint64_t ways;
    if (a == UNKNOWN || b == UNKNOWN ||
        ACL_OPTIONAL(aclrtGetDevicesTopo, (uint32_t)a, (uint32_t)b, &ways) != ACL_OK)
        return BOND_UNKNOWN;
    if (ways & ACL_OVER_SIO)
        return BOND_SIO;
    return ways & ACL_OVER_SWITCH ? BOND_SWITCH : ways & ACL_OVER_HCCS ? BOND_HCCS : BOND_NONE;
}

static void join(Machine *machine, int a, int b, LinkKind kind, int count)
{
    if (machine_link(machine, a, b, kind))
        return;
    Link *link = machine_add_link(machine, a, b, kind);
    link->count = link->max_count = count;
    link->origin = ORIGIN_REPORTED;
}

static void add_bond(Machine *machine, int a, int b)
{
    Bond bond = bond_by_dcmi(&machine->devices[a], &machine->devices[b]);
    /* DCMI has no answer for the first 910. */
    if (bond == BOND_UNKNOWN)
        bond = bond_by_acl(&machine->devices[a], &machine->devices[b]);
    if (bond == BOND_HCCS || bond == BOND_SIO)
        join(machine, a, b, bond == BOND_SIO ? LINK_SIO : LINK_HCCS, 1);
    if (bond != BOND_SWITCH)
        return;
    int hub = machine_ensure_device(machine, DEVICE_HCCS_SWITCH, 0);
    machine->devices[hub].vendor = vendors[VENDOR_HUAWEI].name;
    join(machine, a, hub, LINK_HCCS, UNKNOWN);
    join(machine, b, hub, LINK_HCCS, UNKNOWN);
}

/* On a switched node, a runtime that has no PCIe address for an NPU reaches it over HCCS. */
static void describe_switched(Machine *machine, int npu, HccsPorts ports)
{
    int hub = machine_find(machine, DEVICE_HCCS_SWITCH, 0);
    Link *link = hub == NO_DEVICE ? NULL : machine_link(machine, npu, hub, LINK_HCCS);
    if (!link)
        return;
    link->count = ports.up;
    link->max_count = ports.count;
    int id = acl_id_at(machine->devices[npu].pci), numa = machine->devices[npu].closest_numa;
    if (id != UNKNOWN && acl()->devices[id].denies_pcie && numa != NO_DEVICE)
        join(machine, numa, npu, LINK_HCCS, UNKNOWN);
}

/*
 * A dead link of a mesh shows as a dead port at both ends. So an NPU's dead links are known if all
 * its neighbours are in sight, and as many of them have dead ports as it has.
 */
static void place_dead_links(Machine *machine, int npu, const HccsPorts *ports)
{
    Link *link, *suspects[DCMI_MOST_PORTS];
    int neighbours = 0, suspect_count = 0;
    for (int i = 0; (link = machine_link_at(machine, npu, i)); i++) {
        int other = link_other_end(link, npu);
        if (link != machine_link(machine, npu, other, LINK_HCCS) ||
            !machine_is(machine, other, IS_ACCELERATOR))
            continue;
        if (ports[other].count == UNKNOWN || ++neighbours > ports[npu].count)
            return;
        if (ports[other].up < ports[other].count)
            suspects[suspect_count++] = link;
    }
    if (neighbours != ports[npu].count || suspect_count != ports[npu].count - ports[npu].up)
        return;
    for (int i = 0; i < suspect_count; i++)
        suspects[i]->count = 0;
}

void probe_ascend_links(Machine *machine)
{
    DeviceList npus = list_npus(machine);
    for (int i = 0; i < npus.count; i++)
        for (int j = i + 1; j < npus.count; j++)
            add_bond(machine, npus.items[i], npus.items[j]);
    HccsPorts *ports = NEW(HccsPorts, machine->device_count);
    for (int i = 0; i < npus.count; i++) {
        int npu = npus.items[i];
        Device *device = &machine->devices[npu];
        ports[npu] = hccs_ports(has_fabric(machine, npu) ? dcmi_chip_at(device->pci) : NULL);
        device->fabric_ports = ports[npu].count;
        if (ports[npu].faulty)
            device->fabric = FABRIC_DEGRADED;
        describe_switched(machine, npu, ports[npu]);
    }
    for (int i = 0; i < npus.count; i++)
        place_dead_links(machine, npus.items[i], ports);
    free(ports);
    free(npus.items);
}
