/* Yes, no, or not known. */
#pragma once

#include <stdbool.h>

typedef enum { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES } Answer;

static inline Answer answer(bool yes)
{
    return yes ? ANSWER_YES : ANSWER_NO;
}
