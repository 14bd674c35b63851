#include "probe/driver_events.h"

#include "base/number.h"

static const char *line_for(int code)
{
    return textf("Xid %d, as the driver reported it during the test", code);
}

/* The driver writes its line before it tells anyone else. */
static bool is_in_log(const Machine *machine, const Event *xid)
{
    for (int i = 0; i < machine->event_count; i++) {
        const Event *event = &machine->events[i];
        if (event->kind == xid->kind && event->code == xid->code &&
            event->devices == xid->devices && !event->earlier_boot && !event->reset_since &&
            !text_equal(event->line, xid->line))
            return true;
    }
    return false;
}

static bool add_xid(Machine *machine, int device, int code)
{
    Event xid = {.kind = EVENT_XID,
                 .code = code,
                 .caused_by = UNKNOWN,
                 .devices = device_set_with(NULL, device),
                 .count = 1,
                 .pci = machine->devices[device].pci,
                 .device_kind = machine->devices[device].kind,
                 .latest = time_text_now(),
                 .line = line_for(code)};
    return !is_in_log(machine, &xid) && !machine_add_event(machine, &xid);
}

bool add_driver_events(Machine *machine, const Reading *readings, int count)
{
    bool added = false;
    for (int i = 0; i < count; i++) {
        int64_t codes[MOST_COUNTS];
        int length = counts_read(readings[i].xids, codes);
        for (int j = 0; j < length; j++)
            added |= add_xid(machine, readings[i].device, (int)codes[j]);
    }
    return added;
}
