#include "ui/explorer/commands.h"

#include "model/demo.h"
#include "ui/explorer/follow.h"
#include "ui/explorer/overlays/overlays.h"
#include "ui/explorer/runs.h"
#include "ui/explorer/saving.h"
#include "ui/explorer/terminal.h"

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

/* For COMMAND_QUIT or COMMAND_OPEN_DEMO. */
static void leave_machine(Explorer *explorer, Command command)
{
    explorer->waiting = COMMAND_NONE;
    if (command == COMMAND_QUIT)
        explorer->quitting = true;
    else
        follow_demo(explorer, demo_files[explorer->demo].name);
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
        explorer->demo = screen->overlay_item;
        if (!saving_asks_first(explorer, command))
            leave_machine(explorer, command);
        break;
    case COMMAND_SCREENSHOT:
        saving_screenshot(explorer);
        break;
    case COMMAND_SAVE_MENU:
        saving_open_menu(explorer);
        break;
    case COMMAND_SAVE:
        saving_chosen(explorer);
        break;
    case COMMAND_COPY_VIEW:
        saving_copy_view(explorer);
        break;
    case COMMAND_COPY_FINDING:
        saving_copy_finding(explorer);
        break;
    case COMMAND_DROP_HISTORY:
        leave_machine(explorer, explorer->held_back);
        break;
    case COMMAND_THEME:
        next_theme(explorer);
        break;
    case COMMAND_HELP:
        screen_open_overlay(screen, &help_overlay);
        break;
    case COMMAND_QUIT:
        if (!saving_asks_first(explorer, command))
            leave_machine(explorer, command);
        break;
    }
}
