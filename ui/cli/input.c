#include "ui/cli/input.h"

#include "probe/import/import.h"
#include "ui/cli/output.h"

Problem input_read(const char *const *paths, int count, Machine **machine)
{
    Problem problem = import_files(paths, count, machine);
    if (!problem)
        complain((*machine)->left_out);
    return problem;
}
