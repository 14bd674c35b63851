/* Kernel logs, from dmesg, journalctl or syslog. They are read before their times are stripped. */
#include "base/memory.h"
#include "base/number.h"
#include "probe/import/clean.h"
#include "probe/import/formats.h"
#include "probe/linux/kernel_log.h"

#include <string.h>

/* The kernel's own lines are shorter, with any prefix. */
enum { LONGEST_LINE = 2048 };

static Problem claim_log(Paste *paste)
{
    KernelLog *log = kernel_log_new();
    /* A damaged snapshot is claimed later, and quotes lines of its own. */
    bool has_snapshot = strstr(paste->text, "\"gputopo"), is_log = false;
    Problem problem = NULL;
    for (const char *at = paste->text; !problem && *(at += strspn(at, " \r\n"));) {
        const char *start = at;
        at += strcspn(at, "\r\n");
        char line[LONGEST_LINE];
        FORMAT(line, "%.*s", (int)LESSER(at - start, LONGEST_LINE), start);
        if (has_snapshot && strstr(line, "\":"))
            continue;
        clean_text(line);
        LineRole role;
        problem = kernel_log_add(log, trim(line), &role);
        is_log |= role != LINE_FOREIGN;
        if (role == LINE_EVENT)
            paste_claim(paste, start, at);
    }
    if (is_log && !problem) {
        Part *part = paste_add_part(paste);
        problem = kernel_log_finish(log, part->machine);
        part->machine->host.source = "a kernel log";
        part->may_be_empty = true;
        /* Other tools' output may have been written to the log, or stamped like it. */
        part->is_last_resort = part->machine->event_count == 0;
    }
    kernel_log_free(log);
    return problem;
}

const InputFormat dmesg_format = {"a kernel log", {[TEXT_AS_GIVEN] = claim_log}};
