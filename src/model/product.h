/* Public specifications of GPUs, for what a driver or a file leaves unsaid. */
#pragma once

#include "model/device.h"

typedef struct {
    const char *model; /* words that its name holds */
    const char *vendor, *architecture;
    int pci_device_ids[4];
    int pcie_generation;
    LinkKind fabric;
    int fabric_generation;
    double fabric_gb_per_s_each;
    double memory_gb_per_s; /* 0 where variants differ */
} Product;

/* By name, else by PCI id; NULL for a product that is not listed. */
const Product *product_of(const Device *device);
/* GB/s of one such link of the device's product; NAN where that is not listed. */
double product_link_rate(const Device *device, LinkKind kind);
/* Cards that are sold without peer access over PCIe. */
bool product_lacks_peer_access(const Device *device);

/* "Hopper (sm_90)" */
const char *nvidia_architecture(int major, int minor);
/* The NVLink generation of a compute capability, or UNKNOWN. */
int nvlink_generation_of(int major);
/* The driver's reason for a peer-to-peer status from 1 to 5; NULL for any other. */
const char *nvidia_peer_reason(int status);
