#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 4 };

static void give_up(const char *what)
{
    fprintf(stderr, "gputopo: %s\n", what);
    exit(EXIT_FAILURE);
}

static void (*exhausted)(const char *what) = give_up;

void memory_on_exhaustion(void (*end_program)(const char *what))
{
    exhausted = end_program;
}

void *allocated(void *memory)
{
    if (memory)
        return memory;
    exhausted("out of memory");
    abort();
}

void *allocate(size_t count, size_t item_size)
{
    return allocated(calloc(count ? count : 1, item_size));
}

void *reallocate(void *memory, size_t count, size_t item_size)
{
    return allocated(reallocarray(memory, count ? count : 1, item_size));
}

/* Capacity is the next power of two, so it needs no field of its own. */
void *array_grow(void *items, int count, size_t item_size)
{
    if (!items || count == 0)
        return reallocate(items, FIRST_CAPACITY, item_size);
    if (count >= FIRST_CAPACITY && (count & (count - 1)) == 0)
        return reallocate(items, (size_t)count * 2, item_size);
    return items;
}

void sort_items(void *items, int count, size_t item_size,
                int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, (size_t)count, item_size, compare);
}
