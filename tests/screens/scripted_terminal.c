/*
 * A terminal of COLUMNS by LINES that presses the keys in KEYS, and then prints the screen and
 * closes. Like a patient user, it does nothing while the footer offers to cancel a run.
 */
#include "base/memory.h"
#include "base/number.h"
#include "ui/explorer/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *script, *next_keys;
static char *shown;

bool terminal_is_usable(void)
{
    return getenv("KEYS") != NULL;
}

ColourDepth terminal_depth(void)
{
    return DEPTH_NONE;
}

bool locale_is_utf8(void)
{
    return true;
}

Problem terminal_open(const char **notice)
{
    *notice = NULL;
    next_keys = script = allocated(strdup(text_or(getenv("KEYS"), "")));
    return NULL;
}

void terminal_close(void)
{
    fputs(text_or(shown, ""), stdout);
    free(shown);
    free(script);
}

void terminal_set_theme(const Theme *theme)
{
    (void)theme;
}

static int size_from(const char *variable)
{
    int size = 0;
    parse_int(text_or(getenv(variable), ""), &size);
    return size;
}

Canvas terminal_canvas(bool ascii)
{
    return canvas_new(size_from("COLUMNS"), size_from("LINES"), ascii, getenv("NO_COLOR") != NULL);
}

void terminal_show(const Canvas *canvas)
{
    enum { MOST_BYTES_IN_CHARACTER = 4 };
    free(shown);
    char *end = shown =
        NEW(char, (canvas->width * MOST_BYTES_IN_CHARACTER + 1) * canvas->height + 1);
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++)
            end += utf8_put(canvas_at(canvas, x, y)->character, end);
        *end++ = '\n';
    }
}

void terminal_send(const char *sequence)
{
    fputs(sequence, stderr);
}

int terminal_descriptor(void)
{
    return -1;
}

/* A character, one of tmux's names for keys, or a click at "column,row". */
static Input input_named(char *name)
{
    static const struct {
        const char *name;
        int key;
    } keys[] = {{"Enter", '\n'},          {"Space", ' '},           {"Tab", '\t'},
                {"BTab", INPUT_BACK_TAB}, {"Escape", INPUT_ESCAPE}, {"BSpace", INPUT_BACKSPACE},
                {"Up", INPUT_UP},         {"Down", INPUT_DOWN},     {"Left", INPUT_LEFT},
                {"Right", INPUT_RIGHT},   {"PPage", INPUT_PAGE_UP}, {"NPage", INPUT_PAGE_DOWN},
                {"Home", INPUT_HOME},     {"End", INPUT_END}};
    if (strlen(name) == 1)
        return (Input){.key = *name};
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(name, keys[i].name))
            return (Input){.key = keys[i].key};
    Input click = {.key = INPUT_CLICK};
    char *row = name;
    if (parse_int(strsep(&row, ","), &click.x) && row && parse_int(row, &click.y))
        return click;
    fprintf(stderr, "there is no key '%s'\n", name);
    exit(EXIT_FAILURE);
}

Input terminal_read(void)
{
    if (!shown || strstr(shown, "\n x cancel "))
        return (Input){.key = INPUT_NONE};
    char *name = strsep(&next_keys, " ");
    return name && *name ? input_named(name) : (Input){.key = INPUT_CLOSED};
}
