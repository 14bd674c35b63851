#include "ui/cli/command.h"

const char *const command_names[] = {"",      "topo",   "bench",  "check", "report", "diff",
                                     "fleet", "doctor", "record", "place", NULL};

ContentKind command_content(Command command)
{
    static const ContentKind kinds[] = {
        [COMMAND_EXPLORE] = CONTENT_TOPOLOGY, [COMMAND_TOPO] = CONTENT_TOPOLOGY,
        [COMMAND_BENCH] = CONTENT_RESULTS,    [COMMAND_CHECK] = CONTENT_CHECK,
        [COMMAND_REPORT] = CONTENT_RESULTS,   [COMMAND_DIFF] = CONTENT_DIFF,
        [COMMAND_FLEET] = CONTENT_FLEET,      [COMMAND_DOCTOR] = CONTENT_BACKENDS,
        [COMMAND_RECORD] = CONTENT_BACKENDS,  [COMMAND_PLACE] = CONTENT_PLACEMENT};
    return kinds[command];
}
