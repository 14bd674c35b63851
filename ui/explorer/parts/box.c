#include "ui/explorer/parts/box.h"

#include "base/number.h"

Pane box_open(Pane pane, int width, int height, const char *title)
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

Command box_press(Screen *screen, int key)
{
    int step = (key == INPUT_DOWN || key == 'j') - (key == INPUT_UP || key == 'k');
    screen->overlay_item += step;
    if (!step)
        screen->overlay = NULL;
    return key == 'q' ? COMMAND_QUIT : COMMAND_NONE;
}
