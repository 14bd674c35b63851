#include "model/coverage.h"

#include <stddef.h>

const char *const claim_names[] = {"host-link",      "fabric-links",   "peer-access",
                                   "data-integrity", "error-counters", "all-flows",
                                   "allreduce",      "rdma",           NULL};
const char *const proof_state_names[] = {"unproven", "proven", "faulty", NULL};

const char *claim_title(Claim claim)
{
    return (const char *[]){"host link",      "fabric links",      "peer access", "data integrity",
                            "error counters", "all flows at once", "all-reduce",  "RDMA"}[claim];
}
