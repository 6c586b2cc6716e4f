#include "cli.h"

static percep_status predict(struct run *run) {
    TRY(percep_data_open(run->paths, run->path_count, percep_model_schema(run->model), run->options,
                         &run->data, &run->error));
    TRY(open_output(run, OWN_OUTPUT));
    TRY(percep_predict_csv(run->model, run->data, run->options, run->outputs[OWN_OUTPUT],
                           &run->error));
    return commit_output(run, OWN_OUTPUT);
}

const struct command predict_command = {
    .name = "predict",
    .task = PERCEP_PREDICT,
    .takes_model = true,
    .takes_data = true,
    .usage = "MODEL DATA [-o FILE]",
    .summary = "write each row's predicted class as CSV",
    .examples = "  percep predict model.percep new-patients.csv --copy id --scores\n"
                "  tail -f messages.txt | percep predict spam.percep -\n",
    .run = predict,
};
