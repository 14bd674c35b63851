/* Gathers the lines of a kernel log, oldest first, into events. */
#pragma once

#include "model/machine.h"
#include "probe/linux/kernel_line.h"

typedef struct KernelLog KernelLog;

KernelLog *kernel_log_new(void);
void kernel_log_free(KernelLog *log);

/* `role` tells what the line was. */
Problem kernel_log_add(KernelLog *log, const char *line, LineRole *role);
/* Adds the events, not yet tied to devices. */
Problem kernel_log_finish(const KernelLog *log, Machine *machine);
