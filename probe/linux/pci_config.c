#include "probe/linux/pci_config.h"

#include <string.h>

enum { HEADER_BYTES = 0x40, EXTENDED_START = 0x100, ACS_ID = 0x0d, ACS_CONTROL = 6 };

/* Where the access control capability starts; 0 if there is none. */
static size_t find_acs(const unsigned char *config, size_t size)
{
    enum { MOST_STEPS = 64 };
    size_t at = EXTENDED_START;
    for (int step = 0; step < MOST_STEPS && at >= EXTENDED_START && at + ACS_CONTROL < size;
         step++) {
        if ((config[at] | config[at + 1] << 8) == ACS_ID)
            return at;
        at = (size_t)(config[at + 2] >> 4 | config[at + 3] << 4) & ~(size_t)3;
    }
    return 0;
}

Answer pci_config_redirects(const unsigned char *config, size_t size)
{
    enum { REDIRECT_BITS = 0x0c };
    if (size <= EXTENDED_START)
        return ANSWER_UNKNOWN;
    size_t acs = find_acs(config, size);
    return answer(acs && config[acs + ACS_CONTROL] & REDIRECT_BITS);
}

void pci_config_keep_routing(unsigned char *config, size_t size)
{
    size_t acs = find_acs(config, size);
    unsigned char control = acs ? config[acs + ACS_CONTROL] : 0;
    if (size > HEADER_BYTES)
        memset(config + HEADER_BYTES, 0, size - HEADER_BYTES);
    if (!acs)
        return;
    config[EXTENDED_START] = ACS_ID;
    config[EXTENDED_START + ACS_CONTROL] = control;
}
