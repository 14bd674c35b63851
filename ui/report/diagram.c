/* The node from left to right: NUMA nodes, PCIe ports and switches, devices, then their fabric. */
#include "ui/report/diagram.h"

#include "base/memory.h"
#include "base/number.h"
#include "model/rates.h"
#include "ui/draw/describe.h"
#include "ui/draw/tree.h"

#include <math.h>
#include <stdlib.h>

enum {
    PADDING = 8,
    BOX_HEIGHT = 2 * CELL_HEIGHT + 6,
    ROW_PITCH = BOX_HEIGHT + 10,
    STUB = 18,
    LONGEST_CAPTION = 34,
    ARC_SEGMENTS = 24,
    MOST_ARCS = 136
};

typedef struct {
    double left, right, middle;
} Box;

typedef struct {
    Scene *scene;
    const Machine *machine;
    Tree tree;
    Box *boxes; /* by device; `right` is 0 for one that is not drawn */
} Diagram;

static Colour ink(const Diagram *diagram, Role role)
{
    return theme_style(diagram->scene->theme, role).ink;
}

static const char *caption_of(const Machine *machine, int index)
{
    const Device *device = &machine->devices[index];
    const char *text = NULL;
    if (device_is(device, IS_HOST))
        text =
            text_join(device->compute_units > 0 ? textf("%d cores", device->compute_units) : NULL,
                      ", ", device->memory_bytes > 0 ? size_text(device->memory_bytes) : NULL);
    else if (device->state > STATE_READY)
        text = device_state_names[device->state];
    else if (device_kind_is(device->kind, HAS_PATHS))
        text = text_or(device->name, text_or(device->interfaces, device->vendor));
    return text ? text_share(textf("%.*s", LONGEST_CAPTION, text)) : NULL;
}

static const char *title_of(const Machine *machine, int device)
{
    bool is_end = device_kind_is(machine->devices[device].kind, HAS_PATHS);
    return text_join(device_place(machine, device), " ",
                     is_end ? machine->devices[device].pci : NULL);
}

static const char *speed_of(const Link *link)
{
    return link_limit_now(link) > 0 ? textf("%s GB/s", figure_text(link_limit_now(link))) : NULL;
}

static double text_width(const char *first, const char *second)
{
    return GREATER(utf8_length(text_or(first, "")), utf8_length(text_or(second, ""))) * CELL_WIDTH +
           2 * PADDING;
}

static bool is_leaf(Tree tree, int row)
{
    return row + 1 == tree.count || tree.rows[row + 1].parent != row;
}

/* Devices share the last column, whatever their depth, so that the fabric can be drawn beside it.
 */
static int column_of(const Diagram *diagram, int row, int last)
{
    const TreeRow *at = &diagram->tree.rows[row];
    return is_leaf(diagram->tree, row) && !machine_is(diagram->machine, at->device, IS_HOST)
               ? last
               : at->depth;
}

static void place_boxes(Diagram *diagram, double left, double top)
{
    Tree tree = diagram->tree;
    double widths[MAX_TREE_DEPTH + 1] = {0}, gaps[MAX_TREE_DEPTH + 1] = {0},
                                   lefts[MAX_TREE_DEPTH + 1] = {left};
    int last = 0, leaves = 0;
    for (int row = 0; row < tree.count; row++)
        last = GREATER(last, tree.rows[row].depth);
    for (int row = 0; row < tree.count; row++) {
        const TreeRow *at = &tree.rows[row];
        int column = column_of(diagram, row, last);
        widths[column] = fmax(widths[column], text_width(title_of(diagram->machine, at->device),
                                                         caption_of(diagram->machine, at->device)));
        gaps[column] =
            fmax(gaps[column],
                 STUB + (at->link ? text_width(link_text(at->link), speed_of(at->link)) : STUB));
        if (is_leaf(tree, row))
            diagram->boxes[at->device].middle = top + BOX_HEIGHT / 2.0 + ROW_PITCH * leaves++;
    }
    for (int column = 1; column <= last; column++)
        lefts[column] = lefts[column - 1] + widths[column - 1] + gaps[column];
    for (int row = tree.count - 1; row >= 0; row--) {
        const TreeRow *at = &tree.rows[row];
        Box *box = &diagram->boxes[at->device];
        box->left = lefts[column_of(diagram, row, last)];
        box->right = box->left + widths[column_of(diagram, row, last)];
        if (at->parent == UNKNOWN)
            continue;
        Box *parent = &diagram->boxes[tree.rows[at->parent].device];
        if (at->is_last)
            parent->middle = box->middle;
        if (at->parent == row - 1)
            parent->middle = round((parent->middle + box->middle) / 2);
    }
}

static void draw_frame(const Diagram *diagram, Box box, double height, Role role)
{
    const Theme *theme = diagram->scene->theme;
    double top = box.middle - height / 2, width = box.right - box.left;
    scene_add_rectangle(diagram->scene, box.left, top, width, height, ink(diagram, role));
    scene_add_rectangle(diagram->scene, box.left + 1, top + 1, width - 2, height - 2,
                        colour_mix(theme->background, ink(diagram, role), 0.12));
}

static void draw_box(const Diagram *diagram, int device)
{
    const Machine *machine = diagram->machine;
    Role role =
        device_kind_is(machine->devices[device].kind, HAS_MEMORY) ? ROLE_ACCENT : ROLE_MUTED;
    for (int i = machine->finding_count - 1; i >= 0; i--)
        if (machine->findings[i].severity != SEVERITY_INFO &&
            finding_names(&machine->findings[i], device))
            role = severity_role(machine->findings[i].severity);
    Box box = diagram->boxes[device];
    const char *caption = caption_of(machine, device);
    draw_frame(diagram, box, caption ? BOX_HEIGHT : BOX_HEIGHT - CELL_HEIGHT, role);
    scene_add_text(diagram->scene, box.left + PADDING,
                   box.middle - CELL_HEIGHT / (caption ? 1.0 : 2.0),
                   role == ROLE_MUTED ? ROLE_TEXT : role | BOLD, title_of(machine, device));
    scene_add_text(diagram->scene, box.left + PADDING, box.middle, ROLE_MUTED, caption);
}

static double thickness_of(const Link *link)
{
    return CLAMP(link_is(link, HAS_LANES) ? link->width / 4.0 : 0.5 + link->count / 2.0, 1.5, 4);
}

/* A level wire with its kind above it and its speed below. */
static void draw_wire(const Diagram *diagram, const Link *link, double from, double to, double y)
{
    Role role = link && link_is_degraded(link) ? ROLE_WARNING : ROLE_GOOD;
    double thickness = link ? round(thickness_of(link)) : 2;
    scene_add_rectangle(diagram->scene, from, y - floor(thickness / 2), to - from, thickness,
                        ink(diagram, link ? role : ROLE_MUTED));
    if (!link)
        return;
    double x = to - text_width(link_text(link), speed_of(link)) + PADDING;
    scene_add_text(diagram->scene, x, y - CELL_HEIGHT - 2,
                   role == ROLE_WARNING ? role | BOLD : ROLE_TEXT, link_text(link));
    scene_add_text(diagram->scene, x, y + 2, ROLE_MUTED, speed_of(link));
}

static void draw_branch(const Diagram *diagram, const TreeRow *row)
{
    Box parent = diagram->boxes[diagram->tree.rows[row->parent].device],
        box = diagram->boxes[row->device];
    double bend = parent.right + STUB;
    draw_wire(diagram, NULL, parent.right, bend, parent.middle);
    scene_add_rectangle(diagram->scene, bend - 1, fmin(parent.middle, box.middle) - 1, 2,
                        fabs(parent.middle - box.middle) + 2, ink(diagram, ROLE_MUTED));
    draw_wire(diagram, row->link, bend, box.left, box.middle);
}

static bool is_direct(const Diagram *diagram, const Link *link)
{
    const Machine *machine = diagram->machine;
    return link_is(link, IS_FABRIC) && diagram->boxes[link->a].right > 0 &&
           diagram->boxes[link->b].right > 0 && !machine_is(machine, link->a, IS_HOST) &&
           !machine_is(machine, link->b, IS_HOST);
}

static void draw_arc(const Diagram *diagram, const Link *link, double x)
{
    double from = diagram->boxes[link->a].middle, to = diagram->boxes[link->b].middle;
    double reach = 9 * sqrt(fabs(to - from)), last_x = x, last_y = from;
    for (int i = 1; i <= ARC_SEGMENTS; i++) {
        double angle = M_PI * i / ARC_SEGMENTS, next_x = x + reach * sin(angle),
               next_y = from + (to - from) * (1 - cos(angle)) / 2;
        scene_add_line(diagram->scene, last_x, last_y, next_x, next_y, thickness_of(link),
                       ink(diagram, link_is_degraded(link) ? ROLE_WARNING : ROLE_GOOD));
        last_x = next_x;
        last_y = next_y;
    }
}

static void draw_fabric(const Diagram *diagram)
{
    const Machine *machine = diagram->machine;
    double end = 0, top = INFINITY, bottom = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < machine->device_count; i++) {
            Link total = fabric_total(machine, i);
            Box box = diagram->boxes[i];
            if (box.right <= 0 || total.count == UNKNOWN || machine_is(machine, i, IS_HOST))
                continue;
            end = fmax(end, box.right + text_width(link_text(&total), speed_of(&total)));
            top = fmin(top, box.middle);
            bottom = fmax(bottom, box.middle);
            if (pass)
                draw_wire(diagram, &total, box.right, end, box.middle);
        }
    }
    int direct = 0;
    for (int i = 0; i < machine->link_count; i++)
        direct += is_direct(diagram, &machine->links[i]);
    int hub = machine_find_first(machine, IS_FABRIC_SWITCH);
    bool arcs = direct > 0 && direct <= MOST_ARCS && hub == NO_DEVICE;
    for (int i = 0; i < machine->link_count && arcs; i++)
        if (is_direct(diagram, &machine->links[i]))
            draw_arc(diagram, &machine->links[i], end);
    if (end <= 0 || arcs)
        return;
    const char *name =
        direct || hub == NO_DEVICE ? "fabric" : device_kind_title(machine->devices[hub].kind);
    Box bar = {end, end + text_width(name, NULL), round((top + bottom) / 2)};
    draw_frame(diagram, bar, bottom - top + BOX_HEIGHT, ROLE_GOOD);
    scene_add_text(diagram->scene, end + PADDING, bar.middle - CELL_HEIGHT / 2.0, ROLE_GOOD | BOLD,
                   name);
}

void scene_add_diagram(Scene *scene, const Machine *machine, int left)
{
    Diagram diagram = {scene, machine, tree_of(machine), NEW(Box, machine->device_count)};
    place_boxes(&diagram, left, scene->height + 2);
    for (int row = 0; row < diagram.tree.count; row++) {
        if (diagram.tree.rows[row].parent != UNKNOWN)
            draw_branch(&diagram, &diagram.tree.rows[row]);
        draw_box(&diagram, diagram.tree.rows[row].device);
    }
    draw_fabric(&diagram);
    free(diagram.boxes);
    free(diagram.tree.rows);
}
