/* A burn-in's rates against time: a row of bars for each cell. */
#pragma once

#include "model/machine.h"
#include "ui/draw/canvas.h"

/* The cells that fell furthest come first. A `width` of 0 is no limit. */
Canvas burn_in_plot(const Machine *machine, int most_tracks, int width, bool ascii,
                    bool colourless);
