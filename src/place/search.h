/* The set of accelerators with the best estimate. */
#pragma once

#include "model/machine.h"

typedef struct {
    DeviceList gpus; /* sorted; empty if no vendor has enough */
    int sets_tried;
    bool exhaustive;
} Choice;

/* Of sets with one estimate, the closest together wins. The caller frees `gpus.items`. */
Choice search_best_set(const Machine *machine, DeviceList usable, int count);
