/*
 * nvbandwidth, as text or JSON. Its arrows are not to be trusted, so a test's name decides which
 * way the data moves: GPU-to-GPU reads from column to row, writes from row to column.
 */
#include "base/memory.h"
#include "probe/import/json.h"
#include "probe/import/matrix.h"

#include <math.h>
#include <string.h>

/* Since version 0.6, a both-ways test between GPUs prints three matrices. */
typedef enum { ONLY_MATRIX, TOWARDS_ROW, TOWARDS_COLUMN, BOTH_SUMMED } MatrixRole;

typedef struct {
    Machine *machine;
    const char *test;
    const char *left_out;
    bool multinode;
} Log;

/* One direction's rate while the other is busy; a second test, or the mirror cell, has the other.
 */
static void put_direction(Machine *machine, Result result, double figure)
{
    for (int side = 0; side < 2; side++, result = result_mirrored(&result)) {
        Result stored = stored_or(machine, result);
        *(side ? &stored.reverse_gb_per_s : &stored.forward_gb_per_s) = figure;
        stored.gb_per_s = stored.forward_gb_per_s + stored.reverse_gb_per_s;
        stored.note = isnan(stored.gb_per_s) ? "only one direction is in the file"
                                             : "each direction is from a run of its own";
        machine_put_result(machine, &stored);
    }
}

static void put_figure(Machine *machine, const char *test, Result result, MatrixRole role,
                       double figure)
{
    bool summed_by_old_kernels = result.key.peer && result.key.engine == ENGINE_KERNEL;
    if (result.key.mode == MODE_BI && role == ONLY_MATRIX && !summed_by_old_kernels) {
        put_direction(machine, result, figure);
        return;
    }
    result = stored_or(machine, result);
    if (strstr(test, "latency"))
        result.latency_ns = figure;
    else if (role == TOWARDS_ROW || role == TOWARDS_COLUMN)
        *(role == TOWARDS_ROW ? &result.reverse_gb_per_s : &result.forward_gb_per_s) = figure;
    else
        result.gb_per_s = figure;
    import_result(machine, &result);
}

/* Totals over many flows, and loads on all links both ways, have no cell to go into. */
static bool can_be_placed(const char *test)
{
    static const char *const kinds[] = {
        "host_to_device_",     "device_to_host_",    "device_to_device_", "device_local_copy",
        "host_device_latency", "host_to_all_memcpy", "all_to_host_memcpy"};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(test, kinds[i]))
            return true;
    return false;
}

static Problem take_figure(const Log *log, MatrixRole role, int row, int column, double figure)
{
    Machine *machine = log->machine;
    const char *test = log->test;
    bool between_gpus = starts_with(test, "device_to_device"),
         reads = strstr(test, "_read") != NULL, latency = strstr(test, "latency") != NULL;
    if (isnan(figure) || (between_gpus && row == column))
        return NULL;
    if (starts_with(test, "device_local"))
        row = column;
    Problem problem = between_gpus || starts_with(test, "device_local")
                          ? NULL
                          : import_device(machine, DEVICE_NUMA, 0, &row);
    if (problem)
        return problem;
    /* Write1 and Write2 trade directions in the multinode tests. */
    if (log->multinode && !reads && (role == TOWARDS_ROW || role == TOWARDS_COLUMN))
        role = role == TOWARDS_ROW ? TOWARDS_COLUMN : TOWARDS_ROW;
    bool towards_row = between_gpus ? reads && role == ONLY_MATRIX : !starts_with(test, "host_to");
    Result result = imported_result(machine, towards_row ? column : row, towards_row ? row : column,
                                    strstr(test, "bidirectional") ? MODE_BI : MODE_UNI,
                                    ends_with(test, "_sm") ? ENGINE_KERNEL : ENGINE_DMA,
                                    reads ? INITIATOR_DST : INITIATOR_SRC);
    if (latency) {
        result.key.test = TEST_LATENCY;
        result.key.initiator = INITIATOR_NONE;
    } else if (strstr(test, "all_")) {
        result.key.test = TEST_CONCURRENT;
        result.key.pattern = towards_row ? PATTERN_ALL_TO_HOST : PATTERN_HOST_TO_ALL;
    }
    put_figure(machine, test, result, role, figure);
    return NULL;
}

static void begin_test(Log *log, const char *name)
{
    log->multinode = starts_with(name, "multinode_device_to_device_");
    if (log->multinode) {
        name += strlen("multinode_");
        machine_note(log->machine,
                     "the run may span several nodes; GPUs have their MPI ranks' numbers");
    }
    log->test = name;
    if (name && !can_be_placed(name) && strlen(text_or(log->left_out, "")) < 600)
        log->left_out = text_join(log->left_out, ", ", name);
}

/* "0: NVIDIA H200 (00000000:19:00)"; old versions give no address. */
static Problem take_device(Machine *machine, const char *text)
{
    int number = leading_number(text), gpu;
    const char *name = text_after(text, ":");
    if (number == UNKNOWN || text[strspn(text, "0123456789")] != ':')
        return NULL;
    Problem problem = import_device(machine, DEVICE_GPU, number, &gpu);
    if (!problem) {
        machine->devices[gpu].name = text_until(name, "(");
        machine->devices[gpu].pci = pci_normalise(text_until(text_after(name, "("), ")"));
    }
    return problem;
}

static void finish(Part *part, const Log *log)
{
    for (int i = 0; i < part->machine->device_count; i++)
        if (machine_is(part->machine, i, IS_ACCELERATOR))
            part->machine->devices[i].vendor = "nvidia";
    if (log->left_out)
        machine_note(part->machine,
                     textf("these tests give no figure for a single pair, and are left out: %s",
                           log->left_out));
    part->machine->host.source = "nvbandwidth";
    part->host_is_closest = true;
}

static bool is_title(const char *line)
{
    return strstr(line, "(column)") != NULL;
}

static Problem take_row(void *context, const Row *row)
{
    const Log *log = context;
    if (!log->test)
        return "no 'Running TEST.' line comes before this matrix, and its arrow does not say which "
               "way the data moves";
    if (can_be_placed(log->test) && !starts_with(log->test, "device_to_device") &&
        row->label.number != 0)
        return textf("%s has only a row 0, so this row has no known meaning", log->test);
    MatrixRole role = strstr(row->title, "Total") ? BOTH_SUMMED : ONLY_MATRIX;
    if (strstr(row->title, "Read1") || strstr(row->title, "Write1"))
        role = TOWARDS_ROW;
    if (strstr(row->title, "Read2") || strstr(row->title, "Write2"))
        role = TOWARDS_COLUMN;
    Problem problem = NULL;
    for (int column = 0; column < row->column_count && !problem && can_be_placed(log->test);
         column++)
        problem = take_figure(log, role, row->label.device, row->columns[column].device,
                              cell_figure(row->cells[column]));
    return problem;
}

/* The rest of the line of the SUM that follows each matrix names its test too. */
static const char *test_summed_after(const char *text)
{
    const char *sum = text_after(text, "SUM ");
    return sum ? text_until(sum, " \n") : NULL;
}

static Problem take_prose(void *context, const char *line)
{
    Log *log = context;
    if (starts_with(line, "Running ") && strchr(line, '_'))
        begin_test(log, text_until(text_after(line, "Running"), ". "));
    if (starts_with(line, "SUM ") && !strstr(line, "_read1 ") && !strstr(line, "_read2 ") &&
        !strstr(line, "_write1 ") && !strstr(line, "_write2 "))
        log->test = NULL;
    if (starts_with(line, "Driver Version:"))
        log->machine->host.software[VENDOR_NVIDIA].driver = text_until(text_after(line, ":"), " ");
    return starts_with(line, "Device ") ? take_device(log->machine, text_after(line, "Device"))
                                        : NULL;
}

static Problem claim_text(Paste *paste)
{
    static const Dialect dialect = {.has_single_rows = true,
                                    .is_title = is_title,
                                    .read_label = read_gpu_number,
                                    .is_cell = is_figure_cell,
                                    .take_row = take_row,
                                    .take_prose = take_prose};
    if (!is_title(paste->text))
        return NULL;
    Part *part = paste_add_part(paste);
    Log log = {.machine = part->machine};
    begin_test(&log, strstr(paste->text, "Running ") ? NULL : test_summed_after(paste->text));
    Problem problem = read_matrices(paste, part->machine, &dialect, &log);
    finish(part, &log);
    return problem;
}

static Problem take_json_matrix(const Log *log, const json_t *rows)
{
    int columns = (int)json_array_size(json_array_get(rows, 0)), count = (int)json_array_size(rows),
        gpus[MAX_DEVICES];
    Problem problem = check_device_count(columns);
    for (int i = 0; i < columns && !problem; i++)
        problem = import_device(log->machine, DEVICE_GPU, i, &gpus[i]);
    bool square = starts_with(log->test, "device_to_device"),
         threefold = square && count == 3 * columns && strstr(log->test, "bidirectional");
    if (!problem && (columns == 0 || (count != (square ? columns : 1) && !threefold)))
        problem = textf("a matrix of %d by %d does not fit this test", count, columns);
    for (int row = 0; row < count && !problem; row++) {
        const json_t *cells = json_array_get(rows, (size_t)row);
        if ((int)json_array_size(cells) != columns)
            return textf("row %d has %zu cells, not %d", row, json_array_size(cells), columns);
        for (int column = 0; column < columns && !problem; column++) {
            const json_t *cell = json_array_get(cells, (size_t)column);
            const char *text = json_is_number(cell) ? textf("%.9g", json_number_value(cell))
                                                    : text_or(json_string_value(cell), "N/A");
            problem = is_figure_cell(text)
                          ? take_figure(log,
                                        threefold ? (MatrixRole)(TOWARDS_ROW + row / columns)
                                                  : ONLY_MATRIX,
                                        gpus[row % columns], gpus[column], cell_figure(text))
                          : textf("'%.40s' is not a figure", text);
        }
    }
    return problem;
}

static bool is_report(const json_t *document)
{
    return json_object_get(document, "nvbandwidth") != NULL;
}

static Problem read_report(Part *part, const json_t *document)
{
    const json_t *report = json_object_get(document, "nvbandwidth");
    Log log = {.machine = part->machine};
    const json_t *devices = json_object_get(report, "GPU Device list"),
                 *tests = json_object_get(report, "testcases");
    Problem problem = NULL;
    part->machine->host.software[VENDOR_NVIDIA].driver =
        text_share(json_string_value(json_object_get(report, "Driver Version")));
    for (size_t i = 0; i < json_array_size(devices) && !problem; i++)
        problem =
            take_device(part->machine, text_or(json_string_value(json_array_get(devices, i)), ""));
    for (size_t i = 0; i < json_array_size(tests) && !problem; i++) {
        const json_t *test = json_array_get(tests, i),
                     *rows = json_object_get(test, "bandwidth_matrix");
        begin_test(&log, json_array_size(rows)
                             ? text_until(json_string_value(json_object_get(test, "name")), "")
                             : NULL);
        if (log.test && can_be_placed(log.test) && (problem = take_json_matrix(&log, rows)))
            problem = textf("test %s: %s", log.test, problem);
    }
    finish(part, &log);
    return problem;
}

static Problem claim_reports(Paste *paste)
{
    static const JsonFormat json = {"\"nvbandwidth\"", is_report, read_report};
    return claim_json(paste, &json, REFUSE_DAMAGED);
}

const InputFormat nvbandwidth_format = {
    "nvbandwidth", {[TEXT_CLEANED] = claim_reports, [TEXT_PLAIN] = claim_text}};
