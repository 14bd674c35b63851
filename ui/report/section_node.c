/* What a node is, and what was found wrong with it. */
#include "base/number.h"
#include "ui/report/sections.h"

#include "ui/draw/describe.h"

void add_title(Document *document, const Machine *machine)
{
    const char *title = text_join(machine->host.name, ": ", describe_machine(machine));
    document_add(document, BLOCK_TITLE,
                 machine->simulated ? textf("%s (simulated)", title) : title);
    if (machine->simulated)
        document_say(document, ROLE_WARNING,
                     "This machine is simulated: every figure comes from a model.");
    else if (machine->host.source)
        document_say(document, ROLE_MUTED, textf("Read from %s.", machine->host.source));
}

void add_facts(Document *document, const Machine *machine)
{
    const Host *host = &machine->host;
    Block *facts = document_add(document, BLOCK_FACTS, NULL);
    block_add_fact(facts, "Time", host->time);
    block_add_fact(facts, "CPU", host->cpu);
    block_add_fact(facts, "Kernel", host->kernel);
    for (VendorId id = 0; id < VENDOR_COUNT; id++) {
        const Software *software = &host->software[id];
        block_add_fact(facts, textf("%s driver", vendors[id].title),
                       text_join(software->driver, ", ",
                                 software->runtime
                                     ? textf("%s %s", vendors[id].runtime, software->runtime)
                                     : NULL));
    }
    block_add_fact(facts, "Settings", host->settings);
    block_add_fact(
        facts, "Written by",
        text_join("gputopo " GPUTOPO_VERSION, " at ", host->time ? NULL : time_text_now()));
}

void add_notes(Document *document, const Machine *machine)
{
    if (machine->note_count)
        document_add(document, BLOCK_HEADING, "Notes");
    for (int i = 0; i < machine->note_count; i++)
        document_say(document, ROLE_TEXT, machine->notes[i]);
}

void add_backends(Document *document, const Machine *machine)
{
    for (int i = 0; i < machine->backend_count; i++) {
        const Backend *backend = &machine->backends[i];
        document_add(document, BLOCK_HEADING,
                     textf("%s: %s", backend->name, backend->found ? "found" : "not available"))
            ->role = backend->found ? ROLE_GOOD : ROLE_WARNING;
        Block *facts = document_add(document, BLOCK_FACTS, NULL);
        block_add_fact(facts, "version", backend->version);
        block_add_fact(facts, backend->found ? "detail" : "reason", backend->detail);
        block_add_fact(facts, "searched", backend->searched);
    }
}

void add_verdict(Document *document, Verdict verdict)
{
    document_add(document, BLOCK_HEADING, textf("Verdict: %s", verdict_titles[verdict.status]))
        ->role = verdict_role(verdict.status);
    document_say(document, ROLE_TEXT, verdict.summary);
}

void add_findings(Document *document, const Machine *machine, Severity least)
{
    for (int i = 0; i < machine->finding_count; i++) {
        const Finding *finding = &machine->findings[i];
        if (finding->severity < least)
            continue;
        const char *heading = textf("%s [%s] %s", severity_names[finding->severity], finding->code,
                                    text_or(finding->message, ""));
        document_add(document, BLOCK_HEADING, heading)->role = severity_role(finding->severity);
        Block *facts = document_add(document, BLOCK_FACTS, NULL);
        block_add_fact(facts, "evidence", finding->evidence);
        block_add_fact(facts, "cause", finding->cause);
        block_add_fact(facts, "next", finding->action);
    }
}

void add_whole_node(Document *document, const Machine *machine, Verdict verdict, bool statistics)
{
    add_title(document, machine);
    add_facts(document, machine);
    add_verdict(document, verdict);
    add_findings(document, machine, SEVERITY_INFO);
    add_coverage(document, machine);
    add_results(document, machine, statistics);
    add_averages(document, machine);
    add_gaps(document, machine);
    add_diagram(document, machine);
    add_devices(document, machine);
    add_paths(document, machine);
    add_notes(document, machine);
}
