#include "model/event.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <string.h>
#include <time.h>

const char *const event_kind_names[] = {"xid", "sxid", "aer", "iommu", "amdgpu", NULL};
const char *const grade_names[] = {"", "corrected", "non-fatal", "fatal", NULL};
const char *const topic_names[] = {"",      "ras",   "xgmi-errors", "xgmi-hive", "pci-recovery",
                                   "reset", "start", NULL};

double utc_seconds(const char *text)
{
    struct tm parts = {0};
    return text && strptime(text, "%Y-%m-%dT%TZ", &parts) ? (double)timegm(&parts) : NAN;
}

bool events_are_alike(const Event *a, const Event *b)
{
    return a->kind == b->kind && a->code == b->code && a->caused_by == b->caused_by &&
           a->grade == b->grade && a->topic == b->topic && a->earlier_boot == b->earlier_boot &&
           a->reset_since == b->reset_since && a->pci && text_equal(a->pci, b->pci);
}

bool event_is_recovery(const Event *event)
{
    enum { XID_RECOVERY_ACTION = 154 };
    return event->grade == GRADE_CORRECTED &&
           (event->topic == TOPIC_RESET ||
            (event->kind == EVENT_XID && event->code == XID_RECOVERY_ACTION));
}

void event_fold(Event *event, const Event *more)
{
    static const int64_t LARGEST_COUNT = 1000000000000;
    /* Two copies of one log begin alike. */
    bool is_copy = event->time && text_equal(event->time, more->time);
    event->count = is_copy ? GREATER(event->count, more->count)
                           : LESSER(event->count + more->count, LARGEST_COUNT);
    event->busiest_minute = GREATER(event->busiest_minute, more->busiest_minute);
    if (!more->latest || (event->latest && strcmp(more->latest, event->latest) > 0))
        event->latest = more->latest;
}
