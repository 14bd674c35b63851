#include "ui/explorer/keys.h"

#include "base/memory.h"

#define EVERY_VIEW (~0U)
#define NODE_VIEWS (~VIEW_BIT(VIEW_FLEET))
#define SERIES_VIEWS (VIEWS_THAT_MEASURE | VIEW_BIT(VIEW_CHANGE))
#define COPY_VIEWS (SERIES_VIEWS & ~VIEW_BIT(VIEW_LATENCY))

const KeyBinding key_bindings[] = {
    {ACTION_MOVE,
     {INPUT_UP, INPUT_DOWN, INPUT_LEFT, INPUT_RIGHT, 'h', 'j', 'k', 'l'},
     EVERY_VIEW,
     "arrows",
     NULL,
     "move; also hjkl, mouse"},
    {ACTION_PAGE,
     {INPUT_PAGE_UP, INPUT_PAGE_DOWN, INPUT_HOME, INPUT_END, 'g', 'G'},
     EVERY_VIEW,
     "pgup",
     NULL,
     "page; also pgdn, home, end"},
    {ACTION_GO_TO_VIEW,
     {'1', '2', '3', '4', '5', '6', '7', '8', '9', '0'},
     NODE_VIEWS,
     "1-9",
     NULL,
     "go to that view"},
    {ACTION_CANCEL, {'x', INPUT_ESCAPE}, NODE_VIEWS, "x", "cancel", "cancel measuring; also esc"},
    {ACTION_BACK, {'b', INPUT_BACKSPACE}, NODE_VIEWS, "b", "fleet", "back to the fleet"},
    {ACTION_RUN, {'\n'}, VIEWS_WITH_MATRIX, "enter", "run", "measure the cell or marks"},
    {ACTION_OPEN,
     {'\n'},
     VIEW_BIT(VIEW_HEALTH) | VIEW_BIT(VIEW_FLEET),
     "enter",
     "open",
     "open a finding or a node"},
    {ACTION_MARK, {' '}, VIEWS_WITH_MATRIX, "space", "mark", "mark; on a label, its line"},
    {ACTION_MARK_LINE, {'r', 'c'}, VIEWS_WITH_MATRIX, "r c", NULL, "mark the row, the column"},
    {ACTION_UNMARK, {'u'}, VIEWS_WITH_MATRIX, "u", NULL, "clear the marks"},
    {ACTION_RUN_ALL, {'a'}, NODE_VIEWS, "a", "all", "measure every pair"},
    {ACTION_REPEAT, {'o'}, VIEWS_WITH_MATRIX, "o", NULL, "measure over and over"},
    {ACTION_DEMOS, {'d'}, NODE_VIEWS, "d", "demos", "open a simulated machine"},
    {ACTION_NEXT_SERIES, {'n'}, SERIES_VIEWS, "n", "next", "next matrix that has results"},
    {ACTION_MODE, {'m'}, COPY_VIEWS, "m", "mode", "one or both ways; pattern"},
    {ACTION_ENGINE, {'e'}, COPY_VIEWS, "e", "engine", "DMA, kernel or CPU"},
    {ACTION_PEER, {'p'}, COPY_VIEWS, "p", NULL, "peer access on or off"},
    {ACTION_INITIATOR, {'i'}, COPY_VIEWS, "i", NULL, "push or pull"},
    {ACTION_SCALE, {'v'}, VIEWS_THAT_MEASURE, "v", NULL, "colour by share or by value"},
    {ACTION_ZOOM, {'z'}, VIEWS_WITH_MATRIX, "z", NULL, "shrink cells to blocks"},
    {ACTION_SEARCH, {'/'}, VIEW_BIT(VIEW_FLEET), "/", "search", "search the fleet"},
    {ACTION_NEXT_VIEW,
     {'\t', INPUT_BACK_TAB},
     NODE_VIEWS,
     "tab",
     "view",
     "next view; shift-tab: back"},
    {ACTION_SCREENSHOT, {'s'}, EVERY_VIEW, "s", "screenshot", "save this view as a PNG"},
    {ACTION_THEME, {'t'}, EVERY_VIEW, "t", "theme", "next theme"},
    {ACTION_HELP, {'?'}, EVERY_VIEW, "?", "help", "this help"},
    {ACTION_QUIT, {'q'}, EVERY_VIEW, "q", "quit", "quit"},
    {0},
};

Action action_for_key(int key, View view)
{
    for (const KeyBinding *binding = key_bindings; binding->label; binding++)
        for (int i = 0; i < COUNT_OF(binding->keys) && binding->keys[i]; i++)
            if (binding->keys[i] == key && binding->views & VIEW_BIT(view))
                return binding->action;
    return ACTION_NONE;
}

bool binding_is_offered(const KeyBinding *binding, const Screen *screen)
{
    const Machine *machine = screen->machine;
    bool can_measure = machine->measurable || screen->probing;
    if (!(binding->views & VIEW_BIT(screen->view)))
        return false;
    switch (binding->action) {
    case ACTION_CANCEL:
        return screen->doing != NULL;
    case ACTION_BACK:
        return screen->fleet != NULL;
    case ACTION_RUN:
    case ACTION_MARK:
    case ACTION_RUN_ALL:
        return can_measure && !screen->doing;
    case ACTION_NEXT_SERIES:
        return !can_measure && machine->result_count > 0;
    case ACTION_DEMOS:
        return machine->measurable && machine_count(machine, IS_ACCELERATOR) == 0;
    default:
        return true;
    }
}
