#include "probe/linux/rdma.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/sysfs.h"
#include "base/threads.h"
#include "model/nic.h"
#include "probe/linux/counters.h"
#include "probe/linux/port_text.h"

#include <stdlib.h>

static SystemPath device_file(const char *name, const char *file)
{
    return system_path("/sys/class/infiniband/%s/%s", name, file);
}

static SystemPath port_file(const Port *port, const char *folder, const char *file)
{
    return system_path("/sys/class/infiniband/%s/ports/%d/%s%s", port->name, port->number, folder,
                       file);
}

/* On mlx5 each of these files costs a command to the firmware. */
static PortStatus read_status(const Port *port)
{
    PortStatus status = {.state = port_state_of(system_text(port_file(port, "", "state"))),
                         .physical =
                             physical_state_of(system_text(port_file(port, "", "phys_state"))),
                         .gbit_per_s = port_rate_of(system_text(port_file(port, "", "rate")))};
    for (PortCounter counter = 0; counter < PORT_COUNTER_COUNT; counter++)
        status.counts[counter] =
            system_number(port_file(port, "counters/", port_counter_names[counter]));
    return status;
}

static void read_port(void *machine, int index)
{
    Port *port = &((Machine *)machine)->ports[index];
    port->layer = link_layer_of(system_text(port_file(port, "", "link_layer")));
    port->adapter = system_text(device_file(port->name, "hca_type"));
    port->firmware = system_text(device_file(port->name, "fw_ver"));
    port->guid = guid_of(system_text(device_file(port->name, "node_guid")));
    port->card_guid = guid_of(system_text(device_file(port->name, "sys_image_guid")));
    port->status = read_status(port);
    port->was_up = !port_is_active(port) && port->layer == LAYER_INFINIBAND &&
                   lid_is_assigned(system_text(port_file(port, "", "lid")));
}

/*
 * Sub-functions and a host's virtual functions have no wire of their own, and are left out. A
 * device in software, or in a tree that was copied without its links, is a NIC without an address.
 */
static int nic_of(Machine *machine, const char *name)
{
    const char *function = system_link_name(device_file(name, "device"));
    if (function)
        return pci_normalise(function)
                   ? machine_find_pci(machine, DEVICE_NIC, pci_normalise(function))
                   : NO_DEVICE;
    for (int i = 0; i < machine->device_count; i++)
        if (nic_has_name(&machine->devices[i], name))
            return i;
    if (machine->device_count >= MAX_DEVICES / 2)
        return NO_DEVICE;
    int nic = machine_add_next(machine, DEVICE_NIC);
    machine->devices[nic].interfaces = name;
    return nic;
}

/* A NIC that acts as a switch lists a further port for each of its virtual functions. */
static void add_ports(Machine *machine, const char *name)
{
    enum { MOST_WIRES = 4 };
    Listing ports = system_list(device_file(name, "ports"));
    int nic = ports.count ? nic_of(machine, name) : NO_DEVICE;
    for (int i = 0, number; nic != NO_DEVICE && i < (ports.count > MOST_WIRES ? 1 : ports.count);
         i++) {
        if (!parse_int(ports.names[i], &number))
            continue;
        Port port = port_blank(nic, name, number);
        machine_note(machine, machine_add_port(machine, &port));
    }
    free(ports.names);
}

void probe_rdma(Machine *machine)
{
    Listing devices = system_list(system_path("/sys/class/infiniband"));
    for (int i = 0; i < devices.count; i++)
        add_ports(machine, devices.names[i]);
    free(devices.names);
    in_parallel(machine->port_count, read_port, machine);
}

void read_rdma(const Machine *machine, Reading *reading, bool traffic)
{
    enum { BYTES_A_COUNT = 4 };
    const Port *port = nic_port(machine, reading->device);
    if (!port)
        return;
    reading->port = (int)(port - machine->ports);
    reading->status = read_status(port);
    if (!traffic)
        return;
    int64_t out = system_number(port_file(port, "counters/", "port_xmit_data")),
            in = system_number(port_file(port, "counters/", "port_rcv_data"));
    if (out >= 0 && in >= 0)
        set_network_traffic(reading, BYTES_A_COUNT * (double)out, BYTES_A_COUNT * (double)in);
}
