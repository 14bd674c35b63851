/* Error counters that rose while the links were watched. */
#include "base/duration.h"
#include "base/number.h"
#include "health/rule.h"
#include "model/link_errors.h"
#include "model/route.h"

#include <math.h>

static const FindingKind kinds[] = {
    {.code = "link-errors",
     SCOPE_ANY_CELL,
     CLAIM_BIT(CLAIM_ERROR_COUNTERS),
     {"The link is marginal, and is sending data again to make up for it.",
      "Power-cycle the node and watch the counts in the Live view; if they rise again, have the "
      "link's parts reseated."},
     .on_card = {.action =
                     "Reseat the card, riser or bridge, and watch the counts in the Live view."},
     .on_board = {.action = "Power-cycle the node and watch the counts in the Live view; if they "
                            "rise again, have the module reseated or replaced."}},
    {0},
};

static bool too_many(const Judge *judge, int64_t count, double in_a_run, double a_second)
{
    if (judge->policy->error_count != UNKNOWN)
        return count >= GREATER(judge->policy->error_count, 1);
    return (double)count >= fmax(in_a_run, a_second * judge->machine->host.watched_seconds);
}

/* One counter holds the errors of its fabric and of a host link that is not PCIe. */
static const char *fabrics_of(const Machine *machine, int device)
{
    Link peers = fabric_total(machine, device);
    const Link *host = host_fabric_link(machine, device);
    return text_or(text_join(peers.kind ? link_kind_title(peers.kind) : NULL, " or ",
                             host && host->kind != peers.kind ? link_kind_title(host->kind) : NULL),
                   "fabric");
}

static void judge_errors(Judge *judge)
{
    const Machine *machine = judge->machine;
    for (int i = 0; i < machine->device_count; i++) {
        const Device *device = &machine->devices[i];
        int64_t corrections = GREATER(device->new_fabric_corrections, 0);
        const char *evidence = NULL;
        if (too_many(judge, device->new_pcie_errors, limit(LIMIT_PCIE_ERRORS),
                     limit(LIMIT_PCIE_ERRORS_A_SECOND)))
            evidence = textf("%lld new PCIe errors", (long long)device->new_pcie_errors);
        if (too_many(judge, device->new_fabric_errors - corrections, limit(LIMIT_FABRIC_ERRORS),
                     0) ||
            too_many(judge, corrections, limit(LIMIT_CORRECTIONS_A_SECOND),
                     limit(LIMIT_CORRECTIONS_A_SECOND)))
            evidence =
                text_join(evidence, ", ",
                          textf("%lld new %s error%s", (long long)device->new_fabric_errors,
                                fabrics_of(machine, i), device->new_fabric_errors == 1 ? "" : "s"));
        if (evidence && machine->host.watched_seconds > 0)
            evidence = textf("%s in %s", evidence, duration_text(machine->host.watched_seconds));
        if (evidence)
            evidence =
                text_join(evidence, ": ", worst_links_text(machine, i, device->new_link_errors));
        if (evidence && card_of(machine, i) == i)
            report(judge, kinds, SEVERITY_WARNING, one_device(i),
                   textf("%s's link errors rose during the test", device_place(machine, i)),
                   evidence);
    }
}

const Rule errors_rule = {.kinds = kinds, .judge = judge_errors};
