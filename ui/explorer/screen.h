/* Everything that the explorer shows. Drawing reads it and notes where things landed. */
#pragma once

#include "health/fleet.h"
#include "model/reading.h"
#include "ui/draw/grid.h"

typedef enum {
    VIEW_TOPOLOGY,
    VIEW_BANDWIDTH,
    VIEW_PEERS,
    VIEW_LATENCY,
    VIEW_SWEEP,
    VIEW_LOAD,
    VIEW_TREE,
    VIEW_LIVE,
    VIEW_HEALTH,
    VIEW_CHANGE,
    VIEW_FLEET, /* not a tab: it stands above the views of each node */
} View;

#define VIEW_BIT(view) (1U << (view))
#define VIEWS_THAT_MEASURE                                                                         \
    (VIEW_BIT(VIEW_BANDWIDTH) | VIEW_BIT(VIEW_LATENCY) | VIEW_BIT(VIEW_SWEEP) | VIEW_BIT(VIEW_LOAD))
#define VIEWS_WITH_MATRIX                                                                          \
    (VIEWS_THAT_MEASURE | VIEW_BIT(VIEW_TOPOLOGY) | VIEW_BIT(VIEW_PEERS) | VIEW_BIT(VIEW_CHANGE))

typedef enum { OVERLAY_NONE, OVERLAY_HELP, OVERLAY_DEMOS, OVERLAY_BUSY, OVERLAY_SEARCH } Overlay;

/* The cursor's row or column when it is on the labels, where it stands for a whole line. */
enum { ON_LABELS = -1 };

typedef struct {
    int left, top; /* of the first cell, on the canvas */
    int pitch, height;
    int columns, rows; /* that are in view */
} MatrixLayout;

typedef struct {
    const Machine *machine, *baseline;
    const Activity *activity;
    const HistoryList *history;
    const Fleet *fleet;
    Verdict verdict;
    bool probing, repeating;
    const char *doing; /* what a run is doing; NULL when there is none */
    int cells_done, cell_count;
    const CellKey *current;

    View view;
    Overlay overlay;
    Series series; /* its test follows the view */
    bool absolute, zoomed_out;
    int src, dst; /* the devices under the cursor, or ON_LABELS */
    bool *marks;  /* by src and dst */
    int mark_count;
    int first_row, first_column;
    int item, first_item; /* in a list */
    int fleet_item, fleet_first_item;
    int overlay_item;
    char search[64];
    const char *message, *question;
    Role message_role;

    MatrixLayout layout;
    int tab_ends[VIEW_FLEET];
    int item_count, list_top, page_rows;
} Screen;

extern const char *const view_titles[];

void screen_draw(Screen *screen, Canvas *canvas);
bool screen_has_view(const Screen *screen, View view);
/* The matrix of the current view. */
Grid screen_grid(const Screen *screen);
bool *screen_mark(const Screen *screen, int src, int dst);
/* Where a device is in a list; ON_LABELS if it is not. */
int position_in(DeviceList list, int device);
/* The node at a position among those that match the search; NULL past the last. */
const Node *screen_fleet_node(const Screen *screen, int position);
