/* A PCI function's configuration space. Without root the kernel shows only the first 64 bytes. */
#pragma once

#include "model/device.h"

#include <stddef.h>

enum { PCI_CONFIG_BYTES = 4096 };

/* Whether a port sends peer traffic up to the root; unknown where too little is shown. */
Answer pci_config_redirects(const unsigned char *config, size_t size);
/* Zeroes all but the header and what that answer rests on. The rest can hold a serial number. */
void pci_config_keep_routing(unsigned char *config, size_t size);
