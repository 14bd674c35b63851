#include "probe/linux/kernel_log.h"

#include "base/memory.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

/* A driver notices this soon that a link above its GPU has failed. */
static const double CONSEQUENCE_SECONDS = 10;

typedef struct {
    Event event;
    int64_t echoes;
    double order; /* of its last line */
    double minute_began;
    int in_minute;
} Tally;

struct KernelLog {
    Tally *tallies;
    int count;
    json_t *drivers;  /* by address: the kind of its device, and whether it is unrelated */
    const char *host; /* of the events */
    const char *announced_gpu;
    Grade announced_grade;
    const char *failed_link; /* the address and time of the last uncorrected PCIe error */
    double failed_at;
    bool after_boot_mark, allows_renaming;
};

KernelLog *kernel_log_new(void)
{
    KernelLog *log = NEW(KernelLog, 1);
    log->drivers = json_object();
    return log;
}

void kernel_log_free(KernelLog *log)
{
    json_decref(log->drivers);
    free(log->tallies);
    free(log);
}

void kernel_log_allow_renaming(KernelLog *log)
{
    log->allows_renaming = true;
}

static bool is_other_host(const KernelLog *log, Stamp stamp)
{
    return !log->allows_renaming && log->host && stamp.host && !text_equal(log->host, stamp.host);
}

/* A report may hold older boots after newer ones, which their dates show. */
static void begin_boot(const KernelLog *log, Stamp stamp)
{
    for (int i = 0; i < log->count && !is_other_host(log, stamp); i++)
        if (!(stamp.order < log->tallies[i].order))
            log->tallies[i].event.earlier_boot = true;
}

static Tally *tally_of(const KernelLog *log, const KernelLine *line)
{
    for (int i = log->count - 1; i >= 0; i--) {
        Event event = line->event;
        if (line->role == LINE_ECHO && !event.grade)
            event.grade = log->tallies[i].event.grade;
        if (events_are_alike(&log->tallies[i].event, &event))
            return &log->tallies[i];
    }
    return NULL;
}

static void count_in_minute(Tally *tally, double seconds)
{
    if (isnan(seconds) || tally->event.grade != GRADE_CORRECTED)
        return;
    if (!(fabs(seconds - tally->minute_began) < 60)) {
        tally->minute_began = seconds;
        tally->in_minute = 0;
    }
    tally->in_minute++;
    tally->event.busiest_minute = GREATER(tally->event.busiest_minute, tally->in_minute);
}

static Problem add_event(KernelLog *log, const KernelLine *line, Stamp stamp)
{
    if (is_other_host(log, stamp))
        return textf(
            "the log has events of '%.64s' and '%.64s'; give those of one machine at a time",
            log->host, stamp.host);
    log->host = text_or(log->host, stamp.host);
    Tally *tally = tally_of(log, line);
    if (!tally) {
        Problem problem = check_event_count(log->count + 1);
        if (problem)
            return problem;
        APPEND(log->tallies, log->count, (Tally){line->event, 0, NAN, NAN, 0});
        tally = &log->tallies[log->count - 1];
        tally->event.count = 0;
        tally->event.time = stamp.time;
        if (tally->event.device_kind && fabs(stamp.seconds - log->failed_at) <= CONSEQUENCE_SECONDS)
            tally->event.follows = log->failed_link;
    }
    if (line->event.kind == EVENT_AER && line->event.grade != GRADE_CORRECTED) {
        log->failed_link = line->event.pci;
        log->failed_at = stamp.seconds;
    }
    tally->event.unrelated &= line->event.unrelated;
    if (line->role == LINE_EVENT || !tally->event.count)
        count_in_minute(tally, stamp.seconds);
    if (line->role == LINE_ECHO)
        tally->echoes++;
    else if (tally->event.count++ == 0)
        tally->event.line = line->event.line;
    if (!(stamp.order < tally->order)) {
        tally->order = stamp.order;
        tally->event.latest = stamp.latest;
    }
    return NULL;
}

/* A reset of one device, or without an address of all that NVIDIA's driver serves. */
static void note_reset(const KernelLog *log, const char *pci)
{
    for (int i = 0; i < log->count; i++) {
        Event *event = &log->tallies[i].event;
        event->reset_since |= pci ? text_equal(event->pci, pci) && !event_is_recovery(event)
                                  : event->kind == EVENT_XID || event->kind == EVENT_SXID;
    }
}

/* Takes what the line says of other lines, and gives it what they said. True for an event. */
static bool set_in_context(KernelLog *log, KernelLine *line)
{
    Event *event = &line->event;
    if (line->knows_device)
        json_object_set_new(log->drivers, event->pci,
                            json_pack("[ib]", event->device_kind, event->unrelated));
    if (line->role == LINE_ADDRESS)
        log->announced_gpu = event->pci;
    if (line->role == LINE_GRADE)
        log->announced_grade = event->grade;
    if (line->role == LINE_DRIVER_START)
        note_reset(log, NULL);
    if (line->role >= LINE_EVENT && event_is_recovery(event))
        note_reset(log, event->pci);
    if (line->role == LINE_ECHO && !event->pci)
        event->pci = log->announced_gpu;
    if (line->role == LINE_ECHO && event->kind == EVENT_AER && !event->grade)
        event->grade = log->announced_grade;
    return (line->role == LINE_EVENT || line->role == LINE_ECHO) && event->pci;
}

Problem kernel_log_add(KernelLog *log, const char *line, LineRole *role)
{
    KernelLine parsed = kernel_line_parse(line);
    *role = parsed.role;
    bool is_event = set_in_context(log, &parsed);
    bool is_boot = *role == LINE_BOOT || (log->after_boot_mark && *role != LINE_FOREIGN);
    if (!is_event && !is_boot)
        return NULL;
    Stamp stamp = kernel_stamp(line, parsed.prefix_end);
    /* A journal's mark has no time, so the next line gives it. */
    log->after_boot_mark = starts_with(line, "-- ");
    if (is_boot && !log->after_boot_mark)
        begin_boot(log, stamp);
    return is_event ? add_event(log, &parsed, stamp) : NULL;
}

Problem kernel_log_add_stamped(KernelLog *log, const char *text, Stamp stamp)
{
    KernelLine parsed = kernel_line_parse(text);
    return set_in_context(log, &parsed) ? add_event(log, &parsed, stamp) : NULL;
}

int kernel_log_count(const KernelLog *log)
{
    return log->count;
}

Event kernel_log_event(const KernelLog *log, int position)
{
    Event event = log->tallies[position].event;
    const json_t *driver = json_object_get(log->drivers, event.pci);
    if (driver && !event.device_kind) {
        event.device_kind = (DeviceKind)json_integer_value(json_array_get(driver, 0));
        event.unrelated = json_is_true(json_array_get(driver, 1));
    }
    event.count = event.count ? event.count : log->tallies[position].echoes;
    /* Within an earlier boot, resets no longer tell events apart. */
    event.reset_since &= !event.earlier_boot;
    return event;
}

Problem kernel_log_finish(const KernelLog *log, Machine *machine)
{
    Problem problem = NULL;
    machine->host.kernel_log_read = true;
    for (int i = 0; i < log->count && !problem; i++) {
        Event event = kernel_log_event(log, i);
        problem = machine_add_event(machine, &event);
    }
    return problem;
}
