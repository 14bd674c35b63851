/* The state of a device at one moment. */
#pragma once

#include "model/machine.h"
#include "model/record.h"

typedef struct {
    int device;
    bool lost;
    int generation, width;                           /* of the PCIe link above it */
    double pcie_out, pcie_in, fabric_out, fabric_in; /* GB/s */
    int fabric_links;
    int64_t pcie_errors, fabric_errors;
    int utilisation, temperature, processes;
    const char *process_names;
    int64_t memory_used;
} Reading;

extern const Field reading_fields[];

Reading reading_blank(int device);
/* Updates the device and its link. `under_load` says that data has just crossed that link. */
void machine_apply_reading(Machine *machine, const Reading *reading, bool under_load);

enum { TRACE_LENGTH = 120 };

/* The latest values of something, oldest first. */
typedef struct {
    double values[TRACE_LENGTH];
    int count;
} Trace;

void trace_add(Trace *trace, double value);

/* What the Live view shows of one device. */
typedef struct {
    bool seen;
    Reading latest;
    int other_processes; /* as last seen while gputopo itself was not measuring */
    Trace pcie, fabric;  /* the busier direction as a share of capacity */
} Activity;

void activity_add(Activity *activity, const Machine *machine, const Reading *reading);

/* The figures of one cell that is measured again and again. */
typedef struct {
    Result latest;
    Trace figures; /* NAN for a run that failed */
    int runs, failures;
    double least, most;
} History;

typedef struct {
    History *items;
    int count;
} HistoryList;

void history_add(HistoryList *list, const Result *result);
const History *history_of(const HistoryList *list, const CellKey *key);
