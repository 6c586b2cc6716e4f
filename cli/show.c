#include "cli.h"

static percep_status show(struct run *run) {
    TRY(percep_model_describe(run->model, true, &run->report, &run->error));
    return deliver_report(run, true);
}

const struct command show_command = {
    .name = "show",
    .task = PERCEP_SHOW,
    .takes_model = true,
    .usage = "MODEL",
    .summary = "print a model's settings, and its weights in your units",
    .examples = "  percep show model.percep\n  percep show model.percep --json\n",
    .run = show,
};
