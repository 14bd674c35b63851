/* How a node differs from its group in other things than speed. */
#include "health/rule.h"
#include "model/diff.h"

#include <stdlib.h>

enum { TOPOLOGY, DRIVER };

static const FindingKind kinds[] = {
    [TOPOLOGY] = {.code = "topology-differs",
                  SCOPE_NO_CELLS,
                  0,
                  {"A device or link is missing, or is placed differently.",
                   "Compare it with a good node using gputopo diff."}},
    [DRIVER] = {.code = "driver-differs",
                SCOPE_NO_CELLS,
                0,
                {"The node missed an upgrade, or got one early.",
                 "Install the same driver as on the other nodes."}},
    {0},
};

static const char *layout_evidence(const Machine *own, const Machine *usual)
{
    ChangeList changes = machine_diff(usual, own);
    const char *evidence = "it lists its devices differently";
    for (int i = changes.count - 1; i >= 0; i--) {
        const Change *change = &changes.items[i];
        if (text_equal(change->property, "presence") || text_equal(change->property, "class") ||
            text_equal(change->kind, "link"))
            evidence =
                textf("%s: %s here, %s on most", change->subject, change->after, change->before);
    }
    free(changes.items);
    return evidence;
}

static void judge_fleet(Judge *judge)
{
    const FleetReference *fleet = judge->criteria.fleet;
    const char *driver = machine_driver(judge->machine);
    if (!fleet)
        return;
    if (fleet->layout_differs)
        report(judge, &kinds[TOPOLOGY], SEVERITY_WARNING, (DeviceList){0},
               "its topology differs from its group's",
               layout_evidence(judge->machine, fleet->median));
    if (driver && fleet->driver && !text_equal(driver, fleet->driver))
        report(
            judge, &kinds[DRIVER], SEVERITY_WARNING, (DeviceList){0},
            textf("its driver is %s, its group's %s", driver, fleet->driver),
            textf("%d of %d nodes run %s", fleet->nodes_with_driver, fleet->nodes, fleet->driver));
}

const Rule fleet_rule = {.kinds = kinds, .judge = judge_fleet};
