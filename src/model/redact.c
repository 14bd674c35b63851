#include "model/redact.h"

#include "base/number.h"
#include "model/schema.h"

#include <string.h>

/* Fields of each record that are removed. The other texts lose what they quote of these. */
static const char *const host_identity[] = {"chassis", NULL};
static const char *const device_identity[] = {"uuid",          "serial", "part_number",    "vbios",
                                              "slot",          "module", "chassis_serial", "tray",
                                              "process_names", NULL};
static const char *const port_identity[] = {"guid", NULL};

/* Names of models and codes, which would be spoilt by a host that is called "h100" or "pcie". */
static const char *const vocabulary[] = {"id",   "name",  "vendor", "architecture",
                                         "code", "class", "cpu",    NULL};

/* Findings whose evidence is nothing but identity, or patterns of the site's host names. */
static const char *const identifying_findings[] = {"vbios-differs", "settings-unmatched", NULL};

static void add_fields(Secrets secrets, const Field *fields, const char *const *keys,
                       const void *record)
{
    for (; fields->key; fields++)
        if (fields->type == FIELD_TEXT && field_is_known(fields, record) &&
            word_index(keys, fields->key) >= 0)
            secrets_add(secrets, field_text(fields, record));
}

/* Of a host that is called "gpu1", the name tells nothing and the device is still spoken of. */
static void add_host(Secrets secrets, const Machine *machine, const char *name)
{
    const char *label = name ? textf("%.*s", (int)strcspn(name, "."), name) : NULL;
    if (label && machine_find_id(machine, label) == NO_DEVICE)
        secrets_add_host(secrets, name);
    else if (!text_equal(label, name))
        secrets_add(secrets, name);
}

void secrets_add_machine(Secrets secrets, const Machine *machine)
{
    add_host(secrets, machine, host_own_name(&machine->host));
    add_fields(secrets, host_fields, host_identity, &machine->host);
    for (int i = 0; i < machine->device_count; i++) {
        add_host(secrets, machine, machine->devices[i].host);
        add_fields(secrets, device_fields, device_identity, &machine->devices[i]);
    }
    for (int i = 0; i < machine->port_count; i++) {
        add_fields(secrets, port_fields, port_identity, &machine->ports[i]);
        secrets_add(secrets, machine->ports[i].card_guid);
    }
}

/* `identity` may be NULL. */
static void redact_record(Secrets secrets, const Field *fields, const char *const *identity,
                          void *record)
{
    for (; fields->key; fields++) {
        if (identity && word_index(identity, fields->key) >= 0) {
            record_reset((const Field[]){*fields, {0}}, record);
        } else if (fields->type == FIELD_TEXT && field_is_known(fields, record) &&
                   word_index(vocabulary, fields->key) < 0) {
            const char **text = (const char **)((char *)record + fields->offset);
            *text = redact_text(secrets, *text);
        }
    }
}

/* The judge asks which devices share a host, and which ports a card, so these get stand-ins. */
static void redact_devices(Secrets secrets, const Machine *machine)
{
    for (int i = machine->device_count - 1; i >= 0; i--) {
        Device *device = &machine->devices[i];
        int first = 0;
        while (!text_equal(machine->devices[first].host, device->host))
            first++;
        /* Some tools call a NIC by nothing but its interface. */
        if (text_equal(device->name, device->interfaces))
            device->name = redact_text(secrets, device->name);
        redact_record(secrets, device_fields, device_identity, device);
        if (device->host)
            device->host = textf("host-of-%s", machine->devices[first].id);
    }
}

static void redact_ports(Secrets secrets, const Machine *machine)
{
    for (int i = machine->port_count - 1; i >= 0; i--) {
        Port *port = &machine->ports[i];
        int first = 0;
        while (!text_equal(machine->ports[first].card_guid, port->card_guid))
            first++;
        redact_record(secrets, port_fields, port_identity, port);
        if (port->card_guid)
            port->card_guid = textf("card%d", first);
        if (!text_equal(redact_text(secrets, port->name), port->name)) {
            port->redacted_name = port->name;
            port->name = textf("rdma%d", i);
        }
    }
}

static void redact_paths(Secrets secrets, const Machine *machine)
{
    for (const DeviceIndex *from = machine->index; from < machine->index + machine->device_count;
         from++)
        for (int to = 0; to < from->pair_count; to++)
            redact_record(secrets, path_fields, NULL, &from->pairs[to].path);
}

static void redact_findings(Secrets secrets, const Machine *machine)
{
    for (int i = 0; i < machine->finding_count; i++) {
        Finding *finding = &machine->findings[i];
        if (word_index(identifying_findings, finding->code) >= 0)
            finding->evidence = REDACTED;
        else if (starts_with(finding->code, "log-"))
            finding->evidence = redact_log_line(secrets, finding->evidence);
        redact_record(secrets, finding_fields, NULL, finding);
    }
}

void machine_redact_among(Machine *machine, Secrets secrets)
{
    machine->host.redacted_name = host_own_name(&machine->host);
    machine->host.name = NULL;
    redact_record(secrets, host_fields, host_identity, &machine->host);
    redact_devices(secrets, machine);
    redact_ports(secrets, machine);
    redact_paths(secrets, machine);
    redact_findings(secrets, machine);
    for (int i = 0; i < machine->result_count; i++)
        redact_record(secrets, result_fields, NULL, &machine->results[i]);
    for (int i = 0; i < machine->event_count; i++) {
        machine->events[i].line = redact_log_line(secrets, machine->events[i].line);
        redact_record(secrets, event_fields, NULL, &machine->events[i]);
    }
    for (int i = 0; i < machine->proof_count; i++)
        redact_record(secrets, proof_fields, NULL, &machine->proofs[i]);
    for (int i = 0; i < machine->backend_count; i++)
        redact_record(secrets, backend_fields, NULL, &machine->backends[i]);
    for (int i = 0; i < machine->note_count; i++)
        machine->notes[i] = redact_text(secrets, machine->notes[i]);
    machine->left_out = redact_text(secrets, machine->left_out);
}

void machine_redact(Machine *machine)
{
    machine_redact_watched(machine, NULL, &(HistoryList){0});
}

void machine_redact_watched(Machine *machine, Activity *activity, HistoryList *history)
{
    Secrets secrets = secrets_new();
    secrets_add_machine(secrets, machine);
    machine_redact_among(machine, secrets);
    for (int i = 0; activity && i < machine->device_count; i++) {
        activity[i].other_names = NULL;
        redact_record(secrets, reading_fields, device_identity, &activity[i].latest);
    }
    for (int i = 0; i < history->count; i++)
        redact_record(secrets, result_fields, NULL, &history->items[i].latest);
    secrets_free(secrets);
}
