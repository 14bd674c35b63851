#include "model/snapshot.h"
#include "probe/import/import.h"
#include "ui/cli/commands.h"
#include "ui/cli/explore.h"
#include "ui/cli/output.h"
#include "ui/report/sections.h"

#include <stdlib.h>

static int show(const Options *options, const Machine *before, const Machine *after)
{
    ChangeList changes = machine_diff(before, after);
    Output output;
    output_open(&output);
    if (options->format == AS_JSON) {
        write_changes_json(output.stream, before, after, changes);
    } else if (options->format == AS_CSV) {
        write_changes_csv(output.stream, changes, before->simulated || after->simulated);
    } else {
        Document document = {0};
        add_changes(&document, before, after, changes);
        output_document(&output, options, &document);
    }
    free(changes.items);
    return output_close(&output, options) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_diff(const Options *options)
{
    Machine *machines[2] = {NULL, NULL};
    Problem problem = NULL;
    for (int i = 0; i < 2 && !problem; i++) {
        problem = import_files(&options->operands.items[i], 1, &machines[i]);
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
