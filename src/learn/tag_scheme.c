#include "learn/tag_scheme.h"

#include "model/tagger.h"
#include "model/tags.h"

struct survey {
    struct tag_set labels; /* the data's */
    size_t entities, breaches[SCHEME_COUNT];
};

static percep_status count_breaches(void *context, size_t worker, const struct rows *rows,
                                    percep_error *error) {
    struct survey *survey = context;
    for (size_t i = 0; i < rows->count; i++) {
        const struct list labels = block_targets(rows->block, rows->index[i]);
        struct tag previous = OUTSIDE;
        for (size_t token = 0; token <= labels.count; token++) {
            const struct tag tag =
                token < labels.count ? tag_at(&survey->labels, (size_t)labels.of[token]) : OUTSIDE;
            survey->entities += tag.place != PLACE_OUTSIDE && !tag_continues(previous, tag);
            for (enum scheme scheme = 0; scheme < SCHEME_COUNT; scheme++)
                survey->breaches[scheme] += !tag_may_follow(scheme, previous, tag);
            previous = tag;
        }
    }
    return PERCEP_OK;
}

static void forbid(const percep_model *model, struct layer *layers, const struct tag_set *tags,
                   enum scheme scheme) {
    struct layer *steps = &layers[1];
    for (size_t from = 0; from < steps->outputs; from++) {
        if (!tag_may_follow(scheme, OUTSIDE, tag_at(tags, from)))
            layers[0].bias[from] = FORBIDDEN;
        if (!tag_may_follow(scheme, tag_at(tags, from), OUTSIDE))
            steps->bias[from] = FORBIDDEN;
        for (size_t to = 0; to < steps->outputs; to++)
            if (!tag_may_follow(scheme, tag_at(tags, from), tag_at(tags, to)))
                real_set(steps->weights, model_real_size(model), layer_dense_at(steps, from, to),
                         FORBIDDEN);
    }
}

static percep_status survey_and_forbid(struct training *training, struct layer *layers,
                                       struct survey *survey, struct tag_set *tags,
                                       percep_error *error) {
    enum { ENTITIES_PER_SLIP = 5 }; /* A wrong scheme is broken by nearly every entity. */
    TRY(need_memory(tag_set_extend(&survey->labels, &training->rows.data->schema.classes) &&
                        tag_set_extend(tags, model_classes(training->model)),
                    error));
    struct scan scan = scan_plan(training->rows, &training->settings, "profiling", 0);
    scan.context = survey;
    scan.commit = count_breaches;
    scan.workers = 1;
    TRY(scan_run(&scan, error));
    enum scheme scheme = 0;
    while (scheme < SCHEME_COUNT && survey->breaches[scheme] * ENTITIES_PER_SLIP > survey->entities)
        scheme++;
    if (scheme == SCHEME_COUNT)
        return PERCEP_OK;
    forbid(training->model, layers, tags, scheme);
    const size_t slips = survey->breaches[scheme];
    if (slips)
        warn_user(&training->settings.listener,
                  "the training tags break the %s scheme in %zu place%s; predictions keep to it",
                  (const char *[]){"BIOES", "BIO", "IOB1"}[scheme], slips, plural(slips));
    return PERCEP_OK;
}

percep_status forbid_invalid_steps(struct training *training, struct layer *layers,
                                   percep_error *error) {
    if (!tags_mark_entities(model_classes(training->model)))
        return PERCEP_OK;
    struct survey survey = {};
    struct tag_set tags = {};
    percep_status status = survey_and_forbid(training, layers, &survey, &tags, error);
    tag_set_free(&survey.labels);
    tag_set_free(&tags);
    return status;
}
