/* A larger window adds panes round the view: the findings, the cursor's device and the map. */
#pragma once

#include "ui/explorer/screen.h"

/* Draws the open view, and those of its panes for which there is room. */
void panes_draw(Screen *screen, Pane body);
