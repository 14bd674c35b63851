/* One picture of the screen: the header, the tabs, the view, the status line and the footer. */
#pragma once

#include "ui/explorer/screen.h"

/* Notes where things landed, for clicks. The text that it makes is freed before it returns. */
void frame_draw(Screen *screen, Canvas *canvas);
