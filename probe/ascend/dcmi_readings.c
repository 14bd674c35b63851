/* The changing state of an Ascend NPU. None of these queries opens it for computing. */
#include "base/number.h"
#include "probe/ascend/dcmi_api.h"
#include "probe/ascend/hccs_ports.h"
#include "probe/ascend/sources.h"
#include "probe/linux/counters.h"

#include <pthread.h>

static void read_processes(const DcmiChip *chip, Reading *reading)
{
    DcmiProcess processes[DCMI_MOST_PROCESSES] = {0};
    int count = 0;
    if (DCMI(dcmi_get_device_resource_info, chip->card, chip->chip, processes, &count) != DCMI_OK)
        return;
    reading->processes = 0;
    for (int i = 0; i < LESSER(count, DCMI_MOST_PROCESSES); i++)
        add_process(reading, (unsigned)processes[i].pid);
}

static void read_link_errors(const DcmiChip *chip, Reading *reading)
{
    DcmiHccsCounts hccs = {0};
    DcmiSioCounts sio = {0};
    if (dcmi_ask(chip, DCMI_ABOUT_HCCS, DCMI_HCCS_COUNTS, &hccs, sizeof hccs)) {
        reading->fabric_errors = 0;
        for (int port = 0; port < DCMI_MOST_PORTS; port++)
            reading->fabric_errors += (int64_t)hccs.crc_errors[port] + hccs.retries[port];
    }
    if (dcmi_ask(chip, DCMI_ABOUT_SIO, DCMI_SIO_COUNTS, &sio, sizeof sio))
        reading->fabric_errors =
            GREATER(reading->fabric_errors, 0) + sio.send_errors + sio.receive_errors;
}

static void read_activity(const DcmiChip *chip, Reading *reading)
{
    unsigned percent;
    int degrees;
    DcmiMemory memory = {0};
    if (DCMI(dcmi_get_device_utilization_rate, chip->card, chip->chip, DCMI_USE_OF_AI_CORES,
             &percent) == DCMI_OK)
        reading->utilisation = (int)percent;
    if (DCMI(dcmi_get_device_temperature, chip->card, chip->chip, &degrees) == DCMI_OK)
        reading->condition.temperature = degrees;
    if (DCMI(dcmi_get_device_hbm_info, chip->card, chip->chip, &memory) == DCMI_OK &&
        memory.total_mib)
        reading->memory_used = (int64_t)memory.used_mib * MIB;
}

static void read_hccs_traffic(const DcmiChip *chip, Reading *reading)
{
    /* The call lasts this long, and the NPUs take turns. */
    enum { WINDOW_MS = 25 };
    DcmiTraffic traffic = {.window_ms = WINDOW_MS};
    if (DCMI(dcmi_get_hccs_link_bandwidth_info, chip->card, chip->chip, &traffic) != DCMI_OK)
        return;
    reading->fabric_out = traffic.sent * (double)GIB / 1e9;
    reading->fabric_in = traffic.received * (double)GIB / 1e9;
}

static void read_npu(const Machine *machine, Reading *reading, bool traffic)
{
    const DcmiChip *chip = dcmi_chip_at(machine->devices[reading->device].pci);
    if (!chip)
        return;
    reading->lost = dcmi_health(chip) == DCMI_GONE;
    if (reading->lost)
        return;
    read_processes(chip, reading);
    if (traffic)
        read_activity(chip, reading);
    if (!has_fabric(machine, reading->device))
        return;
    reading->fabric_links = hccs_ports(chip).up;
    read_link_errors(chip, reading);
    if (traffic)
        read_hccs_traffic(chip, reading);
}

void read_dcmi(const Machine *machine, Reading *reading, bool traffic)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    read_npu(machine, reading, traffic);
    pthread_mutex_unlock(&turn);
}
