#include "bench/session/session.h"

#include "base/memory.h"
#include "bench/session/readings.h"
#include "health/catalogue.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RETESTS = 256 };
static const double LAST_READING_SECONDS = 2;

static void forget_machine(Session *session)
{
    machine_free(session->machine);
    free(session->activity);
    free(session->loaded);
    free(session->loaded_when_asked);
    free(session->history.items);
    session->history = (HistoryList){0};
}

static void on_result(void *context, const Result *result)
{
    Session *session = context;
    readings_note_load(session, result);
    if (session->repeating)
        history_add(&session->history, result);
    session->changed = true;
}

void session_open(Session *session, Machine *machine)
{
    forget_machine(session);
    session->machine = session->runner.machine = machine;
    session->runner.on_result = on_result;
    session->runner.context = session;
    session->generation++;
    session->changed = true;
    session->activity = NEW(Activity, machine->device_count);
    session->loaded = NEW(bool, machine->device_count);
    session->loaded_when_asked = NEW(bool, machine->device_count);
    for (int i = 0; i < machine->device_count; i++)
        session->activity[i].other_processes = machine->devices[i].processes;
    /* A probe reads the error counters itself; a simulated machine needs its first reading. */
    session->reading_due = machine->simulated;
    session->policy = DEFAULT_POLICY;
    machine_note(machine, policy_load(&session->policy, session->settings_path, machine));
    if (session->expected_gpus != UNKNOWN)
        session->policy.expected_gpus = session->expected_gpus;
}

Problem session_open_local(Session *session, bool thorough)
{
    Problem problem = probe_start(&session->probe, thorough);
    session->probing = !problem;
    session_open(session, machine_new());
    return problem;
}

void session_judge(Session *session)
{
    Machine *machine = session->machine;
    session->verdict_stale = false;
    session->changed = true;
    /* A file's findings may rest on what the file does not hold, so they stay. */
    if (machine->measurable || session->trouble)
        machine_clear_findings(machine);
    if (session->trouble && !session->hurried)
        machine_add_finding(machine,
                            finding_make("driver-hung", SEVERITY_CRITICAL, (DeviceList){0},
                                         "the GPU driver does not answer", session->trouble));
    health_judge(machine, &session->policy, session->baseline);
}

static void end_probe(Session *session, Problem trouble)
{
    probe_stop(&session->probe);
    session->readings_taken = session->readings_asked;
    if (session->probing) {
        session->trouble = trouble;
        session->verdict_stale = true;
    }
    machine_note(session->machine, trouble);
    session->probing = false;
    session->changed = true;
}

void session_abandon_probe(Session *session, double waited_seconds)
{
    waited_seconds = fmax(waited_seconds, 0);
    session->hurried = waited_seconds < 0.5;
    end_probe(session,
              textf("the drivers did not answer within %.3g s; only what sysfs shows is known",
                    waited_seconds));
}

static void step_probe(Session *session)
{
    for (ProbeEvent event; (event = probe_next(&session->probe)).kind != PROBE_QUIET;) {
        if (event.kind == PROBE_MACHINE) {
            session_open(session, event.machine);
            session->probing = !event.complete;
        } else if (event.kind == PROBE_READINGS) {
            readings_take(session, event.readings, event.reading_count);
        } else {
            end_probe(session,
                      textf("the process that asks the drivers ended (%s)", event.problem));
        }
    }
}

static void begin_plan(Session *session, SessionPhase phase, CellList cells, bool serial)
{
    session->phase = phase;
    runner_begin(&session->runner, plan_make(session->machine, cells, serial));
}

static void begin_cells(Session *session)
{
    CellList copy = {0};
    for (int i = 0; i < session->cells.count; i++)
        APPEND(copy.items, copy.count, session->cells.items[i]);
    begin_plan(session, PHASE_MEASURING, copy, session->serial);
}

/* The cell as it was asked for in this run; NULL for a result of an earlier one. */
static const Result *question_for(const Session *session, const Result *result)
{
    Result mirrored = result->mode == MODE_BI ? result_mirrored(result) : *result;
    for (const Result *cell = session->cells.items;
         cell < session->cells.items + session->cells.count; cell++)
        if (((cell->src == result->src && cell->dst == result->dst) ||
             (cell->src == mirrored.src && cell->dst == mirrored.dst)) &&
            result_same_kind(cell, result))
            return cell;
    return NULL;
}

static void begin_retests(Session *session)
{
    Result *suspects;
    int count = health_suspects(session->machine, &session->policy, session->baseline, &suspects);
    CellList again = {0};
    for (int i = 0; i < LESSER(count, MOST_RETESTS); i++) {
        const Result *cell = question_for(session, &suspects[i]);
        if (!cell)
            continue;
        APPEND(again.items, again.count, *cell);
        again.items[again.count - 1].retested = true;
    }
    free(suspects);
    begin_plan(session, PHASE_RETESTING, again, true);
}

static void finish_run(Session *session)
{
    node_lock_release(&session->lock);
    memset(session->loaded, 0, (size_t)session->machine->device_count * sizeof(bool));
    session->phase = PHASE_IDLE;
    session_judge(session);
}

static void advance_run(Session *session)
{
    Runner *runner = &session->runner;
    bool moves_data = session->machine->measurable && !session->machine->simulated;
    if (session->phase == PHASE_QUEUED && (!moves_data || node_lock_try(&session->lock)))
        begin_cells(session);
    runner_step(runner);
    if (runner_is_measuring(runner))
        return;
    if (session->phase == PHASE_MEASURING && session->repeating && runner->plan.runnable > 0 &&
        (session->repeats_left <= 0 || --session->repeats_left > 0)) {
        begin_cells(session);
    } else if (session->phase == PHASE_MEASURING) {
        begin_retests(session);
    } else if (session->phase == PHASE_RETESTING) {
        session->phase = PHASE_LAST_READING;
        session->reading_due = true;
        session->reading_deadline = now_seconds() + LAST_READING_SECONDS;
    } else if (session->phase == PHASE_LAST_READING &&
               (!readings_are_pending(session) || now_seconds() > session->reading_deadline)) {
        session->phase = PHASE_CLOSING;
        runner_retire(runner);
    } else if (session->phase == PHASE_CLOSING && !runner->worker.pid) {
        finish_run(session);
    }
}

bool session_step(Session *session)
{
    step_probe(session);
    SessionPhase before;
    do {
        before = session->phase;
        readings_step(session);
        advance_run(session);
        session->changed |= session->phase != before;
    } while (session->phase != before);
    if (session->verdict_stale && session->phase == PHASE_IDLE)
        session_judge(session);
    bool changed = session->changed;
    session->changed = false;
    return changed;
}

void session_wait(const Session *session, int descriptor, double seconds)
{
    const Runner *runner = &session->runner;
    bool listening = runner_is_measuring(runner);
    struct pollfd watched[] = {
        {descriptor, POLLIN, 0},
        {session->probe.child.pid ? session->probe.child.channel : -1, POLLIN, 0},
        {listening ? runner->worker.channel : -1, POLLIN, 0}};
    if (listening)
        seconds = fmin(seconds, runner->deadline - now_seconds());
    else if (session->phase != PHASE_IDLE)
        seconds = fmin(seconds, session->phase == PHASE_QUEUED ? 0.02 : 0.001);
    if (session->watching && !session->probing && !readings_are_pending(session))
        seconds = fmin(seconds, session->next_traffic - now_seconds());
    poll(watched, COUNT_OF(watched), (int)ceil(CLAMP(seconds, 0, 60) * 1000));
}

void session_measure(Session *session, CellList cells, const BenchOptions *options,
                     RunLimits limits)
{
    free(session->cells.items);
    session->cells = cells;
    session->serial = options->serial;
    session->runner.limits = limits;
    session->runner.many_flows = options->test == TEST_CONCURRENT;
    session->machine->host.settings = options_text(options);
    session->machine->host.time = time_text_now();
    for (int i = 0; i < session->machine->device_count; i++)
        session->machine->devices[i].processes = session->activity[i].other_processes;
    session->phase = PHASE_QUEUED;
    session->changed = true;
}

void session_cancel(Session *session, const char *reason)
{
    if (session->phase == PHASE_IDLE)
        return;
    for (int i = 0; session->phase == PHASE_QUEUED && reason && i < session->cells.count; i++) {
        Result cell = session->cells.items[i];
        cell.status = STATUS_SKIPPED;
        cell.reason = text_or(cell.reason, reason);
        machine_put_result(session->machine, &cell);
    }
    /* A cell that was being measured again keeps the figure that it has. */
    bool first_time =
        session->phase == PHASE_MEASURING && !(session->repeating && session->history.count);
    runner_cancel(&session->runner, first_time ? reason : NULL);
    session->phase = PHASE_CLOSING;
    session->changed = true;
}

void session_close(Session *session)
{
    child_kill(&session->probe.child);
    runner_close(&session->runner);
    probe_stop(&session->probe);
    node_lock_release(&session->lock);
    forget_machine(session);
    free(session->cells.items);
    *session = NEW_SESSION;
}
