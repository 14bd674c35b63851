#include "model/nic.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

Problem machine_add_port(Machine *machine, const Port *port)
{
    if (machine->port_count == MAX_PORTS)
        return textf("there are more RDMA ports than the limit of %d", MAX_PORTS);
    APPEND(machine->ports, machine->port_count, *port);
    return NULL;
}

Port *machine_find_port(const Machine *machine, const char *name, int number)
{
    for (int i = 0; i < machine->port_count; i++)
        if (machine->ports[i].number == number && text_equal(machine->ports[i].name, name))
            return &machine->ports[i];
    return NULL;
}

Port *nic_next_port(const Machine *machine, int nic, const Port *after)
{
    for (int i = after ? (int)(after - machine->ports) + 1 : 0; i < machine->port_count; i++)
        if (machine->ports[i].device == nic)
            return &machine->ports[i];
    return NULL;
}

Port *nic_port(const Machine *machine, int nic)
{
    Port *best = nic_next_port(machine, nic, NULL);
    for (Port *port = best; port; port = nic_next_port(machine, nic, port))
        if (port_is_active(port) &&
            (!port_is_active(best) || port->status.gbit_per_s > best->status.gbit_per_s))
            best = port;
    return best;
}

bool nic_is_down(const Machine *machine, int nic)
{
    const Port *port = nic_port(machine, nic);
    return port && port->status.state && !port_is_active(port);
}

const char *nic_ports_text(const Machine *machine, int nic)
{
    const char *text = NULL;
    for (const Port *port = NULL; (port = nic_next_port(machine, nic, port));)
        text = text_join(text, ", ", textf("%s %s", port_title(port), port_text(port)));
    return text;
}

bool nic_has_name(const Device *nic, const char *name)
{
    return nic->interfaces && strstr(textf(" %s ", nic->interfaces), textf(" %s ", name));
}

bool nics_share_card(const Device *a, const Device *b)
{
    return a->kind == b->kind && a->pci && b->pci && text_equal(a->host, b->host) &&
           strncmp(a->pci, b->pci, strcspn(a->pci, ".") + 1) == 0;
}

static double fastest_rate(const Machine *machine)
{
    double fastest = 0;
    for (int i = 0; i < machine->port_count; i++)
        if (port_is_active(&machine->ports[i]))
            fastest = fmax(fastest, machine->ports[i].status.gbit_per_s);
    return fastest;
}

bool port_is_auxiliary(const Machine *machine, const Port *port, double gbit_per_s)
{
    enum { LEAST_GBIT_FOR_JOBS = 100 };
    if (port->layer != LAYER_ETHERNET)
        return false;
    int faster = 0, equal = 0;
    for (int i = 0; i < machine->port_count; i++) {
        const Port *other = &machine->ports[i];
        faster += port_is_active(other) && other->status.gbit_per_s > gbit_per_s;
        equal += port_is_active(other) && other->status.gbit_per_s == gbit_per_s;
    }
    return gbit_per_s < LEAST_GBIT_FOR_JOBS || (faster && faster >= equal);
}

double port_working_rate(const Machine *machine, const Port *port)
{
    double rate = port->status.gbit_per_s;
    return port_is_active(port) && rate > 0 && !port_is_auxiliary(machine, port, rate) ? rate : 0;
}

double machine_working_rate(const Machine *machine)
{
    double rate = 0;
    for (int i = 0; i < machine->port_count; i++)
        rate += port_working_rate(machine, &machine->ports[i]);
    return rate;
}

/* The ports that manage a board's NVSwitches are InfiniBand, at a quarter of the others' rate. */
int nic_fitness(const Machine *machine, int nic)
{
    const Port *port = nic_port(machine, nic);
    if (!port || !port_is_active(port))
        return 0;
    return 2 * port_working_rate(machine, port) >= fastest_rate(machine) ? 2 : 1;
}

const char *machine_nic_firmware(const Machine *machine)
{
    const char *text = NULL;
    for (int i = 0; i < machine->port_count; i++) {
        const Port *port = &machine->ports[i];
        const char *version = text_join(port->adapter, " ", port->firmware);
        if (port->firmware && !(text && strstr(text, version)))
            text = text_join(text, ", ", version);
    }
    return text;
}

const Port *port_counterpart(const Machine *machine, const Port *port, const Machine *other)
{
    const char *pci = machine->devices[port->device].pci;
    const Port *by_address = NULL;
    for (int i = 0; i < other->port_count; i++) {
        const Port *match = &other->ports[i];
        const char *its_pci = other->devices[match->device].pci;
        if (match->number != port->number || (pci && its_pci && !text_equal(pci, its_pci)))
            continue;
        if (text_equal(port->name, match->name))
            return match;
        by_address = pci && its_pci ? match : by_address;
    }
    return by_address;
}

bool machine_is_only_ports(const Machine *machine)
{
    for (int i = 0; i < machine->device_count; i++)
        if (!machine->devices[i].only_in_log && !machine_is(machine, i, IS_HOST) &&
            !nic_port(machine, i))
            return false;
    return machine->port_count && !machine->measurable && !machine->host.trouble &&
           !machine->link_count;
}
