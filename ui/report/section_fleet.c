/* Many nodes, worst first. */
#include "ui/report/sections.h"

#include "base/memory.h"
#include "base/number.h"
#include "ui/draw/describe.h"

#include <stdlib.h>

enum { MOST_GOOD_NODES = 16 };

static void add_groups(Document *document, const Fleet *fleet)
{
    const char **groups = NULL;
    int *sizes = NEW(int, fleet->count), count = 0;
    for (int i = 0; i < fleet->count; i++) {
        int at = 0;
        while (at < count && groups[at] != fleet->nodes[i].group)
            at++;
        if (at == count)
            APPEND(groups, count, fleet->nodes[i].group);
        sizes[at]++;
    }
    Block *facts = document_add(document, BLOCK_FACTS, NULL);
    for (int i = 0; i < count; i++)
        block_add_fact(facts, textf("%d node%s", sizes[i], plural(sizes[i])), groups[i]);
    free(groups);
    free(sizes);
}

static void add_heatmap(Document *document, const Fleet *fleet, int shown)
{
    int gpus = 0;
    for (int i = 0; i < shown; i++)
        gpus = GREATER(gpus, fleet->nodes[i].gpu_count);
    if (gpus == 0)
        return;
    document_add(document, BLOCK_HEADING,
                 textf("Each GPU against the median of its group (%%)%s",
                       fleet->simulated ? ", simulated" : ""));
    Block *heatmap = document_add(document, BLOCK_HEATMAP, NULL);
    heatmap->columns = gpus + 1;
    heatmap->legend = FLEET_LEGEND;
    block_add(heatmap, ROLE_MUTED, "node");
    for (int gpu = 0; gpu < gpus; gpu++)
        block_add(heatmap, ROLE_TEXT, textf("gpu%d", gpu));
    for (int i = 0; i < shown; i++) {
        block_add(heatmap, ROLE_TEXT, fleet->nodes[i].name);
        for (int gpu = 0; gpu < gpus; gpu++)
            APPEND(heatmap->cells, heatmap->cell_count, fleet_cell(&fleet->nodes[i], gpu));
    }
}

void add_fleet(Document *document, const Fleet *fleet, bool everyone)
{
    Verdict verdict = fleet_verdict(fleet);
    const char *title = textf("GPUTOPO %s - %s%s", verdict_titles[verdict.status], verdict.summary,
                              fleet->simulated ? " (simulated)" : "");
    document_add(document, BLOCK_TITLE, title)->role = verdict_role(verdict.status);
    add_groups(document, fleet);
    int shown = 0;
    while (shown < fleet->count && fleet->nodes[shown].verdict.status != VERDICT_OK)
        shown++;
    shown = everyone ? fleet->count : LESSER(fleet->count, shown + MOST_GOOD_NODES);
    document_add(document, BLOCK_HEADING, "Nodes");
    Block *table =
        document_add_table(document, (const char *[]){"node", "status", "summary", NULL});
    for (const Node *node = fleet->nodes; node < fleet->nodes + shown; node++) {
        block_add(table, ROLE_TEXT, node->name);
        block_add(table, verdict_role(node->verdict.status), verdict_names[node->verdict.status]);
        block_add(table, ROLE_TEXT, node->verdict.summary);
    }
    if (shown < fleet->count)
        document_say(document, ROLE_MUTED, textf("and %d more that are ok", fleet->count - shown));
    add_heatmap(document, fleet, shown);
    const char *bad = fleet_bad_hosts(fleet);
    if (bad) {
        document_add(document, BLOCK_HEADING, "Host list of the nodes that are not ok");
        document_say(document, ROLE_TEXT, bad);
    }
}
