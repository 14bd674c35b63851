#include "ui/report/picture.h"

#include "base/number.h"
#include "ui/report/diagram.h"
#include "ui/report/layout.h"

#include <math.h>

enum { MARGIN = 24, TEXT_COLUMNS = 150, PAGE_COLUMNS = 106, MOST_TABLE_ROWS = 80 };

static void add_characters(Scene *scene, const Block *block, int left, Extent extent)
{
    Canvas canvas =
        layout_block(block, (Layout){.width = extent & ON_ONE_PAGE ? PAGE_COLUMNS : TEXT_COLUMNS,
                                     .shrinks = true});
    scene_add_canvas(scene, &canvas, left, scene->height);
    canvas_free(&canvas);
}

void scene_add_block(Scene *scene, const Block *block, int left, Extent extent)
{
    if (block->kind == BLOCK_DIAGRAM) {
        scene_add_diagram(scene, block->machine, left);
        return;
    }
    if (block_rows(block) <= MOST_TABLE_ROWS) {
        add_characters(scene, block, left, extent);
        return;
    }
    Block head = *block;
    head.cell_count = MOST_TABLE_ROWS / 2 * block->columns;
    add_characters(scene, &head, left, extent);
    scene_add_text(scene, left, scene->height, ROLE_MUTED,
                   textf("and %d more rows, which a report as .html lists",
                         block_rows(block) - block_rows(&head)));
}

/* Moves the shapes from `first` on to the top of a new column, and returns where that starts. */
static int start_column(Scene *scene, int first, int left, int top)
{
    double right = 0;
    for (int i = 0; i < first; i++)
        right = fmax(right, scene->shapes[i].x + scene->shapes[i].width);
    int new_left = (int)right + 2 * MARGIN;
    for (Shape *shape = scene->shapes + first; shape < scene->shapes + scene->count; shape++) {
        shape->x += new_left - left;
        shape->y -= top - MARGIN;
        scene->width = GREATER(scene->width, (int)ceil(shape->x + fmax(shape->width, 0)));
    }
    scene->height -= top - MARGIN;
    return new_left;
}

Scene scene_of_document(const Document *document, const Theme *theme)
{
    Scene scene = {.theme = theme, .height = MARGIN};
    int left = MARGIN, tallest = 0, first = 0, top = MARGIN; /* the last two, of this section */
    for (int i = 0; i < document->count; i++) {
        const Block *block = &document->blocks[i];
        scene.height += block_stands_apart(document, i) ? CELL_HEIGHT : CELL_HEIGHT / 5;
        if (block->kind == BLOCK_HEADING) {
            first = scene.count;
            top = scene.height;
        }
        scene_add_block(&scene, block, left, document->extent);
        if (scene.height + MARGIN > LONGEST_SIDE && top > MARGIN) {
            tallest = GREATER(tallest, LESSER(top, LONGEST_SIDE));
            left = start_column(&scene, first, left, top);
            top = MARGIN;
        }
    }
    scene.width += MARGIN;
    scene.height = GREATER(tallest, scene.height + MARGIN);
    return scene;
}
