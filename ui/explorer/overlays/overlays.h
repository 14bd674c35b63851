/* The boxes that can stand over any view. */
#pragma once

#include "ui/explorer/screen.h"

extern const Overlay help_overlay;
/* Gives COMMAND_OPEN_DEMO, with an index of demo_files in `overlay_item`. */
extern const Overlay demos_overlay;
/* Asks the screen's `question`, and gives COMMAND_CONFIRM or COMMAND_DECLINE. */
extern const Overlay busy_overlay;
/* Asks it too, and gives COMMAND_DROP_HISTORY or COMMAND_SAVE_MENU. */
extern const Overlay unsaved_overlay;
/* Gives COMMAND_SAVE, with an index of the screen's `saves` in `overlay_item`. */
extern const Overlay save_overlay;
