#include "model/product.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* The first match wins, so a longer name stands before the name that it contains. */
static const Product products[] = {
    {"GB300", "nvidia", "Blackwell", {0}, 6, LINK_NVLINK, 5, 50, 0},
    {"GB200", "nvidia", "Blackwell", {0x2941}, 6, LINK_NVLINK, 5, 50, 0},
    {"B300", "nvidia", "Blackwell", {0}, 6, LINK_NVLINK, 5, 50, 0},
    {"B200", "nvidia", "Blackwell", {0x2901}, 5, LINK_NVLINK, 5, 50, 0},
    {"GH200", "nvidia", "Hopper", {0x2342, 0x2348}, 5, LINK_NVLINK, 4, 25, 0},
    {"H200", "nvidia", "Hopper", {0x2335, 0x233b}, 5, LINK_NVLINK, 4, 25, 4800},
    {"H100", "nvidia", "Hopper", {0x2330, 0x2331, 0x2321}, 5, LINK_NVLINK, 4, 25, 0},
    {"H800", "nvidia", "Hopper", {0x2324, 0x2322}, 5, LINK_NVLINK, 4, 25, 0},
    {"H20", "nvidia", "Hopper", {0x2329}, 5, LINK_NVLINK, 4, 25, 0},
    {"A100", "nvidia", "Ampere", {0x20b0, 0x20b2, 0x20b5, 0x20f1}, 4, LINK_NVLINK, 3, 25, 0},
    {"A800", "nvidia", "Ampere", {0x20f3, 0x20f5}, 4, LINK_NVLINK, 3, 25, 0},
    {"A30", "nvidia", "Ampere", {0x20b7}, 4, LINK_NVLINK, 3, 25, 0},
    {"A40", "nvidia", "Ampere", {0x2235}, 4, LINK_NVLINK, 3, 14.06, 0},
    {"RTX A6000", "nvidia", "Ampere", {0x2230}, 4, LINK_NVLINK, 3, 14.06, 0},
    {"RTX 3090", "nvidia", "Ampere", {0x2204}, 4, LINK_NVLINK, 3, 14.06, 0},
    {"V100", "nvidia", "Volta", {0x1db1, 0x1db4, 0x1db5, 0x1db8}, 3, LINK_NVLINK, 2, 25, 0},
    {"P100", "nvidia", "Pascal", {0x15f8, 0x15f9}, 3, LINK_NVLINK, 1, 20, 0},
    {"RTX PRO 6000", "nvidia", "Blackwell", {0}, 5, LINK_OTHER, 0, 0, 0},
    {"RTX 5090", "nvidia", "Blackwell", {0x2b85}, 5, LINK_OTHER, 0, 0, 0},
    {"RTX 6000 Ada", "nvidia", "Ada", {0x26b1}, 4, LINK_OTHER, 0, 0, 0},
    {"RTX 4090", "nvidia", "Ada", {0x2684}, 4, LINK_OTHER, 0, 0, 0},
    {"L40S", "nvidia", "Ada", {0x26b9}, 4, LINK_OTHER, 0, 0, 0},
    {"L40", "nvidia", "Ada", {0x26b5}, 4, LINK_OTHER, 0, 0, 0},
    {"L20", "nvidia", "Ada", {0x26ba}, 4, LINK_OTHER, 0, 0, 0},
    {"L4", "nvidia", "Ada", {0x27b8}, 4, LINK_OTHER, 0, 0, 0},
    {"T4", "nvidia", "Turing", {0x1eb8}, 3, LINK_OTHER, 0, 0, 0},
    {"MI355X", "amd", "gfx950", {0x75a3}, 5, LINK_XGMI, 4, 76.8, 0},
    {"MI350X", "amd", "gfx950", {0x75a0}, 5, LINK_XGMI, 4, 76.8, 0},
    {"MI325X", "amd", "gfx942", {0x74a5}, 5, LINK_XGMI, 4, 64, 0},
    {"MI300X", "amd", "gfx942", {0x74a1, 0x74b5}, 5, LINK_XGMI, 4, 64, 0},
    {"MI300A", "amd", "gfx942", {0x74a0}, 5, LINK_XGMI, 4, 64, 0},
    {"MI250X", "amd", "gfx90a", {0x7408}, 4, LINK_XGMI, 3, 50, 0},
    {"MI250", "amd", "gfx90a", {0x740c}, 4, LINK_XGMI, 3, 50, 0},
    {"MI210", "amd", "gfx90a", {0x740f}, 4, LINK_XGMI, 3, 50, 0},
    {"MI100", "amd", "gfx908", {0x738c}, 4, LINK_XGMI, 2, 46, 0},
    {"Radeon VII", "amd", "gfx906", {0x66af}, 3, LINK_OTHER, 0, 0, 0},
    {"RX 6900 XT", "amd", "gfx1030", {0}, 4, LINK_OTHER, 0, 0, 0},
    {"RX 7900", "amd", "gfx1100", {0x744c}, 4, LINK_OTHER, 0, 0, 0},
    {"Ascend 910B", "huawei", NULL, {0xd802}, 4, LINK_HCCS, 0, 28, 0},
    {"Ascend 910C", "huawei", NULL, {0xd803}, 0, LINK_HCCS, 0, 0, 0},
};

static bool holds_words(const char *name, const char *words)
{
    for (const char *at = name; at && (at = strstr(at, words)); at++)
        if ((at == name || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(words)]))
            return true;
    return false;
}

const Product *product_of(const Device *device)
{
    for (int i = 0; i < COUNT_OF(products); i++)
        if (holds_words(device->name, products[i].model))
            return &products[i];
    for (int i = 0; device->pci_device_id > 0 && i < COUNT_OF(products); i++)
        for (int j = 0; j < COUNT_OF(products[i].pci_device_ids); j++)
            if (products[i].pci_device_ids[j] == device->pci_device_id &&
                text_equal(products[i].vendor, device->vendor))
                return &products[i];
    return NULL;
}

double product_link_rate(const Device *device, LinkKind kind)
{
    const Product *product = product_of(device);
    return product && product->fabric == kind && product->fabric_gb_per_s_each > 0
               ? product->fabric_gb_per_s_each
               : NAN;
}

bool product_lacks_peer_access(const Device *device)
{
    static const char *const families[] = {"GeForce",  "TITAN",    "Radeon",
                                           "RTX 3090", "RTX 4090", "RTX 5090"};
    for (int i = 0; i < COUNT_OF(families); i++)
        if (holds_words(device->name, families[i]))
            return true;
    return false;
}

const char *nvidia_architecture(int major, int minor)
{
    static const struct {
        int from;
        const char *name;
    } families[] = {{130, NULL},     {100, "Blackwell"}, {90, "Hopper"}, {89, "Ada"},
                    {80, "Ampere"},  {75, "Turing"},     {70, "Volta"},  {60, "Pascal"},
                    {50, "Maxwell"}, {0, NULL}};
    int capability = major * 10 + minor, i = 0;
    while (families[i].from > capability && families[i].from > 0)
        i++;
    return families[i].name ? textf("%s (sm_%d)", families[i].name, capability)
                            : textf("sm_%d", capability);
}

int nvlink_generation_of(int major)
{
    return major >= 6 && major <= 10 ? major - 5 : UNKNOWN;
}

const char *nvidia_peer_reason(int status)
{
    static const char *const reasons[] = {NULL,
                                          "the chipset does not support it",
                                          "the GPU does not support it",
                                          "the topology does not support it",
                                          "a driver setting disables it",
                                          "the driver does not support it"};
    return status > 0 && status < COUNT_OF(reasons) ? reasons[status] : NULL;
}
