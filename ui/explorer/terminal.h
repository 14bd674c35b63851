/* The only code that talks to the terminal. */
#pragma once

#include "ui/draw/canvas.h"
#include "ui/explorer/input.h"

/* Whether standard output is a terminal that can place its cursor, and keys can be read. */
bool terminal_is_usable(void);
/* How many colours the terminal on standard output has, for output that is not full-screen. */
ColourDepth terminal_depth(void);
bool locale_is_utf8(void);

/* `notice` receives anything that the user should be told once, or NULL. */
Problem terminal_open(const char **notice);
/* Also runs at exit, and after a crash. */
void terminal_close(void);

void terminal_set_theme(const Theme *theme);
/* A blank canvas of the terminal's size. */
Canvas terminal_canvas(bool ascii);
void terminal_show(const Canvas *canvas);
/* For a sequence that changes nothing on the screen. */
void terminal_send(const char *sequence);
/* For waiting on. */
int terminal_descriptor(void);
/* Never blocks. */
Input terminal_read(void);
