/* The machine that a one-node command is about: this one, a simulated one, or one from files. */
#pragma once

#include "bench/session/session.h"
#include "ui/cli/output.h"

typedef struct {
    const Options *options;
    Session *session;
    Machine *baseline;
    double started, deadline;
} Subject;

/* The most that a check, or one pass of a burn-in, may take. */
double subject_check_seconds(const Options *options);

/* Reads the files or starts the probe. subject_close() always follows. */
Problem subject_begin(Subject *subject, const Options *options, bool to_measure);
/* The same, and then waits for the probe. */
Problem subject_open(Subject *subject, const Options *options, bool to_measure);
void subject_close(Subject *subject);

/* The pairs that the PAIR arguments name. The caller frees `cells`, after a failure too. */
Problem subject_pairs(const Subject *subject, Selection *pairs);
/* Adds the repeats and the deadline. Ends early at that or at Ctrl-C, with the results so far. */
void subject_measure(Subject *subject, Run run);

/* Judges the machine, and gives what the command has to say. */
Content subject_conclude(Subject *subject, Describer *describe);
/* The whole of a command that only looks: opens, describes, writes, and gives the exit code. */
int subject_show(const Options *options, Describer *describe);
/* For a command that measures: 1 if a cell failed or none could be measured. */
int subject_exit_code(const Subject *subject);
