/* Bandwidth against the size of a copy, as bars. */
#pragma once

#include "model/series.h"
#include "ui/draw/canvas.h"

void plot_sweep(Pane pane, const Sweep *sweep);
