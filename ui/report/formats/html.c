#include "ui/draw/describe.h"
#include "ui/report/format.h"
#include "ui/report/formats/svg.h"
#include "ui/report/picture.h"

static const char STYLE[] =
    "body{font:15px/1.45 system-ui,sans-serif;margin:2em auto;padding:0 2em;max-width:84em}\n"
    "h1{font-size:1.5em;margin:0 0 .4em}h2{font-size:1.05em;margin:1.6em 0 .4em}p{margin:.3em 0}\n"
    ".wide{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.15em 1.2em .15em 0;text-align:left;vertical-align:top;font-weight:normal}\n"
    ".list td:not(:last-child),.facts td:first-child{white-space:nowrap}\n"
    ".list tr+tr{border-top:1px solid #8883}\n"
    ".heat{border-collapse:separate;border-spacing:2px}\n"
    ".heat th,.heat td{padding:.25em .5em;min-width:2.6em;text-align:center;border-radius:3px}\n"
    ".heat th:first-child{text-align:right}.blamed{font-weight:bold}\n"
    ".legend span{white-space:pre;display:inline-block;min-width:1em}\n"
    "*{print-color-adjust:exact;-webkit-print-color-adjust:exact}\n";

static void put_head(FILE *out, const Document *document, const Theme *theme)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n<title>",
          out);
    write_xml_text(out, document->count ? document->blocks->text : NULL);
    fprintf(out, "</title>\n<style>\n%sbody{color:#%06x;background:#%06x}\n", STYLE,
            (unsigned)theme->foreground, (unsigned)theme->background);
    for (Role role = ROLE_MUTED; role < ROLE_COUNT; role++) {
        Style style = theme_style(theme, role);
        fprintf(out, ".r%u{color:#%06x;background:#%06x}\n", role, (unsigned)style.ink,
                (unsigned)style.paper);
    }
    fputs("</style>\n</head>\n<body>\n", out);
}

static void put_element(FILE *out, const char *tag, Role role, const char *text)
{
    fprintf(out, "<%s class=\"r%u\">", tag, role);
    write_xml_text(out, text);
    fprintf(out, "</%s>", tag);
}

static void put_cell(FILE *out, const Block *block, const GridCell *cell, bool is_label)
{
    const Result *result = cell->result;
    if (!result) {
        put_element(out, is_label ? "th" : "td", cell->role, cell_text(cell));
        return;
    }
    fprintf(out, "<td class=\"r%u%s\" title=\"", cell->role, cell->mark == '!' ? " blamed" : "");
    const char *figure =
        textf("%s: %s", key_text(block->machine, &result->key), describe_figure(result));
    write_xml_text(out,
                   text_join(text_join(figure, "; ", describe_expectation(block->machine, result)),
                             "; ", describe_method(block->machine, result)));
    fputs("\">", out);
    write_xml_text(out, cell_text(cell));
    fputs("</td>", out);
}

static void put_table(FILE *out, const Block *block)
{
    fprintf(out, "<div class=\"wide\"><table class=\"%s\">\n",
            (const char *[]){"facts", "list", "heat"}[block->kind - BLOCK_FACTS]);
    for (int row = 0; row < block_rows(block); row++) {
        fputs("<tr>", out);
        for (int column = 0; column < block->columns; column++)
            put_cell(out, block, block_cell(block, row, column),
                     block->kind != BLOCK_FACTS &&
                         (row == 0 || (column == 0 && block->kind == BLOCK_HEATMAP)));
        fputs("</tr>\n", out);
    }
    fputs("</table></div>", out);
    if (block->legend.count == 0)
        return;
    fputs("\n<p class=\"legend\">", out);
    for (int i = 0; i < block->legend.count; i++)
        put_element(out, "span", block->legend.items[i].role, block->legend.items[i].text);
    fputs("</p>", out);
}

static void put_drawing(FILE *out, const Block *block, const Theme *theme)
{
    Scene scene = {.theme = theme};
    scene_add_block(&scene, block, 1);
    fputs("<div class=\"wide\">", out);
    write_svg(out, &scene);
    fputs("</div>", out);
    scene_free(&scene);
}

static Problem write_document(FILE *out, const Document *document, Look look)
{
    put_head(out, document, look.theme);
    for (const Block *block = document->blocks; block < document->blocks + document->count;
         block++) {
        if (block->kind <= BLOCK_TEXT)
            put_element(out, (const char *[]){"h1", "h2", "p"}[block->kind], block->role,
                        block->text);
        else if (block->kind > BLOCK_HEATMAP)
            put_drawing(out, block, look.theme);
        else if (block->cell_count)
            put_table(out, block);
        fputc('\n', out);
    }
    fputs("</body>\n</html>\n", out);
    return NULL;
}

const Format html_format = {.extension = ".html",
                            .extent = WITH_PICTURES | WITH_LONG_LISTS,
                            .write_document = write_document};
