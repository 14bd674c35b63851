/* Which accelerators reach each other's memory. */
#include "model/derive.h"
#include "ui/explorer/parts/matrix_page.h"
#include "ui/explorer/parts/pair_keys.h"

static void explain(Detail *detail)
{
    const Screen *screen = detail->screen;
    detail_path_class(detail);
    detail_peer_access(detail);
    detail_line(detail, "IOMMU", ROLE_TEXT, screen->machine->devices[screen->pairs.src].iommu);
    detail_path_route(detail);
}

static Bid bid(const Screen *screen)
{
    const Machine *machine = screen->machine;
    bool knows_only_peer_access = machine->link_count == 0 &&
                                  peer_summary(machine) != PEERS_UNKNOWN &&
                                  !machine_path(machine, 0, 1)->class_name;
    return knows_only_peer_access ? SHOWS_ALL_THAT_IS_KNOWN : NO_BID;
}

static const MatrixStyle style = {
    .grid = GRID_PEERS,
    .devices = IS_ACCELERATOR,
    .diagonal_is_device = true,
    .explain = explain,
};

const View peers_view = {
    .title = "Peers",
    .key = '3',
    .keys = KEYS(MATRIX_KEYS),
    .bid = bid,
    .enter = matrix_page_enter,
    MATRIX_PAGE(&style),
};
