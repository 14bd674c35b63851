/* The pair under the cursor and the marked pairs. They stay from one view to the next. */
#pragma once

#include "bench/selection.h"

/* The cursor's row or column when it is on the labels, where it stands for a whole line. */
enum { ON_LABELS = -1 };

typedef struct {
    int src, dst; /* devices, or ON_LABELS */
    Selection marks;
    int mark_count;
} Pairs;

/* Puts the cursor on the machine's first interesting pair, with no marks. */
void pairs_reset(Pairs *pairs, const Machine *machine);
void pairs_free(Pairs *pairs);
void pairs_mark(Pairs *pairs, int src, int dst);
/* Marks a cell, a line or all, or clears them if that would change nothing. */
void pairs_toggle(Pairs *pairs, const Machine *machine, int src, int dst);
void pairs_clear_marks(Pairs *pairs);
/* Marks the cells between these devices and no others. One device alone gets its own cell. */
void pairs_mark_between(Pairs *pairs, DeviceList devices);
/*
 * Those with a whole row or column marked or, failing that, the ends of the marked cells; of these,
 * the ones that have one of the traits. The caller frees `items`.
 */
DeviceList pairs_marked_devices(const Pairs *pairs, const Machine *machine, DeviceTraits traits);
/* Adds the marked pairs or, without marks, those that the cursor stands for. */
void pairs_choose(const Pairs *pairs, const Machine *machine, Selection chosen);
/* Where a device is in a list; ON_LABELS if it is not. */
int position_in(DeviceList list, int device);
