/* Two snapshots, compared. */
#include "ui/report/heatmap.h"
#include "ui/report/sections.h"

#include <math.h>
#include <stdlib.h>

static const char *snapshot_name(const Machine *machine)
{
    const char *name = text_or(
        text_join(text_or(machine->host.name, machine->host.source), " at ", machine->host.time),
        "an unnamed node");
    return machine->simulated ? textf("%s (simulated)", name) : name;
}

static void add_caveats(Block *facts, const Machine *before, const Machine *after)
{
    int *in_after = machine_match(before, after), shared = 0, resized = 0;
    for (int i = 0; i < before->result_count; i++) {
        const Result *own = &before->results[i],
                     *other = machine_counterpart(after, in_after, own->key);
        shared += other != NULL;
        resized += other && own->bytes > 0 && other->bytes > 0 &&
                   (own->bytes > 4 * other->bytes || other->bytes > 4 * own->bytes);
    }
    free(in_after);
    if (before->result_count + after->result_count > 2 * shared)
        block_add_fact(facts, "not compared",
                       textf("%d results only in the old, %d only in the new",
                             before->result_count - shared, after->result_count - shared));
    if (resized)
        block_add_fact(
            facts, "beware",
            textf("%d result%s used copies of a very different size", resized, plural(resized)));
}

void add_changes(Document *document, const Machine *before, const Machine *after,
                 ChangeList changes)
{
    document_add(document, BLOCK_TITLE,
                 changes.count ? textf("%d change%s", changes.count, plural(changes.count))
                               : "No changes beyond the noise");
    Block *facts = document_add(document, BLOCK_FACTS, NULL);
    block_add_fact(facts, "old", snapshot_name(before));
    block_add_fact(facts, "new", snapshot_name(after));
    add_caveats(facts, before, after);
    if (changes.count == 0)
        return;
    document_add(document, BLOCK_HEADING, "Changes");
    Block *table = document_add_table(
        document, (const char *[]){"kind", "subject", "property", "old", "new", "change", NULL});
    bool figures_changed = false;
    for (const Change *change = changes.items; change < changes.items + changes.count; change++) {
        const char *const texts[] = {change->kind, change->subject, change->property,
                                     change->before, change->after};
        for (int i = 0; i < table->columns - 1; i++)
            block_add(table, ROLE_TEXT, texts[i]);
        block_add(table, ROLE_WARNING,
                  isfinite(change->ratio) ? textf("%+.0f %%", 100 * (change->ratio - 1)) : "");
        figures_changed |= isfinite(change->ratio);
    }
    SeriesList list = series_list(after);
    for (int i = 0; i < list.count && figures_changed; i++) {
        Grid grid = grid_new(after, GRID_CHANGES, list.items[i], before);
        document_add_grid(document, &grid);
        grid_free(&grid);
    }
    free(list.items);
}
