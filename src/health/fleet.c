#include "health/fleet.h"

#include "base/file.h"
#include "base/hostlist.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/threads.h"
#include "model/derive.h"
#include "model/schema.h"
#include "model/snapshot.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Node *fleet_add(Fleet *fleet, const char *name, Machine *machine, const char *reason)
{
    APPEND(fleet->nodes, fleet->count,
           (Node){.name = name, .machine = machine, .reason = reason, .worst_share = NAN});
    return &fleet->nodes[fleet->count - 1];
}

static Node read_node(const char *path)
{
    const char *file = basename(path);
    const char *stem =
        textf("%.*s", (int)(strlen(file) - (ends_with(file, ".json") ? strlen(".json") : 0)), file);
    Bytes bytes;
    Machine *machine = machine_new();
    Problem problem = file_read(path, MAX_SNAPSHOT_BYTES, &bytes);
    if (!problem)
        problem = snapshot_parse(machine, bytes.data, bytes.size);
    free(bytes.data);
    const char *name = text_or(machine->host.name, stem);
    /* That is how fleet_save() keeps a node that never answered. */
    if (!problem && machine->device_count == 0 && machine->note_count)
        problem = machine->notes[0];
    /* It may be all that a node left when it crashed. */
    if (!problem && machine->burn_in && machine->burn_in->state == BURN_IN_RUNNING)
        burn_in_break_off(machine->burn_in, "its file was written before the end");
    if (problem)
        machine_free(machine);
    else
        machine_derive(machine);
    return (Node){
        .name = name, .machine = problem ? NULL : machine, .reason = problem, .worst_share = NAN};
}

typedef struct {
    const char *folder;
    struct dirent **entries;
    Node *nodes;
    int count;
    atomic_int next;
} Folder;

static void read_nodes(void *context, int thread)
{
    (void)thread;
    Folder *folder = context;
    for (int i; (i = atomic_fetch_add(&folder->next, 1)) < folder->count;) {
        char file[PATH_MAX];
        FORMAT(file, "%s/%s", folder->folder, folder->entries[i]->d_name);
        folder->nodes[i] = read_node(file);
    }
}

static int is_snapshot(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && ends_with(entry->d_name, ".json");
}

Problem fleet_add_path(Fleet *fleet, const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_snapshot, versionsort);
    if (count < 0 && errno != ENOTDIR)
        return textf("cannot read %s: %s", path, strerror(errno));
    if (count < 0) {
        APPEND(fleet->nodes, fleet->count, read_node(path));
        return NULL;
    }
    /* A login node is shared, so only a few of its cores are taken. */
    enum { MOST_READERS = 4 };
    Folder folder = {path, entries, NEW(Node, count), count, 0};
    in_parallel((int)CLAMP(sysconf(_SC_NPROCESSORS_ONLN), 1, MOST_READERS), read_nodes, &folder);
    for (int i = 0; i < count; i++) {
        APPEND(fleet->nodes, fleet->count, folder.nodes[i]);
        free(entries[i]);
    }
    free(folder.nodes);
    free(entries);
    return count ? NULL : textf("%s holds no .json snapshots", path);
}

/* Nodes may share a name, as "localhost" does; one that starts with a dot would be hidden. */
static const char *unused_stem(json_t *taken, const char *name)
{
    char plain[NAME_MAX - 32];
    FORMAT(plain, "%s", name);
    for (char *at = plain; *at; at++)
        if (*at == '/' || (at == plain && *at == '.'))
            *at = '_';
    const char *stem = text_or(text_share(plain), "_");
    for (int number = 2; json_object_get(taken, stem); number++)
        stem = textf("%s~%d", plain, number);
    json_object_set_new(taken, stem, json_true());
    return stem;
}

Problem fleet_save(const Fleet *fleet, const char *folder)
{
    json_t *taken = json_object();
    Problem problem = NULL;
    for (int i = 0; i < fleet->count && !problem; i++) {
        const Node *node = &fleet->nodes[i];
        const char *reason = node->reason;
        Machine absent = {.notes = &reason, .note_count = reason != NULL};
        record_reset(host_fields, &absent.host);
        absent.host.name = node->name;
        const char *path = textf("%s/%s.json", folder, unused_stem(taken, node->name));
        make_parent_folders(path);
        Bytes bytes;
        FILE *out = bytes_open(&bytes);
        snapshot_write(out, node->machine ? node->machine : &absent, SNAPSHOT_READABLE, NULL);
        fclose(out);
        problem = file_replace(path, bytes);
        free(bytes.data);
    }
    json_decref(taken);
    return problem;
}

void fleet_free(Fleet *fleet)
{
    for (int i = 0; i < fleet->count; i++) {
        machine_free(fleet->nodes[i].machine);
        free(fleet->nodes[i].gpu_shares);
    }
    free(fleet->nodes);
    *fleet = (Fleet){0};
}

Verdict fleet_verdict(const Fleet *fleet)
{
    int counts[VERDICT_UNKNOWN + 1] = {0};
    for (int i = 0; i < fleet->count; i++)
        counts[fleet->nodes[i].verdict.status]++;
    return (Verdict){fleet->count ? fleet->nodes[0].verdict.status : VERDICT_UNKNOWN,
                     textf("%d node%s: %d critical, %d warning, %d unknown, %d ok", fleet->count,
                           plural(fleet->count), counts[VERDICT_CRITICAL], counts[VERDICT_WARNING],
                           counts[VERDICT_UNKNOWN], counts[VERDICT_OK])};
}

const char *fleet_bad_hosts(const Fleet *fleet)
{
    Hostlist bad = {0};
    for (int i = 0; i < fleet->count; i++)
        if (fleet->nodes[i].verdict.status != VERDICT_OK && is_host_name(fleet->nodes[i].name))
            APPEND(bad.names, bad.count, fleet->nodes[i].name);
    const char *text = hostlist_fold(bad);
    free(bad.names);
    return text;
}
