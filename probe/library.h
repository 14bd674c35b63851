/* A vendor's shared library, opened at run time so that one binary starts on every node. */
#pragma once

#include "base/text.h"

typedef struct {
    void *handle;
    const char *path;     /* where it was found */
    const char *searched; /* every place tried, joined by "; " */
    Problem problem;
} Library;

/*
 * Tries the file that the variable `override` names and nothing else, if it is set. Otherwise
 * tries the loader's own search, then each of `folders`, which ends with NULL.
 */
Library library_open(const char *soname, const char *override, const char *const *folders);
/* Stores a function's address, or NULL, in the function pointer at `slot`. */
bool library_bind(const Library *library, const char *symbol, void *slot);
