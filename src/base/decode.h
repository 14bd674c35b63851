/* Bytes into text. */
#pragma once

#include "base/file.h"

/* UTF-8 without NULs, from UTF-8 or UTF-16. The caller frees `text`, also after a failure. */
Problem decode_text(Bytes bytes, char **text);
