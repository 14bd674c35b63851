/* PCIe links that run below their width or generation, anywhere above a GPU. */
#include "base/memory.h"
#include "health/rules.h"
#include "model/product.h"
#include "model/route.h"

#include <stdlib.h>

static void explain_cells_crossing(Judge *judge, const Link *link)
{
    for (int i = 0; i < judge->cell_count; i++) {
        Cell *cell = &judge->cells[i];
        Route route;
        if (!cell->low)
            continue;
        route_of_result(judge->machine, cell->result, &route);
        for (int hop = 0; hop < route.hop_count; hop++)
            cell->explained |= route.hops[hop].link &&
                               link_shares_lanes(judge->machine, route.hops[hop].link, link);
    }
}

/* A cloud's smaller machines give every GPU fewer lanes than the card has, by design. */
static bool is_narrow_by_design(const Judge *judge, const Link *link)
{
    if (judge->machine->host.virtual_pci != ANSWER_YES || 2 * link->width < link->max_width)
        return false;
    for (int i = 0; i < judge->gpus.count; i++) {
        int gpu = judge->gpus.items[i], before = judge->in_baseline[gpu];
        const Link *now = machine_uplink(judge->machine, gpu),
                   *earlier = before == NO_DEVICE ? NULL : machine_uplink(judge->baseline, before);
        if ((now && now->width > link->width) || (earlier && earlier->width > link->width))
            return false;
    }
    return true;
}

typedef struct {
    DeviceList idle, in_lesser_slots;
    const Link *idle_link, *lesser_link;
} Remarks;

static void add_remark(DeviceList *list, const Link **example, const Link *link, DeviceList gpus)
{
    for (int i = 0; i < gpus.count; i++)
        add_device_once(list, gpus.items[i]);
    if (!*example)
        *example = link;
}

static void judge_link(Judge *judge, const Link *link, DeviceList gpus, Remarks *remarks)
{
    const Machine *machine = judge->machine;
    bool narrow = link->width > 0 && link->width<link->max_width, slow = link->generation> 0 &&
                  link->generation < link->max_generation;
    bool is_card = machine_is(machine, link->b, IS_ACCELERATOR);
    /* Desktop cards also drop lanes when idle. */
    bool dozing = !link->under_load && slow &&
                  (!narrow || product_lacks_peer_access(&machine->devices[gpus.items[0]]));
    bool by_design = narrow && !slow && is_narrow_by_design(judge, link);
    if (dozing)
        add_remark(&remarks->idle, &remarks->idle_link, link, gpus);
    else if (by_design ||
             (is_card && !narrow && !slow &&
              ((link->max_width > 0 && link->max_width < link->card_width) ||
               (link->max_generation > 0 && link->max_generation < link->card_generation))))
        add_remark(&remarks->in_lesser_slots, &remarks->lesser_link, link, gpus);
    if (dozing || !(narrow || slow))
        return;
    explain_cells_crossing(judge, link);
    if (by_design)
        return;

    DeviceList named = {0};
    for (int i = 0; i < gpus.count; i++)
        add_device_once(&named, gpus.items[i]);
    const char *subject = is_card ? textf("%s's PCIe link", names_of(judge, named))
                                  : textf("the PCIe link above %s (%s)", names_of(judge, named),
                                          device_place(machine, link->b));
    const char *state = narrow
                            ? textf("x%d of x%d", link->width, link->max_width)
                            : textf("generation %d of %d", link->generation, link->max_generation);
    report(judge, narrow ? "pcie-width" : "pcie-generation", SEVERITY_WARNING, named,
           textf("%s runs at %s", subject, state),
           textf("%s to %s%s: %s, read %s", device_place(machine, link->a),
                 device_place(machine, link->b),
                 is_card && machine->devices[link->b].pci
                     ? textf(" at %s", machine->devices[link->b].pci)
                     : "",
                 link_text(link), link->under_load ? "under load" : "while idle"));
}

void judge_pcie(Judge *judge)
{
    const Machine *machine = judge->machine;
    Remarks remarks = {0};
    for (int i = 0; i < machine->link_count; i++) {
        const Link *link = &machine->links[i];
        if (!link_is(link, HAS_LANES) || machine->devices[link->b].partition > 0 ||
            host_fabric_link(machine, link->b))
            continue;
        DeviceList gpus = gpus_below(machine, link);
        if (gpus.count)
            judge_link(judge, link, gpus, &remarks);
        free(gpus.items);
    }
    if (remarks.idle_link)
        report(judge, "pcie-idle", SEVERITY_INFO, remarks.idle,
               textf("%s: PCIe is idle, so its speed is not judged", names_of(judge, remarks.idle)),
               link_text(remarks.idle_link));
    const Link *lesser = remarks.lesser_link;
    if (lesser)
        report(judge, "pcie-slot", SEVERITY_INFO, remarks.in_lesser_slots,
               textf("%s: the slot offers less than the card can use",
                     names_of(judge, remarks.in_lesser_slots)),
               lesser->card_generation > 0
                   ? textf("%s, where the card has PCIe %d x%d", link_text(lesser),
                           lesser->card_generation, lesser->card_width)
                   : link_text(lesser));
}
