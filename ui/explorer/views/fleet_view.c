/* Nodes by GPUs, worst first. */
#include "base/memory.h"
#include "base/number.h"
#include "ui/draw/describe.h"
#include "ui/explorer/views/views.h"

#include <string.h>

enum { STATUS_WIDTH = 9, FOOT_ROWS = 4, WIDEST_NAME = 24 };

static bool matches(const Screen *screen, const Node *node)
{
    const char *const texts[] = {node->name, verdict_names[node->verdict.status],
                                 node->verdict.status == VERDICT_OK ? NULL : node->verdict.summary,
                                 node->group};
    for (int i = 0; i < COUNT_OF(texts); i++)
        if (texts[i] && strcasestr(texts[i], screen->search))
            return true;
    return false;
}

const Node *screen_fleet_node(const Screen *screen, int position)
{
    for (int i = 0; i < screen->fleet->count; i++)
        if (matches(screen, &screen->fleet->nodes[i]) && position-- == 0)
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

void draw_fleet_view(Screen *screen, Pane pane)
{
    const Fleet *fleet = screen->fleet;
    Columns columns = {.name_width = (int)strlen("node")};
    int count = 0;
    for (int i = 0; i < fleet->count; i++) {
        columns.name_width =
            CLAMP(utf8_length(fleet->nodes[i].name), columns.name_width, WIDEST_NAME);
        columns.gpus = GREATER(columns.gpus, fleet->nodes[i].gpu_count);
        count += matches(screen, &fleet->nodes[i]);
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
    int first = scroll_list(screen, list, count, &screen->fleet_item, &screen->fleet_first_item);
    for (int i = 0, position = 0; i < fleet->count && position < first + list.height; i++)
        if (matches(screen, &fleet->nodes[i]) && position++ >= first)
            draw_node(pane_part(list, 0, position - 1 - first, list.width - 1, 1), &fleet->nodes[i],
                      columns, position - 1 == screen->fleet_item);
    draw_scroll_hints(list, first, list.height, count);
    Legend legend = FLEET_LEGEND;
    legend_draw(foot, &legend);
    const Node *node = screen_fleet_node(screen, screen->fleet_item);
    int x = pane_text(foot, 0, 1, ROLE_ACCENT | BOLD, node ? node->name : "no node matches");
    if (*screen->search)
        x = pane_print(foot, x + 2, 1, ROLE_WARNING, "(%d match \"%s\")", count, screen->search);
    if (node) {
        pane_text(foot, x + 2, 1, ROLE_MUTED, node->group);
        pane_wrap(foot, 0, 2, ROLE_TEXT, node->verdict.summary);
    }
}
