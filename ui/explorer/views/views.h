/* The parts of the screen. Each draws in the pane that it is given and makes no curses call. */
#pragma once

#include "ui/explorer/screen.h"

void draw_matrix_view(Screen *screen, Pane pane);
void draw_tree_view(Screen *screen, Pane pane);
void draw_live_view(Screen *screen, Pane pane);
void draw_health_view(Screen *screen, Pane pane);
void draw_fleet_view(Screen *screen, Pane pane);
void draw_overlay(Screen *screen, Pane pane);

/* Returns the rows used. */
int draw_matrix(Screen *screen, const Grid *grid, Pane pane);
enum { DETAIL_ROWS = 4 };
/* About the cell under the cursor. Returns the rows used. */
int draw_detail(const Screen *screen, const Grid *grid, Pane pane);

/* Scrolls a list so that its item is in view, and returns the first item to draw. */
int scroll_list(Screen *screen, Pane pane, int count, int *item, int *first);
/* Arrows at the right edge where a list goes on. */
void draw_scroll_hints(Pane pane, int first, int shown, int count);
