/* The output formats, as the explorer's menu of things to save. */
#pragma once

#include "ui/explorer/saves.h"

/* The caller frees the list. */
SaveChoice *save_choices(bool of_fleet);
/* Writes STEM.EXTENSION, or the next name that is free, which it returns in `path`. */
Problem save_chosen(const SaveChoice *choice, const Saveable *what, const char *stem,
                    const char **path);
