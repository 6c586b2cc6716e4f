#include "cli.h"

static percep_status separable(struct run *run) {
    TRY(percep_data_read(run->paths, run->path_count, nullptr, run->options, &run->data,
                         &run->error));
    TRY(percep_separable(run->data, run->options, &run->report, &run->error));
    return deliver_report(run, true);
}

const struct command separable_command = {
    .name = "separable",
    .task = PERCEP_SEPARABLE,
    .takes_data = true,
    .usage = "DATA",
    .summary = "decide, with a proof, whether a hyperplane separates two classes",
    .examples = "  percep separable sonar.csv\n  percep separable iris.csv --positive setosa\n",
    .run = separable,
};
