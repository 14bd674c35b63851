/*
 * The colours of a matrix. What is as it should be takes the calm scale, by how fast it is, so that
 * a healthy machine shows its structure. Only what falls short takes the warm end of the heat ramp.
 */
#pragma once

#include "ui/draw/grid.h"

/* Each level is from 0 to 1, for scale_role(). */
double pcie_class_level(const char *class_name);
/* `width` is from path_width(). */
double fabric_level(const Grid *grid, double width);
double rate_level(const Grid *grid, double rate);
Role shortfall_role(double share);

/* A fabric path's limit or, failing that, its count of links; NAN for other paths. */
double path_width(const Path *path);
/* Whether the cells add a number of links to a class that has none. */
bool grid_counts_links(const Grid *grid, LinkKind kind);
