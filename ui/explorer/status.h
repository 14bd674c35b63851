/* The line above the footer: a message, a run's progress or, at rest, the answer. */
#pragma once

#include "ui/explorer/screen.h"

/* It takes more than one row rather than cut a finding or a message short. */
int status_rows(const Screen *screen, Pane pane);
void status_draw(const Screen *screen, Pane pane);
/* Not tested is not passed, so this is false until every GPU has results. */
bool status_is_passed(const Screen *screen);
/* How a machine without faults stands, in a sentence. */
const char *status_without_faults(const Screen *screen);
