#include "model/snapshot.h"
#include "ui/cli/commands.h"
#include "ui/cli/explore.h"
#include "ui/cli/input.h"
#include "ui/cli/output.h"
#include "ui/report/sections.h"

#include <stdlib.h>

static void describe(Document *document, const Content *content, Extent extent)
{
    (void)extent;
    add_changes(document, content->before, content->machine, content->changes);
}

static int show(const Options *options, const Machine *before, const Machine *after)
{
    Content diff = {.kind = CONTENT_DIFF,
                    .describe = describe,
                    .machine = after,
                    .before = before,
                    .changes = machine_diff(before, after)};
    bool written = output_write(options, &diff);
    free(diff.changes.items);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_diff(const Options *options)
{
    Machine *machines[2] = {NULL, NULL};
    Problem problem = NULL;
    for (int i = 0; i < 2 && !problem; i++) {
        problem = input_read(&options->operands.items[i], 1, &machines[i]);
        if (!problem && options->redact)
            machine_redact(machines[i]);
    }
    int status;
    if (!problem && options->explore && can_explore(options)) {
        Session *session =
            session_new((SessionSetup){.expected_gpus = UNKNOWN, .baseline = machines[0]});
        session_adopt(session, machines[1]);
        status = explore(options, session, NULL);
        session_free(session);
    } else {
        status = problem ? refuse(options, problem) : show(options, machines[0], machines[1]);
        machine_free(machines[1]);
    }
    machine_free(machines[0]);
    return status;
}
