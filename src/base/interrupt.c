#include "base/interrupt.h"

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile sig_atomic_t caught;

static void remember(int number)
{
    caught = number;
}

/* nohup asks for a run to survive a hang-up. */
static bool ignores_hang_up(void)
{
    struct sigaction action;
    sigaction(SIGHUP, NULL, &action);
    return action.sa_handler == SIG_IGN;
}

static void catch_unless_ignored(int number)
{
    if (number != SIGHUP || !ignores_hang_up())
        sigaction(number, &(struct sigaction){.sa_handler = remember}, NULL);
}

void interrupt_catch(void)
{
    catch_unless_ignored(SIGINT);
    catch_unless_ignored(SIGTERM);
    catch_unless_ignored(SIGHUP);
    catch_unless_ignored(SIGQUIT);
}

int interrupt_signal(void)
{
    return caught;
}

void interrupt_if_unheard(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    struct stat status;
    /* A terminal sends its own signal, unless the job was disowned so that it would go on. */
    if (!caught && poll(&output, 1, 0) > 0 && fstat(STDOUT_FILENO, &status) == 0 &&
        !S_ISCHR(status.st_mode) && !ignores_hang_up())
        caught = SIGHUP;
}

void interrupt_forget(void)
{
    caught = 0;
}

void interrupt_reraise(void)
{
    if (!caught)
        return;
    signal(caught, SIG_DFL);
    raise(caught);
}
