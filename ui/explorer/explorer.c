#include "ui/explorer/explorer.h"

#include "base/interrupt.h"

#include "model/demo.h"
#include "model/derive.h"
#include "ui/explorer/navigate.h"
#include "ui/explorer/terminal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Results may arrive far faster than a terminal, or anyone watching it, can follow. */
static const double FRAME_SECONDS = 0.04, PROBE_PATIENCE_SECONDS = 60;

typedef struct {
    ExplorerSetup setup;
    Session *session;
    Screen screen;
    int generation;
    Action waiting; /* a run that was asked for before it could start */
    bool confirmed, quitting, dirty;
    double opened_at, asked_at, drawn_at;
} Explorer;

static const char *doing_text(const SessionStatus *session)
{
    static const char *const texts[] = {
        NULL,        "waiting for another gputopo to finish measuring",
        "measuring", "measuring again alone",
        "finishing", "finishing"};
    return session->phase == PHASE_MEASURING && session->repeating ? "repeating"
                                                                   : texts[session->phase];
}

static bool knows_only_peer_access(const Machine *machine)
{
    return machine->link_count == 0 && peer_summary(machine) != PEERS_UNKNOWN &&
           !machine_path(machine, 0, 1)->class_name;
}

static void show_machine(Explorer *explorer, const Machine *machine)
{
    Screen *screen = &explorer->screen;
    screen->machine = machine;
    screen_reset(screen);
    if (machine->result_count)
        screen_show_view(screen, VIEW_BANDWIDTH);
    else if (knows_only_peer_access(machine))
        screen_show_view(screen, VIEW_PEERS);
    if (machine->result_count && screen->baseline)
        screen_show_view(screen, VIEW_CHANGE);
}

static void follow_session(Explorer *explorer)
{
    Session *session = explorer->session;
    Screen *screen = &explorer->screen;
    SessionStatus status = session_status(session);
    if (explorer->generation != status.generation) {
        explorer->generation = status.generation;
        show_machine(explorer, session_machine(session));
        if (!status.probing)
            session_judge(session);
    }
    if (screen->fleet)
        return;
    screen->activity = status.activity;
    screen->probing = status.probing;
    screen->doing = doing_text(&status);
    screen->cells_done = status.cells_done;
    screen->cell_count = status.cell_count;
    screen->current = status.current;
    if (status.phase == PHASE_IDLE)
        screen->verdict = session_verdict(session);
}

static const char *busy_question(const Explorer *explorer, Selection selection)
{
    const Machine *machine = session_machine(explorer->session);
    const Activity *activity = session_status(explorer->session).activity;
    const char *busy = NULL;
    for (int gpu = 0; gpu < machine->device_count; gpu++)
        if (activity[gpu].other_processes > 0 && selection_involves(selection, gpu))
            busy = text_join(busy, ", ", machine_id(machine, gpu));
    return busy ? textf("Measure anyway? (y/n)  Busy with other processes: %s. They would be "
                        "slowed, and the figures may be low.",
                        busy)
                : NULL;
}

static void start_run(Explorer *explorer, Action action, Selection selection)
{
    Screen *screen = &explorer->screen;
    if (!(VIEW_BIT(screen->view) &
          (VIEWS_THAT_MEASURE | VIEW_BIT(VIEW_CHANGE) | VIEW_BIT(VIEW_LIVE))))
        screen_show_view(screen, VIEW_BANDWIDTH);
    BenchOptions options = explorer->setup.options;
    options.test = screen->series.test;
    options.modes = BIT(screen->series.mode);
    options.engines = BIT(screen->series.engine);
    options.no_peer = screen->series.no_peer;
    options.initiator = screen->series.pulled ? INITIATOR_DST : INITIATOR_NONE;
    options.cpu_stands_in = true;
    /* A pattern decides which cells run; the choice only narrows it. */
    if (action != ACTION_RUN_ALL)
        options.pattern = screen->series.pattern;
    Run run = {.options = options, .pairs = selection, .repeating = action == ACTION_REPEAT};
    if (!session_run(explorer->session, &run))
        screen_say(
            screen, ROLE_WARNING,
            text_or(test_kinds[options.test].where, "this test has nothing to measure there"));
}

static void try_waiting_run(Explorer *explorer)
{
    Screen *screen = &explorer->screen;
    SessionStatus status = session_status(explorer->session);
    if (!explorer->waiting || status.probing || status.phase != PHASE_IDLE ||
        screen->overlay == OVERLAY_BUSY ||
        (status.readings_pending && now_seconds() < explorer->asked_at + 1))
        return;
    Action action = explorer->waiting;
    Selection selection = selection_new(screen->machine);
    if (action == ACTION_RUN_ALL || (screen->view == VIEW_LOAD && !screen->mark_count))
        selection_add_all(selection, screen->machine);
    else if (screen->mark_count)
        memcpy(selection.cells, screen->marks,
               (size_t)selection.side * (size_t)selection.side * sizeof(bool));
    else
        cursor_cells(screen, selection.cells, true);
    screen->question =
        explorer->confirmed || explorer->setup.force ? NULL : busy_question(explorer, selection);
    if (screen->question) {
        screen->overlay = OVERLAY_BUSY;
    } else {
        explorer->waiting = ACTION_NONE;
        if (screen->machine->measurable)
            start_run(explorer, action, selection);
        else
            screen_say(screen, ROLE_WARNING,
                       "nothing can be measured on a machine that was read from a file");
    }
    free(selection.cells);
    explorer->dirty = true;
}

static void ask_for_run(Explorer *explorer, Action action)
{
    Session *session = explorer->session;
    SessionPhase phase = session_status(session).phase;
    if (phase == PHASE_MEASURING || phase == PHASE_QUEUED) {
        screen_say(&explorer->screen, ROLE_WARNING, "already measuring; x cancels");
        return;
    }
    explorer->waiting = action;
    explorer->asked_at = now_seconds();
    explorer->confirmed = false;
    /* The GPUs may have become busy since they were last looked at. */
    session_refresh(session);
}

static void take_screenshot(Explorer *explorer)
{
    Screen screen = explorer->screen;
    Machine shown = *screen.machine;
    if (explorer->setup.redact)
        shown.host.name = NULL;
    screen.machine = &shown;
    Canvas canvas = terminal_canvas(false);
    canvas.colourless = false;
    screen_draw(&screen, &canvas);
    char stamp[32], folder[4096];
    time_t now = time(NULL);
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &parts));
    const char *path;
    Problem problem = explorer->setup.save_picture(&canvas, &explorer->setup.theme,
                                                   textf("gputopo-%s", stamp), &path);
    const char *whole =
        problem || !getcwd(folder, sizeof folder) ? NULL : textf("saved %s/%s", folder, path);
    if (!problem && (!whole || utf8_length(whole) > canvas.width - 2))
        whole = textf("saved ./%s", path);
    screen_say(&explorer->screen, problem ? ROLE_CRITICAL : ROLE_GOOD, text_or(problem, whole));
    canvas_free(&canvas);
}

static void next_theme(Explorer *explorer)
{
    Theme next;
    const char *name = theme_next_name(explorer->setup.theme.name);
    Problem problem = theme_load(&next, name);
    /* A broken theme is reported, and passed over by the next press. */
    explorer->setup.theme.name = name;
    if (!problem) {
        explorer->setup.theme = next;
        terminal_set_theme(&next);
        problem = theme_remember(name);
    }
    screen_say(&explorer->screen, problem ? ROLE_WARNING : ROLE_TEXT,
               text_join(textf("theme %s", name), ": ", problem));
}

static void open_demo(Explorer *explorer)
{
    Session *session = explorer->session;
    const char *name = demo_files[explorer->screen.overlay_item].name;
    session_reset(session,
                  (SessionSetup){session_status(session).setup.settings_path, UNKNOWN, NULL});
    explorer->opened_at = now_seconds();
    explorer->screen.fleet = NULL;
    explorer->screen.baseline = NULL;
    Problem problem;
    if (name) {
        Machine *machine = machine_new();
        problem = demo_load(machine, name);
        session_adopt(session, machine);
    } else {
        problem = session_probe(session, false);
    }
    follow_session(explorer);
    screen_show_view(&explorer->screen, VIEW_TOPOLOGY);
    screen_say(&explorer->screen, ROLE_CRITICAL, problem);
}

static void open_node(Explorer *explorer)
{
    Screen *screen = &explorer->screen;
    const Node *node = screen_fleet_node(screen, screen->fleet_item);
    if (!node || !node->machine) {
        screen_say(screen, ROLE_WARNING, "there is no snapshot to open");
        return;
    }
    screen->view = VIEW_TOPOLOGY;
    screen->verdict = node->verdict;
    show_machine(explorer, node->machine);
}

static void type_search(Screen *screen, int key)
{
    size_t length = strlen(screen->search);
    if (key == INPUT_ESCAPE)
        length = 0;
    else if (key == INPUT_BACKSPACE && length)
        length--;
    else if (key < 0x7f && isprint(key) && length + 1 < sizeof screen->search)
        screen->search[length++] = (char)key;
    screen->search[length] = '\0';
    screen->fleet_item = 0;
    if (key == '\n' || key == INPUT_ESCAPE)
        screen->overlay = OVERLAY_NONE;
}

static void handle_overlay(Explorer *explorer, int key)
{
    Screen *screen = &explorer->screen;
    Overlay overlay = screen->overlay;
    int step = (key == INPUT_DOWN || key == 'j') - (key == INPUT_UP || key == 'k');
    if (overlay == OVERLAY_SEARCH) {
        type_search(screen, key);
    } else if (step && overlay != OVERLAY_BUSY) {
        screen->overlay_item += step;
    } else {
        screen->overlay = OVERLAY_NONE;
        explorer->quitting = key == 'q';
        explorer->confirmed = key == 'y' || key == 'Y';
        if (!explorer->confirmed)
            explorer->waiting = ACTION_NONE;
        if (overlay == OVERLAY_DEMOS && key == '\n')
            open_demo(explorer);
    }
}

static void handle_input(Explorer *explorer, Input input)
{
    Screen *screen = &explorer->screen;
    explorer->quitting = input.key == INPUT_CLOSED;
    if (input.key == INPUT_RESIZE || input.key == INPUT_CLOSED)
        return;
    screen->message = NULL;
    if (screen->overlay) {
        handle_overlay(explorer, input.key);
        return;
    }
    if (input.key == INPUT_CLICK && navigate_click(screen, input.x, input.y))
        input.key = '\n';
    Action action = action_for_key(input.key, screen->view);
    if (action == ACTION_RUN || action == ACTION_RUN_ALL || action == ACTION_REPEAT) {
        ask_for_run(explorer, action);
    } else if (action == ACTION_CANCEL && (screen->doing || explorer->waiting)) {
        explorer->waiting = ACTION_NONE;
        session_cancel(explorer->session, SUCCEEDED);
        screen_say(screen, ROLE_TEXT, "cancelled; the results so far are kept");
    } else if ((action == ACTION_BACK || action == ACTION_CANCEL) && screen->fleet) {
        screen->view = VIEW_FLEET;
    } else if (action == ACTION_OPEN && screen->view == VIEW_FLEET) {
        open_node(explorer);
    } else if (action == ACTION_SCREENSHOT) {
        take_screenshot(explorer);
    } else if (action == ACTION_THEME) {
        next_theme(explorer);
    } else {
        explorer->quitting = action == ACTION_QUIT;
        navigate(screen, action, input.key);
    }
}

static void repaint(Explorer *explorer)
{
    Canvas canvas = terminal_canvas(explorer->setup.ascii);
    text_scope_begin();
    screen_draw(&explorer->screen, &canvas);
    text_scope_end();
    terminal_show(&canvas);
    explorer->dirty = false;
    explorer->drawn_at = now_seconds();
    canvas_free(&canvas);
}

static void step(Explorer *explorer)
{
    Session *session = explorer->session;
    if (session_status(session).probing &&
        now_seconds() - explorer->opened_at > PROBE_PATIENCE_SECONDS)
        session_abandon_probe(session, PROBE_PATIENCE_SECONDS);
    session_watch(session, explorer->screen.view == VIEW_LIVE);
    explorer->dirty |= session_step(session);
    follow_session(explorer);
    try_waiting_run(explorer);
    explorer->dirty |= session_step(session);
    follow_session(explorer);
}

static void loop(Explorer *explorer)
{
    while (!explorer->quitting && !interrupt_signal()) {
        step(explorer);
        double wait = explorer->drawn_at + FRAME_SECONDS - now_seconds();
        if (explorer->dirty && wait <= 0)
            repaint(explorer);
        Input input = terminal_read();
        if (input.key == INPUT_NONE) {
            session_wait(explorer->session, terminal_descriptor(), explorer->dirty ? wait : 1);
            continue;
        }
        handle_input(explorer, input);
        explorer->dirty = true;
        explorer->drawn_at = 0;
    }
}

Problem explorer_run(ExplorerSetup setup)
{
    const BenchOptions *options = &setup.options;
    Explorer explorer = {
        .setup = setup, .session = setup.session, .dirty = true, .opened_at = now_seconds()};
    Screen *screen = &explorer.screen;
    screen->history = session_status(setup.session).history;
    screen->baseline = session_status(setup.session).setup.baseline;
    screen->series =
        (Series){.mode = options->modes == BIT(MODE_UNI) ? MODE_UNI : MODE_BI,
                 .engine = options->engines ? (Engine)__builtin_ctz(options->engines) : ENGINE_DMA,
                 .no_peer = options->no_peer,
                 .pulled = options->initiator == INITIATOR_DST,
                 .fine = options->grain == GRAIN_FINE,
                 .pattern = PATTERN_HOST_TO_ALL};
    const char *notice;
    Problem problem = terminal_open(&notice);
    if (problem)
        return problem;
    terminal_set_theme(&setup.theme);
    follow_session(&explorer);
    screen->fleet = setup.fleet;
    if (setup.fleet || options->test != TEST_BANDWIDTH)
        screen_show_view(screen, setup.fleet ? VIEW_FLEET
                                             : (View)(VIEW_LATENCY + options->test - TEST_LATENCY));
    screen_say(screen, ROLE_WARNING, text_or(setup.notice, notice));
    loop(&explorer);
    terminal_close();
    free(screen->marks);
    return NULL;
}
