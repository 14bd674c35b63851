#include "npus.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int served_npus(int npus[MOST_GPUS])
{
    int count = 0;
    for (int physical = 0; physical < MOST_GPUS; physical++)
        for (int npu = 0; npu < gpu_count(); npu++)
            if (gpu_value(npu, "physical") && gpu_number(npu, "physical") == physical &&
                !gpu_number(npu, "unlisted"))
                npus[count++] = npu;
    return count;
}

Wiring wiring_between(int a, int b)
{
    if (gpu_number(a, "switched"))
        return gpu_number(a, "card") == gpu_number(b, "card") ? WIRED_BY_SIO : WIRED_BY_SWITCH;
    return gpu_lists(a, "hccs", gpu_number(b, "physical")) ? WIRED_BY_HCCS : WIRED_BY_PCIE;
}

static const char *marker(char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/copied", getenv("HWLOC_FSROOT"));
    return path;
}

void mark_copies_made(void)
{
    char path[PATH_MAX];
    if (!copies_were_made())
        close(creat(marker(path), 0644));
}

bool copies_were_made(void)
{
    char path[PATH_MAX];
    return access(marker(path), F_OK) == 0;
}
