/* The host and the time that dmesg, journalctl or syslog put before a kernel's line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *host, *time;
    const char *latest; /* as in an Event */
    double order;       /* by the calendar, among the lines of one log; NAN without a date */
    double seconds;     /* that, or else since boot; NAN without any time */
} Stamp;

/* A line as /dev/kmsg gives it. */
typedef struct {
    int64_t number;
    double seconds; /* since boot */
    const char *text;
} KernelRecord;

/* "PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT". The indented lines after one are no records. */
bool kernel_record_parse(const char *line, KernelRecord *record);

/* Seconds since 1970 as "2031-02-03T11:00:00Z"; NULL for NAN. */
const char *utc_text(double seconds);

/* Of several dates, the last counts: the others were added by whatever passed the line on. */
Stamp kernel_stamp(const char *line, const char *prefix_end);
