#include "model/outcome.h"

const char *const status_names[] = {"ok", "skipped", "failed", "timeout", NULL};
const char *const cause_names[] = {"",
                                   "unsupported",
                                   "not-ready",
                                   "busy",
                                   "no-memory",
                                   "no-peer-access",
                                   "out-of-time",
                                   "interrupted",
                                   "given-up",
                                   "corrupt",
                                   "stalled",
                                   "slow-start",
                                   "fabric-not-ready",
                                   "link-error",
                                   "driver-error",
                                   "worker-ended",
                                   "resource-limit",
                                   NULL};
