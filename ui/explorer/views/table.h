/* The one table of views. */
#pragma once

#include "ui/explorer/view.h"

/* In the order of their tabs. Ends with NULL. */
extern const View *const view_table[];
