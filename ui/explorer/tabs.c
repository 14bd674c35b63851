#include "ui/explorer/tabs.h"

#include "base/number.h"

enum { ARROW_WIDTH = 1 };

static int open_slot(const Screen *screen)
{
    int slot = 0;
    while (screen->slots[slot].view != screen->view)
        slot++;
    return slot;
}

static int width_of(const Screen *screen, int first, int last)
{
    int width = 0;
    for (int i = first; i <= last; i++)
        if (screen_has_tab(screen, screen->slots[i].view))
            width += utf8_length(screen->slots[i].view->title) + 2;
    return width;
}

/* A click on an arrow opens the nearest tab that it hides. */
static void draw_arrow(Screen *screen, Pane pane, int slot, int step)
{
    while (slot >= 0 && slot < screen->slot_count && !width_of(screen, slot, slot))
        slot += step;
    if (slot < 0 || slot >= screen->slot_count)
        return;
    int x = step < 0 ? 0 : pane.width - ARROW_WIDTH;
    pane_put(pane, x, 0, step < 0 ? U'←' : U'→', ROLE_ACCENT | BOLD);
    screen->slots[slot].tab_left = x;
    screen->slots[slot].tab_right = x + ARROW_WIDTH;
}

void tabs_draw(Screen *screen, Pane pane)
{
    int open = open_slot(screen), end = screen->slot_count - 1;
    int x = width_of(screen, 0, end) > pane.width ? ARROW_WIDTH : 0, room = pane.width - 2 * x;
    int first = x ? LESSER(screen->first_tab, open) : 0, last = open;
    while (first < open && width_of(screen, first, open) > room)
        first++;
    while (last < end && width_of(screen, first, last + 1) <= room)
        last++;
    screen->first_tab = first;
    for (int i = 0; i <= end; i++) {
        ViewSlot *slot = &screen->slots[i];
        slot->tab_left = x;
        if (i >= first && i <= last && screen_has_tab(screen, slot->view))
            x = pane_print(pane, x, 0, i == open ? ROLE_SELECTED | BOLD : ROLE_MUTED,
                           i == open && pane.canvas->colourless ? "[%s]" : " %s ",
                           slot->view->title);
        slot->tab_right = x;
    }
    draw_arrow(screen, pane, first - 1, -1);
    draw_arrow(screen, pane, last + 1, 1);
}

void tabs_step(Screen *screen, int step)
{
    int slot = open_slot(screen);
    do
        slot = (slot + step + screen->slot_count) % screen->slot_count;
    while (!screen_has_tab(screen, screen->slots[slot].view));
    screen_show_view(screen, screen->slots[slot].view);
}

void tabs_press(Screen *screen, int key)
{
    for (int i = 0; i < screen->slot_count; i++)
        if (screen->slots[i].view->key == key && screen_has_tab(screen, screen->slots[i].view))
            screen_show_view(screen, screen->slots[i].view);
}

void tabs_click(Screen *screen, int x)
{
    for (int i = 0; i < screen->slot_count; i++)
        if (x >= screen->slots[i].tab_left && x < screen->slots[i].tab_right)
            screen_show_view(screen, screen->slots[i].view);
}
