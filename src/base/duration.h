/* Lengths of time, to and from text. */
#pragma once

#include <stdbool.h>

/* "8h", "90 min", "1h30m", "1.5d"; a number alone is seconds. Takes the whole string or fails. */
bool parse_duration(const char *text, double *seconds);
/* In its two largest units: "0.27 s", "45 s", "5 min 3 s", "8 h". */
const char *duration_text(double seconds);
/* So long after a time in the form of time_text_now(); NULL if `start` is none. */
const char *time_text_after(const char *start, double seconds);
