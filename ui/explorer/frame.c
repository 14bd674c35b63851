#include "ui/explorer/frame.h"

#include "base/number.h"
#include "ui/draw/describe.h"
#include "ui/explorer/keys.h"
#include "ui/explorer/tabs.h"

#include <stdlib.h>

static const char *badge_text(const Screen *screen)
{
    int faults = machine_fault_count(screen->machine);
    if (faults)
        return textf("%d %s", faults,
                     screen->verdict == VERDICT_WARNING && faults > 1
                         ? "WARNINGS"
                         : verdict_titles[screen->verdict]);
    /* Not tested is not passed, so there is no badge until every GPU has results. */
    bool tested = screen->machine->result_count > 0 &&
                  health_unmeasured_gpus(screen->machine) == 0 && screen->verdict == VERDICT_OK &&
                  !screen->doing;
    return tested ? verdict_titles[screen->verdict] : NULL;
}

static Header node_header(const Screen *screen)
{
    const Machine *machine = screen->machine;
    return (Header){.simulated = machine->simulated,
                    .name = text_or(machine->host.name, text_or(machine->host.source, "gputopo")),
                    .summary = machine->device_count ? describe_machine(machine) : NULL,
                    .badge = badge_text(screen),
                    .status = screen->verdict};
}

static void draw_header(const Screen *screen, Pane pane)
{
    Header header = screen->view->header ? screen->view->header(screen) : node_header(screen);
    pane_fill(pane, ' ', ROLE_BAR);
    if (header.badge)
        pane.width = pane_text_right(pane, 0, verdict_role(header.status) | BOLD,
                                     textf(" %s ", header.badge));
    int x = header.simulated ? pane_text(pane, 0, 0, ROLE_SELECTED | BOLD, " simulated ") : 0;
    x = pane_text(pane, x + 1, 0, ROLE_BAR | BOLD, header.name);
    pane_text(pane, x + 2, 0, ROLE_BAR, header.summary);
}

static void draw_status(const Screen *screen, Pane pane)
{
    enum { BAR_WIDTH = 20 };
    if (screen->doing && screen->cell_count > 0) {
        pane_progress(pane_part(pane, pane.width - BAR_WIDTH, 0, BAR_WIDTH, 1),
                      (double)screen->cells_done / screen->cell_count, ROLE_ACCENT);
        pane.width = GREATER(0, pane.width - BAR_WIDTH - 1);
    }
    if (screen->message)
        pane_text(pane, 0, 0, screen->message_role | BOLD, screen->message);
    else if (screen->doing && screen->current)
        pane_print(pane, 0, 0, ROLE_ACCENT, "%s %d/%d  %s", screen->doing, screen->cells_done,
                   screen->cell_count, key_text(screen->machine, screen->current));
    else if (screen->doing || screen->probing)
        pane_text(pane, 0, 0, ROLE_ACCENT, text_or(screen->doing, "asking the drivers…"));
    else if (screen->pairs.mark_count)
        pane_print(pane, 0, 0, ROLE_MUTED, "%d cell%s marked", screen->pairs.mark_count,
                   plural(screen->pairs.mark_count));
}

static int draw_hint(Pane pane, int x, const KeyBinding *binding)
{
    x = pane_text(pane, x + 1, 0, ROLE_BAR | BOLD, binding->label);
    return pane_text(pane, x + 1, 0, ROLE_BAR, binding->hint) + 1;
}

static int hint_width(const KeyBinding *binding)
{
    return utf8_length(binding->label) + utf8_length(binding->hint) + 3;
}

static void draw_footer(const Screen *screen, Pane pane)
{
    KeyTable table = keys_of(screen, screen->view);
    int x = 0, room = pane.width;
    for (int i = 0; i < table.count; i++)
        room -= table.items[i].group == KEYS_NEVER_DROPPED ? hint_width(&table.items[i]) : 0;
    pane_fill(pane, ' ', ROLE_BAR);
    for (int i = 0; i < table.count; i++) {
        const KeyBinding *binding = &table.items[i];
        if (!binding->hint || (binding->is_offered && !binding->is_offered(screen)))
            continue;
        if (binding->group == KEYS_NEVER_DROPPED || x + hint_width(binding) <= room)
            x = draw_hint(pane, x, binding);
    }
    free(table.items);
}

void frame_draw(Screen *screen, Canvas *canvas)
{
    Pane whole = canvas_pane(canvas);
    bool has_tabs = !view_is(screen->view, ABOVE_THE_NODES);
    int top = TABS_ROW + has_tabs;
    text_scope_begin();
    pane_fill(whole, ' ', ROLE_TEXT);
    screen->view->draw(screen, pane_part(whole, 1, top, whole.width - 2, whole.height - top - 2));
    if (has_tabs)
        tabs_draw(screen, pane_part(whole, 0, TABS_ROW, whole.width, 1));
    draw_status(screen, pane_part(whole, 1, whole.height - 2, whole.width - 2, 1));
    if (screen->overlay)
        screen->overlay->draw(screen, pane_part(whole, 0, 1, whole.width, whole.height - 2));
    draw_footer(screen, pane_below(whole, whole.height - 1));
    draw_header(screen, pane_part(whole, 0, 0, whole.width, 1));
    text_scope_end();
}
