#include "health/cell.h"

#include "base/memory.h"
#include "base/number.h"

#include <math.h>
#include <string.h>

double judged_figure(const Result *result, bool by_direction)
{
    double figure = result_figure(result);
    double share =
        figure > 0 && by_direction
            ? result->forward_gb_per_s / (result->forward_gb_per_s + result->reverse_gb_per_s)
            : NAN;
    return isnan(share) ? figure : 2 * share * figure;
}

bool cell_has_direction(const Cell *cell)
{
    return cell->result->key.mode == MODE_UNI || cell->by_direction;
}

Basis cell_basis(const Cell *cell)
{
    if (cell->short_of)
        return (Basis)__builtin_ctz(cell->short_of);
    /* A model's rate is a ceiling for an unknown slot, so siblings say more of a cell that passes.
     */
    static const Basis order[] = {BY_SIBLINGS, BY_DESIGN, BY_BASELINE, BY_FLEET};
    for (int i = 0; i < COUNT_OF(order); i++)
        if (cell->references[order[i]] > 0)
            return order[i];
    return BY_MODEL;
}

double cell_share(const Cell *cell)
{
    return cell->figure / cell->references[cell_basis(cell)];
}

const Cell *plainer_cell(const Cell *a, const Cell *b)
{
    if (!a || !b)
        return a ? a : b;
    if (a->result->key.mode != b->result->key.mode)
        return a->result->key.mode == MODE_UNI ? a : b;
    return cell_share(b) < cell_share(a) ? b : a;
}

bool cells_share_series(const Cell *a, const Cell *b)
{
    return a->category == b->category &&
           key_compare(&a->result->key, &b->result->key, IGNORE_DEVICES) == 0;
}

int compare_likeness(const void *left, const void *right)
{
    const Cell *first = left, *second = right;
    const Likeness *a = &first->like, *b = &second->like;
    const int orders[] = {key_compare(&first->result->key, &second->result->key, IGNORE_DEVICES),
                          COMPARE(first->category, second->category),
                          COMPARE(a->route, b->route),
                          COMPARE(a->src_kin, b->src_kin),
                          COMPARE(a->dst_kin, b->dst_kin),
                          COMPARE(a->across_sockets, b->across_sockets),
                          COMPARE(a->within_card, b->within_card),
                          COMPARE(a->hops, b->hops),
                          COMPARE(a->limit_gb_per_s, b->limit_gb_per_s),
                          COMPARE(a->bytes, b->bytes)};
    for (int i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return strcmp(text_or(a->class_name, ""), text_or(b->class_name, ""));
}

bool size_fills_route(int64_t bytes, double gb_per_s)
{
    /* No back end needs more, however fast the memory. */
    static const int64_t ALWAYS_ENOUGH = 256 * MIB;
    return bytes <= 0 || bytes >= ALWAYS_ENOUGH ||
           (double)bytes >= gb_per_s * 1e9 * limit(LIMIT_FILLING_SECONDS);
}
