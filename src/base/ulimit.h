/* The limits that ulimit and cgroups set on this process, so that no driver is blamed for one. */
#pragma once

#include "base/text.h"

/* How a child of gputopo exits when it runs out of something. Its last words say of what. */
enum { EXIT_STARVED = 75 };

/* Each names a limit and its value, as in "ulimit -n allows 8 open files", or returns NULL. */

/* One that leaves less room than a GPU driver needs. To be asked after something has failed. */
Problem ulimit_too_tight(void);
/* Any limit on memory, however high. */
Problem ulimit_on_memory(void);
/* A limit on open files that is below `needed`. */
Problem ulimit_on_files(int needed);

/* Says what could not be had and which limit is in the way, and exits. It allocates nothing. */
_Noreturn void starve(const char *what);
/* The status that starve() exits with; EXIT_FAILURE at first. */
void starve_with_status(int status);
