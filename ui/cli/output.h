/* Where a command's data, messages and progress go. */
#pragma once

#include "base/file.h"
#include "ui/cli/options.h"

/* Data is gathered first, so that a file is written whole or not at all. */
typedef struct {
    FILE *stream;
    Bytes bytes;
    Problem problem;
} Output;

void output_open(Output *output);
/* Writes the document in the chosen format, and frees it. */
void output_document(Output *output, const Options *options, Document *document);
/* Delivers the data. After a failure it says why, and returns false. */
bool output_close(Output *output, const Options *options);

void complain(const char *message);
/* Reports bad usage or unreadable input, and returns the command's exit code for that. */
int refuse(const Options *options, Problem problem);

/* A bar on standard error, if that is a terminal. A total of 0 shows the label alone. */
void progress_show(const Options *options, const char *label, int done, int total);
void progress_clear(void);
