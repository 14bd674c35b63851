#include "bench/session/lock.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A name in the abstract socket namespace needs no file, so no permission and no cleaning up. */
bool node_lock_try(NodeLock *lock)
{
    if (lock->held)
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    format_into(address.sun_path + 1, sizeof address.sun_path - 1, "gputopo-%s",
                text_or(getenv("GPUTOPO_LOCK"), "measuring"));
    lock->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (lock->socket >= 0 && bind(lock->socket, (struct sockaddr *)&address, sizeof address) != 0 &&
        errno == EADDRINUSE) {
        close(lock->socket);
        return false;
    }
    lock->held = true;
    return true;
}

void node_lock_release(NodeLock *lock)
{
    if (lock->held && lock->socket >= 0)
        close(lock->socket);
    lock->held = false;
}
