#include "health/health.h"

#include "base/memory.h"
#include "base/number.h"
#include "health/rules.h"
#include "model/derive.h"
#include "model/product.h"
#include "model/route.h"

#include <stdlib.h>

void report(Judge *judge, const char *code, Severity severity, DeviceList devices,
            const char *message, const char *evidence)
{
    APPEND(judge->findings, judge->finding_count,
           finding_make(code, severity, devices, message, evidence));
}

bool list_has(DeviceList list, int device)
{
    for (int i = 0; i < list.count; i++)
        if (list.items[i] == device)
            return true;
    return false;
}

bool result_involves(const Machine *machine, const Result *result, DeviceList devices)
{
    bool involved = list_has(devices, result->key.src) || list_has(devices, result->key.dst);
    if (involved || devices.count == 0)
        return involved;
    const Result ways[] = {*result, result_mirrored(result)};
    for (int way = 0; way <= (result->key.mode == MODE_BI); way++) {
        Route route;
        route_of_result(machine, &ways[way], &route);
        for (int i = 0; i < route.hop_count; i++)
            involved |= machine_is(machine, route.hops[i].to, IS_ACCELERATOR) &&
                        list_has(devices, route.hops[i].to);
    }
    return involved;
}

void add_device_once(DeviceList *list, int device)
{
    if (!list_has(*list, device))
        APPEND(list->items, list->count, device);
}

DeviceList one_device(int device)
{
    DeviceList list = {0};
    add_device_once(&list, device);
    return list;
}

const char *names_of(const Judge *judge, DeviceList list)
{
    machine_sort(judge->machine, list);
    return machine_ids_text(judge->machine, list.items, list.count);
}

const char *cell_evidence(const Judge *judge, const Cell *cell)
{
    const Result *result = cell->result;
    return textf("%s by %s%s: %s GB/s, %.0f %% of the %s %s",
                 key_text(judge->machine, &result->key), engine_title(result->key.engine),
                 result->retested ? ", measured again alone" : "", figure_text(result->gb_per_s),
                 100 * result->gb_per_s / cell->reference, figure_text(cell->reference),
                 cell->basis);
}

bool gpus_are_alike(const Device *a, const Device *b)
{
    if (text_equal(a->name, b->name))
        return true;
    const Product *first = product_of(a), *second = product_of(b);
    return first && second && first->pcie_generation == second->pcie_generation && !first->fabric &&
           !second->fabric;
}

static const Product *first_product(const Machine *machine)
{
    for (int i = 0; i < machine->device_count; i++)
        if (machine_is(machine, i, IS_ACCELERATOR))
            return product_of(&machine->devices[i]);
    return NULL;
}

static bool is_of_other_hardware(const Machine *machine, const Machine *baseline)
{
    const Product *own = first_product(machine), *other = baseline ? first_product(baseline) : NULL;
    return own && other && own != other;
}

static Judge judge_begin(const Machine *machine, const Policy *policy, const Machine *baseline)
{
    if (is_of_other_hardware(machine, baseline))
        baseline = NULL;
    Judge judge = {.machine = machine,
                   .baseline = baseline,
                   .policy = policy,
                   .gpus = machine_list(machine, IS_ACCELERATOR),
                   .in_baseline = machine_match(machine, baseline)};
    compare_cells(&judge);
    return judge;
}

static void judge_end(Judge *judge)
{
    for (int i = 0; i < judge->finding_count; i++)
        free(judge->findings[i].devices);
    free(judge->findings);
    free(judge->cells);
    free(judge->in_baseline);
    free(judge->gpus.items);
}

static bool already_has(const Machine *machine, int count, const Finding *finding)
{
    for (const Finding *known = machine->findings; count-- > 0; known++) {
        bool same =
            text_equal(known->code, finding->code) && known->device_count == finding->device_count;
        for (int i = 0; same && i < finding->device_count; i++)
            same = finding_names(known, finding->devices[i]);
        if (same)
            return true;
    }
    return false;
}

void health_judge(Machine *machine, const Policy *policy, const Machine *baseline)
{
    static void (*const rules[])(Judge *) = {judge_devices, judge_failures, judge_pcie,
                                             judge_fabric,  judge_peers,    judge_speed,
                                             judge_layout};
    Judge judge = judge_begin(machine, policy, baseline);
    for (int i = 0; i < COUNT_OF(rules); i++)
        rules[i](&judge);
    if (baseline && !judge.baseline)
        report(&judge, "not-tested", SEVERITY_INFO, (DeviceList){0},
               "the baseline is of other GPUs, and was not used",
               textf("it has %s, and this node %s", first_product(baseline)->model,
                     first_product(machine)->model));
    int earlier = machine->finding_count;
    for (int i = 0; i < judge.finding_count; i++)
        if (!already_has(machine, earlier, &judge.findings[i]))
            machine_add_finding(machine, judge.findings[i]);
    judge_end(&judge);
    for (int i = machine->finding_count - 1; i >= 0; i--)
        if (policy_silences(policy, machine->findings[i].code))
            machine_remove_finding(machine, i);
    machine_sort_findings(machine);
}

int health_suspects(const Machine *machine, const Policy *policy, const Machine *baseline,
                    CellKey **suspects)
{
    Judge judge = judge_begin(machine, policy, baseline);
    int count = 0;
    *suspects = NULL;
    for (int i = 0; i < judge.cell_count; i++) {
        const Cell *cell = &judge.cells[i];
        const Result *result = cell->result;
        bool mirror = result->key.mode == MODE_BI && result->key.src > result->key.dst;
        if ((cell->low || cell->too_fast) && !result->retested && !mirror)
            APPEND(*suspects, count, result->key);
    }
    judge_end(&judge);
    return count;
}

bool finding_concerns_cell(const Machine *machine, const Finding *finding, int src, int dst)
{
    const FindingKind *kind = finding_kind(finding->code);
    Scope scope = kind ? kind->scope : SCOPE_ANY_CELL;
    bool from = finding_names(finding, src), to = finding_names(finding, dst);
    if (scope == SCOPE_NO_CELLS || !(from || to))
        return false;
    if (scope == SCOPE_DIAGONAL || src == dst)
        return src == dst && (scope == SCOPE_DIAGONAL ||
                              (scope == SCOPE_ANY_CELL && !starts_with(finding->code, "slow")));
    /* These name two devices only when the fault lies between them. */
    bool of_a_pair = finding->device_count == 2 &&
                     (text_equal(finding->code, "slow-direction") || scope == SCOPE_OVER_FABRIC);
    if (scope == SCOPE_AMONG || of_a_pair)
        return from && to;
    bool over_fabric = class_is_fabric(machine_path(machine, src, dst)->class_name);
    return scope == SCOPE_ANY_CELL || over_fabric == (scope == SCOPE_OVER_FABRIC);
}

const Finding *finding_for_cell(const Machine *machine, int src, int dst)
{
    const Finding *worst = NULL;
    for (int i = 0; i < machine->finding_count; i++) {
        const Finding *finding = &machine->findings[i];
        if (finding->severity > (worst ? worst->severity : SEVERITY_INFO) &&
            finding_concerns_cell(machine, finding, src, dst))
            worst = finding;
    }
    return worst;
}
