/* Where a command's data, messages and progress go. */
#pragma once

#include "base/file.h"
#include "ui/cli/options.h"

/* Delivers it in the chosen format; a file whole or not at all. If it cannot, it says why. */
bool output_write(const Options *options, const Content *content);
/* The same for bytes that are ready. */
Problem output_deliver(const Options *options, Bytes bytes);

void complain(const char *message);
/* Reports bad usage or unreadable input, and returns the command's exit code for that. */
int refuse(const Options *options, Problem problem);

/* A bar on standard error, if that is a terminal. A total of 0 shows the label alone. */
void progress_show(const Options *options, const char *label, int done, int total);
/* The same without a count. A share of NAN shows no bar. */
void progress_show_share(const Options *options, const char *label, double share);
void progress_clear(void);
