/* A framed box in the middle of the screen, for an overlay. */
#pragma once

#include "ui/explorer/screen.h"

/* Draws the frame, and returns its inside. */
Pane box_open(Pane pane, int width, int height, const char *title);
/* Up and down move `overlay_item`. Any other key closes the overlay, and `q` also quits. */
Command box_press(Screen *screen, int key);
