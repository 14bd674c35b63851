/* Allocation that ends the program, through its exit handlers, when memory runs out. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Replaces the plain message and exit. `end_program` must not return. */
void memory_on_exhaustion(void (*end_program)(const char *what));

/* Passes on what another allocator returned, unless that is NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));
/* Zeroed memory for `count` items; never NULL. */
void *allocate(size_t count, size_t item_size) __attribute__((returns_nonnull));
void *reallocate(void *memory, size_t count, size_t item_size);

#define NEW(type, count) ((type *)allocate((size_t)(count), sizeof(type)))

/* Makes room for one more item in an array that only ever grew through this call. */
void *array_grow(void *items, int count, size_t item_size);

#define APPEND(items, count, ...)                                                                  \
    do {                                                                                           \
        (items) = array_grow((items), (count), sizeof(__typeof__(*(items))));                      \
        (items)[(count)] = (__VA_ARGS__);                                                          \
        (count)++;                                                                                 \
    } while (0)

/* qsort that accepts an empty, unallocated array. */
void sort_items(void *items, int count, size_t item_size,
                int (*compare)(const void *, const void *));
