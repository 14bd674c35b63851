/* The views that are a matrix: its title, the matrix, a legend, the detail, and what else fits. */
#include "base/number.h"
#include "ui/draw/describe.h"
#include "ui/draw/plot.h"
#include "ui/draw/tree.h"
#include "ui/explorer/views/views.h"

#include <stdlib.h>

enum { LEAST_PLOT_ROWS = 9, MOST_PLOT_ROWS = 18 };

static int draw_sweep(const Screen *screen, const Grid *grid, Pane pane)
{
    Sweep sweep = {0};
    if (screen->src != ON_LABELS && screen->dst != ON_LABELS)
        sweep = series_sweep(screen->machine, grid->series, screen->src, screen->dst);
    if (sweep.count == 0)
        return draw_detail(screen, grid, pane);
    int x =
        pane_text(pane, 0, 0, ROLE_ACCENT | BOLD, key_text(screen->machine, &sweep.points[0]->key));
    pane_text(pane, x + 2, 0, ROLE_TEXT, describe_sweep(&sweep));
    plot_sweep(pane_part(pane, 0, 1, pane.width, LESSER(pane.height - 1, MOST_PLOT_ROWS)), &sweep);
    return 1 + MOST_PLOT_ROWS;
}

/* Spare rows show the averages, the notes, and then the tree if all of it fits. */
static void fill_spare_rows(const Screen *screen, const Grid *grid, Pane pane)
{
    const Machine *machine = screen->machine;
    const char *averages = grid->kind == GRID_FIGURES ? describe_averages(&grid->summary) : NULL;
    int y = 0;
    if (averages) {
        pane_text(pane, 0, y, ROLE_MUTED, "average");
        y += pane_wrap(pane, 8, y, ROLE_TEXT, averages);
    }
    for (int i = 0; i < machine->note_count; i++) {
        pane_text(pane, 0, y, ROLE_MUTED, "note");
        y += pane_wrap(pane, 8, y, ROLE_TEXT, machine->notes[i]);
    }
    y += y > 0;
    if (machine->device_count > 4 * (pane.height - y))
        return;
    Tree tree = tree_of(machine);
    for (int row = 0; row < tree.count && y + tree.count <= pane.height; row++)
        tree_draw_row(pane, y + row, machine, tree, row);
    free(tree.rows);
}

static int draw_title(const Screen *screen, const Grid *grid, Pane pane)
{
    int x = pane_text(pane, 0, 0, ROLE_TEXT | BOLD, grid_title(grid));
    if (screen->machine->host.source && !screen->machine->simulated)
        pane_print(pane, x + 2, 0, ROLE_MUTED, "from %s", screen->machine->host.source);
    const char *no_gpu = screen->probing ? NULL : describe_no_gpu(screen->machine);
    if (no_gpu && screen->machine->measurable)
        no_gpu = textf("%s Host memory can be measured; d opens a simulated GPU node.", no_gpu);
    return 1 + pane_wrap(pane, 0, 1, ROLE_WARNING, no_gpu);
}

void draw_matrix_view(Screen *screen, Pane pane)
{
    Grid grid = screen_grid(screen);
    pane = pane_below(pane, draw_title(screen, &grid, pane));
    if (grid.devices.count == 0) {
        grid_free(&grid);
        return;
    }
    int reserved = 1 + (screen->view == VIEW_SWEEP ? LEAST_PLOT_ROWS : DETAIL_ROWS);
    bool roomy = pane.height >= grid.devices.count + 1 + reserved + 2;
    int matrix_rows = GREATER(pane.height - reserved - 2 * roomy, LESSER(pane.height, 3));
    pane = pane_below(
        pane, draw_matrix(screen, &grid, pane_part(pane, 0, 0, pane.width, matrix_rows)) + roomy);
    Legend legend = grid_legend(&grid);
    legend_draw(pane, &legend);
    pane = pane_below(pane, 1 + roomy);
    int used = (screen->view == VIEW_SWEEP ? draw_sweep : draw_detail)(screen, &grid, pane);
    fill_spare_rows(screen, &grid, pane_below(pane, GREATER(used, DETAIL_ROWS + 1) + 1));
    grid_free(&grid);
}
