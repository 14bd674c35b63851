/* What a command has to say, before a format is chosen. */
#pragma once

#include "model/diff.h"
#include "model/reading.h"
#include "ui/report/document.h"

typedef enum {
    CONTENT_TOPOLOGY,
    CONTENT_RESULTS,
    CONTENT_CHECK,
    CONTENT_FLEET,
    CONTENT_DIFF,
    CONTENT_BACKENDS,
    CONTENT_KIND_COUNT
} ContentKind;

/* How much a document should hold, which depends on the format that will show it. */
typedef enum {
    WITH_PICTURES = 1 << 0,
    WITH_LONG_LISTS = 1 << 1,
    AFTER_STATUS_LINE = 1 << 2, /* the verdict is out already, and only its grounds follow */
} Extent;

typedef struct Content Content;
typedef void Describer(Document *document, const Content *content, Extent extent);

struct Content {
    ContentKind kind;
    Describer *describe;
    const Machine *machine; /* of a diff, the newer one; NULL for a fleet */
    Verdict verdict;
    const HistoryList *history; /* may be NULL */
    bool statistics;            /* each cell's spread was asked for */
    double seconds;             /* that a check took */
    const Fleet *fleet;
    const Machine *before;
    ChangeList changes;
};
