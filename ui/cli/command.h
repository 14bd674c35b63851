/* The commands, as the parser, the help and the formats know them. */
#pragma once

#include "ui/report/content.h"

typedef enum {
    COMMAND_EXPLORE,
    COMMAND_TOPO,
    COMMAND_BENCH,
    COMMAND_CHECK,
    COMMAND_REPORT,
    COMMAND_DIFF,
    COMMAND_FLEET,
    COMMAND_DOCTOR,
    COMMAND_RECORD,
    COMMAND_PLACE
} Command;
extern const char *const command_names[];

/* What it prints, which decides the formats that it takes. */
ContentKind command_content(Command command);
