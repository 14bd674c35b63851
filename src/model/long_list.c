#include "model/long_list.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

static const char CLOSING[] = "\n  ]";

static void find(LongList *list, const char *from, const char *end)
{
    char opening[64];
    FORMAT(opening, "\n  \"%s\": [\n", list->key);
    const char *start = memmem(from, (size_t)(end - from), opening, strlen(opening));
    list->end = start ? memmem(start, (size_t)(end - start), CLOSING, strlen(CLOSING)) : NULL;
    list->start = list->end ? start + strlen(opening) - 1 : NULL;
}

Problem long_lists_set_aside(const char *text, size_t size, LongList *lists, int count,
                             json_t **outline)
{
    Bytes rest;
    FILE *out = bytes_open(&rest);
    const char *at = text, *end = text + size;
    for (LongList *list = lists; list < lists + count; list++) {
        find(list, at, end);
        if (!list->start)
            continue;
        fwrite(at, 1, (size_t)(list->start - at), out);
        /* Its lines stay, so that a message counts them as the file does. */
        for (at = list->start; at < list->end; at++)
            if (*at == '\n')
                fputc('\n', out);
    }
    fwrite(at, 1, (size_t)(end - at), out);
    fclose(out);
    Problem problem = json_parse(rest.data, rest.size, 0, outline);
    free(rest.data);
    return problem;
}

static const char *after_blanks(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\n'))
        at++;
    return at;
}

Problem long_list_next(LongList *list, json_t **item)
{
    *item = NULL;
    if (list->start == list->end)
        return NULL;
    json_error_t error;
    json_t *value =
        json_loadb(list->start, (size_t)(list->end - list->start), JSON_DISABLE_EOF_CHECK, &error);
    if (!value)
        return textf("bad JSON: %s", error.text);
    list->start = after_blanks(list->start + error.position, list->end);
    if (list->start < list->end && *list->start++ != ',') {
        json_decref(value);
        return "bad JSON: a comma should follow it";
    }
    *item = value;
    return NULL;
}
