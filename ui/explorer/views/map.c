/* The node as boxes and lines. The cursor walks over devices, and marked ones are measured. */
#include "ui/draw/map.h"
#include "base/number.h"
#include "ui/explorer/parts/list.h"
#include "ui/explorer/views/map_caption.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { CAPTION_ROWS = 3, ROOMY_CAPTION_ROWS = 6, ROOMY_HEIGHT = 32, SCROLL_MARGIN = 2 };

typedef struct {
    const Machine *machine; /* that the devices below are of */
    int device_count;
    int cursor, from;  /* the route between these is lit */
    int last_marks[2]; /* or else that between these, the latest first */
    int mark_count;
    bool marked[MAX_DEVICES];
    bool unfolded, has_folds;
    Pane pane;     /* as last drawn; only its place and size are kept */
    int left, top; /* the map's cell in its corner */
} MapState;

static MapState *state_of(const Screen *screen)
{
    return view_state(screen, screen->view);
}

static MapLook look_of(const Screen *screen)
{
    const MapState *state = state_of(screen);
    MapLook look = map_look(state->from, state->cursor);
    if (state->mark_count > 1)
        look = map_look(state->last_marks[1], state->last_marks[0]);
    else if (state->mark_count == 1)
        look.src = state->last_marks[0];
    if (look.src == look.dst || !machine_is(screen->machine, look.dst, HAS_PATHS))
        look.src = NO_DEVICE;
    look.cursor = state->cursor;
    look.marked = state->marked;
    look.activity = screen->machine->measurable ? screen->activity : NULL;
    look.unfolded = state->unfolded;
    return look;
}

static Map layout_of(const Screen *screen)
{
    Pane pane = state_of(screen)->pane;
    return map_layout(screen->machine, look_of(screen), pane.width, pane.height);
}

/* The matrices open on the pair that was lit here. */
static void share_pair(Screen *screen)
{
    MapLook look = look_of(screen);
    if (machine_is(screen->machine, look.src, HAS_MEMORY) &&
        machine_is(screen->machine, look.dst, HAS_MEMORY)) {
        screen->pairs.src = look.src;
        screen->pairs.dst = look.dst;
    }
}

static void enter(Screen *screen)
{
    MapState *state = state_of(screen);
    const Machine *machine = screen->machine;
    if (state->machine != machine || state->device_count != machine->device_count)
        *state = (MapState){.machine = machine, .device_count = machine->device_count};
    else if (state->mark_count || !machine_is(machine, state->cursor, IS_ACCELERATOR | IS_HOST))
        return;
    state->from = screen->pairs.src;
    state->cursor =
        screen->pairs.dst != ON_LABELS ? screen->pairs.dst : machine_find_first(machine, HAS_PATHS);
}

static void put_cursor(Screen *screen, int device)
{
    MapState *state = state_of(screen);
    state->cursor = device;
    state->from = screen->machine->devices[device].closest_numa;
    share_pair(screen);
}

/* A map that fits stands in the middle. A larger one moves just enough to show the cursor. */
static int scroll(int first, int room, int size, int start, int length)
{
    if (size <= room)
        return (size - room) / 2;
    first = GREATER(first, start + length + SCROLL_MARGIN - room);
    return CLAMP(LESSER(first, start - SCROLL_MARGIN), 0, size - room);
}

static void draw_map(Screen *screen, Pane pane)
{
    MapState *state = state_of(screen);
    state->pane = pane;
    Map map = layout_of(screen);
    MapArea at = map.places[state->cursor];
    state->left =
        scroll(state->left, pane.width, map.width, at.x, LESSER(at.width, pane.width / 2));
    if (at.x + at.width + pane.width / 4 >= map.width && map.width > pane.width &&
        at.width < pane.width / 2)
        state->left = map.width - pane.width; /* the names of the rails are at the end */
    state->top = scroll(state->top, pane.height, map.height, at.y, at.height);
    state->has_folds = map.folded;
    map_paint(pane, &map, state->left, state->top);
    if (map.height > pane.height)
        draw_scroll_hints(pane, state->top, pane.height, map.height);
    if (state->left > 0)
        pane_put(pane, 0, pane.height / 2, U'←', ROLE_ACCENT | BOLD);
    if (state->left + pane.width < map.width)
        pane_put(pane, pane.width - 1, pane.height / 2, U'→', ROLE_ACCENT | BOLD);
    map_free(&map);
}

static void draw(Screen *screen, Pane pane)
{
    MapState *state = state_of(screen);
    if (state->device_count != screen->machine->device_count || state->cursor == NO_DEVICE) {
        state->machine = NULL;
        enter(screen);
    }
    if (state->cursor == NO_DEVICE) {
        pane_wrap(pane, 0, 1, ROLE_MUTED, screen->probing ? NULL : "No CPU, GPU or NIC is known.");
        return;
    }
    int rows = pane.height - (pane.height < ROOMY_HEIGHT ? CAPTION_ROWS : ROOMY_CAPTION_ROWS);
    draw_map(screen, pane_part(pane, 0, 0, pane.width, rows));
    draw_map_caption(screen, pane_below(pane, rows), look_of(screen));
}

/* How far a place lies in a direction; INT_MAX if it does not. Straying counts for more. */
static int distance(MapArea from, MapArea to, int columns, int rows)
{
    enum { CELL_SHAPE = 2, OFF_THE_ROW = 1000 };
    int across =
        GREATER(0, GREATER(to.x - (from.x + from.width - 1), from.x - (to.x + to.width - 1)));
    int down = to.y - from.y, along = columns ? (to.x - from.x) * columns : down * rows;
    if (along <= 0 || to.width == 0 || (columns && across == 0))
        return INT_MAX;
    if (columns)
        return along + abs(down) * OFF_THE_ROW;
    return CELL_SHAPE * CELL_SHAPE * (CELL_SHAPE * along + across) + (to.x != from.x);
}

static int neighbour(const Screen *screen, const Map *map, int device, int columns, int rows)
{
    int best = device, least = INT_MAX;
    for (int i = 0; i < screen->machine->device_count; i++) {
        int far = distance(map->places[device], map->places[i], columns, rows);
        bool leaves_row = columns && map->places[i].y != map->places[device].y &&
                          !machine_is(screen->machine, i, IS_FABRIC_SWITCH) &&
                          !machine_is(screen->machine, device, IS_FABRIC_SWITCH);
        if (far < least && !leaves_row) {
            least = far;
            best = i;
        }
    }
    return best;
}

static void move(Screen *screen, Step step)
{
    enum { PAGE = 8 };
    int device = state_of(screen)->cursor, columns = step.columns + PAGE * step.pages;
    if (device == NO_DEVICE)
        return;
    Map map = layout_of(screen);
    int steps = abs(columns ? columns : step.rows), before = NO_DEVICE;
    for (; steps > 0 && device != before; steps--) {
        before = device;
        device = neighbour(screen, &map, device, COMPARE(columns, 0),
                           columns ? 0 : COMPARE(step.rows, 0));
    }
    put_cursor(screen, device);
    map_free(&map);
}

static bool click(Screen *screen, int x, int y)
{
    MapState *state = state_of(screen);
    int before = state->cursor, hit = NO_DEVICE;
    x -= state->pane.left;
    y -= state->pane.top;
    if (y < 0 || y >= state->pane.height)
        return false;
    Map map = layout_of(screen);
    for (int i = 0; i < screen->machine->device_count; i++) {
        MapArea at = map.places[i];
        int column = x + state->left - at.x, row = y + state->top - at.y;
        hit = column >= 0 && column < at.width && row >= 0 && row < at.height ? i : hit;
    }
    map_free(&map);
    if (hit != NO_DEVICE)
        put_cursor(screen, hit);
    return hit != NO_DEVICE && hit == before;
}

static int other_mark(const MapState *state, int except)
{
    for (int i = 0; i < state->device_count; i++)
        if (state->marked[i] && i != except)
            return i;
    return NO_DEVICE;
}

static void mark(Screen *screen, int key)
{
    (void)key;
    MapState *state = state_of(screen);
    if (!machine_is(screen->machine, state->cursor, HAS_PATHS)) {
        screen_say(screen, ROLE_WARNING, "only a CPU, a GPU or a NIC can be marked");
        return;
    }
    bool is_marked = state->marked[state->cursor] = !state->marked[state->cursor];
    state->mark_count += is_marked ? 1 : -1;
    state->last_marks[1] = state->last_marks[0];
    state->last_marks[0] = is_marked ? state->cursor : other_mark(state, NO_DEVICE);
    if (!is_marked)
        state->last_marks[1] = other_mark(state, state->last_marks[0]);
    share_pair(screen);
}

static void unmark(Screen *screen, int key)
{
    (void)key;
    MapState *state = state_of(screen);
    memset(state->marked, 0, sizeof state->marked);
    state->mark_count = 0;
}

static void unfold(Screen *screen, int key)
{
    (void)key;
    state_of(screen)->unfolded = !state_of(screen)->unfolded;
}

/* One mark makes a pair with the cursor. */
static bool is_chosen(const MapState *state, int device)
{
    return state->marked[device] || (state->mark_count == 1 && device == state->cursor);
}

static void choose(const Screen *screen, Selection pairs)
{
    const MapState *state = state_of(screen);
    int count = LESSER(state->device_count, pairs.side);
    for (int src = 0; src < count; src++)
        for (int dst = 0; dst < count; dst++)
            if (src != dst && is_chosen(state, src) && is_chosen(state, dst))
                *selection_at(pairs, src, dst) = true;
}

static bool has_marks(const Screen *screen)
{
    return state_of(screen)->mark_count > 0;
}

static bool can_fold(const Screen *screen)
{
    return state_of(screen)->has_folds || state_of(screen)->unfolded;
}

static int device_at_cursor(const Screen *screen)
{
    return state_of(screen)->cursor;
}

static Command run_or_open(Screen *screen)
{
    if (has_marks(screen) && look_of(screen).src != NO_DEVICE)
        return COMMAND_RUN;
    screen_show_device(screen, state_of(screen)->cursor);
    return COMMAND_NONE;
}

/* clang-format off */
static const KeyBinding
    enter_key = {{'\n'}, "enter", "open/run", "measure the cell or marks", KEYS_TO_CHOOSE,
                 .decide = run_or_open},
    mark_device_key = {{' '}, "space", "mark", "mark; on a label, its line", KEYS_TO_CHOOSE,
                       .act = mark},
    unmark_devices_key = {{'u'}, "u", "clear", "clear the marks", KEYS_TO_CHOOSE, .act = unmark,
                          .is_offered = has_marks},
    fold_key = {{'z'}, "z", "fold", "shrink cells to blocks", KEYS_TO_CHOOSE, .act = unfold,
                .is_offered = can_fold};
/* clang-format on */

const View map_view = {
    .title = "Map",
    .key = 'M',
    .traits = WATCHES_TRAFFIC | STAYS_FOR_RUNS,
    .test = TEST_BANDWIDTH,
    .keys = KEYS(&enter_key, &mark_device_key, &unmark_devices_key, &fold_key),
    .state_size = sizeof(MapState),
    .enter = enter,
    .draw = draw,
    .move = move,
    .click = click,
    .device = device_at_cursor,
    .choose = choose,
};
