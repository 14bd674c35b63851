/* Snapshots and other tools' output, recognised by their content. */
#pragma once

#include "base/file.h"
#include "model/machine.h"

enum { MAX_IMPORT_BYTES = 64 << 20 };

/* Reads the files, "-" for standard input, and merges them into one new machine. */
Problem import_files(const char *const *paths, int count, Machine **machine);
/* The same for one input that is in memory. */
Problem import_bytes(Bytes bytes, Machine **machine);
