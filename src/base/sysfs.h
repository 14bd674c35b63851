/* Files under /sys, /proc and /dev, or under the tree that HWLOC_FSROOT names, through source.h. */
#pragma once

#include "base/text.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
    size_t root_length;
} SystemPath;

SystemPath system_path(const char *format, ...) PRINTF_LIKE(1);

/* Up to `size` bytes, and how many there were; 0 for a file that cannot be read. */
size_t system_bytes(SystemPath path, void *buffer, size_t size);
/* The first line, trimmed; NULL when it is empty or cannot be read. */
const char *system_text(SystemPath path);
/* The number, decimal or 0x, that the file starts with; -1 when there is none. */
int64_t system_number(SystemPath path);
/* The number after `key` and any colon or blanks in a file of such lines; -1 when there is none. */
int64_t system_keyed_number(SystemPath path, const char *key);
/* The last part of the name that a link points at, or NULL. */
const char *system_link_name(SystemPath path);
/* The path with every link followed, or NULL. */
const char *system_real_path(SystemPath path);
/* The errno of access(), and of open(); 0 for success. */
int system_access_error(SystemPath path, int mode);
int system_open_error(SystemPath path, int flags);

typedef struct {
    const char **names;
    int count;
} Listing;

/* A folder's entries in natural order. The caller frees `names`. */
Listing system_list(SystemPath path);
