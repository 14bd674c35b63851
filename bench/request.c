#include "bench/request.h"

#include "base/memory.h"
#include "model/series.h"

#include <stdlib.h>

typedef struct {
    const Machine *machine;
    const BenchOptions *options;
    Selection selection;
    DeviceList devices;
    bool has_gpu_pair;
    CellList *cells;
} Request;

static const char *device_objection(const Request *request, int index)
{
    const Device *device = &request->machine->devices[index];
    if (device->state != STATE_READY)
        return textf("%s: %s", device->id, text_or(device->reason, "it cannot be measured"));
    if (request->options->spare_busy_gpus && device->processes > 0)
        return textf("%s is busy with %d other process%s", device->id, device->processes,
                     device->processes > 1 ? "es" : "");
    return NULL;
}

static bool either_can(const Request *request, int src, int dst, Capabilities capability)
{
    return device_can(&request->machine->devices[src], capability) ||
           device_can(&request->machine->devices[dst], capability);
}

/* The direction that lacks peer access, of those that the cell needs; NULL if none does. */
static const Path *missing_access(const Request *request, const Result *cell)
{
    const Path *out = machine_path(request->machine, cell->src, cell->dst),
               *back = machine_path(request->machine, cell->dst, cell->src);
    bool pulled = cell->initiator == INITIATOR_DST;
    if (out->peer_access == ANSWER_NO && (cell->mode == MODE_BI || !pulled))
        return out;
    return back->peer_access == ANSWER_NO && (cell->mode == MODE_BI || pulled) ? back : NULL;
}

static const char *objection(const Request *request, const Result *cell)
{
    if (!request->machine->measurable)
        return "this is a recording of a machine; nothing is measured on it";
    const char *reason =
        text_or(device_objection(request, cell->src), device_objection(request, cell->dst));
    if (reason)
        return reason;
    Category category = category_of(request->machine, cell->src, cell->dst);
    if (category == CPU_TO_CPU)
        return cell->engine == ENGINE_CPU
                   ? NULL
                   : textf("there is no %s engine between NUMA nodes; use --engine cpu",
                           engine_names[cell->engine]);
    if (cell->engine == ENGINE_CPU && category >= GPU_TO_GPU)
        return "CPU threads drive only copies to or from host memory";
    const Device *devices = request->machine->devices,
                 *accelerator = &devices[category == CPU_TO_GPU ? cell->dst : cell->src];
    const char *runtime = vendor_of(accelerator)->runtime,
               *title = device_kind_title(accelerator->kind);
    if (cell->engine == ENGINE_CPU && !device_can(accelerator, CAN_BE_MAPPED))
        return textf("%s gives CPU threads no access to %s memory", runtime, title);
    if (category == GPU_TO_GPU && vendor_of(accelerator) != vendor_of(&devices[cell->dst]))
        return textf("no runtime copies between %ss of different vendors",
                     accelerator_title(request->machine));
    if (cell->engine == ENGINE_KERNEL && !device_can(accelerator, CAN_RUN_KERNELS))
        return textf("gputopo has no kernels for %s %ss", vendor_of(accelerator)->title, title);
    if (cell->peer != ANSWER_NO ||
        (cell->engine == ENGINE_DMA && device_can(accelerator, CAN_STAGE)))
        return NULL;
    const Path *path = missing_access(request, cell);
    return textf("%s needs peer access: %s", cell->engine == ENGINE_DMA ? runtime : "a kernel",
                 path ? text_or(path->peer_reason, "the driver offers none")
                      : "--no-peer turns it off");
}

static void add_cell(const Request *request, Result cell)
{
    const BenchOptions *options = request->options;
    Category category = category_of(request->machine, cell.src, cell.dst);
    if (cell.src != cell.dst && (category == GPU_TO_GPU || category == CPU_TO_CPU) &&
        cell.test != TEST_LATENCY)
        cell.initiator = options->initiator ? options->initiator : INITIATOR_SRC;
    if (category == GPU_TO_GPU)
        cell.peer = answer(!options->no_peer && !missing_access(request, &cell));
    if (either_can(request, cell.src, cell.dst, HAS_GRAINS))
        cell.grain = options->grain ? options->grain : GRAIN_COARSE;
    if (cell.test != TEST_SWEEP && cell.test != TEST_LATENCY && options->bytes)
        cell.bytes = options->bytes;
    cell.samples = options->samples ? options->samples : UNKNOWN;
    cell.threads = options->threads ? options->threads : UNKNOWN;
    cell.blocks = options->blocks ? options->blocks : UNKNOWN;
    cell.origin = request->machine->simulated ? ORIGIN_SIMULATED : ORIGIN_MEASURED;
    cell.reason = objection(request, &cell);
    cell.status = cell.reason ? STATUS_SKIPPED : STATUS_OK;
    APPEND(request->cells->items, request->cells->count, cell);
}

/* CPU threads stand in for the GPU engines between NUMA nodes, unless no GPU is involved at all. */
static unsigned engines_for(const Request *request, int src, int dst)
{
    unsigned asked = request->options->engines;
    Category category = category_of(request->machine, src, dst);
    if (category == CPU_TO_CPU)
        return !asked || asked & BIT(ENGINE_CPU) || request->has_gpu_pair ||
                       request->options->cpu_stands_in
                   ? BIT(ENGINE_CPU)
                   : asked;
    if (asked != ALL_ENGINES)
        return asked ? asked : BIT(ENGINE_DMA);
    bool by_cpu = category < GPU_TO_GPU && either_can(request, src, dst, CAN_BE_MAPPED);
    return BIT(ENGINE_DMA) | (by_cpu ? BIT(ENGINE_CPU) : 0) |
           (either_can(request, src, dst, CAN_RUN_KERNELS) ? BIT(ENGINE_KERNEL) : 0);
}

static void add_copies(const Request *request, Result cell)
{
    if (cell.test == TEST_BANDWIDTH) {
        add_cell(request, cell);
        return;
    }
    int64_t largest = request->options->bytes ? request->options->bytes : SWEEP_LARGEST;
    for (cell.bytes = LESSER(SWEEP_SMALLEST, largest); cell.bytes <= largest; cell.bytes *= 2)
        add_cell(request, cell);
}

/* A GPU's host traffic goes to its closest node, if that is selected, else to the first that is. */
static int host_of(const Request *request, int gpu)
{
    int closest = request->machine->devices[gpu].closest_numa;
    if (closest != NO_DEVICE && *selection_at(request->selection, closest, gpu) &&
        request->machine->devices[closest].state == STATE_READY)
        return closest;
    for (int i = 0; i < request->devices.count; i++) {
        int node = request->devices.items[i];
        if (machine_is(request->machine, node, IS_HOST) &&
            *selection_at(request->selection, node, gpu) &&
            request->machine->devices[node].state == STATE_READY)
            return node;
    }
    return closest;
}

static void add_flows(const Request *request, Result cell)
{
    Pattern first = PATTERN_ONE_TO_ALL, last = PATTERN_ALL_TO_ALL;
    Category category = category_of(request->machine, cell.src, cell.dst);
    if (category == CPU_TO_GPU && host_of(request, cell.dst) == cell.src)
        first = last = PATTERN_HOST_TO_ALL;
    else if (category == GPU_TO_CPU && host_of(request, cell.src) == cell.dst)
        first = last = PATTERN_ALL_TO_HOST;
    else if (category == CPU_TO_CPU && !request->has_gpu_pair)
        first = PATTERN_ALL_TO_ALL;
    else if (category != GPU_TO_GPU)
        return;
    for (cell.pattern = first; cell.pattern <= last; cell.pattern++)
        add_cell(request, cell);
}

static void add_pair(const Request *request, int src, int dst, bool mirror_done)
{
    Test test = request->options->test;
    if (test == TEST_LATENCY) {
        Category category = category_of(request->machine, src, dst);
        if (category != CPU_TO_GPU)
            add_cell(request, result_blank(test, src, dst, MODE_UNI,
                                           category == CPU_TO_CPU ? ENGINE_CPU : ENGINE_KERNEL));
        return;
    }
    unsigned usual_modes = test == TEST_BANDWIDTH ? ALL_MODES : BIT(MODE_UNI);
    unsigned modes = request->options->modes ? request->options->modes : usual_modes;
    for (Engine engine = ENGINE_DMA; engine <= ENGINE_CPU; engine++) {
        if (!(engines_for(request, src, dst) & BIT(engine)))
            continue;
        if (test == TEST_CONCURRENT)
            add_flows(request, result_blank(test, src, dst, MODE_UNI, engine));
        for (Mode mode = MODE_UNI; test != TEST_CONCURRENT && mode <= MODE_BI; mode++)
            if (modes & BIT(mode) && (mode == MODE_UNI || !mirror_done))
                add_copies(request, result_blank(test, src, dst, mode, engine));
    }
}

void request_cells(const Machine *machine, const BenchOptions *options, Selection selection,
                   CellList *cells)
{
    Request request = {machine, options, selection, machine_list(machine, HAS_MEMORY),
                       false,   cells};
    const int *devices = request.devices.items;
    for (int i = 0; i < request.devices.count; i++)
        for (int j = 0; j < request.devices.count; j++)
            request.has_gpu_pair |= *selection_at(selection, devices[i], devices[j]) &&
                                    category_of(machine, devices[i], devices[j]) != CPU_TO_CPU;
    for (int i = 0; i < request.devices.count; i++)
        for (int j = 0; j < request.devices.count; j++)
            if (*selection_at(selection, devices[i], devices[j]))
                add_pair(&request, devices[i], devices[j],
                         j < i && *selection_at(selection, devices[j], devices[i]));
    free(request.devices.items);
}

static const char *mask_text(unsigned mask, unsigned all, const char *const *names,
                             const char *all_name)
{
    return mask == all ? all_name : names[__builtin_ctz(mask)];
}

const char *options_text(const BenchOptions *options)
{
    const char *text = textf("--test %s", test_names[options->test]);
    if (options->modes)
        text =
            textf("%s --mode %s", text, mask_text(options->modes, ALL_MODES, mode_names, "both"));
    if (options->engines)
        text = textf("%s --engine %s", text,
                     mask_text(options->engines, ALL_ENGINES, engine_names, "all"));
    if (options->initiator)
        text = textf("%s --initiator %s", text, initiator_names[options->initiator]);
    if (options->grain)
        text = textf("%s --grain %s", text, grain_names[options->grain]);
    if (options->threads)
        text = textf("%s --threads %d", text, options->threads);
    if (options->blocks)
        text = textf("%s --blocks %d", text, options->blocks);
    return textf("%s%s%s; %s; %s", text, options->no_peer ? " --no-peer" : "",
                 options->serial ? " --serial" : "",
                 options->bytes ? textf("copies of %s", size_text(options->bytes))
                                : "copies sized for each link",
                 options->samples ? textf("median of %d samples", options->samples)
                                  : "median of 5 or more samples");
}
