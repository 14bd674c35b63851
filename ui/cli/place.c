#include "model/device_names.h"
#include "ui/cli/commands.h"
#include "ui/cli/subject.h"
#include "ui/report/placement.h"

#include <stdlib.h>

static Problem read_count(const Options *options, int *count)
{
    const Arguments *operands = &options->operands;
    if (operands->count != 1)
        return "place needs one number, of GPUs: gputopo place 4";
    return parse_int(operands->items[0], count) && *count > 0
               ? NULL
               : textf("bad number of GPUs '%s'; give a whole number from 1, and any devices with "
                       "--among",
                       operands->items[0]);
}

static int place_and_write(Subject *subject, Wish wish)
{
    const Options *options = subject->options;
    /* A snapshot's findings may rest on a baseline or a fleet that is not at hand now. */
    const char **saved = options->settings ? NULL : place_faults(session_machine(subject->session));
    wish.earlier_faults = saved;
    session_judge(subject->session);
    Content content = subject_conclude(subject, describe_placement);
    Placement placement;
    Problem problem = place_job(content.machine, wish, &placement);
    content.placement = &placement;
    complain(problem);
    bool written = !problem && output_write(options, &content);
    placement_free(&placement);
    free(saved);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_place(const Options *options)
{
    Wish wish = {.force = options->force};
    Problem problem = read_count(options, &wish.count);
    if (problem)
        return refuse(options, problem);
    Subject subject;
    problem = subject_open(&subject, options, false);
    if (!problem && options->among)
        problem = devices_named(session_machine(subject.session), options->among, IS_ACCELERATOR,
                                &wish.among);
    int status = EXIT_FAILURE;
    if (problem)
        status = refuse(options, problem);
    else if (session_status(subject.session).trouble)
        complain(session_status(subject.session).trouble);
    else
        status = place_and_write(&subject, wish);
    free(wish.among.items);
    subject_close(&subject);
    return status;
}
