/* The lines under a matrix that explain the cell under the cursor. */
#include "base/number.h"
#include "model/rates.h"
#include "ui/draw/describe.h"
#include "ui/explorer/views/views.h"

#include <string.h>

enum { LABEL_WIDTH = 8 };

typedef struct {
    Pane pane;
    int row;
} Lines;

/* A line wraps only where there are rows to spare. */
static void add_line(Lines *lines, const char *label, Pen pen, const char *text)
{
    if (!text)
        return;
    pane_text(lines->pane, 0, lines->row, ROLE_MUTED, label);
    if (lines->pane.height > DETAIL_ROWS + 1) {
        lines->row += pane_wrap(lines->pane, LABEL_WIDTH, lines->row, pen, text);
        return;
    }
    pane_text(lines->pane, LABEL_WIDTH, lines->row++, pen, text);
}

static void add_device(Lines *lines, const Machine *machine, int index)
{
    const Device *device = &machine->devices[index];
    add_line(lines, device->id, ROLE_TEXT,
             text_or(text_join(describe_device(machine, index), ", ", device->pci),
                     "nothing more is known"));
    add_line(lines, "", device->state > STATE_READY ? ROLE_WARNING : ROLE_MUTED, device->reason);
}

static void add_headline(Lines *lines, const char *subject, Pen pen, const char *figure,
                         const char *remark)
{
    int x = pane_text(lines->pane, 0, lines->row, ROLE_ACCENT | BOLD, subject);
    x = pane_text(lines->pane, x + 2, lines->row, pen, figure);
    /* The part in brackets is the first to go when the line is too short. */
    if (remark && x + 2 + utf8_length(remark) > lines->pane.width)
        remark = textf("%.*s", (int)strcspn(remark, "("), remark);
    pane_text(lines->pane, x + 2, lines->row++, ROLE_TEXT, remark);
}

static void add_route(Lines *lines, const Machine *machine, const Result *cell)
{
    Route route;
    route_of_result(machine, cell, &route);
    if (route.known)
        add_line(lines, "route", ROLE_TEXT, route_text(machine, &route));
}

static void add_path(Lines *lines, const Screen *screen, const Grid *grid)
{
    const Machine *machine = screen->machine;
    const Path *path = machine_path(machine, screen->src, screen->dst);
    Result cell =
        result_blank((CellKey){.test = TEST_BANDWIDTH, .src = screen->src, .dst = screen->dst});
    const char *class_text =
        path->class_name ? textf("%s, %s", path->class_name, class_meaning(path->class_name))
                         : "the path is not known";
    add_headline(lines, key_text(machine, &cell.key), ROLE_TEXT, class_text,
                 path->distance > 0 ? textf("distance %d", path->distance) : NULL);
    if (grid->kind == GRID_PEERS || path->peer_access == ANSWER_NO) {
        const char *const answers[] = {"not known", text_join("no", ": ", path->peer_reason),
                                       "yes"};
        add_line(lines, "access", path->peer_access == ANSWER_NO ? ROLE_WARNING : ROLE_TEXT,
                 answers[path->peer_access]);
    }
    const char *iommu = machine->devices[screen->src].iommu;
    if (grid->kind == GRID_PEERS && iommu)
        add_line(lines, "IOMMU", ROLE_TEXT, iommu);
    add_route(lines, machine, &cell);
    const char *expectation = describe_expectation(machine, &cell);
    add_line(lines, "rate", ROLE_TEXT,
             expectation && path->origin == ORIGIN_ASSUMED
                 ? textf("%s, assumed from the product", expectation)
                 : expectation);
    add_device(lines, machine, screen->dst);
}

static void add_history(Lines *lines, const History *history)
{
    if (!history)
        return;
    const char *text =
        textf("%d run%s, %s to %s, %d failed", history->runs, plural(history->runs),
              figure_text(history->least), figure_text(history->most), history->failures);
    int x = LABEL_WIDTH + utf8_length(text) + 2;
    pane_sparkline(pane_part(lines->pane, x, lines->row,
                             LESSER(lines->pane.width - x, history->figures.count), 1),
                   history->figures.values, history->figures.count, history->most, ROLE_ACCENT);
    add_line(lines, "history", history->failures ? ROLE_WARNING : ROLE_TEXT, text);
}

static void add_change(Lines *lines, const Grid *grid, const Result *after)
{
    int src = grid->in_before[after->key.src], dst = grid->in_before[after->key.dst];
    const Result *before = src == NO_DEVICE || dst == NO_DEVICE
                               ? NULL
                               : series_result(grid->before, grid->series, src, dst);
    add_line(lines, "before", ROLE_TEXT, before ? describe_figure(before) : "not measured");
}

static void add_result(Lines *lines, const Screen *screen, const Grid *grid)
{
    const Machine *machine = screen->machine;
    const Result *result = series_result(machine, grid->series, screen->src, screen->dst);
    Result cell = result ? *result
                         : result_blank((CellKey){.test = grid->series.test,
                                                  .src = screen->src,
                                                  .dst = screen->dst,
                                                  .mode = grid->series.mode,
                                                  .engine = grid->series.engine});
    const char *pair = key_text(machine, &cell.key);
    if (!result)
        add_headline(lines, pair, ROLE_MUTED,
                     screen->doing         ? "no figure yet"
                     : machine->measurable ? "press Enter to measure"
                                           : "no figure",
                     describe_expectation(machine, &cell));
    else if (result->status != STATUS_OK)
        add_headline(lines, pair,
                     result->status == STATUS_SKIPPED ? ROLE_MUTED : ROLE_CRITICAL | BOLD,
                     status_names[result->status], NULL);
    else
        add_headline(lines, pair, ROLE_TEXT | BOLD, describe_figure(result),
                     describe_expectation(machine, result));
    add_line(lines, "why", ROLE_TEXT, cell.reason);
    if (result && grid->kind == GRID_CHANGES)
        add_change(lines, grid, result);
    if (result && result->key.pattern && result->status == STATUS_OK)
        add_line(lines, "total", ROLE_TEXT,
                 text_join(textf("%s GB/s", figure_text(concurrent_total(machine, result))),
                           "; limit: ", result->limited_by));
    const History *history = result ? history_of(screen->history, &result->key) : NULL;
    add_history(lines, history);
    if (result && result->status == STATUS_OK && !history)
        add_line(lines, "method", ROLE_TEXT, describe_method(machine, result));
    add_route(lines, machine, &cell);
}

/* It takes the last row if no other is free. */
static void add_finding(Lines *lines, const Finding *finding)
{
    if (!finding)
        return;
    lines->row = LESSER(lines->row, lines->pane.height - 1);
    pane_fill(pane_below(lines->pane, lines->row), ' ', ROLE_TEXT);
    add_line(lines, "finding", severity_role(finding->severity),
             text_join(finding->message, ". ", finding->action));
}

int draw_detail(const Screen *screen, const Grid *grid, Pane pane)
{
    Lines lines = {pane, 0};
    bool has_src = position_in(grid->devices, screen->src) != ON_LABELS,
         has_dst = position_in(grid->devices, screen->dst) != ON_LABELS;
    bool of_paths = grid->kind == GRID_CLASSES || grid->kind == GRID_PEERS;
    if (!has_src && !has_dst) {
        add_line(&lines, "all", ROLE_TEXT, "every pair");
    } else if (!has_src || !has_dst || (of_paths && screen->src == screen->dst)) {
        int index = has_src ? screen->src : screen->dst;
        const Device *device = &screen->machine->devices[index];
        add_device(&lines, screen->machine, index);
        add_line(&lines, "fabric", ROLE_TEXT, describe_fabric(screen->machine, index));
        add_line(&lines, "closest", ROLE_TEXT,
                 text_join(machine_id(screen->machine, device->closest_numa), ", ",
                           machine_id(screen->machine, device->closest_nic)));
    } else {
        (of_paths ? add_path : add_result)(&lines, screen, grid);
        const Finding *finding = finding_for_cell(screen->machine, screen->src, screen->dst);
        add_finding(&lines, finding);
    }
    return lines.row;
}
