/* What a node is, and what was found wrong with it. */
#include "ui/report/sections.h"

#include "base/number.h"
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

static const char *software_text(const Host *host, VendorId id)
{
    const Software *software = &host->software[id];
    return text_join(software->driver, ", ",
                     software->runtime ? textf("%s %s", vendors[id].runtime, software->runtime)
                                       : NULL);
}

void add_facts(Document *document, const Machine *machine)
{
    const Host *host = &machine->host;
    document_add(document, BLOCK_HEADING, "Node");
    Block *facts = document_add(document, BLOCK_FACTS, NULL);
    block_add_fact(facts, "Time", host->time);
    block_add_fact(facts, "Chassis", host->chassis);
    block_add_fact(facts, "CPU", host->cpu);
    block_add_fact(facts, "Kernel", host->kernel);
    for (VendorId id = 0; id < VENDOR_COUNT; id++)
        block_add_fact(facts, textf("%s driver", vendors[id].title), software_text(host, id));
    block_add_fact(facts, "Settings", host->settings);
    block_add_fact(
        facts, "Written by",
        text_join("gputopo " GPUTOPO_VERSION, " at ", host->time ? NULL : time_text_now()));
}

void add_facts_in_brief(Document *document, const Machine *machine)
{
    const Host *host = &machine->host;
    const char *text = text_join(host->chassis, "; ", host->cpu);
    if (host->kernel)
        text = text_join(text, "; ", textf("kernel %s", host->kernel));
    for (VendorId id = 0; id < VENDOR_COUNT; id++)
        if (software_text(host, id))
            text = text_join(text, "; ",
                             textf("%s driver %s", vendors[id].title, software_text(host, id)));
    document_say(document, ROLE_MUTED,
                 text_join(text, "; ",
                           textf("gputopo " GPUTOPO_VERSION " at %s",
                                 text_or(host->time, time_text_now()))));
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
