#include "model/event.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <regex.h>
#include <stdlib.h>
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

const char *event_line_redacted(const char *line, const char *host)
{
    /* The last two are the rest of a line of JSON, and a next line that was glued on. */
    static const char *const PERSONAL =
        "name=[^,]*(,[^ ][^,]*)*|pid=[^,]*|(process|comm)[:= ].*|serial( number)?[:= ]+[^ ,]+|"
        "[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|hive( id)?[:= ]+(0x)?[[:xdigit:]]+|"
        "\" ?,.*|[^ ]+ kernel:.*";
    regex_t pattern;
    if (!line || regcomp(&pattern, PERSONAL, REG_EXTENDED | REG_ICASE) != 0)
        return NULL;
    Bytes kept;
    FILE *out = bytes_open(&kept);
    for (regmatch_t match; regexec(&pattern, line, 1, &match, 0) == 0; line += match.rm_eo)
        fprintf(out, "%.*s(redacted)", (int)match.rm_so, line);
    fputs(line, out);
    fclose(out);
    regfree(&pattern);
    const char *name = host ? strstr(kept.data, host) : NULL;
    const char *redacted =
        name ? textf("%.*s(redacted)", (int)(name - kept.data), kept.data) : text_share(kept.data);
    free(kept.data);
    return redacted;
}
