#include "ui/explorer/screen.h"

#include "base/number.h"
#include "ui/draw/describe.h"
#include "ui/explorer/keys.h"
#include "ui/explorer/views/views.h"

#include <string.h>

const char *const view_titles[] = {"Topology", "Bandwidth", "Peers",  "Latency", "Sweep", "Load",
                                   "Tree",     "Live",      "Health", "Change",  "Fleet"};

bool screen_has_view(const Screen *screen, View view)
{
    return view != VIEW_FLEET && (view != VIEW_CHANGE || screen->baseline);
}

Grid screen_grid(const Screen *screen)
{
    static const GridKind kinds[VIEW_FLEET + 1] = {
        [VIEW_BANDWIDTH] = GRID_FIGURES, [VIEW_PEERS] = GRID_PEERS,  [VIEW_LATENCY] = GRID_FIGURES,
        [VIEW_SWEEP] = GRID_FIGURES,     [VIEW_LOAD] = GRID_FIGURES, [VIEW_CHANGE] = GRID_CHANGES};
    Series series = screen->series;
    if (!test_is(series.test, COPIES_IN_BULK) || test_is(series.test, FLOWS_RUN_TOGETHER))
        series.mode = MODE_UNI;
    if (!test_is(series.test, FLOWS_RUN_TOGETHER))
        series.pattern = PATTERN_NONE;
    if (machine_count(screen->machine, IS_ACCELERATOR) == 0)
        series.engine = ENGINE_CPU;
    Grid grid = grid_new(screen->machine, kinds[screen->view], series, screen->baseline);
    grid.absolute = screen->absolute;
    return grid;
}

bool *screen_mark(const Screen *screen, int src, int dst)
{
    return &screen->marks[(size_t)src * (size_t)screen->machine->device_count + (size_t)dst];
}

int position_in(DeviceList list, int device)
{
    for (int i = 0; i < list.count; i++)
        if (list.items[i] == device)
            return i;
    return ON_LABELS;
}

int scroll_list(Screen *screen, Pane pane, int count, int *item, int *first)
{
    screen->item_count = count;
    screen->list_top = pane.top;
    screen->page_rows = GREATER(pane.height, 1);
    *item = CLAMP(*item, 0, count - 1);
    *first = CLAMP(*first, *item - screen->page_rows + 1, *item);
    *first = CLAMP(*first, 0, count - screen->page_rows);
    return *first;
}

void draw_scroll_hints(Pane pane, int first, int shown, int count)
{
    if (first > 0)
        pane_put(pane, pane.width - 1, 0, U'↑', ROLE_ACCENT | BOLD);
    if (first + shown < count)
        pane_put(pane, pane.width - 1, pane.height - 1, U'↓', ROLE_ACCENT | BOLD);
}

static const char *badge_text(const Screen *screen, Verdict verdict)
{
    int faults = screen->view == VIEW_FLEET ? 0 : machine_fault_count(screen->machine);
    if (faults)
        return textf(" %d %s ", faults,
                     verdict.status == VERDICT_WARNING && faults > 1
                         ? "WARNINGS"
                         : verdict_titles[verdict.status]);
    /* Not tested is not passed, so there is no badge until every GPU has results. */
    bool tested = screen->view == VIEW_FLEET || (screen->machine->result_count > 0 &&
                                                 health_unmeasured_gpus(screen->machine) == 0 &&
                                                 verdict.status == VERDICT_OK && !screen->doing);
    return tested ? textf(" %s ", verdict_titles[verdict.status]) : "";
}

static void draw_header(const Screen *screen, Pane pane)
{
    bool of_fleet = screen->view == VIEW_FLEET;
    const Machine *machine = screen->machine;
    Verdict verdict = of_fleet ? fleet_verdict(screen->fleet) : screen->verdict;
    pane_fill(pane, ' ', ROLE_BAR);
    pane.width =
        pane_text_right(pane, 0, verdict_role(verdict.status) | BOLD, badge_text(screen, verdict));
    int x = 0;
    if (of_fleet ? screen->fleet->simulated : machine->simulated)
        x = pane_text(pane, x, 0, ROLE_SELECTED | BOLD, " simulated ");
    x = pane_text(pane, x + 1, 0, ROLE_BAR | BOLD,
                  of_fleet ? "fleet"
                           : text_or(machine->host.name, text_or(machine->host.source, "gputopo")));
    if (of_fleet)
        pane_text(pane, x + 2, 0, ROLE_BAR, verdict.summary);
    else if (machine->device_count)
        pane_text(pane, x + 2, 0, ROLE_BAR, describe_machine(machine));
}

static void draw_tabs(Screen *screen, Pane pane)
{
    int needed = 0, x = 0;
    for (View view = 0; view < VIEW_FLEET; view++)
        needed += screen_has_view(screen, view) ? (int)strlen(view_titles[view]) + 2 : 0;
    for (View view = 0; view < VIEW_FLEET; view++) {
        bool current = view == screen->view;
        int letters = current || needed <= pane.width ? (int)strlen(view_titles[view]) : 2;
        if (screen_has_view(screen, view))
            x = pane_print(pane, x, 0, current ? ROLE_SELECTED | BOLD : ROLE_MUTED,
                           current && pane.canvas->colourless ? "[%.*s]" : " %.*s ", letters,
                           view_titles[view]);
        screen->tab_ends[view] = x;
    }
}

static void draw_status(const Screen *screen, Pane pane)
{
    enum { BAR_WIDTH = 20 };
    if (screen->overlay == OVERLAY_SEARCH) {
        pane_print(pane, 0, 0, ROLE_ACCENT, "search: %s_", screen->search);
        return;
    }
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
    else if (screen->mark_count)
        pane_print(pane, 0, 0, ROLE_MUTED, "%d cell%s marked", screen->mark_count,
                   plural(screen->mark_count));
}

static int draw_hint(Pane pane, int x, const KeyBinding *binding)
{
    x = pane_text(pane, x + 1, 0, ROLE_BAR | BOLD, binding->label);
    return pane_text(pane, x + 1, 0, ROLE_BAR, binding->hint) + 1;
}

/* Help and quit always have their place; the others take what room is left. */
static void draw_footer(const Screen *screen, Pane pane)
{
    enum { LAST_TWO_WIDTH = 16 };
    pane_fill(pane, ' ', ROLE_BAR);
    int x = 0;
    for (const KeyBinding *binding = key_bindings; binding->label; binding++) {
        if (!binding->hint || !binding_is_offered(binding, screen))
            continue;
        int width = utf8_length(binding->label) + utf8_length(binding->hint) + 3;
        if (binding->action == ACTION_HELP || binding->action == ACTION_QUIT ||
            x + width + LAST_TWO_WIDTH <= pane.width)
            x = draw_hint(pane, x, binding);
    }
}

void screen_draw(Screen *screen, Canvas *canvas)
{
    Pane whole = canvas_pane(canvas);
    pane_fill(whole, ' ', ROLE_TEXT);
    int top = screen->view == VIEW_FLEET ? 1 : 2;
    Pane body = pane_part(whole, 1, top, whole.width - 2, whole.height - top - 2);
    screen->layout = (MatrixLayout){0};
    if (screen->view == VIEW_FLEET)
        draw_fleet_view(screen, body);
    else if (screen->view == VIEW_TREE)
        draw_tree_view(screen, body);
    else if (screen->view == VIEW_LIVE)
        draw_live_view(screen, body);
    else if (screen->view == VIEW_HEALTH)
        draw_health_view(screen, body);
    else
        draw_matrix_view(screen, body);
    if (screen->view != VIEW_FLEET)
        draw_tabs(screen, pane_part(whole, 0, 1, whole.width, 1));
    draw_status(screen, pane_part(whole, 1, whole.height - 2, whole.width - 2, 1));
    draw_overlay(screen, pane_part(whole, 0, 1, whole.width, whole.height - 2));
    draw_footer(screen, pane_below(whole, whole.height - 1));
    draw_header(screen, pane_part(whole, 0, 0, whole.width, 1));
}
