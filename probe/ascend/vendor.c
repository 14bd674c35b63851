#include "probe/vendor_probe.h"

/* Huawei also makes NICs and management chips; Ascend ids start at d100. */
static DeviceKind pci_kind(unsigned class_code, unsigned device_id)
{
    (void)class_code;
    return device_id >> 12 == 0xd ? DEVICE_NPU : DEVICE_OTHER;
}

static void read_files(Probing *probing)
{
    for (int i = 0; i < probing->machine->device_count; i++)
        if (is_accelerator_of(&probing->machine->devices[i], VENDOR_HUAWEI))
            set_state(&probing->machine->devices[i], STATE_UNSUPPORTED,
                      "gputopo has no back end for Ascend NPUs");
}

const VendorProbe ascend_probe = {.pci_kind = pci_kind, .read_files = read_files};
