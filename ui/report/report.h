/* The report of one node, as `gputopo report` writes it and the explorer saves it. */
#pragma once

#include "ui/report/content.h"

/* All that is known of it. */
Describer describe_report;
/* Turns a report into one page: the verdict, the faulty parts and their evidence. */
Content report_in_brief(Content report);
