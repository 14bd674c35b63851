#include "probe/amd/gpu_metrics.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/sysfs.h"
#include "model/device.h"

#include <math.h>
#include <string.h>

enum { FORMAT_AT = 2, CONTENT_AT = 3, FIRST_FIXED = 4, FIRST_DESCRIBED = 9, PORTS = 8 };

typedef enum {
    BANDWIDTH,
    REPLAYS,
    XGMI_READ,
    XGMI_WRITTEN,
    PORT_STATES,
    PROCHOT_TICKS,
    POWER_TICKS,
    SOCKET_HEAT_TICKS,
    REGULATOR_HEAT_TICKS,
    MEMORY_HEAT_TICKS,
    FIGURES
} Figure;

/* Where a figure's values lie in the file. */
typedef struct {
    size_t at, width, count;
} Span;

typedef struct {
    unsigned char bytes[4096];
    size_t size;
    Span spans[FIGURES];
} Table;

/* The driver leaves all ones where it has no value; that, and what is cut off, read as -1. */
static int64_t value_at(const Table *table, size_t at, size_t width)
{
    uint64_t value = 0;
    if (at + width > table->size)
        return -1;
    memcpy(&value, table->bytes + at, width);
    return value == UINT64_MAX >> (64 - 8 * width) || value > INT64_MAX ? -1 : (int64_t)value;
}

static void find_fixed(Table *table, int content)
{
    static const size_t offsets[FIRST_DESCRIBED - FIRST_FIXED][FIGURES] = {
        {72, 88, 104, 168, 0},    {136, 152, 176, 240, 0},  {88, 104, 128, 192, 0},
        {96, 112, 136, 200, 264}, {96, 112, 136, 200, 264},
    };
    static const Span shapes[FIGURES] = {
        {0, 8, 1}, {0, 8, 1}, {0, 8, PORTS}, {0, 8, PORTS}, {0, 2, PORTS}};
    static const size_t first_ticks[FIRST_DESCRIBED - FIRST_FIXED] = {0, 0, 36, 44, 44};
    size_t ticks = first_ticks[content - FIRST_FIXED];
    for (Figure figure = PROCHOT_TICKS; ticks && figure < FIGURES; figure++, ticks += 4)
        table->spans[figure] = (Span){ticks, 4, 1};
    for (Figure figure = 0; figure <= PORT_STATES; figure++) {
        size_t at = offsets[content - FIRST_FIXED][figure];
        if (at)
            table->spans[figure] = (Span){at, shapes[figure].width, shapes[figure].count};
    }
}

/* A count of entries, and then each entry's tag and values, with no padding. */
static void find_described(Table *table)
{
    enum { COUNT_AT = 4, FIRST_ENTRY_AT = 8, TAG_BYTES = 8 };
    enum { FIELD_MASK = 0x3ff, ID_SHIFT = 10, TYPE_SHIFT = 20, TYPE_MASK = 0xf, TYPES = 8 };
    static const int64_t ids[FIGURES] = {23, 25, 29, 30, 31, 10, 11, 12, 13, 14};
    size_t at = FIRST_ENTRY_AT;
    for (int64_t left = value_at(table, COUNT_AT, 4); left > 0; left--) {
        int64_t tag = value_at(table, at, TAG_BYTES);
        size_t type = (size_t)tag >> TYPE_SHIFT & TYPE_MASK;
        if (tag < 0 || type >= TYPES)
            return;
        /* The types are 8, 16, 32 and 64 bits, each without and with a sign. */
        Span span = {at + TAG_BYTES, (size_t)1 << type / 2, (size_t)tag & FIELD_MASK};
        for (Figure figure = 0; figure < FIGURES; figure++)
            if ((tag >> ID_SHIFT & FIELD_MASK) == ids[figure])
                table->spans[figure] = span;
        at = span.at + span.width * span.count;
    }
}

/* NAN where the figure has no value at all. */
static double sum_of(const Table *table, Figure figure)
{
    Span span = table->spans[figure];
    double sum = NAN;
    for (size_t i = 0; i < span.count; i++) {
        int64_t value = value_at(table, span.at + i * span.width, span.width);
        if (value >= 0)
            sum = fmax(sum, 0) + (double)value;
    }
    return sum;
}

static int count_ports(const Table *table, int state)
{
    Span span = table->spans[PORT_STATES];
    int count = 0;
    for (size_t i = 0; i < span.count; i++)
        count += value_at(table, span.at + i * span.width, span.width) == state;
    return count;
}

/* Version 1.3 has a word whose bits mean the same on every chip. */
static Answer throttle_bits(const Table *table, int first, int last)
{
    enum { CONTENT = 3, STATUS_AT = 112 };
    int64_t bits = table->bytes[FORMAT_AT] == 1 && table->bytes[CONTENT_AT] == CONTENT
                       ? value_at(table, STATUS_AT, 8)
                       : -1;
    return bits < 0 ? ANSWER_UNKNOWN : answer(bits >> first & (((int64_t)2 << (last - first)) - 1));
}

static double heat_ticks(const Table *table)
{
    return sum_of(table, SOCKET_HEAT_TICKS) + fmax(sum_of(table, REGULATOR_HEAT_TICKS), 0) +
           fmax(sum_of(table, MEMORY_HEAT_TICKS), 0);
}

GpuMetrics gpu_metrics_read(const char *pci)
{
    enum { PORT_DOWN, PORT_UP };
    /* AMD's tools read the bandwidth as Mb/s, though the driver's header says GB/s. */
    static const double MEGABITS_PER_GB = 8000;
    Table table = {0};
    table.size = system_bytes(system_path("/sys/bus/pci/devices/%s/gpu_metrics", pci), table.bytes,
                              sizeof table.bytes);
    int content = table.bytes[FORMAT_AT] == 1 ? table.bytes[CONTENT_AT] : 0;
    if (content >= FIRST_DESCRIBED)
        find_described(&table);
    else if (content >= FIRST_FIXED)
        find_fixed(&table, content);
    Span replays = table.spans[REPLAYS];
    /* In a virtual machine, some drivers call every port down. */
    int up = count_ports(&table, PORT_UP);
    return (GpuMetrics){
        .pcie_replays = replays.count ? value_at(&table, replays.at, replays.width) : UNKNOWN,
        .pcie_gb_per_s = sum_of(&table, BANDWIDTH) / MEGABITS_PER_GB,
        .xgmi_bytes_read = sum_of(&table, XGMI_READ) * (double)KIB,
        .xgmi_bytes_written = sum_of(&table, XGMI_WRITTEN) * (double)KIB,
        .ports_up = up ? up : UNKNOWN,
        .ports_down = up ? count_ports(&table, PORT_DOWN) : UNKNOWN,
        .throttled = {[BY_BOARD] = throttle_bits(&table, 46, 47),
                      [BY_POWER] = throttle_bits(&table, 0, 7),
                      [BY_HEAT] = throttle_bits(&table, 32, 45)},
        .throttled_ticks = {[BY_BOARD] = sum_of(&table, PROCHOT_TICKS),
                            [BY_POWER] = sum_of(&table, POWER_TICKS),
                            [BY_HEAT] = heat_ticks(&table)},
    };
}
