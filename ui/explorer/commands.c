#include "ui/explorer/commands.h"

#include "model/demo.h"
#include "ui/explorer/follow.h"
#include "ui/explorer/frame.h"
#include "ui/explorer/overlays/overlays.h"
#include "ui/explorer/runs.h"
#include "ui/explorer/terminal.h"

#include <time.h>
#include <unistd.h>

static void take_screenshot(Explorer *explorer)
{
    Screen screen = explorer->screen;
    Machine shown = *screen.machine;
    if (explorer->setup.redact)
        shown.host.name = NULL;
    screen.machine = &shown;
    Canvas canvas = terminal_canvas(false);
    canvas.colourless = false;
    frame_draw(&screen, &canvas);
    text_scope_begin();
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
    text_scope_end();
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

void command_do(Explorer *explorer, Command command)
{
    Screen *screen = &explorer->screen;
    switch (command) {
    case COMMAND_NONE:
        break;
    case COMMAND_RUN:
    case COMMAND_RUN_ALL:
    case COMMAND_REPEAT:
        runs_ask(explorer, command);
        break;
    case COMMAND_CONFIRM:
        explorer->confirmed = true;
        break;
    case COMMAND_DECLINE:
        explorer->waiting = COMMAND_NONE;
        break;
    case COMMAND_CANCEL:
        if (!runs_cancel(explorer))
            screen_go_back(screen);
        break;
    case COMMAND_DEMOS:
        screen_open_overlay(screen, &demos_overlay);
        break;
    case COMMAND_OPEN_DEMO:
        explorer->waiting = COMMAND_NONE;
        follow_demo(explorer, demo_files[screen->overlay_item].name);
        break;
    case COMMAND_SCREENSHOT:
        take_screenshot(explorer);
        break;
    case COMMAND_THEME:
        next_theme(explorer);
        break;
    case COMMAND_HELP:
        screen_open_overlay(screen, &help_overlay);
        break;
    case COMMAND_QUIT:
        explorer->quitting = true;
        break;
    }
}
