#include "ui/explorer/clipboard.h"

#include "base/child.h"
#include "base/memory.h"
#include "base/number.h"
#include "ui/explorer/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const double TMUX_PATIENCE_SECONDS = 1;

static void write_base64(FILE *out, Bytes bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = LESSER(bytes.size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)(unsigned char)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            fputc(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
}

/* By default tmux drops a program's OSC 52, but sends its own when it is asked to. */
static void give_to_tmux(Bytes text)
{
    Child tmux = {0};
    if (child_start(&tmux, (const char *const[]){"tmux", "load-buffer", "-w", "-", NULL}, SIGTERM))
        return;
    char *line = allocated(strndup(text.data, text.size - ends_with(text.data, "\n")));
    child_send_line(&tmux, line);
    free(line);
    child_stop(&tmux, TMUX_PATIENCE_SECONDS);
}

void clipboard_copy(Bytes text)
{
    Bytes sequence;
    FILE *out = bytes_open(&sequence);
    fputs("\033]52;c;", out);
    write_base64(out, text);
    fputc('\a', out);
    fclose(out);
    terminal_send(sequence.data);
    free(sequence.data);
    if (*text_or(getenv("TMUX"), ""))
        give_to_tmux(text);
}
