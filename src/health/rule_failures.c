/* Copies that corrupted data, hung or failed. */
#include "base/memory.h"
#include "health/rules.h"

#include <stdlib.h>
#include <string.h>

typedef enum { NO_FAILURE, CORRUPTION, HANG, FABRIC_DOWN, OTHER_FAILURE } Failure;

static Failure failure_of(const Machine *machine, const Result *result)
{
    if (machine->devices[result->key.src].state == STATE_LOST ||
        machine->devices[result->key.dst].state == STATE_LOST)
        return NO_FAILURE;
    if (result->verified == ANSWER_NO)
        return CORRUPTION;
    if (result->status == STATUS_TIMEOUT)
        return HANG;
    if (result->status != STATUS_FAILED)
        return NO_FAILURE;
    return result->cause == CAUSE_FABRIC_NOT_READY ? FABRIC_DOWN : OTHER_FAILURE;
}

/*
 * A GPU that fails by itself or with the host is to blame for its pairs too. Of the pairs that
 * remain, one GPU is blamed if it is in them all; otherwise each GPU in them is.
 */
static DeviceList find_culprits(const Judge *judge, const Result *const *bad, int count)
{
    const Machine *machine = judge->machine;
    DeviceList culprits = {0}, involved = {0};
    /* Cells near the host come first: a far node's data may pass through another GPU. */
    for (int far = 0; far < 2; far++) {
        for (int i = 0; i < count; i++) {
            Category category = category_of(machine, bad[i]->key.src, bad[i]->key.dst);
            int own = category == CPU_TO_GPU ? bad[i]->key.dst : bad[i]->key.src,
                other = bad[i]->key.src + bad[i]->key.dst - own;
            bool near = other == own || other == machine->devices[own].closest_numa;
            if (category != GPU_TO_GPU && near != far &&
                !result_involves(machine, bad[i], culprits))
                add_device_once(&culprits, own);
        }
    }
    int *cells = NEW(int, machine->device_count), remaining = 0;
    for (int i = 0; i < count; i++) {
        if (result_involves(machine, bad[i], culprits))
            continue;
        remaining++;
        cells[bad[i]->key.src]++;
        cells[bad[i]->key.dst]++;
        add_device_once(&involved, bad[i]->key.src);
        add_device_once(&involved, bad[i]->key.dst);
    }
    bool one_in_all = false;
    for (int i = 0; i < involved.count; i++)
        one_in_all |= cells[involved.items[i]] == remaining;
    for (int i = 0; i < involved.count; i++)
        if (!one_in_all || cells[involved.items[i]] == remaining)
            add_device_once(&culprits, involved.items[i]);
    free(cells);
    free(involved.items);
    return culprits;
}

static void judge_failure(Judge *judge, Failure failure, const char *code, const char *what)
{
    const Machine *machine = judge->machine;
    const Result **bad = NULL;
    int count = 0;
    bool only_peers = true;
    for (int i = 0; i < machine->result_count; i++) {
        if (failure_of(machine, &machine->results[i]) != failure)
            continue;
        APPEND(bad, count, &machine->results[i]);
        only_peers &= machine->results[i].key.peer == ANSWER_YES;
    }
    if (count == 0)
        return;
    DeviceList culprits = find_culprits(judge, bad, count);
    const char *evidence = textf(
        "%d cell%s, first %s -> %s: %s", count, plural(count), machine_id(machine, bad[0]->key.src),
        machine_id(machine, bad[0]->key.dst), text_or(bad[0]->reason, "no reason was given"));
    if (only_peers)
        evidence =
            textf("%s. Only peer copies do so; %s", evidence, peer_evidence(judge, culprits));
    report(judge, code, SEVERITY_CRITICAL, culprits,
           textf("%s: %s", names_of(judge, culprits), what), evidence);
    free(bad);
}

void judge_failures(Judge *judge)
{
    judge_failure(judge, CORRUPTION, "data-corruption", "copied data arrived corrupt");
    judge_failure(judge, HANG, "hang", "copies did not finish");
    judge_failure(judge, FABRIC_DOWN, "fabric-not-ready", "the NVSwitch fabric is not ready");
    judge_failure(judge, OTHER_FAILURE, "copy-failed", "copies failed");
}
