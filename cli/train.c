#include "cli.h"

static percep_status save(struct run *run, const percep_model *model, enum own_option which) {
    percep_bytes bytes;
    TRY(percep_model_to_bytes(model, which == OWN_CHECKPOINT, &bytes, &run->error));
    return write_output(run, which, bytes);
}

/* After every epoch, unless epochs are so short that saving would take over a fifth of the time.
 * Within one epoch these are the pieces of a pipe, and the next may never come, so all are saved.
 */
static percep_status save_checkpoint(void *context, const percep_model *model,
                                     percep_error *error) {
    struct run *run = context;
    double began = seconds_elapsed();
    if (began < run->next_checkpoint && !run->one_epoch)
        return PERCEP_OK;
    TRY(save(run, model, OWN_CHECKPOINT));
    double ended = seconds_elapsed();
    run->next_checkpoint = ended + 4 * (ended - began);
    return PERCEP_OK;
}

static percep_status train(struct run *run) {
    const char *output = run->own[OWN_OUTPUT];
    bool checkpoints = run->own[OWN_CHECKPOINT] && !run->follower;
    if (checkpoints) {
        percep_listener listener = console_listener(run);
        listener.checkpoint = save_checkpoint;
        percep_options_listen(run->options, &listener);
    }
    if (run->own[OWN_RESUME])
        TRY(percep_model_load(run->own[OWN_RESUME], &run->start, &run->error));
    TRY(percep_data_read(run->paths, run->path_count,
                         run->start ? percep_model_schema(run->start) : nullptr, run->options,
                         &run->data, &run->error));
    TRY(run->start ? percep_train_more(run->start, run->data, run->options, &run->model,
                                       &run->report, &run->error)
                   : percep_train(run->data, run->options, &run->model, &run->report, &run->error));
    if (run->follower)
        return PERCEP_OK;
    if (checkpoints)
        TRY(save(run, run->model, OWN_CHECKPOINT));
    if (output)
        TRY(save(run, run->model, OWN_OUTPUT));
    bool model_on_stdout = output && is_standard_output(output);
    TRY(deliver_report(run, !model_on_stdout && (run->json || run->trace || !run->own[OWN_QUIET])));
    if (!output && !run->json && !run->own[OWN_QUIET])
        console_say("note", "the model is not saved; -o FILE saves it");
    return PERCEP_OK;
}

const struct command train_command = {
    .name = "train",
    .task = PERCEP_TRAIN,
    .takes_data = true,
    .usage = "DATA [-o MODEL]",
    .summary = "learn a model from labelled rows",
    .examples = "  percep train patients.csv --label diagnosis -o model.percep\n"
                "  percep train and.csv --rule classic --rate 1 --init zero --steps\n"
                "  percep train part-*.svm.gz --stream --checkpoint run.percep -o model.percep\n",
    .run = train,
};
