#include "select/train.h"

#include "encode/numbers.h"
#include "select/calibrate.h"

percep_status train_model(const struct learning *learning, percep_model **model,
                          percep_error *error) {
    TRY(learn_model(learning, model, error));
    if (!settings_need_folds(learning->options))
        return PERCEP_OK;
    /* Folds may start from an earlier model only if it has never seen these rows. */
    struct learning folds = *learning;
    percep_options whole = *learning->options;
    const struct progress *progress = &(*model)->progress;
    if (folds.start && folds.start->progress.epochs != progress->earlier_epochs)
        folds.start = NULL;
    /* Starting afresh, they need all the epochs that the model has had on these rows. */
    if (!folds.start && learning->start) {
        whole.more_epochs = 0;
        whole.epochs = progress->epochs - progress->earlier_epochs;
        folds.options = &whole;
    }
    return calibrate(&folds, *model, error);
}

/* A reader leaves out the constant columns of a small file. In a large one they show only now. */
static struct names constant_columns(const struct encoder *encoder, struct arena *arena) {
    struct buffer list = {0};
    struct names names = {0};
    if (encoder->schema.names.size && scaler_all_dense(numbers_of(encoder)) &&
        !encoder->schema.texts)
        arena->failed |= !features_list(encoder, true, &list);
    const struct feature *features = (const struct feature *)list.bytes;
    ARENA_NEW(arena, names.of, list.size / sizeof *features);
    for (size_t i = 0; names.of && i < list.size / sizeof *features; i++)
        if (!features[i].used)
            names.of[names.count++] = arena_text(arena, features[i].column);
    buffer_free(&list);
    return names;
}

percep_status train_and_describe(struct learning learning, percep_model **model,
                                 struct arena *arena, struct training_result *result,
                                 percep_error *error) {
    const double began = seconds_now();
    learning.log = &result->log;
    TRY(train_model(&learning, model, error));
    result->train_seconds = seconds_now() - began;
    result->read_seconds = learning.view.data->read_seconds;
    result->outline = describe_outline(*model, arena);
    result->features = features_seen(&(*model)->encoder);
    result->constant = constant_columns(&(*model)->encoder, arena);
    result->trace = learning.options->trace;
    TRY(diagnose(&learning, *model, &result->diagnosis, error));
    /* A rank has its own share of the rows only, which may be none. */
    if (!learning.options->plots || !learning.view.rows)
        return PERCEP_OK;
    percep_options options = *learning.options;
    options.listener.notice = NULL; /* Training has told of these rows already. */
    TRY(need_memory(ARENA_NEW(arena, result->fit, 1), error));
    return evaluate(*model, learning.view.data, &options, arena, result->fit, error);
}
