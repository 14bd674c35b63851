#include "model/finding.h"

#include <stddef.h>

const char *const severity_names[] = {"info", "warning", "critical", NULL};

bool finding_names(const Finding *finding, int device)
{
    for (int i = 0; i < finding->device_count; i++)
        if (finding->devices[i] == device)
            return true;
    return false;
}
