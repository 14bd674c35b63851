/* The probe's column of the table of vendors. */
#pragma once

#include "probe/vendor_probe.h"

/* For NO_VENDOR, a probe that does nothing. */
const VendorProbe *vendor_probe(VendorId vendor);
bool some_vendor_makes_numa_nodes(void);
/* The kind of endpoint that PCI identifiers describe, or DEVICE_OTHER. */
DeviceKind pci_device_kind(unsigned class_code, unsigned vendor_id, unsigned device_id);
