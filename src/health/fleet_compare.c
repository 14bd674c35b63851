/* Groups nodes of the same hardware, and finds those that are not like the rest of their group. */
#include "base/memory.h"
#include "base/number.h"
#include "health/catalogue.h"
#include "health/fleet.h"
#include "model/diff.h"
#include "model/rates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double SLOW_SHARE = 0.8501;

typedef struct {
    Node *node;
    const char *model, *driver;
    int gpus;
    uint64_t layout;
    int *in_node;   /* by device of the group's reference node */
    double *shares; /* by result of the reference node */
} Member;

static uint64_t mix_text(uint64_t hash, const char *text)
{
    for (text = text_or(text, ""); *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return random_next(&hash);
}

static Member describe(Node *node)
{
    const Machine *machine = node->machine;
    DeviceList ends = machine_list(machine, HAS_PATHS);
    Member member = {.node = node, .driver = machine_driver(machine)};
    for (int i = 0; i < ends.count; i++) {
        const Device *device = &machine->devices[ends.items[i]];
        member.layout = mix_text(member.layout, device->id);
        /* A GPU's lanes may doze, and its own check judges them; nothing else judges a NIC's. */
        const Link *slot = machine_uplink(machine, ends.items[i]);
        if (slot)
            member.layout += (uint64_t)(device_is(device, IS_NIC) ? slot->width : slot->max_width);
        if (!device_is(device, IS_ACCELERATOR))
            continue;
        member.gpus++;
        member.model = text_or(member.model, device->name);
        for (int j = 0; j < ends.count; j++)
            member.layout = mix_text(
                member.layout, machine_path(machine, ends.items[i], ends.items[j])->class_name);
    }
    free(ends.items);
    member.model =
        text_join(text_or(member.model, member.gpus ? accelerator_title(machine) : "no GPU"), ", ",
                  machine->host.cpu);
    if (machine->simulated)
        member.model = textf("%s (simulated)", member.model);
    return member;
}

static int by_hardware(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    int order = strcmp(a->model, b->model);
    return order ? order : COMPARE(b->gpus, a->gpus);
}

static int by_layout(const void *a, const void *b)
{
    return COMPARE(((const Member *)a)->layout, ((const Member *)b)->layout);
}

static int by_driver(const void *a, const void *b)
{
    return strcmp(text_or(((const Member *)a)->driver, ""),
                  text_or(((const Member *)b)->driver, ""));
}

static int run_length(const Member *members, int count, int (*compare)(const void *, const void *))
{
    int length = 1;
    while (length < count && compare(members, &members[length]) == 0)
        length++;
    return length;
}

/* Sorts the members, and returns one of the most common sort and how many there are of it. */
static Member most_common(Member *members, int count, int (*compare)(const void *, const void *),
                          int *most)
{
    sort_items(members, count, sizeof(Member), compare);
    Member common = members[0];
    *most = 0;
    for (int at = 0, length; at < count; at += length) {
        length = run_length(&members[at], count - at, compare);
        if (length > *most) {
            *most = length;
            common = members[at];
        }
    }
    return common;
}

static void flag(Node *node, const char *code, DeviceList devices, const char *message,
                 const char *evidence)
{
    machine_add_finding(node->machine,
                        finding_make(code, SEVERITY_WARNING, devices, message, evidence));
}

static void flag_layout(Node *node, const Node *usual)
{
    ChangeList changes = machine_diff(usual->machine, node->machine);
    const char *evidence = "it lists its devices differently";
    for (int i = changes.count - 1; i >= 0; i--) {
        const Change *change = &changes.items[i];
        if (text_equal(change->property, "presence") || text_equal(change->property, "class") ||
            text_equal(change->kind, "link"))
            evidence = textf("%s: %s here, %s on %s", change->subject, change->after,
                             change->before, usual->name);
    }
    free(changes.items);
    flag(node, "topology-differs", (DeviceList){0}, "its topology differs from its group's",
         evidence);
}

static const Result *counterpart(const Member *member, const Result *result)
{
    return machine_counterpart(member->node->machine, member->in_node, result->key);
}

static void share_cell(Member *members, int count, const Machine *reference, int cell,
                       double *figures)
{
    const Result *result = &reference->results[cell];
    int known = 0;
    for (int i = 0; i < count; i++) {
        members[i].shares[cell] = test_is(result->key.test, RATES_THE_LINK)
                                      ? result_figure(counterpart(&members[i], result))
                                      : NAN;
        if (!isnan(members[i].shares[cell]))
            figures[known++] = members[i].shares[cell];
    }
    double median = median_of(figures, known);
    /* Of two nodes, the faster is the measure. */
    if (known == 2)
        median = figures[1];
    for (int i = 0; i < count; i++) {
        const Result *own = counterpart(&members[i], result);
        members[i].shares[cell] /=
            known >= 2 || !own ? median : expected_rate(members[i].node->machine, own);
    }
}

static bool touches(const Result *result, int device)
{
    return key_involves(&result->key, device);
}

/* The GPU with the most slow cells takes them, and so on, so that its partners go unnamed. */
static DeviceList blame_gpus(const Member *member, const Machine *reference, bool *slow,
                             double *blamed_share)
{
    DeviceList blamed = {0};
    for (;;) {
        int worst = NO_DEVICE, most = 0, tied = NO_DEVICE;
        for (int gpu = 0; gpu < reference->device_count; gpu++) {
            int cells = 0;
            for (int i = 0;
                 machine_is(reference, gpu, IS_ACCELERATOR) && i < reference->result_count; i++)
                cells += slow[i] && touches(&reference->results[i], gpu);
            if (cells >= most && cells > 0) {
                tied = cells == most ? worst : NO_DEVICE;
                worst = gpu;
                most = cells;
            }
        }
        if (worst == NO_DEVICE)
            return blamed;
        const int named[] = {worst, tied};
        for (int n = 0; n < 2 && named[n] != NO_DEVICE; n++) {
            APPEND(blamed.items, blamed.count, member->in_node[named[n]]);
            for (int i = 0; i < reference->result_count; i++)
                if (member->shares[i] < SLOW_SHARE && touches(&reference->results[i], named[n]))
                    blamed_share[named[n]] = fmin(blamed_share[named[n]], member->shares[i]);
        }
        for (int i = 0; i < reference->result_count; i++)
            slow[i] &=
                !touches(&reference->results[i], worst) && !touches(&reference->results[i], tied);
    }
}

static void rate_gpus(const Member *member, const Machine *reference, const double *blamed_share)
{
    Node *node = member->node;
    for (int i = 0; i < reference->device_count; i++)
        if (machine_is(reference, i, IS_ACCELERATOR) && reference->devices[i].number < MAX_DEVICES)
            node->gpu_count = GREATER(node->gpu_count, reference->devices[i].number + 1);
    node->gpu_shares = NEW(double, node->gpu_count);
    for (int i = 0; i < node->gpu_count; i++) {
        int gpu = machine_find_numbered(reference, IS_ACCELERATOR, i), count = 0;
        double *shares = NEW(double, reference->result_count);
        for (int cell = 0; cell < reference->result_count; cell++)
            if (touches(&reference->results[cell], gpu) && !isnan(member->shares[cell]))
                shares[count++] = member->shares[cell];
        node->gpu_shares[i] =
            gpu == NO_DEVICE ? NAN : fmin(blamed_share[gpu], median_of(shares, count));
        node->worst_share = fmin(node->worst_share, node->gpu_shares[i]);
        free(shares);
    }
}

static void judge_member(const Member *member, const Machine *reference, int group_size)
{
    bool *slow = NEW(bool, reference->result_count);
    double *blamed_share = NEW(double, reference->device_count);
    for (int i = 0; i < reference->device_count; i++)
        blamed_share[i] = NAN;
    int slowest = UNKNOWN, count = 0;
    for (int i = 0; i < reference->result_count && group_size > 1; i++) {
        slow[i] = member->shares[i] < SLOW_SHARE;
        count += slow[i];
        if (slow[i] && (slowest == UNKNOWN || member->shares[i] < member->shares[slowest]))
            slowest = i;
    }
    if (count) {
        Machine *machine = member->node->machine;
        DeviceList blamed = blame_gpus(member, reference, slow, blamed_share);
        machine_sort(machine, blamed);
        const Result *own = counterpart(member, &reference->results[slowest]);
        double share = member->shares[slowest];
        flag(member->node, "slow-in-fleet", blamed,
             textf("%s: up to %.0f %% below its group",
                   blamed.count ? machine_ids_text(machine, blamed.items, blamed.count)
                                : "host memory",
                   100 * (1 - share)),
             textf("%d slow cell%s; %s gives %s GB/s where the median of %d nodes is %s", count,
                   plural(count), key_text(machine, &own->key), figure_text(own->gb_per_s),
                   group_size, figure_text(own->gb_per_s / share)));
        free(blamed.items);
    }
    rate_gpus(member, reference, blamed_share);
    free(slow);
    free(blamed_share);
}

static void compare_rates(Member *members, int count, const Machine *reference)
{
    double *figures = NEW(double, count);
    for (int i = 0; i < count; i++) {
        members[i].in_node = machine_match(reference, members[i].node->machine);
        members[i].shares = NEW(double, reference->result_count);
    }
    for (int cell = 0; cell < reference->result_count; cell++)
        share_cell(members, count, reference, cell, figures);
    for (int i = 0; i < count; i++) {
        judge_member(&members[i], reference, count);
        free(members[i].in_node);
        free(members[i].shares);
    }
    free(figures);
}

static void compare_group(Member *members, int count)
{
    int same_layout, same_driver;
    Member usual = most_common(members, count, by_layout, &same_layout);
    const char *driver = most_common(members, count, by_driver, &same_driver).driver;
    for (const Member *member = members; member < members + count; member++) {
        Node *node = member->node;
        node->group = usual.gpus ? textf("%d x %s", usual.gpus, usual.model) : usual.model;
        if (member->layout != usual.layout && 2 * same_layout > count)
            flag_layout(node, usual.node);
        if (driver && member->driver && !text_equal(member->driver, driver) &&
            2 * same_driver > count)
            flag(node, "driver-differs", (DeviceList){0},
                 textf("its driver is %s, its group's %s", member->driver, driver),
                 textf("%d of %d nodes run %s", same_driver, count, driver));
        if (member->layout == usual.layout &&
            node->machine->result_count > usual.node->machine->result_count)
            usual.node = node;
    }
    compare_rates(members, count, usual.node->machine);
}

/* What a comparison with another fleet found says nothing about this one. */
static void forget_fleet_findings(Machine *machine)
{
    static const char *const codes[] = {"slow-in-fleet", "topology-differs", "driver-differs",
                                        NULL};
    for (int i = machine->finding_count - 1; i >= 0; i--)
        if (word_index(codes, machine->findings[i].code) >= 0)
            machine_remove_finding(machine, i);
}

/* A few nodes with fewer GPUs have lost them; many, or half as many, are a node type of their own.
 */
static int group_length(const Member *members, int count)
{
    int length = run_length(members, count, by_hardware), leaders = length;
    while (length < count && text_equal(members[length].model, members->model)) {
        int fewer = run_length(&members[length], count - length, by_hardware);
        if (2 * members[length].gpus <= members->gpus || 2 * fewer > leaders)
            break;
        length += fewer;
    }
    return length;
}

void fleet_compare(Fleet *fleet)
{
    Member *members = NULL;
    int count = 0;
    for (int i = 0; i < fleet->count; i++) {
        if (!fleet->nodes[i].machine)
            continue;
        forget_fleet_findings(fleet->nodes[i].machine);
        APPEND(members, count, describe(&fleet->nodes[i]));
    }
    sort_items(members, count, sizeof(Member), by_hardware);
    for (int at = 0, length; at < count; at += length) {
        length = group_length(&members[at], count - at);
        compare_group(&members[at], length);
    }
    free(members);
}
