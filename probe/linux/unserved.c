#include "base/sysfs.h"
#include "probe/linux/sources.h"
#include "probe/vendors.h"

#include <string.h>

void explain_unserved(Probing *probing)
{
    for (int i = 0; i < probing->machine->device_count; i++) {
        Device *device = &probing->machine->devices[i];
        if (!device_is(device, IS_ACCELERATOR) || device->state)
            continue;
        const VendorProbe *vendor = vendor_probe(vendor_named(device->vendor));
        const char *driver =
            system_link_name(system_path("/sys/bus/pci/devices/%s/driver", device->pci));
        if (!driver)
            set_state(device, STATE_NO_DRIVER, "no kernel driver is bound to it");
        else if (strstr(driver, "vfio"))
            set_state(device, STATE_HIDDEN, "it is set aside for a virtual machine (vfio)");
        else if (vendor->explain && text_equal(driver, text_or(vendor->kernel_driver, driver)))
            vendor->explain(probing, i);
        else
            set_state(device, STATE_NO_DRIVER,
                      textf("it is bound to %s, which cannot compute", driver));
    }
}
