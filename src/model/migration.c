#include "model/migration.h"

#include "base/memory.h"

#include <string.h>

/* That release wrote no cause, and told these apart by their words. */
void migrate_result(Result *result)
{
    static const struct {
        const char *words;
        Cause cause;
    } released[] = {{"the time limit was reached first", CAUSE_OUT_OF_TIME},
                    {"the run was interrupted first", CAUSE_INTERRUPTED},
                    {"cudaErrorSystemNotReady", CAUSE_FABRIC_NOT_READY}};
    for (int i = 0; i < COUNT_OF(released) && result->reason && !result->cause; i++)
        if (strstr(result->reason, released[i].words))
            result->cause = released[i].cause;
}
