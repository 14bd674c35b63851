/* The one table of keys. Input, the footer and the help all come from it. */
#pragma once

#include "ui/explorer/screen.h"

/* Beyond the characters. */
enum {
    INPUT_NONE = 0,
    INPUT_ESCAPE = 27,
    INPUT_UP = 0x110000,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_BACK_TAB,
    INPUT_BACKSPACE,
    INPUT_CLICK,
    INPUT_RESIZE,
    INPUT_CLOSED,
};

typedef struct {
    int key;
    int x, y; /* of a click */
} Input;

typedef enum {
    ACTION_NONE,
    ACTION_MOVE,
    ACTION_PAGE,
    ACTION_NEXT_VIEW,
    ACTION_GO_TO_VIEW,
    ACTION_CANCEL,
    ACTION_RUN,
    ACTION_OPEN,
    ACTION_MARK,
    ACTION_MARK_LINE,
    ACTION_UNMARK,
    ACTION_RUN_ALL,
    ACTION_REPEAT,
    ACTION_MODE,
    ACTION_ENGINE,
    ACTION_PEER,
    ACTION_INITIATOR,
    ACTION_NEXT_SERIES,
    ACTION_SCALE,
    ACTION_ZOOM,
    ACTION_SEARCH,
    ACTION_BACK,
    ACTION_DEMOS,
    ACTION_SCREENSHOT,
    ACTION_THEME,
    ACTION_HELP,
    ACTION_QUIT,
} Action;

typedef struct {
    Action action;
    int keys[10];
    unsigned views;
    const char *label, *hint, *help; /* without a hint it stays out of the footer */
} KeyBinding;

/* Ends with a NULL label. */
extern const KeyBinding key_bindings[];

Action action_for_key(int key, View view);
/* Whether the footer should offer it now. */
bool binding_is_offered(const KeyBinding *binding, const Screen *screen);
