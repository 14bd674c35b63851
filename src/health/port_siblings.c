#include "health/port_siblings.h"

#include "base/memory.h"
#include "base/number.h"
#include "model/nic.h"
#include "model/path_class.h"

#include <math.h>
#include <stdlib.h>

/* Where a port is on its card. The first port of a dual-port card is often cabled alone. */
typedef struct {
    int position, ports;
    bool is_virtual;
} Seat;

static bool share_card(const Machine *machine, const Port *a, const Port *b)
{
    const Device *first = &machine->devices[a->device], *second = &machine->devices[b->device];
    if (first->pci && second->pci)
        return nics_share_card(first, second);
    return first == second || (a->card_guid && text_equal(a->card_guid, b->card_guid));
}

/* More ports than a card has mean that a paste's GUIDs were all replaced by one. */
static Seat seat_of(const Machine *machine, const Port *port)
{
    enum { MOST_ON_A_CARD = 4 };
    Seat seat = {0};
    const Port *first = NULL;
    int like_first = 0;
    for (const Port *other = machine->ports; other < machine->ports + machine->port_count;
         other++) {
        if (other != port && !share_card(machine, port, other))
            continue;
        first = first ? first : other;
        like_first += text_equal(other->adapter, first->adapter);
        seat.ports += text_equal(other->adapter, port->adapter);
        seat.position += other < port && text_equal(other->adapter, port->adapter);
    }
    seat.is_virtual = first && !text_equal(first->adapter, port->adapter);
    return like_first > MOST_ON_A_CARD ? (Seat){.ports = 1} : seat;
}

static bool are_siblings(const Machine *machine, const Seat *seats, int a, int b)
{
    const Port *first = &machine->ports[a], *second = &machine->ports[b];
    return first->layer == second->layer && first->status.state && second->status.state &&
           text_equal(first->adapter, second->adapter) && seats[a].ports == seats[b].ports &&
           seats[a].position == seats[b].position && seats[a].is_virtual == seats[b].is_virtual &&
           (first->adapter || machine->devices[first->device].pci_device_id ==
                                  machine->devices[second->device].pci_device_id);
}

static int distance(const Machine *machine, int gpu, int nic)
{
    return class_rank(machine_path(machine, gpu, nic)->class_name);
}

static int stranded_by(const Judge *judge, int nic, DeviceList good)
{
    for (int i = 0; i < judge->cards.count; i++) {
        int gpu = judge->cards.items[i], own = distance(judge->machine, gpu, nic);
        bool stranded = own < class_rank("PHB");
        for (int j = 0; j < good.count && stranded; j++)
            stranded = own < distance(judge->machine, gpu, good.items[j]);
        if (stranded)
            return gpu;
    }
    return NO_DEVICE;
}

static PortSiblings siblings_of(const Judge *judge, const Seat *seats, int index)
{
    const Machine *machine = judge->machine;
    PortSiblings siblings = {.rate = NAN, .is_virtual = seats[index].is_virtual};
    DeviceList active = {0}, fastest = {0};
    for (int i = 0; i < machine->port_count; i++) {
        const Port *other = &machine->ports[i];
        if (!are_siblings(machine, seats, index, i))
            continue;
        siblings.count++;
        if (!port_is_active(other))
            continue;
        APPEND(active.items, active.count, other->device);
        if (other->status.gbit_per_s > siblings.rate)
            fastest.count = 0;
        siblings.rate = fmax(siblings.rate, other->status.gbit_per_s);
        if (other->status.gbit_per_s == siblings.rate)
            APPEND(fastest.items, fastest.count, other->device);
    }
    siblings.active = active.count;
    siblings.fastest = fastest.count;
    siblings.cut_off = stranded_by(judge, machine->ports[index].device, active);
    siblings.slowed = stranded_by(judge, machine->ports[index].device, fastest);
    free(active.items);
    free(fastest.items);
    return siblings;
}

PortSiblings *port_siblings(const Judge *judge)
{
    const Machine *machine = judge->machine;
    Seat *seats = NEW(Seat, machine->port_count);
    PortSiblings *siblings = NEW(PortSiblings, machine->port_count);
    for (int i = 0; i < machine->port_count; i++)
        seats[i] = seat_of(machine, &machine->ports[i]);
    for (int i = 0; i < machine->port_count; i++)
        siblings[i] = siblings_of(judge, seats, i);
    free(seats);
    return siblings;
}

/* Nodes have 4, 8 or 16 ports for their GPUs, and may have a pair of like ones for storage. */
bool is_full_set(const Judge *judge, int good)
{
    enum { FEWEST = 4, USUAL = 8 };
    return (good >= FEWEST && is_power_of_two(good)) || good == USUAL + 2 ||
           (good > 1 && good == judge->cards.count);
}
