/* KFD lists the XGMI links of the day that the driver loaded. A card's ports say which are up now.
 */
#pragma once

#include "model/machine.h"

/* Lowers the count of each link that is down. Where its far end cannot be told, the card keeps it.
 */
void xgmi_mark_links_down(Machine *machine, DeviceList cards);
