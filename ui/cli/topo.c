#include "ui/cli/commands.h"
#include "ui/cli/subject.h"
#include "ui/report/sections.h"

static void describe(Document *document, const Subject *subject)
{
    const Machine *machine = session_machine(subject->session);
    add_title(document, machine);
    add_devices(document, machine);
    if (subject->options->format >= AS_HTML)
        add_diagram(document, machine);
    add_paths(document, machine);
    add_results(document, machine, false);
    add_findings(document, machine, SEVERITY_WARNING);
    add_notes(document, machine);
}

int run_topo(const Options *options)
{
    return subject_show(options, describe);
}
