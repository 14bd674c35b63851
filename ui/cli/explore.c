#include "ui/cli/explore.h"

#include "base/interrupt.h"
#include "ui/cli/commands.h"
#include "ui/cli/subject.h"
#include "ui/explorer/explorer.h"
#include "ui/explorer/terminal.h"

#include <stdlib.h>
#include <sys/stat.h>

bool can_explore(const Options *options)
{
    return !options->has_format && !options->output && terminal_is_usable();
}

int explore(const Options *options, Session *session, const Fleet *fleet)
{
    interrupt_catch();
    Problem problem = explorer_run((ExplorerSetup){.session = session,
                                                   .fleet = fleet,
                                                   .options = options->bench,
                                                   .theme = options->theme,
                                                   .ascii = options->ascii || !locale_is_utf8(),
                                                   .force = options->force,
                                                   .redact = options->redact,
                                                   .notice = options->theme_trouble,
                                                   .save_picture = save_screenshot});
    complain(problem);
    return problem ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_explorer(const Options *options)
{
    struct stat status;
    if (options->from.count && stat(options->from.items[0], &status) == 0 &&
        S_ISDIR(status.st_mode)) {
        Options as_fleet = *options;
        as_fleet.operands = options->from;
        as_fleet.explore = true;
        return run_fleet(&as_fleet);
    }
    if (!can_explore(options))
        return run_topo(options);
    Subject subject;
    Problem problem = subject_begin(&subject, options, false);
    int code = problem ? refuse(options, problem) : explore(options, subject.session, NULL);
    subject_close(&subject);
    return code;
}
