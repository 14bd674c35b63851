/* The machine that a one-node command is about: this one, a simulated one, or one from files. */
#pragma once

#include "bench/session/session.h"
#include "ui/cli/output.h"

typedef struct {
    const Options *options;
    Session session;
    Machine *baseline;
    double started, deadline;
} Subject;

/* Reads the files or starts the probe. subject_close() always follows. */
Problem subject_begin(Subject *subject, const Options *options, bool to_measure);
/* The same, and then waits for the probe. */
Problem subject_open(Subject *subject, const Options *options, bool to_measure);
void subject_close(Subject *subject);

/* The cells that the PAIR arguments and the options ask for. */
Problem subject_cells(const Subject *subject, const BenchOptions *bench, CellList *cells);
/* Takes over `cells`. Ends early at the deadline or at Ctrl-C, and keeps the results so far. */
void subject_measure(Subject *subject, CellList cells, const BenchOptions *bench, RunLimits limits);

/* Judges the machine, and redacts it if that was asked for. */
Verdict subject_conclude(Subject *subject);
/* As JSON or CSV, or else `document`, which it frees. */
bool subject_write(const Subject *subject, Document *document);
/* The whole of a command that only looks: opens, describes, writes, and gives the exit code. */
int subject_show(const Options *options, void (*describe)(Document *, const Subject *));
/* For a command that measures: 1 if a cell failed or none could be measured. */
int subject_exit_code(const Subject *subject);
