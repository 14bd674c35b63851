#include "ui/report/picture.h"

#include "ui/report/diagram.h"
#include "ui/report/layout.h"

enum { MARGIN = 24, TEXT_COLUMNS = 150, PAGE_COLUMNS = 106 };

void scene_add_block(Scene *scene, const Block *block, int left, Extent extent)
{
    if (block->kind == BLOCK_DIAGRAM) {
        scene_add_diagram(scene, block->machine, left);
        return;
    }
    Canvas canvas =
        layout_block(block, (Layout){.width = extent & ON_ONE_PAGE ? PAGE_COLUMNS : TEXT_COLUMNS,
                                     .shrinks = true});
    scene_add_canvas(scene, &canvas, left, scene->height);
    canvas_free(&canvas);
}

Scene scene_of_document(const Document *document, const Theme *theme)
{
    Scene scene = {.theme = theme, .height = MARGIN};
    for (int i = 0; i < document->count; i++) {
        scene.height += block_stands_apart(document, i) ? CELL_HEIGHT : CELL_HEIGHT / 5;
        scene_add_block(&scene, &document->blocks[i], MARGIN, document->extent);
    }
    scene.width += MARGIN;
    scene.height += MARGIN;
    return scene;
}
