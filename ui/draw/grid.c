#include "ui/draw/grid.h"

#include "base/memory.h"
#include "base/number.h"
#include "health/health.h"
#include "model/derive.h"
#include "model/diff.h"
#include "model/rates.h"

#include <math.h>
#include <stdlib.h>

Grid grid_new(const Machine *machine, GridKind kind, Series series, const Machine *before)
{
    static const DeviceTraits kinds[] = {HAS_PATHS, IS_ACCELERATOR, HAS_MEMORY, HAS_MEMORY};
    Grid grid = {.machine = machine,
                 .before = before,
                 .kind = kind,
                 .series = series,
                 .devices = machine_rows(machine, kinds[kind]),
                 .in_before = machine_match(machine, before)};
    if (kind == GRID_FIGURES)
        grid.summary = series_summary(machine, series);
    return grid;
}

void grid_free(Grid *grid)
{
    free(grid->devices.items);
    free(grid->in_before);
}

static GridCell plain_cell(const char *text, Role role)
{
    return (GridCell){.text = text, .role = role, .level = NAN, .share = NAN};
}

static GridCell shaded_cell(const char *text, double level)
{
    return (GridCell){.text = text, .role = heat_role(level), .level = level, .share = NAN};
}

/* A far path is no fault, so classes fade to grey and keep clear of the alarming colours. */
static Role class_role(const char *class_name)
{
    enum { BEST = ROLE_HEAT + HEAT_STEPS - 1, GREY = ROLE_CHANGE + CHANGE_STEPS / 2 };
    static const int roles[CLASS_RANKS] = {BEST,     GREY + 3, GREY + 2, GREY + 1,
                                           GREY + 1, GREY + 1, GREY};
    return (Role)roles[class_rank(class_name)];
}

static GridCell class_cell(const Grid *grid, int src, int dst)
{
    const char *class_name = machine_path(grid->machine, src, dst)->class_name;
    if (src == dst || !class_name)
        return plain_cell(src == dst ? "X" : "?", ROLE_EMPTY);
    GridCell cell = plain_cell(class_name, class_role(class_name));
    cell.level = 1 - (double)class_rank(class_name) / CLASS_RANKS;
    return cell;
}

static GridCell peer_cell(const Grid *grid, int src, int dst)
{
    Answer out = machine_path(grid->machine, src, dst)->peer_access,
           back = machine_path(grid->machine, dst, src)->peer_access;
    if (src == dst || !out)
        return plain_cell(src == dst ? "X" : "?", ROLE_EMPTY);
    if (out == ANSWER_YES)
        return back == ANSWER_NO ? shaded_cell("->", 0.55) : shaded_cell(back ? "both" : "yes", 1);
    return back == ANSWER_YES ? shaded_cell("<-", 0.55) : shaded_cell("none", 0.3);
}

static double top_of_scale(const Grid *grid)
{
    double top = NAN;
    for (int category = 0; category < CATEGORY_COUNT; category++)
        if (category != WITHIN_GPU)
            top = fmax(top, grid->summary.most[category]);
    return isnan(top) ? grid->summary.most[WITHIN_GPU] : top;
}

/* A far NUMA node is slower by design, so it is held only against those as far. */
static double best_at_distance(const Grid *grid, const Result *result)
{
    const Machine *machine = grid->machine;
    const int *nodes = grid->devices.items;
    int distance = machine_path(machine, result->key.src, result->key.dst)->distance, count = 0;
    while (count < grid->devices.count && machine_is(machine, nodes[count], IS_HOST))
        count++;
    double best = result_figure(result);
    for (int i = 0; i < count * count && count <= 32; i++) {
        int src = nodes[i / count], dst = nodes[i % count];
        if ((src == dst) != (result->key.src == result->key.dst) ||
            machine_path(machine, src, dst)->distance != distance)
            continue;
        double figure = result_figure(series_result(machine, grid->series, src, dst));
        best = test_is(result->key.test, LOWER_IS_BETTER) ? fmin(best, figure) : fmax(best, figure);
    }
    return best;
}

static GridCell figure_cell(const Grid *grid, const Result *result)
{
    static const char *const failures[] = {"?", "n/a", "FAIL", "HUNG"};
    double figure = result_figure(result);
    if (!result || isnan(figure))
        return plain_cell(result ? failures[result->status] : "·",
                          result && status_is_failure(result->status) ? ROLE_HEAT : ROLE_EMPTY);
    Category category = category_of(grid->machine, result->key.src, result->key.dst);
    double share = figure / expected_rate(grid->machine, result),
           level = isfinite(share) ? share : figure / grid->summary.most[category];
    if (category == CPU_TO_CPU && !grid->absolute) {
        double best = best_at_distance(grid, result);
        level = fmin(figure, best) / fmax(figure, best);
    } else if (test_is(result->key.test, LOWER_IS_BETTER))
        level = grid->absolute ? 1 - figure / top_of_scale(grid) * 0.95
                               : grid->summary.least[category] / figure;
    else if (grid->absolute)
        level = figure / top_of_scale(grid);
    else if (test_kinds[result->key.test].expected == EXPECT_UP_TO_ROUTE_RATE)
        level = figure / grid->summary.most[category];
    GridCell cell = shaded_cell(figure_text(figure), isfinite(level) ? level : 0);
    cell.share = isfinite(share) ? share : NAN;
    if (grid->absolute && category == WITHIN_GPU)
        cell = plain_cell(cell.text, ROLE_EMPTY);
    if (result_is_staged(grid->machine, result))
        cell.mark = 'h';
    return cell;
}

static GridCell change_cell(const Grid *grid, const Result *after)
{
    static const double bounds[CHANGE_STEPS - 1] = {0.6, 0.85, 1, 1, 1.15, 1.5};
    bool known = after && grid->in_before[after->key.src] != NO_DEVICE &&
                 grid->in_before[after->key.dst] != NO_DEVICE;
    const Result *before =
        known ? series_result(grid->before, grid->series, grid->in_before[after->key.src],
                              grid->in_before[after->key.dst])
              : NULL;
    double ratio = result_figure(after) / result_figure(before);
    if (!after || !isfinite(ratio))
        return after && !isnan(result_figure(after)) ? plain_cell("new", ROLE_EMPTY)
                                                     : figure_cell(grid, after);
    if (!differs_beyond_noise(before, after))
        return plain_cell("=", ROLE_CHANGE + CHANGE_STEPS / 2);
    double gain = test_is(after->key.test, LOWER_IS_BETTER) ? 1 / ratio : ratio;
    int step = 0;
    while (step < CHANGE_STEPS - 1 && gain > bounds[step])
        step++;
    GridCell cell =
        plain_cell(textf("%+.0f%%", fmin(100 * (ratio - 1), 999)), (Role)(ROLE_CHANGE + step));
    cell.level = (double)step / (CHANGE_STEPS - 1);
    return cell;
}

GridCell grid_cell(const Grid *grid, int src, int dst)
{
    if (grid->kind == GRID_PEERS)
        return peer_cell(grid, src, dst);
    const Result *result =
        grid->kind == GRID_CLASSES ? NULL : series_result(grid->machine, grid->series, src, dst);
    GridCell cell = grid->kind == GRID_CLASSES
                        ? class_cell(grid, src, dst)
                        : (grid->kind == GRID_FIGURES ? figure_cell : change_cell)(grid, result);
    cell.result = result;
    bool can_be_marked =
        grid->kind != GRID_CHANGES && result && test_is(grid->series.test, COPIES_IN_BULK);
    const Finding *finding =
        can_be_marked ? finding_for_cell(grid->machine, src, dst, result->key.mode) : NULL;
    if (finding)
        cell.mark = '!';
    return cell;
}

const char *grid_title(const Grid *grid)
{
    if (grid->kind == GRID_CLASSES)
        return "Paths";
    if (grid->kind == GRID_PEERS)
        return textf("Peer access: %s", peer_summary_names[peer_summary(grid->machine)]);
    if (grid->kind == GRID_CHANGES)
        return textf("Change: %s", series_title(grid->series));
    return textf("%s (%s)", series_title(grid->series), series_unit(grid->series));
}

static void add_item(Legend *legend, const char *text, Role role, double level)
{
    if (legend->count == MOST_LEGEND_ITEMS)
        return;
    legend->items[legend->count].text = text;
    legend->items[legend->count].role = role;
    legend->items[legend->count++].level = level;
}

Legend heat_legend(const char *low, const char *high)
{
    Legend legend = {0};
    add_item(&legend, textf("%s ", low), ROLE_MUTED, NAN);
    for (int step = 0; step < HEAT_STEPS; step++)
        add_item(&legend, " ", (Role)(ROLE_HEAT + step), (step + 0.5) / HEAT_STEPS);
    add_item(&legend, textf(" %s", high), ROLE_MUTED, NAN);
    return legend;
}

static Legend figure_legend(const Grid *grid)
{
    bool expected = false, staged = false;
    for (int i = 0; i < LESSER(grid->machine->result_count, 4096); i++) {
        const Result *result = &grid->machine->results[i];
        expected |= expected_rate(grid->machine, result) > 0;
        staged |=
            result_is_staged(grid->machine, result) &&
            series_result(grid->machine, grid->series, result->key.src, result->key.dst) == result;
    }
    expected = (expected || grid->machine->result_count == 0) &&
               test_kinds[grid->series.test].expected == EXPECT_ROUTE_RATE;
    const char *top = textf("%s %s", figure_text(top_of_scale(grid)), series_unit(grid->series));
    Legend legend =
        heat_legend("0", expected ? "100 % of expected" : "100 % of the best of its kind");
    if (test_is(grid->series.test, LOWER_IS_BETTER))
        legend = grid->absolute ? heat_legend(top, "0")
                                : heat_legend("slower", "the quickest of its kind");
    else if (grid->absolute)
        legend = heat_legend("0", top);
    if (staged)
        add_item(&legend, "  h via host", ROLE_MUTED, NAN);
    if (grid->machine->finding_count && grid->machine->findings->severity != SEVERITY_INFO)
        add_item(&legend, "  ! finding", ROLE_MUTED, NAN);
    return legend;
}

/* Only the fabrics that this machine has, as all of them would not fit. */
static void add_fabrics(Legend *legend, const Machine *machine)
{
    bool seen[LINK_KIND_COUNT] = {false};
    DeviceList ends = machine_list(machine, IS_ACCELERATOR);
    for (int i = 0; i < ends.count; i++)
        for (int other = 0; other < machine->device_count; other++)
            seen[machine_path(machine, ends.items[i], other)->medium] = true;
    free(ends.items);
    const char *names = NULL, *example = NULL;
    for (LinkKind kind = 0; kind < LINK_KIND_COUNT; kind++) {
        if (!seen[kind] || !link_kind_is(kind, IS_FABRIC))
            continue;
        example = class_over(kind, 1);
        names = text_join(
            names, " ",
            textf("%s%s", link_kind_class(kind), link_kind_is(kind, COUNTS_IN_CLASS) ? "#" : ""));
    }
    if (names)
        add_item(legend, textf(" %s ", names), class_role(example), NAN);
}

Legend grid_legend(const Grid *grid)
{
    static const char *const classes[] = {"PIX", "PXB", "PHB", "NODE", "SYS"};
    Legend legend = {0};
    if (grid->kind == GRID_FIGURES)
        return figure_legend(grid);
    if (grid->kind == GRID_PEERS) {
        add_item(&legend, "-> only the row reaches the column's memory; <- only the reverse",
                 ROLE_MUTED, NAN);
    } else if (grid->kind == GRID_CLASSES) {
        add_item(&legend, "closest ", ROLE_MUTED, NAN);
        add_fabrics(&legend, grid->machine);
        for (int i = 0; i < COUNT_OF(classes); i++)
            add_item(&legend, textf(" %s ", classes[i]), class_role(classes[i]), NAN);
        add_item(&legend, " farthest", ROLE_MUTED, NAN);
    } else {
        add_item(&legend, "worse ", ROLE_MUTED, NAN);
        for (int step = 0; step < CHANGE_STEPS; step++)
            add_item(&legend, "  ", (Role)(ROLE_CHANGE + step), (double)step / (CHANGE_STEPS - 1));
        add_item(&legend, " better than before;  = within the noise", ROLE_MUTED, NAN);
    }
    return legend;
}

int legend_draw(Pane pane, const Legend *legend)
{
    int x = 0;
    for (int i = 0; i < legend->count; i++) {
        if (pane.canvas->colourless && !isnan(legend->items[i].level))
            pane_put(pane, x++, 0, level_character(legend->items[i].level), ROLE_TEXT);
        else
            x = pane_text(pane, x, 0, legend->items[i].role, legend->items[i].text);
    }
    return x;
}

void grid_cell_draw(Pane pane, const GridCell *cell)
{
    enum { NARROWEST_TEXT = 4, ROOMY = 8 };
    Pen pen = cell->role | (cell->mark == '!' ? BOLD : 0);
    bool by_character = pane.canvas->colourless && !isnan(cell->level);
    pane_fill(pane, ' ', cell->role);
    if (pane.width < NARROWEST_TEXT) {
        if (by_character)
            pane_fill(pane, level_character(cell->level), pen);
        if (cell->mark == '!' || (isnan(cell->level) && cell->role != ROLE_EMPTY))
            pane_put(pane, 0, 0, cell->mark == '!' ? '!' : (uint32_t)cell->text[0] & 0x7f, pen);
        return;
    }
    int length = utf8_length(cell->text), row = (pane.height - 1) / 2;
    int x =
        pane.width >= ROOMY ? (pane.width - length + 1) / 2 : GREATER(0, pane.width - 1 - length);
    x = pane_text(pane, x, row, pen, cell->text);
    if (cell->mark)
        pane_put(pane, x, row, (uint32_t)cell->mark, pen);
}

GridCell fleet_cell(const Node *node, int gpu)
{
    if (gpu >= node->gpu_count || isnan(node->gpu_shares[gpu]))
        return plain_cell(gpu < node->gpu_count ? "?" : "", ROLE_EMPTY);
    GridCell cell =
        shaded_cell(textf("%.0f", fmin(100 * node->gpu_shares[gpu], 999)), node->gpu_shares[gpu]);
    int device = machine_find_numbered(node->machine, IS_ACCELERATOR, gpu);
    for (int i = 0; i < node->machine->finding_count; i++)
        if (node->machine->findings[i].severity != SEVERITY_INFO &&
            finding_names(&node->machine->findings[i], device))
            cell.mark = '!';
    return cell;
}
