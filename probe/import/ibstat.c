/* ibstat and ibstatus: RDMA devices and their ports, without their PCI addresses. */
#include "base/memory.h"
#include "model/nic.h"
#include "probe/import/formats.h"
#include "probe/import/words.h"
#include "probe/linux/port_text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Machine *machine;
    Port device; /* what the heading and the lines under it say; its name is NULL outside one */
    int port;    /* the index of the one that is being read, or NO_PORT */
} Reader;

static Problem begin_port(Reader *reader, int number)
{
    Machine *machine = reader->machine;
    Port port = reader->device;
    port.number = number;
    Port *earlier = machine_find_port(machine, port.name, number);
    if (earlier && earlier->guid && port.guid && earlier->guid != port.guid)
        return textf("%s has two GUIDs; give one machine at a time", port.name);
    reader->port = earlier ? (int)(earlier - machine->ports) : machine->port_count;
    if (earlier)
        return NULL;
    for (int i = 0; i < machine->device_count; i++)
        if (machine->devices[i].interfaces == port.name)
            port.device = i;
    Problem problem =
        port.device == NO_DEVICE ? import_device(machine, DEVICE_NIC, UNKNOWN, &port.device) : NULL;
    if (problem)
        return problem;
    machine->devices[port.device].interfaces = port.name;
    return machine_add_port(machine, &port);
}

/* "CA 'mlx5_0'", "CA: 'mlx5_0'" or "Infiniband device 'mlx5_0' port 1 status:" */
static const char *heading_name(const char *line)
{
    static const char *const starts[] = {"CA '", "CA: '", "iWARP RNIC '", "Infiniband device '"};
    for (int i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(line, starts[i]) && strchr(line + strlen(starts[i]), '\''))
            return text_until(line + strlen(starts[i]), "'");
    return NULL;
}

static bool take_device_fact(Port *device, const char *key, const char *value)
{
    static const char *const others[] = {"Number of ports", "Hardware version", NULL};
    if (text_equal(key, "CA type") || text_equal(key, "iWARP RNIC type"))
        device->adapter = value;
    else if (text_equal(key, "Firmware version"))
        device->firmware = value;
    else if (text_equal(key, "Node GUID"))
        device->guid = guid_of(value);
    else if (text_equal(key, "System image GUID"))
        device->card_guid = guid_of(value);
    else
        return word_index(others, key) >= 0;
    return true;
}

static bool take_port_fact(Port *port, const char *key, const char *value)
{
    static const char *const others[] = {"LMC",       "SM lid",      "sm lid", "Capability mask",
                                         "Port GUID", "default gid", NULL};
    if (strcasecmp(key, "state") == 0 && port_state_of(value))
        port->status.state = port_state_of(value);
    else if (text_equal(key, "Physical state") || text_equal(key, "phys state"))
        port->status.physical = physical_state_of(value);
    else if (strcasecmp(key, "rate") == 0)
        port->status.gbit_per_s = port_rate_of(value);
    else if (text_equal(key, "Link layer") || text_equal(key, "link_layer"))
        port->layer = link_layer_of(value);
    else if (strcasecmp(key, "base lid") == 0)
        port->was_up = !port_is_active(port) && lid_is_assigned(value);
    else
        return word_index(others, key) >= 0;
    return true;
}

static Problem take_line(Reader *reader, const char *line, bool *taken)
{
    const char *name = heading_name(line), *key = text_or(text_until(line, ":"), ""),
               *value = text_until(text_after(line, ":"), "\n");
    if (name) {
        reader->device = port_blank(NO_DEVICE, name, UNKNOWN);
        reader->port = NO_PORT;
    }
    int number = UNKNOWN;
    if (name || (starts_with(line, "Port ") && ends_with(line, ":")))
        number = leading_number(text_after(line, name ? "' port " : " "));
    *taken = reader->device.name && (name || number != UNKNOWN);
    if (*taken)
        return number == UNKNOWN ? NULL : begin_port(reader, number);
    if (reader->port != NO_PORT)
        *taken = take_port_fact(&reader->machine->ports[reader->port], key, value);
    else if (reader->device.name)
        *taken = take_device_fact(&reader->device, key, value);
    return NULL;
}

static int compare_ports(const void *left, const void *right)
{
    const Port *a = left, *b = right;
    return a->name == b->name ? a->number - b->number : strverscmp(a->name, b->name);
}

/* The tools put mlx5_10 before mlx5_2, and nvidia-smi numbers them the other way. */
static void number_by_name(Machine *machine)
{
    sort_items(machine->ports, machine->port_count, sizeof(Port), compare_ports);
    for (int i = 0, number = 0; i < machine->port_count; i++)
        if (i == 0 || machine->ports[i].device != machine->ports[i - 1].device)
            machine_renumber(machine, machine->ports[i].device, number++);
}

static Problem claim(Paste *paste)
{
    Part *part = paste_add_part(paste);
    Reader reader = {.machine = part->machine, .port = NO_PORT};
    Lines lines = {.rest = paste->text};
    Problem problem = NULL;
    while (!problem && lines_next(&lines, SPLIT_AT_BLANKS)) {
        bool taken = false;
        if (reader.device.name || heading_name(lines.line))
            problem = take_line(&reader, lines.line, &taken);
        if (taken)
            paste_claim_line(paste, lines.start);
        if (starts_with(lines.line, "ibpanic:") && reader.device.name)
            machine_note(part->machine, textf("ibstat stopped early, so ports may be missing: %s",
                                              text_until(lines.line, "\n")));
    }
    lines_free(&lines);
    number_by_name(part->machine);
    part->machine->host.source = "ibstat";
    part->listing = LISTS_SOME_UNNUMBERED;
    return problem;
}

const InputFormat ibstat_format = {"ibstat, ibstatus", {[TEXT_PLAIN] = claim}};
