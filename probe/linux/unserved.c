#include "base/sysfs.h"
#include "probe/amd/amd.h"
#include "probe/nvidia/nvml_api.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const Backend *backend_named(const Machine *machine, const char *name)
{
    static const Backend missing = {.detail = "its runtime was not found"};
    for (int i = 0; i < machine->backend_count; i++)
        if (text_equal(machine->backends[i].name, name))
            return &machine->backends[i];
    return &missing;
}

/* The driver holds the GPU and NVML works, yet does not list it. Its device file tells why. */
static void explain_unlisted(Device *device)
{
    int64_t minor = system_keyed_number(
        system_path("/proc/driver/nvidia/gpus/%s/information", device->pci), "Device Minor");
    SystemPath path = system_path("/dev/nvidia%d", (int)minor);
    int descriptor = open(path.text, O_RDONLY | O_CLOEXEC);
    int error = descriptor < 0 ? errno : close(descriptor);
    if (error == ENOENT || error == EPERM)
        set_state(device, STATE_HIDDEN, "it is outside this container or job");
    else if (error == EACCES)
        set_state(device, STATE_NO_PERMISSION, textf("this user may not open %s", path.text));
    else
        set_state(device, STATE_LOST, "the driver holds it but cannot talk to it");
}

static void explain_nvidia(const Machine *machine, Device *device)
{
    const char *reason = backend_named(machine, "nvml")->detail;
    switch (nvml()->status) {
    case NVM_OK:
        explain_unlisted(device);
        break;
    case NVM_VERSION_MISMATCH:
        set_state(device, STATE_MISMATCH, reason);
        break;
    case NVM_NO_PERMISSION:
        set_state(device, STATE_NO_PERMISSION, reason);
        break;
    default:
        set_state(device, nvml()->library.handle ? STATE_NO_DRIVER : STATE_UNSUPPORTED, reason);
    }
}

static void explain_amd(const Machine *machine, int index, Device *device)
{
    const Backend *runtime = backend_named(machine, "hsa");
    DeviceState state;
    Problem problem = kfd_access(&state);
    if (problem)
        set_state(device, state, problem);
    else if (kfd_gpu_id(index) == 0)
        set_state(device, STATE_HIDDEN,
                  "KFD does not show it: it is outside this container or job, or not for compute");
    else if (!runtime->found)
        set_state(device, STATE_UNSUPPORTED, runtime->detail);
    else if (getenv("ROCR_VISIBLE_DEVICES"))
        set_state(device, STATE_HIDDEN, "hidden by ROCR_VISIBLE_DEVICES");
    else
        set_state(device, STATE_UNSUPPORTED,
                  textf("this HSA runtime does not know %s", text_or(device->architecture, "it")));
}

void explain_unserved(Machine *machine)
{
    for (int i = 0; i < machine->device_count; i++) {
        Device *device = &machine->devices[i];
        if (device->kind != DEVICE_GPU || device->state)
            continue;
        const char *driver =
            system_link_name(system_path("/sys/bus/pci/devices/%s/driver", device->pci));
        if (!driver)
            set_state(device, STATE_NO_DRIVER, "no kernel driver is bound to it");
        else if (strstr(driver, "vfio"))
            set_state(device, STATE_HIDDEN, "it is set aside for a virtual machine (vfio)");
        else if (text_equal(driver, "nvidia"))
            explain_nvidia(machine, device);
        else if (text_equal(driver, "amdgpu"))
            explain_amd(machine, i, device);
        else
            set_state(device, STATE_NO_DRIVER,
                      textf("it is bound to %s, which cannot compute", driver));
    }
}
