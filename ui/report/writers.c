#include "ui/report/writers.h"

#include "base/file.h"
#include "ui/report/scene.h"

#include <stdlib.h>

const char *const format_names[] = {"text", "json", "csv", "md",       "prometheus",
                                    "html", "svg",  "png", "hostlist", NULL};

Problem write_document(FILE *out, const Document *document, Format format, Look look)
{
    Problem problem = NULL;
    if (format == AS_MARKDOWN) {
        write_markdown(out, document);
    } else if (format == AS_HTML) {
        write_html(out, document, look.theme);
    } else if (format == AS_SVG || format == AS_PNG) {
        Scene scene = scene_of_document(document, look.theme);
        if (format == AS_SVG)
            write_svg(out, &scene);
        else
            problem = write_png(out, &scene);
        scene_free(&scene);
    } else {
        write_text(out, document, look);
    }
    return problem;
}

Problem save_screenshot(const Canvas *canvas, const Theme *theme, const char *stem,
                        const char **path)
{
    Scene scene = {.theme = theme,
                   .width = canvas->width * CELL_WIDTH,
                   .height = canvas->height * CELL_HEIGHT};
    scene_add_canvas(&scene, canvas, 0, 0);
    Bytes picture;
    FILE *out = bytes_open(&picture);
    Problem problem = write_png(out, &scene);
    fclose(out);
    if (!problem)
        problem = file_create_new(stem, "png", picture, path);
    free(picture.data);
    scene_free(&scene);
    return problem;
}

void write_xml_text(FILE *out, const char *text)
{
    for (; text && *text; text++) {
        if (*text == '<' || *text == '>' || *text == '&' || *text == '"' || *text == '\'')
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}
