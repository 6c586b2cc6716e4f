#include "learn/compose.h"

#include "learn/classes.h"
#include "model/score.h"

percep_status part_options(percep_options *part, const percep_options *options, const char *dropped,
                           const char *added, percep_error *error) {
    options_init(part, PERCEP_CROSS_VALIDATE);
    for (size_t i = 0; i < option_count; i++) {
        const char *name = option_table[i].about.name;
        if (options->given[i] && !span_among(span_of(name), dropped) &&
            !span_among(span_of(name), "trace|steps|plots"))
            TRY(options_put(part, name, options->given[i], error));
    }
    TRY(options_put_list(part, added, error));
    part->threads = options->threads;
    part->listener = options->listener;
    part->listener.checkpoint = nullptr;
    return PERCEP_OK;
}

percep_status model_from_base(const percep_model *base, const percep_options *more,
                              percep_model **model, percep_error *error) {
    TRY(model_new(model, error));
    percep_model *own = *model;
    own->positive = base->positive;
    own->decision = base->decision;
    own->progress = (struct progress){base->progress.stop, base->progress.epochs,
                                      .best_errors = INFINITY, .best_loss = INFINITY};
    TRY(options_copy(&own->settings, &base->settings, 0, error));
    TRY(options_copy(&own->settings, more, OPTION_SAVED, error));
    TRY(encoder_copy(&own->encoder, &base->encoder, error));
    return model_add_layers(own, &own->settings, error);
}

struct errors {
    int32_t *class_of_label;
    size_t count;
};

static percep_status count_errors(void *context, size_t worker, const struct rows *rows,
                                  const struct scored *scored, percep_error *error) {
    struct errors *errors = context;
    for (size_t i = 0; i < rows->count; i++)
        errors->count +=
            scored->classes[i] !=
            errors->class_of_label[PART(rows->block, PART_LABELS, int32_t)[rows->index[i]]];
    return PERCEP_OK;
}

percep_status log_errors(const struct learning *learning, const percep_model *model,
                         percep_error *error) {
    if (!learning->log)
        return PERCEP_OK;
    struct errors errors = {classes_of_labels(learning->view.data, model_classes(model)), 0};
    TRY(need_memory(errors.class_of_label, error));
    percep_options options = *learning->options;
    options.listener.notice = nullptr;
    const percep_status status =
        scoring_run(&(struct scoring){model, learning->view, &options, "checking",
                                      .context = &errors, .commit = count_errors},
                    error);
    learning->log->progressive = (struct progressive){}; /* That was of a part. */
    learning->log->train_errors = errors.count;
    learning->log->training_rows = learning->view.rows;
    free(errors.class_of_label);
    return status;
}
