/* Our own snapshots. */
#include "model/snapshot.h"
#include "probe/import/formats.h"
#include "probe/import/json.h"

#include <string.h>

static const char *format_of(const json_t *document)
{
    return json_string_value(json_object_get(document, "format"));
}

static bool is_own(const json_t *document)
{
    return starts_with(format_of(document), "gputopo");
}

static Problem read_snapshot(Part *part, const json_t *document)
{
    if (text_equal(format_of(document), "gputopo-fleet"))
        return "it is a fleet's summary, which holds no snapshots; keep those with 'gputopo "
               "fleet --save FOLDER'";
    part->may_be_empty = true;
    return snapshot_read(part->machine, document);
}

static const JsonFormat json = {"\"gputopo", is_own, read_snapshot};

/* A large one that is all of the text is read in little memory; any other goes the usual way. */
static void claim_large(Paste *paste)
{
    size_t size = strlen(paste->text);
    if (size <= LARGE_SNAPSHOT_BYTES || *paste->text != '{')
        return;
    Machine *machine = machine_new();
    if (snapshot_parse(machine, paste->text, size)) {
        machine_free(machine);
        return;
    }
    Part *part = paste_add_part(paste);
    machine_free(part->machine);
    part->machine = machine;
    part->may_be_empty = true;
    paste_claim(paste, paste->text, paste->text + size);
}

/* Names in a snapshot may look like the damage that cleaning removes, so a sound one goes first. */
static Problem claim_sound(Paste *paste)
{
    claim_large(paste);
    return claim_json(paste, &json, LEAVE_DAMAGED);
}

static Problem claim_cleaned(Paste *paste)
{
    return claim_json(paste, &json, REFUSE_DAMAGED);
}

const InputFormat snapshot_format = {
    "a snapshot", {[TEXT_AS_GIVEN] = claim_sound, [TEXT_CLEANED] = claim_cleaned}};
