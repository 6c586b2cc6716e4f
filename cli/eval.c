#include "cli.h"

static percep_status evaluate(struct run *run) {
    TRY(percep_data_open(run->paths, run->path_count, percep_model_schema(run->model), run->options,
                         &run->data, &run->error));
    TRY(percep_evaluate(run->model, run->data, run->options, &run->report, &run->error));
    return deliver_report(run, true);
}

const struct command eval_command = {
    .name = "eval",
    .task = PERCEP_EVALUATE,
    .takes_model = true,
    .takes_data = true,
    .usage = "MODEL DATA",
    .summary = "measure a model on labelled rows",
    .examples = "  percep eval model.percep held-out.csv\n"
                "  percep eval model.percep held-out.csv --group patient --report results.html\n",
    .run = evaluate,
};
