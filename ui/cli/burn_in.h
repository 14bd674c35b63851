/* `check --duration`: the passes, their progress, and the verdict so far. */
#pragma once

#include "ui/cli/subject.h"

/* Called now and then in a process of its own, so it may change the subject as it likes. */
typedef struct {
    void (*publish)(Subject *subject, const void *context); /* may be NULL */
    const void *context;
} Publisher;

/* Repeats the run until the time is up, a signal comes, or nobody is left to read the output. */
void burn_in_measure(Subject *subject, Run run, Publisher publisher);

/* A bar on a terminal, and otherwise a line now and then. `news` is told at once. */
void burn_in_show_progress(const Options *options, double seconds_left, const char *label,
                           bool news);
