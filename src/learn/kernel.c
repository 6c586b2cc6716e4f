/* Learning a kernel perceptron. A linear model of one epoch lends it an encoder. */
#include "learn/compose.h"
#include "learn/dual.h"
#include "learn/learner.h"
#include "learn/nystrom.h"

#define OWN_OPTIONS "kernel|gamma|degree|auto"

struct job {
    percep_options part;
    percep_model *base;
    struct landmarks landmarks;
};

/* The cost is rows times landmarks squared, so past some rows their number stays put. */
static size_t landmark_count(size_t rows, bool centres) {
    enum { FEW_ROWS = 8000, USUAL = 512, MOST = 1024 };
    return MIN(centres ? divide_up(rows, 2) : rows, rows < FEW_ROWS ? USUAL : MOST);
}

static percep_status learn(struct job *job, const struct learning *learning,
                           const percep_options *settings, percep_model **model,
                           percep_error *error) {
    const struct view view = learning->view;
    const bool dual = !strcmp(settings->rule, "classic");
    if (dual && view.rows > MOST_DUAL_ROWS)
        return fail(error, PERCEP_BAD_USAGE,
                    "the exact dual perceptron takes up to %d rows, and there are %zu; without "
                    "--rule classic, --kernel takes any number",
                    MOST_DUAL_ROWS, view.rows);
    TRY(part_options(&job->part, learning->options, OWN_OPTIONS, "epochs=1", error));
    TRY(learn_model(&(struct learning){view, &job->part, .log = learning->log, .interim = true},
                    &job->base, error));
    options_clear(&job->part);
    TRY(model_from_base(job->base, settings, model, error));
    TRY(landmarks_choose(&job->landmarks, view, job->base, settings,
                         dual ? view.rows : landmark_count(view.rows, settings->automatic),
                         settings->automatic, error));
    TRY(landmarks_measure(&job->landmarks, view, job->base, settings, error));
    TRY(options_put(&(*model)->settings, "gamma", number_format(job->landmarks.kernel.gamma).text,
                    error));
    if (dual) {
        TRY(options_put(&(*model)->settings, "epochs",
                        number_format((double)MAX(settings->epochs, 1)).text, error));
        TRY(options_put(&(*model)->settings, "rate",
                        options_given(settings, "rate") ? number_format(settings->rate).text : "1",
                        error));
        TRY(learn_dual(&job->landmarks, settings, *model, error));
    } else {
        TRY(part_options(&job->part, learning->options, OWN_OPTIONS "|time|split|missing",
                         "scale=none", error));
        TRY(learn_nystrom(&job->landmarks, &job->part, *model, error));
    }
    return log_errors(learning, *model, error);
}

static percep_status learn_at_once(const struct learning *learning, const percep_options *settings,
                                   percep_model **model, percep_error *error) {
    struct job job = {};
    const percep_status status = learn(&job, learning, settings, model, error);
    options_clear(&job.part);
    percep_model_free(job.base);
    landmarks_free(&job.landmarks);
    return status;
}

const struct learner kernel_learner = {.learn_at_once = learn_at_once};
