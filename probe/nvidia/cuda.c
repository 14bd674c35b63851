/* What only the CUDA runtime knows: which GPUs it shows, and anything that NVML could not say. */
#include "probe/nvidia/sources.h"

#ifdef HAVE_CUDA
#include "base/memory.h"
#include "model/product.h"
#include "probe/nvidia/cuda_api.h"
#include "probe/nvidia/nvml_api.h"

#include <stdlib.h>

static int add_gpu(Machine *machine, int ordinal)
{
    const char *address = cuda_pci_address(ordinal);
    struct cudaDeviceProp properties;
    if (!address || cuda_problem(cudaGetDeviceProperties(&properties, ordinal), "properties"))
        return NO_DEVICE;
    int index = ensure_accelerator(machine, address, VENDOR_NVIDIA);
    Device *device = &machine->devices[index];
    if (device->state == STATE_RESTRICTED)
        return index;
    device->state = STATE_READY;
    device->name = text_or(device->name, text_share(properties.name));
    device->architecture = nvidia_architecture(properties.major, properties.minor);
    device->compute_units = properties.multiProcessorCount;
    if (device->memory_bytes == UNKNOWN)
        device->memory_bytes = (int64_t)properties.totalGlobalMem;
    return index;
}

static void ask_peer_access(Machine *machine, const int *devices, int from, int to)
{
    int able;
    /* MIG instances of one GPU share its device. */
    if (devices[from] == devices[to] || devices[from] == NO_DEVICE || devices[to] == NO_DEVICE ||
        cuda_problem(cudaDeviceCanAccessPeer(&able, from, to), "peer access"))
        return;
    Path *path = machine_edit_path(machine, devices[from], devices[to]);
    path->peer_access = answer(able);
    if (!able && !path->peer_reason)
        path->peer_reason = "CUDA offers none for this pair";
}

static void add_visible_gpus(Probing *probing, int count)
{
    Machine *machine = probing->machine;
    int *devices = NEW(int, count);
    bool visible[MAX_DEVICES] = {false};
    for (int i = 0; i < count; i++) {
        devices[i] = add_gpu(machine, i);
        if (devices[i] != NO_DEVICE)
            visible[devices[i]] = true;
    }
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++)
            ask_peer_access(machine, devices, i, j);
    free(devices);
    for (int i = 0; getenv("CUDA_VISIBLE_DEVICES") && i < machine->device_count; i++) {
        Device *device = &machine->devices[i];
        bool served = device->state == STATE_READY ||
                      (!device->state && nvml()->status != NVM_OK && count > 0);
        if (is_accelerator_of(device, VENDOR_NVIDIA) && served && !visible[i])
            hide_by_variable(probing, i, "CUDA_VISIBLE_DEVICES");
    }
}

void probe_cuda(Probing *probing)
{
    Machine *machine = probing->machine;
    Backend backend = {.name = "cuda",
                       .version = textf("runtime %s", cuda_version_text(CUDART_VERSION)),
                       .searched = "the runtime is built in; libcuda.so.1 in LD_LIBRARY_PATH and "
                                   "the system's library folders"};
    /* Starting CUDA takes several times as long as all the rest, so it is done only for cause. */
    if (!probing->thorough && nvml()->status == NVM_OK && !getenv("CUDA_VISIBLE_DEVICES"))
        return;
    int count, driver = 0;
    backend.detail = cuda_start(&count);
    probing->heartbeat();
    backend.found = !backend.detail;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0)
        machine->host.software[VENDOR_NVIDIA].runtime = cuda_version_text(driver);
    if (backend.found) {
        backend.detail = textf("%d GPU%s; the driver supports CUDA %s", count, plural(count),
                               cuda_version_text(driver));
        add_visible_gpus(probing, count);
    }
    machine_add_backend(machine, backend);
}

#else

void probe_cuda(Probing *probing)
{
    Machine *machine = probing->machine;

    const char *reason = "this gputopo was built without the CUDA toolkit";
    machine_add_backend(
        machine,
        (Backend){.name = "cuda",
                  .detail = reason,
                  .searched = "CUDA_HOME, CUDA_PATH, PATH and /usr/local/cuda, at build time"});
    for (int i = 0; i < machine->device_count; i++)
        if (is_accelerator_of(&machine->devices[i], VENDOR_NVIDIA) &&
            machine->devices[i].state == STATE_READY)
            set_state(&machine->devices[i], STATE_UNSUPPORTED, reason);
}

#endif
