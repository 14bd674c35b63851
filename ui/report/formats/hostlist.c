#include "ui/report/format.h"

static Problem write_fleet(FILE *out, const Content *content)
{
    const char *bad = fleet_bad_hosts(content->fleet);
    if (bad)
        fprintf(out, "%s\n", bad);
    return NULL;
}

const Format hostlist_format = {.purpose = "for the nodes that are not OK",
                                .needs_names = true,
                                .write = {[CONTENT_FLEET] = write_fleet}};
