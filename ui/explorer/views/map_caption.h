/* The lines under the map: the device under the cursor, the lit pair, and what is wrong. */
#pragma once

#include "ui/draw/map.h"
#include "ui/explorer/screen.h"

void draw_map_caption(const Screen *screen, Pane pane, MapLook look);
