/* A port's counters that rose during the test, or since a baseline of the same boot. */
#include "base/number.h"
#include "health/rule.h"
#include "model/nic.h"

#include <math.h>
#include <time.h>

static const FindingKind kinds[] = {
    {.code = "port-errors",
     SCOPE_NO_CELLS,
     0,
     {"The cable or a transceiver is marginal, or the switch's port was reset.",
      "Unless the switch was worked on, clean and reseat the cable, and then replace it."}},
    {0},
};

/* NAN where it is not known. */
static double boot_time(const Host *host)
{
    struct tm parts = {0};
    return host->time && strptime(host->time, "%Y-%m-%dT%H:%M:%SZ", &parts)
               ? (double)timegm(&parts) - host->uptime_seconds
               : NAN;
}

/* NAN unless the baseline is of this boot of this node. */
static double seconds_since_baseline(const Judge *judge)
{
    enum { CLOCK_DRIFT_SECONDS = 30 };
    if (!judge->baseline)
        return NAN;
    const Host *now = &judge->machine->host, *then = &judge->baseline->host;
    bool same_boot = host_own_name(now) && text_equal(host_own_name(now), host_own_name(then)) &&
                     fabs(boot_time(now) - boot_time(then)) <= CLOCK_DRIFT_SECONDS;
    return same_boot ? now->uptime_seconds - then->uptime_seconds : NAN;
}

static bool too_many(const Judge *judge, PortCounter counter, int64_t rise, double seconds)
{
    const double a_second[PORT_COUNTER_COUNT] = {
        [COUNTER_RECOVERIES] = limit(LIMIT_PORT_RECOVERIES_A_MINUTE) / 60,
        [COUNTER_SYMBOL_ERRORS] = limit(LIMIT_SYMBOL_ERRORS_AN_HOUR) / 3600,
        [COUNTER_RECEIVE_ERRORS] = limit(LIMIT_RECEIVE_ERRORS_A_SECOND)};
    if (judge->policy->error_count != UNKNOWN)
        return rise >= GREATER(judge->policy->error_count, 1);
    return (double)rise >= (a_second[counter] > 0
                                ? fmax(limit(LIMIT_PORT_ERRORS), a_second[counter] * seconds)
                                : 1);
}

static const char *rises_text(const Judge *judge, const int64_t *rises, double seconds)
{
    const char *text = NULL;
    for (PortCounter counter = 0; counter < PORT_COUNTER_COUNT; counter++)
        if (too_many(judge, counter, rises[counter], seconds))
            text = text_join(
                text, ", ",
                textf("%s rose by %lld", port_counter_names[counter], (long long)rises[counter]));
    return text && seconds > 0 ? textf("%s in %.*f s", text, seconds < 10, seconds) : text;
}

static const char *rises_since_baseline(const Judge *judge, const Port *port)
{
    double seconds = seconds_since_baseline(judge);
    const Port *before =
        seconds >= 0 ? port_counterpart(judge->machine, port, judge->baseline) : NULL;
    int64_t rises[PORT_COUNTER_COUNT] = {0};
    for (PortCounter counter = 0; before && counter < PORT_COUNTER_COUNT; counter++)
        if (before->status.counts[counter] != UNKNOWN)
            rises[counter] = port->status.counts[counter] - before->status.counts[counter];
    return rises_text(judge, rises, seconds);
}

static void judge_port_errors(Judge *judge)
{
    const Machine *machine = judge->machine;
    for (int i = 0; i < machine->port_count; i++) {
        const Port *port = &machine->ports[i];
        if (port_working_rate(machine, port) == 0)
            continue;
        const char *watched = rises_text(judge, port->new_counts, machine->host.watched_seconds);
        if (!watched && port->dropped)
            watched = "it went down and came back";
        const char *evidence = watched ? watched : rises_since_baseline(judge, port);
        if (evidence)
            report(judge, kinds, SEVERITY_WARNING, one_device(port->device),
                   textf("%s's port %s had errors %s", machine_id(machine, port->device),
                         port_title(port), watched ? "during the test" : "since the baseline"),
                   evidence);
    }
}

const Rule port_errors_rule = {.kinds = kinds, .judge = judge_port_errors};
