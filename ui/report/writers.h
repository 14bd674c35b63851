/* Documents and machines in each format. */
#pragma once

#include "model/diff.h"
#include "model/reading.h"
#include "ui/report/document.h"

#include <stdio.h>

typedef enum {
    AS_TEXT,
    AS_JSON,
    AS_CSV,
    AS_MARKDOWN,
    AS_PROMETHEUS,
    AS_HTML,
    AS_SVG,
    AS_PNG,
    AS_HOSTLIST
} Format;
extern const char *const format_names[];

typedef struct {
    const Theme *theme;
    ColourDepth depth; /* of text */
    int width;         /* of text; 0 for no limit */
    bool ascii;
} Look;

/* For text, Markdown, HTML, SVG and PNG. */
Problem write_document(FILE *out, const Document *document, Format format, Look look);

void write_text(FILE *out, const Document *document, Look look);
void write_markdown(FILE *out, const Document *document);
void write_html(FILE *out, const Document *document, const Theme *theme);
/* Text for HTML or SVG. */
void write_xml_text(FILE *out, const char *text);

void write_results_csv(FILE *out, const Machine *machine);
void write_paths_csv(FILE *out, const Machine *machine);
void write_findings_csv(FILE *out, const Machine *machine, Verdict verdict);
void write_backends_csv(FILE *out, const Machine *machine);
void write_fleet_csv(FILE *out, const Fleet *fleet);
void write_changes_csv(FILE *out, ChangeList changes, bool simulated);

/* The first line of `check`: the verdict, then performance data. */
void write_nagios_line(FILE *out, const Machine *machine, Verdict verdict, double seconds);
void write_prometheus(FILE *out, const Machine *machine, Verdict verdict, double seconds);
void write_fleet_prometheus(FILE *out, const Fleet *fleet);
/* The snapshot. `verdict` and `history` may be NULL. */
void write_machine_json(FILE *out, const Machine *machine, const Verdict *verdict,
                        const HistoryList *history);
void write_fleet_json(FILE *out, const Fleet *fleet);
void write_changes_json(FILE *out, const Machine *before, const Machine *after, ChangeList changes);

/* Saves a picture of the canvas as STEM.png, or under the next name that is free. */
Problem save_screenshot(const Canvas *canvas, const Theme *theme, const char *stem,
                        const char **path);
