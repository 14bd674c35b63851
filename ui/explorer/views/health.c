/* The verdict and the findings. */
#include "base/memory.h"
#include "base/number.h"
#include "ui/draw/describe.h"
#include "ui/explorer/parts/list.h"

#include <stdlib.h>

enum { LABEL_WIDTH = 10, EXPLANATION_ROWS = 9 };

static void draw_explanation(Pane pane, const Finding *finding)
{
    const char *const parts[][2] = {{"code", finding->code},
                                    {"evidence", finding->evidence},
                                    {"cause", finding->cause},
                                    {"next", finding->action}};
    int y = pane_wrap(pane, 0, 0,
                      (finding->severity ? severity_role(finding->severity) : ROLE_TEXT) | BOLD,
                      finding->message);
    for (int i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i][1])
            pane_text(pane, 0, y, ROLE_MUTED, parts[i][0]);
        y += pane_wrap(pane, LABEL_WIDTH, y, ROLE_TEXT, parts[i][1]);
    }
}

static void draw(Screen *screen, Pane pane)
{
    List *state = view_state(screen, screen->view);
    const Machine *machine = screen->machine;
    if (screen->probing)
        return;
    int x = pane_text(pane, 0, 0, verdict_role(screen->verdict) | BOLD,
                      verdict_titles[screen->verdict]);
    bool has_faults = machine->finding_count && machine->findings->severity != SEVERITY_INFO;
    const char *summary = has_faults ? "Enter shows a finding's cells" : screen->verdict_summary;
    if (machine->measurable && machine->result_count == 0)
        summary = text_join(has_faults ? NULL : summary, "; ", "press a to measure every pair");
    pane = pane_below(pane, 1 + GREATER(pane_wrap(pane, x + 2, 0, ROLE_TEXT, summary), 1));
    Pane list = pane_part(pane, 0, 0, pane.width,
                          CLAMP(pane.height - EXPLANATION_ROWS, 1, machine->finding_count));
    int first = list_scroll(state, list, machine->finding_count);
    if (machine->finding_count == 0)
        return;
    for (int y = 0; y < list.height; y++) {
        const Finding *finding = &machine->findings[first + y];
        bool selected = first + y == state->item;
        pane_put(list, 0, y, selected ? U'▸' : ' ', ROLE_ACCENT | BOLD);
        pane_text(list, 2, y, severity_role(finding->severity) | BOLD,
                  severity_names[finding->severity]);
        pane_text(list, 2 + LABEL_WIDTH, y, selected ? ROLE_TEXT | BOLD : ROLE_TEXT,
                  text_or(finding->message, finding->code));
    }
    draw_scroll_hints(list, first, list.height, machine->finding_count);
    draw_explanation(pane_below(pane, list.height + 1), &machine->findings[state->item]);
}

static void show_finding(Screen *screen, int key)
{
    (void)key;
    const List *state = view_state(screen, screen->view);
    const Machine *machine = screen->machine;
    if (state->item >= machine->finding_count)
        return;
    const Finding *finding = &machine->findings[state->item];
    DeviceList devices = machine_list(machine, HAS_MEMORY);
    pairs_clear_marks(&screen->pairs);
    for (int cell = devices.count * devices.count - 1; cell >= 0; cell--) {
        int src = devices.items[cell / devices.count], dst = devices.items[cell % devices.count];
        if (!finding_concerns_cell(machine, finding, src, dst))
            continue;
        pairs_mark(&screen->pairs, src, dst);
        screen->pairs.src = src;
        screen->pairs.dst = dst;
    }
    free(devices.items);
    if (screen->pairs.mark_count)
        screen_show_rates(screen);
    else
        screen_say(screen, ROLE_MUTED, "this finding is about no cell in particular");
}

static const KeyBinding open_key = {
    {'\n'}, "enter", "open", "in Health, a finding's cells", KEYS_TO_CHOOSE, .act = show_finding};

const View health_view = {
    .title = "Health",
    .key = '9',
    .keys = KEYS(&open_key),
    .state_size = sizeof(List),
    .enter = list_enter,
    .draw = draw,
    .move = list_move,
    .click = list_click,
};
