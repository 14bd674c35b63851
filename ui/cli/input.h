#pragma once

#include "model/machine.h"

/* Reads and merges files. It says what was left out, since not every output has room for notes. */
Problem input_read(const char *const *paths, int count, Machine **machine);
