/* Keeps the screen on the session's machine. */
#pragma once

#include "ui/explorer/state.h"

/* Lets the session do what it can, and shows how things then stand. */
void follow_step(Explorer *explorer);
void follow_session(Explorer *explorer);
/* Drops the machine for a simulated one or, for NULL, for this one. */
void follow_demo(Explorer *explorer, const char *name);
