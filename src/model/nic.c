#include "model/nic.h"

#include "base/memory.h"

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
