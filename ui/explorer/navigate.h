/* The keys and clicks that change only what is shown. */
#pragma once

#include "ui/explorer/keys.h"

/* Starts over for a new machine: the cursor on its first interesting pair, and no marks. */
void screen_reset(Screen *screen);
void screen_show_view(Screen *screen, View view);
/* Shows the next series of the view that has results; false if it has none. */
bool screen_next_series(Screen *screen);
void screen_say(Screen *screen, Role role, const char *message);

/* Does nothing for an action that needs more than the screen. */
void navigate(Screen *screen, Action action, int key);
/* True if the click was on the cell or item that already had the cursor. */
bool navigate_click(Screen *screen, int x, int y);
/* Sets the cells that the cursor stands for: one, a row, a column or all. */
void cursor_cells(const Screen *screen, bool *cells, bool value);
void screen_count_marks(Screen *screen);
