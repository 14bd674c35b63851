#include "base/memory.h"
#include "base/number.h"
#include "ui/draw/describe.h"
#include "ui/explorer/views/views.h"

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

void draw_health_view(Screen *screen, Pane pane)
{
    const Machine *machine = screen->machine;
    if (screen->probing)
        return;
    int x = pane_text(pane, 0, 0, verdict_role(screen->verdict.status) | BOLD,
                      verdict_titles[screen->verdict.status]);
    bool has_faults = machine->finding_count && machine->findings->severity != SEVERITY_INFO;
    const char *summary = has_faults ? "Enter shows a finding's cells" : screen->verdict.summary;
    if (machine->measurable && machine->result_count == 0)
        summary = text_join(has_faults ? NULL : summary, "; ", "press a to measure every pair");
    pane = pane_below(pane, 1 + GREATER(pane_wrap(pane, x + 2, 0, ROLE_TEXT, summary), 1));
    Pane list = pane_part(pane, 0, 0, pane.width,
                          CLAMP(pane.height - EXPLANATION_ROWS, 1, machine->finding_count));
    int first =
        scroll_list(screen, list, machine->finding_count, &screen->item, &screen->first_item);
    if (machine->finding_count == 0)
        return;
    for (int y = 0; y < list.height; y++) {
        const Finding *finding = &machine->findings[first + y];
        bool selected = first + y == screen->item;
        pane_put(list, 0, y, selected ? U'▸' : ' ', ROLE_ACCENT | BOLD);
        pane_text(list, 2, y, severity_role(finding->severity) | BOLD,
                  severity_names[finding->severity]);
        pane_text(list, 2 + LABEL_WIDTH, y, selected ? ROLE_TEXT | BOLD : ROLE_TEXT,
                  text_or(finding->message, finding->code));
    }
    draw_scroll_hints(list, first, list.height, machine->finding_count);
    draw_explanation(pane_below(pane, list.height + 1), &machine->findings[screen->item]);
}
