/* A text line by line, and each line word by word. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *text;
    int field; /* how many tabs, or commas where they divide, come before it */
} Word;

typedef struct {
    const char *rest;  /* of the text; NULL after its end */
    const char *start; /* of this line in the text */
    int number;
    char *line;  /* without its indentation */
    Word *words; /* elisions and rules are left out */
    int count, fields;
    char *storage;
} Lines;

typedef enum {
    SPLIT_AT_BLANKS,
    SPLIT_AT_COMMAS_TOO,
    SPLIT_BEFORE_NAMES_TOO, /* "GPU0GPU1", where a header has lost its tabs */
} Splitting;

/* Moves to the next line that has a word; false at the end. */
bool lines_next(Lines *lines, Splitting splitting);
void lines_free(Lines *lines);

/* The number after `prefix`, if the word is just those two; else UNKNOWN. */
int number_after(const char *word, const char *prefix);
/* What follows the first `marker` in a line, without leading blanks; NULL if it is not there. */
const char *text_after(const char *line, const char *marker);
/* The whole number that `text` starts with; UNKNOWN if there is none, or `text` is NULL. */
int leading_number(const char *text);
/* The start of `text` up to any of `stops`, trimmed and shared. */
const char *text_until(const char *text, const char *stops);
