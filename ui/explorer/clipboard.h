/* The clipboard of the user's own computer, which may be at the far end of ssh. */
#pragma once

#include "base/file.h"

/* A terminal does not say whether it took the text. */
void clipboard_copy(Bytes text);
