#include "ui/explorer/navigate.h"

#include "base/memory.h"
#include "base/number.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static size_t cell_count(const Screen *screen)
{
    return (size_t)screen->machine->device_count * (size_t)screen->machine->device_count;
}

static DeviceList matrix_devices(const Screen *screen)
{
    DeviceTraits kinds = screen->view == VIEW_TOPOLOGY ? HAS_PATHS : HAS_MEMORY;
    return machine_list(screen->machine, screen->view == VIEW_PEERS ? IS_ACCELERATOR : kinds);
}

void screen_say(Screen *screen, Role role, const char *message)
{
    screen->message = message;
    screen->message_role = role;
}

void screen_reset(Screen *screen)
{
    const Machine *machine = screen->machine;
    free(screen->marks);
    screen->marks = NEW(bool, cell_count(screen));
    screen->mark_count = screen->first_row = screen->first_column = screen->item = 0;
    DeviceList all = machine_list(machine, HAS_MEMORY);
    int gpu = 0;
    while (gpu < all.count - 1 && machine_is(machine, all.items[gpu], IS_HOST))
        gpu++;
    screen->src = screen->dst = ON_LABELS;
    if (all.count) {
        screen->dst = all.items[gpu > 0 ? gpu : LESSER(1, all.count - 1)];
        int closest = machine->devices[screen->dst].closest_numa;
        screen->src = gpu > 0 && closest != NO_DEVICE ? closest : all.items[0];
    }
    screen->zoomed_out = all.count > 40;
    free(all.items);
}

static bool has_results(const Screen *screen)
{
    Grid grid = screen_grid(screen);
    SeriesList list = series_list(screen->machine);
    bool found = false;
    for (int i = 0; i < list.count; i++)
        found |= series_equal(list.items[i], grid.series);
    free(list.items);
    grid_free(&grid);
    return found;
}

/* Most cells are no part of a pattern, so the cursor goes to one that is. */
static void aim_at_pattern(Screen *screen)
{
    const Machine *machine = screen->machine;
    DeviceList gpus = machine_list(machine, IS_ACCELERATOR);
    int gpu = gpus.count ? gpus.items[0] : NO_DEVICE;
    int other = gpus.count ? machine->devices[gpu].closest_numa : NO_DEVICE;
    if (screen->series.pattern >= PATTERN_ONE_TO_ALL)
        other = gpus.count > 1 ? gpus.items[1] : NO_DEVICE;
    if (other != NO_DEVICE) {
        bool inward = screen->series.pattern == PATTERN_HOST_TO_ALL;
        screen->src = inward ? other : gpu;
        screen->dst = inward ? gpu : other;
    }
    free(gpus.items);
}

void screen_show_view(Screen *screen, View view)
{
    static const Test tests[VIEW_FLEET + 1] = {
        [VIEW_LATENCY] = TEST_LATENCY, [VIEW_SWEEP] = TEST_SWEEP, [VIEW_LOAD] = TEST_CONCURRENT};
    screen->view = view;
    screen->series.test = tests[view];
    screen->item = screen->first_item = 0;
    if (VIEW_BIT(view) & VIEWS_THAT_MEASURE && !screen->machine->measurable && !has_results(screen))
        screen_next_series(screen);
    DeviceList devices = matrix_devices(screen);
    if (devices.count && screen->src != ON_LABELS && position_in(devices, screen->src) == ON_LABELS)
        screen->src = devices.items[devices.count > 1 && devices.items[0] == screen->dst];
    if (devices.count && screen->dst != ON_LABELS && position_in(devices, screen->dst) == ON_LABELS)
        screen->dst = devices.items[0];
    free(devices.items);
    if (view == VIEW_LOAD)
        aim_at_pattern(screen);
    if (view == VIEW_LATENCY && machine_is(screen->machine, screen->src, IS_HOST) &&
        machine_is(screen->machine, screen->dst, IS_ACCELERATOR)) {
        int gpu = screen->dst;
        screen->dst = screen->src;
        screen->src = gpu;
    }
}

bool screen_next_series(Screen *screen)
{
    SeriesList list = series_list(screen->machine);
    Grid grid = screen_grid(screen);
    int current = -1;
    for (int i = 0; i < list.count; i++)
        current = series_equal(list.items[i], grid.series) ? i : current;
    grid_free(&grid);
    bool found = false;
    for (int step = 1; step <= list.count && !found; step++) {
        Series next = list.items[(current + step) % list.count];
        found = next.test == screen->series.test;
        next.pattern = next.pattern ? next.pattern : screen->series.pattern;
        if (found)
            screen->series = next;
    }
    free(list.items);
    return found;
}

static void move_by(Screen *screen, int rows, int columns)
{
    if (!(VIEW_BIT(screen->view) & VIEWS_WITH_MATRIX)) {
        int *item = screen->view == VIEW_FLEET ? &screen->fleet_item : &screen->item;
        *item = CLAMP(*item + rows, 0, screen->item_count - 1);
        return;
    }
    DeviceList devices = matrix_devices(screen);
    const int steps[] = {rows, columns};
    int *cursor[] = {&screen->src, &screen->dst};
    for (int axis = 0; axis < 2 && devices.count; axis++) {
        /* Only a single step goes on to the labels. */
        int lowest = abs(steps[axis]) > 1 ? 0 : ON_LABELS;
        int position =
            CLAMP(position_in(devices, *cursor[axis]) + steps[axis], lowest, devices.count - 1);
        *cursor[axis] = position == ON_LABELS ? ON_LABELS : devices.items[position];
    }
    free(devices.items);
}

static void move(Screen *screen, int key)
{
    enum { FAR = INT_MAX / 4 };
    int far = FAR * ((key == INPUT_END || key == 'G') - (key == INPUT_HOME || key == 'g'));
    int pages = (key == INPUT_PAGE_DOWN) - (key == INPUT_PAGE_UP);
    move_by(screen,
            (key == INPUT_DOWN || key == 'j') - (key == INPUT_UP || key == 'k') +
                pages * GREATER(screen->page_rows, 2) + far,
            (key == INPUT_RIGHT || key == 'l') - (key == INPUT_LEFT || key == 'h') + far);
}

static void set_cells(const Screen *screen, int src, int dst, bool *cells, bool value)
{
    DeviceList devices = machine_list(screen->machine, HAS_MEMORY);
    for (int i = 0; i < devices.count; i++)
        for (int j = 0; j < devices.count; j++)
            if ((src == ON_LABELS || src == devices.items[i]) &&
                (dst == ON_LABELS || dst == devices.items[j]))
                cells[screen_mark(screen, devices.items[i], devices.items[j]) - screen->marks] =
                    value;
    free(devices.items);
}

void cursor_cells(const Screen *screen, bool *cells, bool value)
{
    set_cells(screen, screen->src, screen->dst, cells, value);
}

void screen_count_marks(Screen *screen)
{
    screen->mark_count = 0;
    for (size_t i = 0; i < cell_count(screen); i++)
        screen->mark_count += screen->marks[i];
}

/* Marks the cells, or clears them if that would change nothing. */
static void toggle_marks(Screen *screen, int src, int dst)
{
    int before = screen->mark_count;
    set_cells(screen, src, dst, screen->marks, true);
    screen_count_marks(screen);
    if (screen->mark_count == before)
        set_cells(screen, src, dst, screen->marks, false);
    screen_count_marks(screen);
}

static void clear_marks(Screen *screen)
{
    memset(screen->marks, 0, cell_count(screen) * sizeof(bool));
    screen->mark_count = 0;
}

static void show_finding(Screen *screen)
{
    const Machine *machine = screen->machine;
    if (screen->item >= machine->finding_count)
        return;
    const Finding *finding = &machine->findings[screen->item];
    DeviceList devices = machine_list(machine, HAS_MEMORY);
    clear_marks(screen);
    for (int cell = devices.count * devices.count - 1; cell >= 0; cell--) {
        int src = devices.items[cell / devices.count], dst = devices.items[cell % devices.count];
        if (!finding_concerns_cell(machine, finding, src, dst))
            continue;
        *screen_mark(screen, src, dst) = true;
        screen->src = src;
        screen->dst = dst;
    }
    free(devices.items);
    screen_count_marks(screen);
    if (screen->mark_count)
        screen_show_view(screen, VIEW_BANDWIDTH);
    else
        screen_say(screen, ROLE_MUTED, "this finding is about no cell in particular");
}

static void step_view(Screen *screen, int step)
{
    int view = (int)screen->view;
    do
        view = (view + step + VIEW_FLEET) % VIEW_FLEET;
    while (!screen_has_view(screen, (View)view));
    screen_show_view(screen, (View)view);
}

static void change_series(Screen *screen, Action action)
{
    Series *series = &screen->series;
    bool cpu_can_reach_gpus = !screen->machine->measurable;
    for (int i = 0; i < screen->machine->device_count; i++)
        cpu_can_reach_gpus |= machine_is(screen->machine, i, IS_ACCELERATOR) &&
                              device_can(&screen->machine->devices[i], CAN_BE_MAPPED);
    if (action == ACTION_MODE && screen->view == VIEW_LOAD)
        series->pattern = series->pattern % PATTERN_ALL_TO_ALL + 1;
    else if (action == ACTION_MODE)
        series->mode = series->mode == MODE_BI ? MODE_UNI : MODE_BI;
    else if (action == ACTION_ENGINE)
        series->engine = (series->engine + 1) % (cpu_can_reach_gpus ? ENGINE_CPU + 1 : ENGINE_CPU);
    else if (action == ACTION_PEER)
        series->no_peer = !series->no_peer;
    else if (action == ACTION_INITIATOR)
        series->pulled = !series->pulled;
    else if (!screen_next_series(screen))
        screen_say(screen, ROLE_MUTED, "this view has no results");
    if (screen->view == VIEW_LOAD && (action == ACTION_MODE || action == ACTION_NEXT_SERIES))
        aim_at_pattern(screen);
}

void navigate(Screen *screen, Action action, int key)
{
    View numbered = key == '0' ? VIEW_CHANGE : (View)(key - '1');
    switch (action) {
    case ACTION_MOVE:
    case ACTION_PAGE:
        move(screen, key);
        break;
    case ACTION_NEXT_VIEW:
        step_view(screen, key == '\t' ? 1 : -1);
        break;
    case ACTION_GO_TO_VIEW:
        screen_show_view(screen, screen_has_view(screen, numbered) ? numbered : screen->view);
        break;
    case ACTION_MARK:
        toggle_marks(screen, screen->src, screen->dst);
        break;
    case ACTION_MARK_LINE:
        toggle_marks(screen, key == 'r' ? screen->src : ON_LABELS,
                     key == 'c' ? screen->dst : ON_LABELS);
        break;
    case ACTION_UNMARK:
        clear_marks(screen);
        break;
    case ACTION_OPEN:
        show_finding(screen);
        break;
    case ACTION_MODE:
    case ACTION_ENGINE:
    case ACTION_PEER:
    case ACTION_INITIATOR:
    case ACTION_NEXT_SERIES:
        change_series(screen, action);
        break;
    case ACTION_SCALE:
        screen->absolute = !screen->absolute;
        break;
    case ACTION_ZOOM:
        screen->zoomed_out = !screen->zoomed_out;
        break;
    case ACTION_SEARCH:
        screen->overlay = OVERLAY_SEARCH;
        break;
    case ACTION_HELP:
    case ACTION_DEMOS:
        screen->overlay = action == ACTION_HELP ? OVERLAY_HELP : OVERLAY_DEMOS;
        screen->overlay_item = 0;
        break;
    default:
        break;
    }
}

static bool click_matrix(Screen *screen, int x, int y)
{
    const MatrixLayout *layout = &screen->layout;
    int row = y < layout->top ? ON_LABELS : (y - layout->top) / layout->height;
    int column = x < layout->left ? ON_LABELS : (x - layout->left) / layout->pitch;
    if (y < layout->top - 1 || row >= layout->rows || column >= layout->columns)
        return false;
    DeviceList devices = matrix_devices(screen);
    int src = row == ON_LABELS ? ON_LABELS : devices.items[screen->first_row + row];
    int dst = column == ON_LABELS ? ON_LABELS : devices.items[screen->first_column + column];
    free(devices.items);
    bool again = src == screen->src && dst == screen->dst;
    screen->src = src;
    screen->dst = dst;
    return again;
}

bool navigate_click(Screen *screen, int x, int y)
{
    bool of_fleet = screen->view == VIEW_FLEET;
    for (View view = 0; y == 1 && !of_fleet && view < VIEW_FLEET; view++) {
        if (x < screen->tab_ends[view]) {
            screen_show_view(screen, view);
            return false;
        }
    }
    if (screen->layout.pitch)
        return click_matrix(screen, x, y);
    int *item = of_fleet ? &screen->fleet_item : &screen->item, row = y - screen->list_top;
    if (row < 0 || row >= screen->page_rows || screen->view == VIEW_LIVE)
        return false;
    int before = *item;
    *item = (of_fleet ? screen->fleet_first_item : screen->first_item) + row;
    return *item == before;
}
