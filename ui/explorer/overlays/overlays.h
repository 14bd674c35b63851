/* The boxes that can stand over any view. */
#pragma once

#include "ui/explorer/screen.h"

extern const Overlay help_overlay;
/* Gives COMMAND_OPEN_DEMO, with an index of demo_files in `overlay_item`. */
extern const Overlay demos_overlay;
/* Asks the screen's `question`, and gives COMMAND_CONFIRM or COMMAND_DECLINE. */
extern const Overlay busy_overlay;
