/* A placement, for people and for JSON. */
#pragma once

#include "ui/report/content.h"

#include <jansson.h>

void describe_placement(Document *document, const Content *content, Extent extent);
json_t *placement_json(const Machine *machine, const Placement *placement);
