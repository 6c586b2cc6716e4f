#include "cli.h"

static percep_status compare(struct run *run) {
    TRY(percep_data_read(run->paths, run->path_count, nullptr, run->options, &run->data,
                         &run->error));
    TRY(percep_compare(run->data, run->options, &run->report, &run->error));
    return deliver_report(run, true);
}

const struct command compare_command = {
    .name = "compare",
    .task = PERCEP_COMPARE,
    .takes_data = true,
    .usage = "DATA",
    .summary = "cross-validate several learners on the same folds",
    .examples = "  percep compare patients.csv --label diagnosis\n",
    .run = compare,
};
