#include "probe/linux/counters.h"

#include "base/number.h"
#include "base/sysfs.h"

void set_fabric_traffic(Reading *reading, double bytes_out, double bytes_in)
{
    static struct {
        double time, out, in;
    } previous[MAX_DEVICES];
    double now = now_seconds(), elapsed = now - previous[reading->device].time;
    double out = bytes_out - previous[reading->device].out,
           in = bytes_in - previous[reading->device].in;
    if (previous[reading->device].time > 0 && out >= 0 && in >= 0) {
        reading->fabric_out = out / elapsed / 1e9;
        reading->fabric_in = in / elapsed / 1e9;
    }
    previous[reading->device].time = now;
    previous[reading->device].out = bytes_out;
    previous[reading->device].in = bytes_in;
}

void add_process(Reading *reading, unsigned pid)
{
    enum { MOST_NAMED = 4 };
    if (reading->processes++ >= MOST_NAMED)
        return;
    const char *name = system_text(system_path("/proc/%u/comm", pid));
    reading->process_names =
        text_join(reading->process_names, ", ", textf("%s (%u)", text_or(name, "process"), pid));
}
