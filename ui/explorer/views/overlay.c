/* Boxes that stand over a view: the help, the list of demos, and a question. */
#include "base/number.h"
#include "model/demo.h"
#include "ui/explorer/keys.h"
#include "ui/explorer/views/views.h"

/* Draws a frame in the middle, and returns its inside. */
static Pane open_box(Pane pane, int width, int height, const char *title)
{
    width = LESSER(width + 4, pane.width);
    height = LESSER(height + 2, pane.height);
    Pane box = pane_part(pane, (pane.width - width) / 2, (pane.height - height) / 2, width, height);
    pane_fill(box, U'─', ROLE_ACCENT);
    pane_fill(pane_part(box, 0, 1, width, height - 2), U'│', ROLE_ACCENT);
    pane_fill(pane_part(box, 1, 1, width - 2, height - 2), ' ', ROLE_TEXT);
    pane_put(box, 0, 0, U'┌', ROLE_ACCENT);
    pane_put(box, width - 1, 0, U'┐', ROLE_ACCENT);
    pane_put(box, 0, height - 1, U'└', ROLE_ACCENT);
    pane_put(box, width - 1, height - 1, U'┘', ROLE_ACCENT);
    pane_print(box, 2, 0, ROLE_ACCENT | BOLD, " %s ", title);
    return pane_part(box, 2, 1, width - 4, height - 2);
}

static void draw_help(Screen *screen, Pane pane)
{
    enum { COLUMN_WIDTH = 39, LABEL_WIDTH = 8, NOTE_ROWS = 5 };
    int count = 0, columns = pane.width >= 2 * COLUMN_WIDTH + 2 ? 2 : 1;
    while (key_bindings[count].label)
        count++;
    int rows = (count + columns - 1) / columns;
    Pane box = open_box(pane, columns * COLUMN_WIDTH - 2, rows + NOTE_ROWS, "Help: keys");
    int first = screen->overlay_item =
        CLAMP(screen->overlay_item, 0, rows + NOTE_ROWS - box.height);
    for (int i = 0; i < count; i++) {
        pane_text(box, i / rows * COLUMN_WIDTH, i % rows - first, ROLE_ACCENT | BOLD,
                  key_bindings[i].label);
        pane_text(box, i / rows * COLUMN_WIDTH + LABEL_WIDTH, i % rows - first, ROLE_TEXT,
                  key_bindings[i].help);
    }
    pane_wrap(box, 0, rows + 1 - first, ROLE_MUTED,
              "Data moves from the row to the column. A rate is decimal GB/s in one direction; "
              "both ways is the sum of the two. "
              "Colour is the share of the rate that the route should give or, where none is known, "
              "of the best cell of that kind.");
    draw_scroll_hints(box, first, box.height, rows + NOTE_ROWS);
}

static void draw_demos(Screen *screen, Pane pane)
{
    enum { NAME_WIDTH = 19 };
    int count = 0;
    while (demo_files[count].name)
        count++;
    Pane box = open_box(pane, 84, count + 1, "Simulated machines: Enter opens one");
    screen->overlay_item = CLAMP(screen->overlay_item, 0, count);
    int first = GREATER(0, screen->overlay_item - box.height + 1);
    for (int i = 0; i <= count; i++) {
        pane_text(box, 0, i - first, i == screen->overlay_item ? ROLE_SELECTED | BOLD : ROLE_ACCENT,
                  text_or(demo_files[i].name, "this machine"));
        pane_text(box, NAME_WIDTH, i - first, ROLE_TEXT,
                  i < count ? demo_description(&demo_files[i]) : "the real one, probed afresh");
    }
}

void draw_overlay(Screen *screen, Pane pane)
{
    if (screen->overlay == OVERLAY_HELP)
        draw_help(screen, pane);
    else if (screen->overlay == OVERLAY_DEMOS)
        draw_demos(screen, pane);
    else if (screen->overlay == OVERLAY_BUSY)
        pane_wrap(open_box(pane, 56, 3, "In use"), 0, 0, ROLE_TEXT, screen->question);
}
