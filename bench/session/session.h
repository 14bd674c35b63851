/*
 * One machine and all that happens to it: probing, measuring, watching and judging. The explorer
 * and the commands both drive it with session_step() and session_wait(), and it never blocks.
 */
#pragma once

#include "bench/runner.h"
#include "bench/session/lock.h"
#include "health/health.h"
#include "probe/probe.h"

typedef enum {
    PHASE_IDLE,
    PHASE_QUEUED, /* another gputopo is measuring */
    PHASE_MEASURING,
    PHASE_RETESTING,
    PHASE_LAST_READING, /* of links and error counters, while the GPUs are still awake */
    PHASE_CLOSING,      /* the worker is on its way out */
} SessionPhase;

typedef struct {
    /* The caller sets these before opening the session. */
    const char *settings_path;
    int expected_gpus;
    const Machine *baseline;

    Machine *machine; /* replaced as the probe learns more; `generation` then goes up */
    int generation;
    bool probing;
    Problem trouble; /* the probe ended early */
    bool hurried;    /* and had too little time for the driver to be blamed */
    Policy policy;
    bool repeating, watching; /* the caller sets these: measure until cancelled; read traffic */
    int repeats_left;         /* if above 0, repeating ends after this many runs */
    HistoryList history;
    Activity *activity; /* by device */

    SessionPhase phase;
    Runner runner;
    CellList cells;
    bool serial, changed, verdict_stale;
    NodeLock lock;

    Probe probe;
    bool reading_due, asked_for_traffic, asked_while_measuring;
    int readings_asked, readings_taken;
    double next_traffic, reading_deadline;
    bool *loaded, *loaded_when_asked; /* by device: data has crossed the link above it */
} Session;

#define NEW_SESSION ((Session){.expected_gpus = UNKNOWN})

/* Starts to probe this machine. Until it answers, the machine is empty. */
Problem session_open_local(Session *session, bool thorough);
/* Takes over a simulated machine or one read from files. */
void session_open(Session *session, Machine *machine);
/* Returns once no child process is left. */
void session_close(Session *session);

/* Does what can be done now. True if anything that is shown has changed. */
bool session_step(Session *session);
/* Waits for news, for `descriptor` (-1 for none), for a signal or for `seconds`. */
void session_wait(const Session *session, int descriptor, double seconds);

/* Takes over `cells`. The session must be idle. */
void session_measure(Session *session, CellList cells, const BenchOptions *options,
                     RunLimits limits);
/* Keeps the results so far. With a `reason`, the other cells are stored as skipped. */
void session_cancel(Session *session, const char *reason);
/* Gives up on a driver that has not answered the probe. */
void session_abandon_probe(Session *session, double waited_seconds);
/* Brings the findings up to date. */
void session_judge(Session *session);
