/* One line of the kernel log, behind whatever dmesg, journalctl or syslog put before it. */
#pragma once

#include "model/event.h"

typedef enum {
    LINE_FOREIGN, /* nothing shows that the kernel wrote it */
    LINE_ORDINARY,
    LINE_BOOT,         /* the first of a boot, or a journal's mark before one */
    LINE_ADDRESS,      /* it names the GPU that the next lines are about */
    LINE_GRADE,        /* it gives the grade of the firmware's report that follows */
    LINE_DRIVER_START, /* NVIDIA's driver was loaded, which starts its GPUs afresh */
    LINE_EVENT,
    LINE_ECHO, /* an event, which another line may report too */
} LineRole;

typedef struct {
    LineRole role;
    Event event;            /* `pci` is NULL for an echo that leaves it to a LINE_ADDRESS */
    bool knows_device;      /* so `pci`, `device_kind` and `unrelated` hold, in any role */
    const char *prefix_end; /* where the kernel's own words begin */
} KernelLine;

KernelLine kernel_line_parse(const char *line);
/* Whether the kernel's own words are an event or bear on one. It is quick for those that do not. */
bool kernel_line_matters(const char *text);
