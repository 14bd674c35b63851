/* The row of tabs. It scrolls when they do not all fit. */
#pragma once

#include "ui/explorer/screen.h"

enum { TABS_ROW = 1 };

void tabs_draw(Screen *screen, Pane pane);
/* Opens the next tab (1) or the previous one (-1), round the ends. */
void tabs_step(Screen *screen, int step);
/* Each does nothing if no tab has that key, or is at that column. */
void tabs_press(Screen *screen, int key);
void tabs_click(Screen *screen, int x);
