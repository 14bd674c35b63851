#include "base/guard.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Less than the parent waits, so that the guard is not killed before its work is done. */
enum { GRACE_SECONDS = 2, SIGNALLED = 128 };

/* pdsh gives each ssh a session of its own, so no signal to the group reaches them. */
static void end_children(void)
{
    static char pids[1 << 16];
    int file = open("/proc/thread-self/children", O_RDONLY);
    size_t size = 0;
    for (ssize_t got; (got = read(file, pids + size, sizeof pids - 1 - size)) > 0;)
        size += (size_t)got;
    pids[size] = '\0';
    char *at = pids;
    for (long pid; (pid = strtol(at, &at, 10)) > 0;)
        kill((pid_t)pid, SIGTERM);
}

static int wait_for_ward(pid_t ward, const sigset_t *signals)
{
    bool stopping = false;
    int status = 0;
    while (waitpid(ward, &status, WNOHANG) == 0) {
        int caught = sigwaitinfo(signals, NULL);
        /* A second SIGTERM would make mpirun leave at once, without its ranks. */
        if (caught == SIGHUP && !stopping)
            kill(0, SIGTERM);
        if (caught == SIGALRM)
            kill(ward, SIGKILL);
        if ((caught == SIGHUP || caught == SIGTERM) && !stopping) {
            stopping = true;
            alarm(GRACE_SECONDS);
        }
    }
    /* After an ordinary end, what is left was meant to stay, as ssh's shared connections are. */
    if (stopping || WIFSIGNALED(status))
        end_children();
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

void fork_under_guard(const int channel[2])
{
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGALRM);
    sigprocmask(SIG_BLOCK, &signals, &before);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t ward = fork();
    if (ward == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        return;
    }
    close(channel[0]);
    close(channel[1]);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        close(stream);
    _exit(ward < 0 ? EXIT_FAILURE : wait_for_ward(ward, &signals));
}
