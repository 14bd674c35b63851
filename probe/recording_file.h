/* A recording as a file. Its `answers` have a list of answers for each question. */
#pragma once

#include "base/file.h"

#include <jansson.h>

/* One question a line, in order. Drops from `answers` what only repeats the end of a list. */
Bytes recording_text(json_t *answers, bool redacted);
/* Whether a document is whole, and of a version that this release reads. */
Problem recording_check(const json_t *document);
