/* The RDMA ports of a machine's NICs. Unknown values are as in device.h. */
#pragma once

#include "model/kinds.h"
#include "model/record.h"

enum { MAX_PORTS = 1024, NO_PORT = -1 };

/* In the order of InfiniBand's own numbers. Only an active port carries data. */
typedef enum { PORT_UNKNOWN, PORT_DOWN, PORT_INITIALISING, PORT_ARMED, PORT_ACTIVE } PortState;

typedef enum {
    PHYSICAL_UNKNOWN,
    PHYSICAL_SLEEP,
    PHYSICAL_POLLING, /* for a partner at the other end of a cable, if there is a cable */
    PHYSICAL_DISABLED,
    PHYSICAL_TRAINING,
    PHYSICAL_UP,
    PHYSICAL_RECOVERING,
    PHYSICAL_TEST,
} PhysicalState;

typedef enum { LAYER_UNKNOWN, LAYER_INFINIBAND, LAYER_ETHERNET } LinkLayer;

/* The columns: id, and the name in sysfs and in JSON. */
#define PORT_COUNTERS(ROW)                                                                         \
    ROW(COUNTER_LINK_DOWNED, "link_downed")                                                        \
    ROW(COUNTER_RECOVERIES, "link_error_recovery")                                                 \
    ROW(COUNTER_SYMBOL_ERRORS, "symbol_error")                                                     \
    ROW(COUNTER_RECEIVE_ERRORS, "port_rcv_errors")                                                 \
    ROW(COUNTER_INTEGRITY_ERRORS, "local_link_integrity_errors")                                   \
    ROW(COUNTER_OVERRUNS, "excessive_buffer_overrun_errors")

typedef enum { PORT_COUNTERS(ROW_ID) PORT_COUNTER_COUNT } PortCounter;

/* What may change from one moment to the next. */
typedef struct {
    PortState state;
    PhysicalState physical;
    double gbit_per_s; /* means nothing while the link is down */
    int64_t counts[PORT_COUNTER_COUNT];
} PortStatus;

typedef struct {
    int device;                /* its NIC */
    const char *name;          /* of the RDMA device, as in "mlx5_0" */
    int number;                /* on that device, from 1 */
    const char *redacted_name; /* what `name` was, if that held a GUID; never saved or shown */
    LinkLayer layer;
    const char *adapter; /* the chip, as in "MT4129" */
    const char *firmware;
    const char *guid, *card_guid; /* a card's functions share the second */
    PortStatus status;
    int64_t new_counts[PORT_COUNTER_COUNT]; /* while it was watched */
    bool was_up;  /* it is down, and has an address from a subnet manager */
    bool dropped; /* it stopped being active while it was watched */
} Port;

extern const char *const port_state_names[],
    *const physical_state_names[], *const link_layer_names[], *const port_counter_names[];
extern const Field port_fields[];

/* Of a record with a PortStatus named `status`. */
#define STATUS_COUNT_FIELD(record, id, name)                                                       \
    FIELD_AS(name, record, status.counts[id], INT64, WHEN_KNOWN),
#define STATUS_FIELDS(record, presence)                                                            \
    WORDS_AS("state", record, status.state, WORD, port_state_names, presence),                     \
        WORDS_AS("physical_state", record, status.physical, WORD, physical_state_names, presence), \
        FIELD_AS("gbit_per_s", record, status.gbit_per_s, REAL, presence)

Port port_blank(int device, const char *name, int number);
bool port_is_active(const Port *port);
/* "mlx5_0", or "mlx4_0:2" for any port but the first. */
const char *port_title(const Port *port);
/* "InfiniBand 400 Gb/s", "Ethernet down (disabled)". */
const char *port_text(const Port *port);
/* Takes a later status, and counts what has risen since the last. */
void port_update(Port *port, const PortStatus *status);
