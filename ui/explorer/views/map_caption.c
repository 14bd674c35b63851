#include "ui/explorer/views/map_caption.h"

#include "base/number.h"
#include "model/rates.h"
#include "ui/draw/describe.h"

enum { FEWEST_ROWS_WITH_ROUTE = 4 };

static void draw_line(Pane pane, int y, const char *subject, Pen pen, const char *text)
{
    pane_text(pane, pane_text(pane, 0, y, ROLE_ACCENT | BOLD, subject) + 2, y, pen, text);
}

static const char *device_text(const Machine *machine, int device)
{
    const Link *uplink = machine_uplink(machine, device);
    const char *text = uplink && !link_is(uplink, IS_ON_CHIP) ? link_text(uplink) : NULL;
    if (machine_is(machine, device, IS_ACCELERATOR))
        text = text_join(text, ", ", describe_fabric(machine, device));
    text = text_join(text, ", ", machine->devices[device].pci);
    return text_join(text, ", ", describe_device(machine, device));
}

/* The pair's figure if it has one, and else what its path should give. */
static void draw_pair(const Screen *screen, Pane pane, MapLook look)
{
    const Machine *machine = screen->machine;
    const Result *result = series_result(machine, screen_series(screen), look.src, look.dst);
    if (result) {
        draw_line(pane, 0, key_text(machine, &result->key), ROLE_TEXT | BOLD,
                  text_join(describe_figure(result), "  ", describe_expectation(machine, result)));
        return;
    }
    const Path *path = machine_path(machine, look.src, look.dst);
    const char *rate = path->expected_gb_per_s > 0
                           ? textf("expect %s GB/s each way", figure_text(path->expected_gb_per_s))
                           : NULL;
    draw_line(pane, 0, key_text(machine, &(CellKey){.src = look.src, .dst = look.dst}), ROLE_TEXT,
              text_or(text_join(path->class_name, ", ", rate), "the path is not known"));
}

/* Those that name the cursor's device come first. */
static void draw_findings(const Machine *machine, Pane pane, int cursor)
{
    int y = 0;
    for (int own = 1; own >= 0; own--) {
        for (int i = 0; i < machine->finding_count && y < pane.height; i++) {
            const Finding *finding = &machine->findings[i];
            if (finding->severity != SEVERITY_INFO && finding_names(finding, cursor) == own)
                pane_print(pane, 0, y++, severity_role(finding->severity), "! %s",
                           finding->message);
        }
    }
}

void draw_map_caption(const Screen *screen, Pane pane, MapLook look)
{
    const Machine *machine = screen->machine;
    int y = 0;
    draw_line(pane, y++,
              machine_is(machine, look.cursor, IS_FABRIC_SWITCH)
                  ? machine_id(machine, look.cursor)
                  : device_place(machine, look.cursor),
              ROLE_TEXT, device_text(machine, look.cursor));
    if (look.src != NO_DEVICE) {
        Route route;
        route_find(machine, look.src, look.dst, &route);
        draw_pair(screen, pane_below(pane, y++), look);
        if (route.known && pane.height >= FEWEST_ROWS_WITH_ROUTE)
            pane_text(pane, 0, y++, ROLE_MUTED, route_text(machine, &route));
    }
    if (!screen->probing)
        y += pane_wrap(pane, 0, y, ROLE_MUTED, describe_no_gpu(machine));
    draw_findings(machine, pane_below(pane, y), look.cursor);
}
