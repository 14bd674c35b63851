/* Lays a document's blocks out in characters, for text and for pictures. */
#pragma once

#include "ui/report/document.h"

typedef struct {
    int width; /* text wraps here, and wider matrices are cut into parts; 0 for no limit */
    bool ascii, colourless;
    bool shrinks; /* a matrix too wide to read becomes one block of colour a cell */
} Layout;

/* A canvas just large enough for the block. */
Canvas layout_block(const Block *block, Layout layout);
/* Whether a blank line goes before the block. */
bool block_stands_apart(const Document *document, int index);
