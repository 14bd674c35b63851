/* A port among its siblings: those in the same place on like cards, with the same link layer. */
#pragma once

#include "health/judge.h"

typedef struct {
    int count, active, fastest; /* of the siblings and itself; the last are those at `rate` */
    double rate;                /* the highest of the active ones, or NAN */
    bool is_virtual;            /* a function that shares the wire of another port here */
    /* An accelerator that it is closer to than any active sibling, and than any fastest one. */
    int cut_off, slowed;
} PortSiblings;

/* By port. The caller frees them. */
PortSiblings *port_siblings(const Judge *judge);
/* Whether so many good ports are all that a node would be cabled with. */
bool is_full_set(const Judge *judge, int good);
