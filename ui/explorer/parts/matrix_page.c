#include "ui/explorer/parts/matrix_page.h"

#include "base/number.h"
#include "ui/draw/describe.h"
#include "ui/draw/tree.h"
#include "ui/explorer/parts/list.h"

#include <stdlib.h>

static DeviceList matrix_devices(const Screen *screen)
{
    return machine_rows(screen->machine, screen->view->matrix->devices);
}

void matrix_page_enter(Screen *screen)
{
    Pairs *pairs = &screen->pairs;
    DeviceList devices = matrix_devices(screen);
    if (devices.count && pairs->src != ON_LABELS && position_in(devices, pairs->src) == ON_LABELS)
        pairs->src = devices.items[devices.count > 1 && devices.items[0] == pairs->dst];
    if (devices.count && pairs->dst != ON_LABELS && position_in(devices, pairs->dst) == ON_LABELS)
        pairs->dst = devices.items[0];
    free(devices.items);
    if (screen->view->matrix->aim)
        screen->view->matrix->aim(screen);
}

/* Returns the rows used. */
static int draw_detail(const Screen *screen, const Grid *grid, Pane pane)
{
    const MatrixStyle *style = screen->view->matrix;
    int plotted = style->plot ? style->plot(screen, grid, pane) : 0;
    if (plotted)
        return plotted;
    Detail detail = {screen, grid, pane, 0};
    int src = screen->pairs.src, dst = screen->pairs.dst;
    bool has_src = position_in(grid->devices, src) != ON_LABELS,
         has_dst = position_in(grid->devices, dst) != ON_LABELS;
    if (!has_src && !has_dst) {
        detail_line(&detail, "all", ROLE_TEXT, "every pair");
    } else if (!has_src || !has_dst || (style->diagonal_is_device && src == dst)) {
        detail_device(&detail, has_src ? src : dst);
    } else {
        style->explain(&detail);
        detail_finding(&detail);
    }
    return detail.row;
}

/* Spare rows show the averages, the notes, and then the tree if all of it fits. */
static void fill_spare_rows(const Screen *screen, const Grid *grid, Pane pane)
{
    const Machine *machine = screen->machine;
    const char *averages = view_is(screen->view, SHOWS_ITS_TEST)
                               ? describe_averages(grid->machine, &grid->summary)
                               : NULL;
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

void matrix_page_draw(Screen *screen, Pane pane)
{
    const MatrixStyle *style = screen->view->matrix;
    MatrixLayout *layout = view_state(screen, screen->view);
    *layout = (MatrixLayout){0};
    Grid grid = grid_new(screen->machine, style->grid, screen_series(screen), screen->baseline);
    grid.absolute = screen->look.absolute;
    pane = pane_below(pane, draw_title(screen, &grid, pane));
    if (grid.devices.count == 0) {
        grid_free(&grid);
        return;
    }
    int reserved = 1 + GREATER(style->least_plot_rows, DETAIL_ROWS);
    bool roomy = pane.height >= grid.devices.count + 1 + reserved + 2;
    int matrix_rows = GREATER(pane.height - reserved - 2 * roomy, LESSER(pane.height, 3));
    Pane room = pane_part(pane, 0, 0, pane.width, matrix_rows);
    pane = pane_below(pane, matrix_draw(screen, &grid, room, style->draw_tile, layout) + roomy);
    Legend legend = grid_legend(&grid);
    legend_draw(pane, &legend);
    pane = pane_below(pane, 1 + roomy);
    int used = draw_detail(screen, &grid, pane);
    fill_spare_rows(screen, &grid, pane_below(pane, GREATER(used, DETAIL_ROWS + 1) + 1));
    grid_free(&grid);
}

void matrix_page_move(Screen *screen, Step step)
{
    const MatrixLayout *layout = view_state(screen, screen->view);
    DeviceList devices = matrix_devices(screen);
    const int steps[] = {step_rows(step, layout->rows), step.columns};
    int *cursor[] = {&screen->pairs.src, &screen->pairs.dst};
    for (int axis = 0; axis < 2 && devices.count; axis++) {
        /* Only a single step goes on to the labels. */
        int lowest = abs(steps[axis]) > 1 ? 0 : ON_LABELS;
        int position =
            CLAMP(position_in(devices, *cursor[axis]) + steps[axis], lowest, devices.count - 1);
        *cursor[axis] = position == ON_LABELS ? ON_LABELS : devices.items[position];
    }
    free(devices.items);
}

bool matrix_page_click(Screen *screen, int x, int y)
{
    const MatrixLayout *layout = view_state(screen, screen->view);
    if (!layout->pitch)
        return false;
    int row = y < layout->top ? ON_LABELS : (y - layout->top) / layout->height;
    int column = x < layout->left ? ON_LABELS : (x - layout->left) / layout->pitch;
    if (y < layout->top - 1 || row >= layout->rows || column >= layout->columns)
        return false;
    DeviceList devices = matrix_devices(screen);
    int src = row == ON_LABELS ? ON_LABELS : devices.items[screen->look.first_row + row];
    int dst = column == ON_LABELS ? ON_LABELS : devices.items[screen->look.first_column + column];
    free(devices.items);
    bool again = src == screen->pairs.src && dst == screen->pairs.dst;
    screen->pairs.src = src;
    screen->pairs.dst = dst;
    return again;
}
