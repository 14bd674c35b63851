/* Reading an input that may be gzipped. */
#pragma once

#include "base/file.h"

#include <zlib.h>

/* Appends to `bytes` until the input ends or they hold more than `limit`. */
Problem unpack_up_to(gzFile input, size_t limit, Bytes *bytes);
