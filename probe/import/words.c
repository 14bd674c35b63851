#include "probe/import/words.h"

#include "base/memory.h"
#include "base/number.h"
#include "model/device.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool starts_name(const char *at)
{
    static const char *const numbered[] = {"GPU", "NIC", "NPU", "mlx"}, *const titles[] = {
                                                                            "CPU ", "NUMA ",
                                                                            "GPU NUMA"};
    for (int i = 0; i < COUNT_OF(numbered); i++)
        if (starts_with(at, numbered[i]) && isdigit((unsigned char)at[3]))
            return true;
    for (int i = 0; i < COUNT_OF(titles); i++)
        if (starts_with(at, titles[i]))
            return true;
    return false;
}

/* "...", "[...]", or a rule such as "-----". */
static bool is_filler(const char *word)
{
    size_t length = strlen(word);
    return (strspn(word, ".[]()") == length && strstr(word, "..")) ||
           (length >= 2 && strspn(word, "-:~+") == length);
}

static void split(Lines *lines, const char *at, const char *end, Splitting splitting)
{
    const char *dividers = splitting == SPLIT_AT_COMMAS_TOO ? " \t,\v\f" : " \t\v\f";
    char *out = lines->storage;
    lines->count = lines->fields = 0;
    while (at < end) {
        if (strchr(dividers, *at)) {
            lines->fields += *at == '\t' || *at == ',';
            at++;
            continue;
        }
        Word word = {out, lines->fields};
        do
            *out++ = *at++;
        while (at < end && !strchr(dividers, *at) &&
               !(splitting == SPLIT_BEFORE_NAMES_TOO && isalnum((unsigned char)at[-1]) &&
                 starts_name(at)));
        *out++ = '\0';
        if (!is_filler(word.text))
            lines->words[lines->count++] = word;
    }
}

bool lines_next(Lines *lines, Splitting splitting)
{
    for (lines->count = 0; lines->rest && lines->count == 0;) {
        const char *start = lines->rest, *end = strchrnul(start, '\n');
        lines->rest = *end ? end + 1 : NULL;
        lines->start = start;
        lines->number++;
        size_t length = (size_t)(end - start), indent = strspn(start, " \t");
        if (indent == length)
            continue;
        lines->storage = reallocate(lines->storage, 3 * length + 2, 1);
        lines->words = reallocate(lines->words, length / 2 + 1, sizeof(Word));
        lines->line = lines->storage + 2 * length + 1;
        *(char *)mempcpy(lines->line, start + indent, length - indent) = '\0';
        split(lines, start, end, splitting);
    }
    return lines->count > 0;
}

void lines_free(Lines *lines)
{
    free(lines->storage);
    free(lines->words);
}

int number_after(const char *word, const char *prefix)
{
    int number = UNKNOWN;
    if (starts_with(word, prefix) && isdigit((unsigned char)word[strlen(prefix)]))
        parse_int(word + strlen(prefix), &number);
    return number;
}

const char *text_after(const char *line, const char *marker)
{
    const char *at = line ? strstr(line, marker) : NULL;
    if (at)
        at += strlen(marker);
    return at ? at + strspn(at, " \t") : NULL;
}

int leading_number(const char *text)
{
    size_t digits = text ? strspn(text, "0123456789") : 0;
    return digits > 0 && digits <= 9 ? (int)strtol(text, NULL, 10) : UNKNOWN;
}

const char *text_until(const char *text, const char *stops)
{
    char copy[256];
    if (!text)
        return NULL;
    FORMAT(copy, "%.*s", (int)LESSER(strcspn(text, stops), sizeof copy), text);
    return text_share(trim(copy));
}
