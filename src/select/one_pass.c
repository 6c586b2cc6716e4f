#include "select/one_pass.h"

#include "base/number.h"
#include "learn/resume.h"

struct pass {
    const struct learning *learning;
    percep_options options; /* borrows its text */
    struct training_log total, piece;
    struct dictionary class_counts;
};

static percep_status learn_piece(struct pass *pass, percep_model **model, percep_error *error) {
    percep_model *earlier = *model;
    struct learning learning = {view_of(pass->learning->view.data), &pass->options,
                                pass->learning->start, .log = &pass->piece};
    training_log_free(&pass->piece);
    pass->piece = (struct training_log){};
    if (!earlier)
        return learn_model(&learning, model, error);
    percep_options merged;
    learning.options = &merged;
    learning.start = earlier;
    *model = nullptr;
    percep_status status = settings_resume(earlier, &pass->options, &merged, error);
    if (status == PERCEP_OK)
        status = learn_model(&learning, model, error);
    options_clear(&merged);
    percep_model_free(earlier);
    return status;
}

/* All the pieces make one epoch, of rows that cannot come again. */
static percep_status count_piece(struct pass *pass, percep_model *model, percep_error *error) {
    const percep_model *start = pass->learning->start;
    model->progress.earlier_epochs = start ? start->progress.epochs : 0;
    model->progress.epochs = model->progress.earlier_epochs + 1;

    struct training_log *total = &pass->total;
    const struct training_log *piece = &pass->piece;
    total->rows += piece->rows;
    total->training_rows += piece->training_rows;
    total->filled += piece->filled;
    total->progressive.weight += piece->progressive.weight;
    total->progressive.right += piece->progressive.right;
    total->progressive.loss += piece->progressive.loss;
    for (size_t k = 0; k < percep_model_classes(model); k++)
        TRY(need_memory(dictionary_add(&pass->class_counts,
                                       dictionary_span(model_classes(model), k),
                                       piece->class_counts[k]) != NONE,
                        error));
    return PERCEP_OK;
}

static percep_status run(struct pass *pass, percep_model **model, percep_error *error) {
    const percep_data *data = pass->learning->view.data;
    const percep_listener *listener = &pass->learning->options->listener;
    const struct progressive *sums = &pass->total.progressive;
    for (bool more = true; more;) {
        TRY(learn_piece(pass, model, error));
        TRY(count_piece(pass, *model, error));
        if (listener->checkpoint)
            TRY(listener->checkpoint(listener->context, *model, error));
        if (sums->weight > 0)
            notify(listener,
                   "%zu rows, each scored before it was learned: accuracy %s, log loss %s",
                   pass->total.rows, number_format_rounded(sums->right / sums->weight, 4).text,
                   number_format_rounded(sums->loss / sums->weight, 4).text);
        TRY(data->pieces.next(data->pieces.context, &more, error));
    }
    const struct dictionary *classes = model_classes(*model);
    TRY(need_memory(NEW(pass->total.class_counts, classes->size), error));
    for (size_t k = 0; k < classes->size; k++)
        pass->total.class_counts[k] = dictionary_count(
            &pass->class_counts, dictionary_find(&pass->class_counts, dictionary_span(classes, k)));
    return PERCEP_OK;
}

percep_status train_in_pieces(const struct learning *learning, percep_model **model,
                              percep_error *error) {
    struct pass pass = {learning, *learning->options, .total.unmeasured = true};
    pass.options.listener.checkpoint = nullptr;
    *model = nullptr;
    if (pass.options.epochs != 1 || !learning->view.rows)
        return fail(error, PERCEP_BAD_USAGE,
                    "rows that were read from a pipe for one pass serve for just that pass");
    const percep_status status = run(&pass, model, error);
    if (learning->log)
        *learning->log = pass.total;
    else
        training_log_free(&pass.total);
    training_log_free(&pass.piece);
    dictionary_free(&pass.class_counts);
    return status;
}
