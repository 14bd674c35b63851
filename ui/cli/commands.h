/* Each command returns the exit code. */
#pragma once

#include "ui/cli/options.h"

int run_explorer(const Options *options);
int run_topo(const Options *options);
int run_bench(const Options *options);
int run_check(const Options *options);
int run_report(const Options *options);
int run_diff(const Options *options);
int run_fleet(const Options *options);
int run_doctor(const Options *options);
int run_record(const Options *options);
int run_place(const Options *options);
