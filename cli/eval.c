#include <string.h>

#include "cli.h"

static percep_status evaluate_other(struct run *run) {
    for (size_t i = 0; i < run->path_count; i++)
        if (!strcmp(run->paths[i], "-"))
            return refuse(run, PERCEP_BAD_USAGE,
                          "--against reads the rows twice, so it needs files, not a pipe");
    percep_data_free(run->data);
    run->data = nullptr;
    TRY(percep_model_load(run->own[OWN_AGAINST], &run->start, &run->error));
    TRY(percep_data_open(run->paths, run->path_count, percep_model_schema(run->start), run->options,
                         &run->data, &run->error));
    return percep_evaluate_against(run->start, run->data, run->options, run->report, &run->error);
}

static percep_status evaluate(struct run *run) {
    TRY(percep_data_open(run->paths, run->path_count, percep_model_schema(run->model), run->options,
                         &run->data, &run->error));
    TRY(percep_evaluate(run->model, run->data, run->options, &run->report, &run->error));
    if (run->own[OWN_AGAINST])
        TRY(evaluate_other(run));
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
