/* What a machine's ports say of its NICs. */
#pragma once

#include "model/machine.h"

Problem machine_add_port(Machine *machine, const Port *port);
/* NULL when there is none. */
Port *machine_find_port(const Machine *machine, const char *name, int number);
/* A NIC's ports one by one: pass NULL for the first. NULL after the last. */
Port *nic_next_port(const Machine *machine, int nic, const Port *after);
/* The port that its traffic would take: the fastest active one, or else the first. May be NULL. */
Port *nic_port(const Machine *machine, int nic);
/* Whether it has ports, and each is known not to be active. */
bool nic_is_down(const Machine *machine, int nic);
/* "mlx5_0 InfiniBand 400 Gb/s", for each of its ports; NULL when it has none. */
const char *nic_ports_text(const Machine *machine, int nic);
