/* Nodes by GPUs, worst first. */
#include "base/memory.h"
#include "base/number.h"
#include "ui/draw/describe.h"
#include "ui/draw/grid.h"
#include "ui/explorer/parts/list.h"

#include <ctype.h>
#include <string.h>

enum { STATUS_WIDTH = 9, FOOT_ROWS = 4, WIDEST_NAME = 24 };

typedef struct {
    List list;
    char search[64];
} State;

static bool matches(const State *state, const Node *node)
{
    const char *const texts[] = {node->name, verdict_names[node->verdict.status],
                                 node->verdict.status == VERDICT_OK ? NULL : node->verdict.summary,
                                 node->group};
    for (int i = 0; i < COUNT_OF(texts); i++)
        if (texts[i] && strcasestr(texts[i], state->search))
            return true;
    return false;
}

/* NULL if no node matches the search. */
static const Node *chosen_node(const Screen *screen)
{
    const State *state = view_state(screen, screen->view);
    int position = state->list.item;
    for (int i = 0; i < screen->fleet->count; i++)
        if (matches(state, &screen->fleet->nodes[i]) && position-- == 0)
            return &screen->fleet->nodes[i];
    return NULL;
}

typedef struct {
    int name_width, gpus, pitch;
} Columns;

static void draw_node(Pane pane, const Node *node, Columns columns, bool selected)
{
    pane_text(pane_part(pane, 0, 0, columns.name_width, 1), 0, 0,
              selected ? ROLE_SELECTED | BOLD : ROLE_TEXT, node->name);
    pane_text(pane, columns.name_width + 1, 0, verdict_role(node->verdict.status) | BOLD,
              verdict_names[node->verdict.status]);
    int x = columns.name_width + 1 + STATUS_WIDTH;
    for (int gpu = 0; node->machine && gpu < columns.gpus; gpu++, x += columns.pitch) {
        GridCell cell = fleet_cell(node, gpu);
        grid_cell_draw(pane_part(pane, x, 0, columns.pitch - (columns.pitch > 2), 1), &cell);
    }
    if (node->verdict.status != VERDICT_OK)
        pane_text(pane, x + (node->machine != NULL), 0, ROLE_MUTED, node->verdict.summary);
}

static void draw(Screen *screen, Pane pane)
{
    State *state = view_state(screen, screen->view);
    const Fleet *fleet = screen->fleet;
    Columns columns = {.name_width = (int)strlen("node")};
    int count = 0;
    for (int i = 0; i < fleet->count; i++) {
        columns.name_width =
            CLAMP(utf8_length(fleet->nodes[i].name), columns.name_width, WIDEST_NAME);
        columns.gpus = GREATER(columns.gpus, fleet->nodes[i].gpu_count);
        count += matches(state, &fleet->nodes[i]);
    }
    int left = columns.name_width + 1 + STATUS_WIDTH,
        room = (pane.width - left) / GREATER(columns.gpus, 1);
    columns.pitch = room >= 5 ? 5 : CLAMP(room, 1, 2);
    pane_print(pane, 0, 0, ROLE_MUTED, "%-*s status", columns.name_width, "node");
    for (int gpu = 0; gpu < columns.gpus; gpu += columns.pitch < 5 ? 8 : 1)
        pane_print(pane, left + gpu * columns.pitch, 0, ROLE_MUTED, gpu < 10 ? "gpu%d" : "g%d",
                   gpu);

    Pane list = pane_part(pane, 0, 1, pane.width, pane.height - 1 - FOOT_ROWS),
         foot = pane_below(pane, 1 + list.height);
    int first = list_scroll(&state->list, list, count);
    for (int i = 0, position = 0; i < fleet->count && position < first + list.height; i++)
        if (matches(state, &fleet->nodes[i]) && position++ >= first)
            draw_node(pane_part(list, 0, position - 1 - first, list.width - 1, 1), &fleet->nodes[i],
                      columns, position - 1 == state->list.item);
    draw_scroll_hints(list, first, list.height, count);
    Legend legend = FLEET_LEGEND;
    legend_draw(foot, &legend);
    const Node *node = chosen_node(screen);
    int x = pane_text(foot, 0, 1, ROLE_ACCENT | BOLD, node ? node->name : "no node matches");
    if (*state->search)
        x = pane_print(foot, x + 2, 1, ROLE_WARNING, "(%d match \"%s\")", count, state->search);
    if (node) {
        pane_text(foot, x + 2, 1, ROLE_MUTED, node->group);
        pane_wrap(foot, 0, 2, ROLE_TEXT, node->verdict.summary);
    }
}

static Header header(const Screen *screen)
{
    Verdict verdict = fleet_verdict(screen->fleet);
    return (Header){.simulated = screen->fleet->simulated,
                    .name = "fleet",
                    .summary = verdict.summary,
                    .badge = verdict_titles[verdict.status],
                    .status = verdict.status};
}

static void open_node(Screen *screen, int key)
{
    (void)key;
    const Node *node = chosen_node(screen);
    if (!node || !node->machine) {
        screen_say(screen, ROLE_WARNING, "there is no snapshot to open");
        return;
    }
    screen_set_verdict(screen, node->verdict);
    screen_show_first_tab(screen);
    screen_show_machine(screen, node->machine);
}

/* It takes the place of the status line. */
static void draw_search(Screen *screen, Pane pane)
{
    const State *state = view_state(screen, screen->view);
    pane_print(pane_part(pane, 1, pane.height - 1, pane.width - 2, 1), 0, 0, ROLE_ACCENT,
               "search: %s_", state->search);
}

static Command type_search(Screen *screen, int key)
{
    State *state = view_state(screen, screen->view);
    size_t length = strlen(state->search);
    if (key == INPUT_ESCAPE)
        length = 0;
    else if (key == INPUT_BACKSPACE && length)
        length--;
    else if (key < 0x7f && isprint(key) && length + 1 < sizeof state->search)
        state->search[length++] = (char)key;
    state->search[length] = '\0';
    state->list.item = 0;
    if (key == '\n' || key == INPUT_ESCAPE)
        screen->overlay = NULL;
    return COMMAND_NONE;
}

static const Overlay search_overlay = {draw_search, type_search};

static void start_search(Screen *screen, int key)
{
    (void)key;
    screen_open_overlay(screen, &search_overlay);
}

static const KeyBinding open_key = {
    {'\n'}, "enter", "open", "in a fleet, open the node", KEYS_TO_CHOOSE, .act = open_node};
static const KeyBinding search_key = {
    {'/'}, "/", "search", "search the fleet", KEYS_FOR_THE_LOOK, .act = start_search};

const View fleet_view = {
    .title = "Fleet",
    .traits = ABOVE_THE_NODES,
    .keys = KEYS(&open_key, &search_key),
    .state_size = sizeof(State),
    .draw = draw,
    .header = header,
    .move = list_move,
    .click = list_click,
};
