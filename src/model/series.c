#include "model/series.h"

#include "base/memory.h"
#include "base/number.h"

#include <math.h>

enum { NO_FIT = -1 };

/* How well a result suits a series. Cells that the series has no variant for show what exists. */
static int fit(const Machine *machine, Series series, const Result *result)
{
    if (result->test != series.test || result->mode != series.mode ||
        result->pattern != series.pattern)
        return NO_FIT;
    int score = 4;
    if (result->engine != series.engine && series.test != TEST_LATENCY) {
        bool cpu_stands_in = result->engine == ENGINE_CPU &&
                             (result->origin == ORIGIN_IMPORTED ||
                              category_of(machine, result->src, result->dst) == CPU_TO_CPU);
        if (!cpu_stands_in)
            return NO_FIT;
        score = 0;
    }
    if (result->initiator && (result->initiator == INITIATOR_DST) != series.pulled)
        return NO_FIT;
    if (!result->peer)
        return score;
    if ((result->peer == ANSWER_NO) == series.no_peer)
        return score + 1;
    bool only_way = !series.no_peer &&
                    (machine_path(machine, result->src, result->dst)->peer_access == ANSWER_NO ||
                     machine_path(machine, result->dst, result->src)->peer_access == ANSWER_NO);
    return only_way ? score : NO_FIT;
}

const Result *series_result(const Machine *machine, Series series, int src, int dst)
{
    const Result *best = NULL, *result = NULL;
    int best_fit = NO_FIT;
    while ((result = machine_next_result(machine, src, dst, result))) {
        int score = fit(machine, series, result);
        if (score > best_fit || (best && score == best_fit && result->bytes > best->bytes)) {
            best = result;
            best_fit = score;
        }
    }
    return best;
}

static int series_order(Series series)
{
    return ((((int)series.test * 8 + (int)series.pattern) * 4 + (int)series.engine) * 4 +
            series.no_peer * 2 + series.pulled) *
               2 +
           (int)series.mode;
}

static int compare_series(const void *a, const void *b)
{
    return COMPARE(series_order(*(const Series *)a), series_order(*(const Series *)b));
}

bool series_equal(Series a, Series b)
{
    return series_order(a) == series_order(b);
}

Series series_of(const Result *result)
{
    return (Series){result->test,
                    result->mode,
                    result->engine,
                    result->peer == ANSWER_NO,
                    result->initiator == INITIATOR_DST,
                    result->pattern};
}

static bool shows(const Machine *machine, Series series, const Result *result)
{
    int score = fit(machine, series, result);
    return score != NO_FIT &&
           score == fit(machine, series, series_result(machine, series, result->src, result->dst));
}

static void ensure_shown(const Machine *machine, SeriesList *list, const Result *result)
{
    for (int i = 0; i < list->count; i++)
        if (shows(machine, list->items[i], result))
            return;
    Series series = series_of(result);
    series.no_peer = false;
    series.no_peer = result->peer == ANSWER_NO && !shows(machine, series, result);
    APPEND(list->items, list->count, series);
}

/* Results that suit one series only go first; the others then find a place in those. */
static int listing_pass(const Result *result)
{
    if (result->engine == ENGINE_CPU && result->initiator != INITIATOR_DST)
        return 2;
    return result->peer || result->initiator ? 0 : 1;
}

SeriesList series_list(const Machine *machine)
{
    SeriesList list = {0};
    for (int pass = 0; pass <= 2; pass++)
        for (int i = 0; i < machine->result_count; i++)
            if (listing_pass(&machine->results[i]) == pass)
                ensure_shown(machine, &list, &machine->results[i]);
    sort_items(list.items, list.count, sizeof(Series), compare_series);
    return list;
}

const char *engine_title(Engine engine)
{
    return (const char *[]){"DMA", "kernel", "CPU"}[engine];
}

const char *pattern_title(Pattern pattern)
{
    return (const char *[]){"",           "host to all", "all to host",
                            "one to all", "all to one",  "all to all"}[pattern];
}

const char *series_title(Series series)
{
    if (series.test == TEST_LATENCY)
        return textf("Latency%s%s", series.pulled ? ", pulled" : "",
                     series.no_peer ? ", no peer access" : "");
    const char *way = series.mode == MODE_BI ? "both ways" : "one way";
    return textf("%s, %s, %s%s%s",
                 (const char *[]){"Bandwidth", "", "Sweep", "Concurrent"}[series.test],
                 engine_title(series.engine), series.pattern ? pattern_title(series.pattern) : way,
                 series.pulled ? ", pulled" : "", series.no_peer ? ", through the host" : "");
}

const char *series_unit(Series series)
{
    return series.test == TEST_LATENCY ? "ns" : "GB/s";
}

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE((*(const Result *const *)a)->bytes, (*(const Result *const *)b)->bytes);
}

static double half_peak_bytes(const Sweep *sweep)
{
    double half = sweep->peak_gb_per_s / 2;
    int above = 0;
    while (above < sweep->count && sweep->points[above]->gb_per_s < half)
        above++;
    if (above == 0 || above == sweep->count)
        return NAN;
    const Result *low = sweep->points[above - 1], *high = sweep->points[above];
    double share = (half - low->gb_per_s) / (high->gb_per_s - low->gb_per_s);
    return (double)low->bytes * pow((double)high->bytes / (double)low->bytes, share);
}

Sweep series_sweep(const Machine *machine, Series series, int src, int dst)
{
    Sweep sweep = {.peak_gb_per_s = NAN};
    const Result *largest = series_result(machine, series, src, dst), *result = NULL;
    while (largest && (result = machine_next_result(machine, src, dst, result))) {
        if (fit(machine, series, result) != fit(machine, series, largest) ||
            isnan(result_figure(result)) || result->bytes <= 0 || sweep.count == MAX_SWEEP_POINTS)
            continue;
        sweep.points[sweep.count++] = result;
        sweep.peak_gb_per_s = fmax(sweep.peak_gb_per_s, result->gb_per_s);
    }
    sort_items(sweep.points, sweep.count, sizeof(const Result *), compare_sizes);
    sweep.half_peak_bytes = half_peak_bytes(&sweep);
    return sweep;
}

bool flows_ran_together(const Result *a, const Result *b)
{
    return a->test == TEST_CONCURRENT && b->test == TEST_CONCURRENT && a->pattern == b->pattern &&
           a->engine == b->engine && a->mode == b->mode && a->initiator == b->initiator &&
           a->peer == b->peer && (a->pattern != PATTERN_ONE_TO_ALL || a->src == b->src) &&
           (a->pattern != PATTERN_ALL_TO_ONE || a->dst == b->dst);
}

double concurrent_total(const Machine *machine, const Result *flow)
{
    double total = 0;
    for (int i = 0; i < machine->result_count; i++)
        if (flows_ran_together(flow, &machine->results[i]) &&
            !isnan(result_figure(&machine->results[i])))
            total += machine->results[i].gb_per_s;
    return total;
}

Category category_of(const Machine *machine, int src, int dst)
{
    bool to_cpu = machine_is(machine, dst, IS_HOST);
    if (machine_is(machine, src, IS_HOST))
        return to_cpu ? CPU_TO_CPU : CPU_TO_GPU;
    if (to_cpu)
        return GPU_TO_CPU;
    return src == dst ? WITHIN_GPU : GPU_TO_GPU;
}

const char *category_title(Category category)
{
    return (const char *[]){"CPU to CPU", "CPU to GPU", "GPU to CPU", "GPU to GPU",
                            "within a GPU"}[category];
}

SeriesSummary series_summary(const Machine *machine, Series series)
{
    SeriesSummary summary = {0};
    int counts[CATEGORY_COUNT] = {0};
    for (int i = 0; i < CATEGORY_COUNT; i++)
        summary.least[i] = summary.most[i] = NAN;
    for (int i = 0; i < machine->result_count; i++) {
        const Result *result = &machine->results[i];
        double figure = result_figure(result);
        if (isnan(figure) || fit(machine, series, result) == NO_FIT ||
            series_result(machine, series, result->src, result->dst) != result)
            continue;
        Category category = category_of(machine, result->src, result->dst);
        counts[category]++;
        summary.mean[category] += figure;
        summary.least[category] = fmin(summary.least[category], figure);
        summary.most[category] = fmax(summary.most[category], figure);
    }
    for (int i = 0; i < CATEGORY_COUNT; i++)
        summary.mean[i] = counts[i] ? summary.mean[i] / counts[i] : NAN;
    return summary;
}
