/* Each GPU's traffic, link state, errors and load, with their recent past. */
#include "base/number.h"
#include "model/rates.h"
#include "ui/draw/describe.h"
#include "ui/draw/tree.h"
#include "ui/explorer/parts/list.h"

#include <math.h>
#include <stdlib.h>

enum { ID_WIDTH = 8, LINK_WIDTH = 25, RATES_WIDTH = 27 };

/* An idle link is no fault, so the shades run from grey upwards. */
static Role traffic_role(double share)
{
    enum { GREY = CHANGE_STEPS / 2 };
    return (Role)(ROLE_CHANGE + GREY + (int)lround(CLAMP(share, 0, 1) * GREY));
}

static void draw_link(Pane pane, Link link, double out, double in, double both, const Trace *trace)
{
    pane_text(pane_part(pane, ID_WIDTH, 0, LINK_WIDTH - 1, 1), 0, 0,
              link_is_degraded(&link) ? ROLE_WARNING | BOLD : ROLE_GOOD, link_text(&link));
    int x = ID_WIDTH + LINK_WIDTH;
    double share = trace->count ? trace->values[trace->count - 1] : NAN;
    if (isnan(out) && isnan(in) && isnan(both)) {
        pane_text(pane, x, 0, ROLE_MUTED,
                  trace->count > 1 ? "the driver reports no traffic figures" : "…");
        return;
    }
    if (isnan(out) && isnan(in))
        pane_print(pane, x, 0, ROLE_TEXT, "both ways %5.1f", both);
    else
        pane_print(pane, x, 0, ROLE_TEXT, "out %5.1f  in %5.1f", out, in);
    if (!isnan(share))
        pane_print(pane, x + RATES_WIDTH - 7, 0, traffic_role(share), "%3.0f %% ", 100 * share);
    x += RATES_WIDTH;
    pane_sparkline(pane_part(pane, x, 0, LESSER(pane.width - x - 1, trace->count), 1),
                   trace->values, trace->count, 1, ROLE_ACCENT);
}

static int draw_number(Pane pane, int x, const char *name, int64_t value, const char *unit, Pen pen)
{
    x = pane_text(pane, x, 0, ROLE_MUTED, name);
    return 2 + (value < 0 ? pane_text(pane, x + 1, 0, ROLE_MUTED, "-")
                          : pane_print(pane, x + 1, 0, pen, "%lld%s", (long long)value, unit));
}

static void draw_state(Pane pane, const Device *device, const Reading *reading)
{
    bool rising = device->new_pcie_errors > 0 || device->new_fabric_errors > 0;
    int x = draw_number(pane, ID_WIDTH, "busy", reading->utilisation, " %", ROLE_TEXT);
    x = draw_number(pane, GREATER(x, ID_WIDTH + 11), "temp", reading->condition.temperature, "°C",
                    ROLE_TEXT);
    x = draw_number(pane, x, "errors",
                    reading->pcie_errors < 0
                        ? reading->fabric_errors
                        : reading->pcie_errors + GREATER(reading->fabric_errors, 0),
                    rising ? " rising" : "", rising ? ROLE_WARNING | BOLD : ROLE_TEXT);
    x = draw_number(pane, x, "memory",
                    reading->memory_used < 0 ? UNKNOWN : reading->memory_used / GIB, " GiB",
                    ROLE_TEXT);
    x = draw_number(pane, x, "processes", reading->processes, "", ROLE_TEXT);
    pane_text(pane, x - 1, 0, ROLE_TEXT, reading->process_names);
}

static void draw_gpu(const Screen *screen, Pane pane, int gpu, bool selected)
{
    const Machine *machine = screen->machine;
    const Device *device = &machine->devices[gpu];
    const Activity *activity = &screen->activity[gpu];
    const Reading *reading = &activity->latest;
    pane_text(pane, 0, 0, (selected ? ROLE_SELECTED : ROLE_ACCENT) | BOLD, device->id);
    if (device->state == STATE_LOST || !activity->seen) {
        pane_text(pane, ID_WIDTH, 0, activity->seen ? ROLE_CRITICAL | BOLD : ROLE_MUTED,
                  device->state == STATE_LOST ? text_join("LOST", ": ", device->reason) : "…");
        return;
    }
    draw_state(pane, device, reading);
    const Link *uplink = machine_uplink(machine, gpu);
    Link fabric = fabric_total(machine, gpu);
    if (uplink) {
        Link now = *uplink;
        now.generation = reading->generation;
        now.width = reading->width;
        now.under_load = false;
        draw_link(pane_below(pane, 1), now, reading->pcie_out, reading->pcie_in,
                  reading->pcie_both_ways, &activity->pcie);
    }
    if (fabric.count != UNKNOWN) {
        fabric.count = reading->fabric_links == UNKNOWN ? fabric.count : reading->fabric_links;
        draw_link(pane_below(pane, 1 + (uplink != NULL)), fabric, reading->fabric_out,
                  reading->fabric_in, NAN, &activity->fabric);
    }
}

static void draw(Screen *screen, Pane pane)
{
    List *state = view_state(screen, screen->view);
    const Machine *machine = screen->machine;
    int x = pane_text(pane, 0, 0, ROLE_TEXT | BOLD,
                      "Traffic (GB/s, and the busier way's share of the link)");
    pane_text(pane, x + 2, 0, ROLE_MUTED, "read every second");
    pane = pane_below(pane, 1);
    const char *obstacle =
        machine->measurable ? describe_no_gpu(machine) : "Only a running machine has live traffic.";
    if (obstacle) {
        pane_wrap(pane, 0, 1, ROLE_MUTED, screen->probing ? NULL : obstacle);
        return;
    }
    DeviceList gpus = machine_list(machine, IS_ACCELERATOR);
    int rows = 2;
    for (int i = 0; i < gpus.count; i++)
        rows = fabric_total(machine, gpus.items[i]).count != UNKNOWN ? 3 : rows;
    rows += (rows + 1) * gpus.count <= pane.height;
    int shown = LESSER(pane.height / rows, gpus.count);
    int first = list_scroll(state, pane_part(pane, 0, 0, pane.width, shown), gpus.count);
    for (int i = 0; i < shown; i++)
        draw_gpu(screen, pane_part(pane, 0, i * rows, pane.width, rows), gpus.items[first + i],
                 first + i == state->item && shown < gpus.count);
    draw_scroll_hints(pane, first, shown, gpus.count);
    free(gpus.items);
}

const View live_view = {
    .title = "Live",
    .key = '8',
    .traits = WATCHES_TRAFFIC | STAYS_FOR_RUNS,
    .test = TEST_BANDWIDTH,
    .state_size = sizeof(List),
    .enter = list_enter,
    .draw = draw,
    .move = list_move,
};
