#include "place/visibility.h"

#include <stdlib.h>
#include <string.h>

/* A file's numbers may follow another order than that of the addresses, which the runtime is set
 * to. */
static int number_by_address(const Machine *machine, const Device *gpu)
{
    DeviceList all = machine_list_kind(machine, gpu->kind);
    int kept = 0, earlier = 0;
    bool addressed = gpu->pci;
    for (int i = 0; i < all.count && addressed; i++) {
        const Device *other = &machine->devices[all.items[i]];
        if (vendor_of(other) != vendor_of(gpu))
            continue;
        all.items[kept++] = other->number;
        addressed = other->pci;
        earlier += other->pci && strcmp(other->pci, gpu->pci) < 0;
    }
    int number = addressed && earlier < kept ? all.items[earlier] : gpu->number;
    free(all.items);
    return number;
}

static int runtime_index(const Machine *machine, int index)
{
    const Device *gpu = &machine->devices[index];
    if (gpu->runtime_index != UNKNOWN)
        return gpu->runtime_index;
    return vendor_of(gpu)->order_variable ? number_by_address(machine, gpu) : gpu->number;
}

void visibility_sort(const Machine *machine, DeviceList gpus)
{
    for (int i = 1; i < gpus.count && vendor_has(&machine->devices[gpus.items[0]], LISTS_MUST_RISE);
         i++) {
        int gpu = gpus.items[i], at = i;
        for (; at > 0 && runtime_index(machine, gpus.items[at - 1]) > runtime_index(machine, gpu);
             at--)
            gpus.items[at] = gpus.items[at - 1];
        gpus.items[at] = gpu;
    }
}

/* The partitions of a card may all give the card's. */
static bool has_own_uuid(const Machine *machine, const Device *gpu)
{
    static const char PREFIX[] = "GPU-";
    const char *digits = starts_with(gpu->uuid, PREFIX) ? gpu->uuid + strlen(PREFIX) : "";
    bool usable = *digits && !digits[strspn(digits, "0123456789abcdefABCDEF-")] &&
                  !vendor_has(gpu, LISTS_MUST_RISE);
    for (int i = 0; i < machine->device_count; i++)
        usable &= &machine->devices[i] == gpu || !text_equal(machine->devices[i].uuid, gpu->uuid);
    return usable;
}

const char *visibility_list(const Machine *machine, DeviceList gpus)
{
    bool by_uuid = true;
    for (int i = 0; i < gpus.count; i++)
        by_uuid &= has_own_uuid(machine, &machine->devices[gpus.items[i]]);
    const char *list = NULL;
    for (int i = 0; i < gpus.count; i++)
        list = text_join(list, ",",
                         by_uuid ? machine->devices[gpus.items[i]].uuid
                                 : textf("%d", runtime_index(machine, gpus.items[i])));
    return list;
}
