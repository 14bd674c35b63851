/* One measuring gputopo on a node at a time, whoever runs it. The kernel frees it on any exit. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool held;
    int socket;
} NodeLock;

/* False while another process has it. Where no lock can be made, measuring goes ahead. */
bool node_lock_try(NodeLock *lock);
void node_lock_release(NodeLock *lock);
