#include "cli.h"

static percep_status cross_validate(struct run *run) {
    const char *output = run->own[OWN_OUTPUT];
    if (output)
        TRY(percep_options_set(run->options, "predictions", nullptr, &run->error));
    TRY(percep_data_read(run->paths, run->path_count, nullptr, run->options, &run->data,
                         &run->error));
    TRY(percep_cross_validate(run->data, run->options, &run->report, &run->error));
    percep_bytes rows;
    if (output) {
        TRY(percep_report_write(run->report, PERCEP_CSV, &rows, &run->error));
        TRY(write_output(run, OWN_OUTPUT, rows));
    }
    return deliver_report(run, !output || !is_standard_output(output));
}

const struct command cv_command = {
    .name = "cv",
    .task = PERCEP_CROSS_VALIDATE,
    .takes_data = true,
    .usage = "DATA",
    .summary = "estimate accuracy on new rows by cross-validation",
    .examples = "  percep cv visits.csv --label diagnosis --group patient --repeats 10\n"
                "  percep cv visits.csv --sensitivity 0.9 --report study.html\n",
    .run = cross_validate,
};
