#include "probe/amd/amd_location.h"

#include "base/number.h"
#include "base/text.h"

AmdLocation amd_location(unsigned domain, unsigned location_id)
{
    unsigned bus = location_id >> 8 & 0xff, slot = location_id >> 3 & 0x1f;
    unsigned function = location_id & 7, high_partition = location_id >> 28;
    return (AmdLocation){pci_address(domain, bus, slot, function),
                         pci_address(domain, bus, slot, 0),
                         (int)(high_partition ? high_partition : function)};
}

bool amd_device_is_at(const Device *device, AmdLocation location)
{
    if (!device_is(device, IS_ACCELERATOR))
        return false;
    if (text_equal(device->pci, location.card))
        return GREATER(device->partition, 0) == location.partition;
    return text_equal(device->pci, location.stated);
}
