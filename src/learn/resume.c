#include "learn/resume.h"

#include "base/number.h"
#include "objective/rule.h"
#include "parallel/communicator.h"

#include <math.h>

/* Whether an option that is given now replaces a saved one of another name. */
static bool replaced(const percep_options *options, const percep_options *old, const char *saved) {
    if (!strcmp(saved, "rule"))
        return options_given(options, "margin") && !rule_named(old->rule)->has_margin &&
               !options_textbook(old);
    if (span_among(span_of(saved), "shuffle|no-shuffle"))
        return options->shuffle || options->no_shuffle;
    if (span_among(span_of(saved), "sensitivity|specificity"))
        return options->sensitivity > 0 || options->specificity > 0;
    return !strcmp(saved, "margin") && options_given(options, "rule") &&
           !rule_named(options->rule)->has_margin;
}

static percep_status check_fixed(const percep_model *model, const percep_options *options,
                                 percep_error *error) {
    for (size_t i = 0; i < option_count; i++) {
        const char *name = option_table[i].about.name, *given = options->given[i];
        if (!given || !(option_table[i].traits & OPTION_FIXED))
            continue;
        const char *saved = model->settings.given[i];
        bool same =
            strcmp(name, "positive") == 0
                ? schema_find_class(&model->encoder.schema, span_of(given)) == model->positive
                : saved && strcmp(saved, given) == 0;
        if (!same)
            return fail(error, PERCEP_BAD_USAGE,
                        "--%s cannot change when training goes on from a model", name);
    }
    return PERCEP_OK;
}

percep_status settings_resume(const percep_model *model, const percep_options *options,
                              percep_options *merged, percep_error *error) {
    options_init(merged, options->task);
    merged->listener = options->listener;
    merged->communicator = options->communicator;
    TRY(check_fixed(model, options, error));
    if (options_given(options, "init"))
        return fail(error, PERCEP_BAD_USAGE,
                    "--init does not apply when training goes on from a model");
    for (size_t i = 0; i < option_count; i++) {
        const char *name = option_table[i].about.name, *saved = model->settings.given[i];
        if (saved && !replaced(options, &model->settings, name) && strcmp(name, "epochs") != 0)
            TRY(options_put(merged, name, saved, error));
    }
    /* Left out of `given`, which must show whether the user asks for epochs now. */
    merged->epochs = model->settings.epochs;
    double rate = merged->rate;
    TRY(options_copy(merged, options, 0, error));
    if (merged->rate == 0) /* "auto" was settled on the first data. */
        merged->rate = rate;
    return PERCEP_OK;
}

static bool setting_changed(const char *saved, const char *given) {
    double old = 0, new = 0;
    if (!given || strcmp(given, "auto") == 0 || (saved && strcmp(saved, given) == 0))
        return false;
    (void)number_parse(saved ? saved : "", saved ? strlen(saved) : 0, '.', &old);
    return !number_parse(given, strlen(given), '.', &new) || old != new;
}

/* Whether a finished run must go on. The rows held out cannot change: the model has seen the rest.
 */
static percep_status compare_settings(const struct training *training, bool *changed,
                                      percep_error *error) {
    const percep_options *settings = &training->settings;
    for (size_t i = 0; i < option_count; i++) {
        const char *name = option_table[i].about.name;
        if (!(option_table[i].traits & OPTION_SAVED) || strcmp(name, "epochs") == 0 ||
            !setting_changed(training->model->settings.given[i], settings->given[i]))
            continue;
        *changed = true;
        if (settings->validate > 0 && span_among(span_of(name), "validate|seed"))
            return fail(
                error, PERCEP_BAD_USAGE,
                "with a new --%s, the rows held out would be ones that the model has learned from",
                name);
    }
    return PERCEP_OK;
}

enum identity_detail identity_detail_of(const percep_model *model) {
    if (!model->encoder.rows)
        return IDENTITY_OF_VERSION_1;
    const bool wide = model->encoder.transformers[TRANSFORM_numbers]->wide;
    return wide || model_real_size(model) == sizeof(double) ? IDENTITY_OF_DOUBLES
                                                            : IDENTITY_OF_FLOATS;
}

percep_status progress_set(struct training *training, bool of_a_fold, percep_error *error) {
    percep_options *settings = &training->settings;
    struct progress *progress = &training->model->progress;
    double fingerprint = 0;
    bool changed = false, has_state = model_state(training->model, STATE_CURRENT);
    /* The rows of a pipe cannot come again. */
    const bool passing = training->rows.data->pieces.next;
    training->identifies = progress->epochs == 0 && !of_a_fold && !passing;
    if (progress->epochs > 0 && !passing)
        TRY(data_identify(training->rows.data, settings, identity_detail_of(training->model),
                          &fingerprint, error));
    if (progress->epochs == 0 || passing || fingerprint != progress->fingerprint) {
        progress->fingerprint = passing ? -1 : fingerprint;
        progress->earlier_epochs = progress->epochs;
        changed = true;
    } else {
        TRY(compare_settings(training, &changed, error));
    }
    training->changed = changed || !has_state;
    if (training->changed) {
        progress->best_errors = progress->best_loss = progress->record = INFINITY;
        progress->stale_epochs = 0;
    }
    if (!has_state && progress->epochs > 0)
        notify(&settings->listener, "a model this large holds no learner's state, so a new average "
                                    "starts from its weights; --checkpoint keeps the state");

    /* Epochs that a finished run has had already can only mean more, unless a job is being rerun.
     */
    size_t done = progress->epochs - progress->earlier_epochs;
    bool rerun =
        communicator_total(&settings->communicator, settings->listener.checkpoint != nullptr);
    if (progress->stop == STOP_MAX_EPOCHS && options_given(settings, "epochs") &&
        settings->epochs <= done && !rerun && !settings->more_epochs)
        settings->more_epochs = settings->epochs;
    if (settings->more_epochs)
        settings->epochs = done + settings->more_epochs;
    if (changed || settings->more_epochs)
        progress->stop = STOP_UNFINISHED;
    return PERCEP_OK;
}
