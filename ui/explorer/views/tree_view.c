#include "base/number.h"
#include "model/route.h"
#include "ui/draw/describe.h"
#include "ui/draw/tree.h"
#include "ui/explorer/views/views.h"

#include <stdlib.h>

void draw_tree_view(Screen *screen, Pane pane)
{
    enum { DETAIL = 3 };
    const Machine *machine = screen->machine;
    Tree tree = tree_of(machine);
    Pane list = pane_part(pane, 0, 0, pane.width, LESSER(tree.count, pane.height - DETAIL));
    int first = scroll_list(screen, list, tree.count, &screen->item, &screen->first_item);
    for (int y = 0; y < list.height; y++) {
        tree_draw_row(pane_part(list, 2, 0, list.width - 3, list.height), y, machine, tree,
                      first + y);
        if (first + y == screen->item)
            pane_put(list, 0, y, U'▸', ROLE_ACCENT | BOLD);
    }
    draw_scroll_hints(list, first, list.height, tree.count);
    if (tree.count) {
        int index = tree.rows[screen->item].device;
        const Device *device = &machine->devices[index];
        const char *text = text_join(text_join(device->pci, ", ", describe_device(machine, index)),
                                     ", ", describe_fabric(machine, index));
        if (device->closest_nic != NO_DEVICE)
            text = text_join(text, ", ",
                             textf("closest NIC %s", machine_id(machine, device->closest_nic)));
        int x =
            pane_text(pane, 0, list.height + 1, ROLE_ACCENT | BOLD, device_place(machine, index));
        pane_wrap(pane, x + 2, list.height + 1, ROLE_TEXT, text_join(text, "; ", device->reason));
    }
    free(tree.rows);
}
