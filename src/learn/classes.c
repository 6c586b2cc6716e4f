#include "learn/classes.h"

#include <strings.h>

#include "base/number.h"
#include "base/suggest.h"
#include "data/targets.h"
#include "parallel/communicator.h"

static percep_status count_labels(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    size_t *counts = context;
    const int32_t *labels = PART(rows->block, PART_LABELS, int32_t);
    const bool lists = block_has(rows->block, PART_TARGET_STARTS);
    for (size_t i = 0; !lists && i < rows->count; i++)
        counts[labels[rows->index[i]]]++;
    for (size_t i = 0; lists && i < rows->count; i++) {
        const struct list list = block_targets(rows->block, rows->index[i]);
        for (size_t j = 0; j < list.count; j++)
            counts[list.of[j]]++;
    }
    return PERCEP_OK;
}

static percep_status count(struct view view, const percep_options *settings, size_t *counts,
                           struct dictionary *classes, percep_error *error) {
    const percep_data *data = view.data;
    const struct dictionary *labels = &data->schema.classes;
    /* A reader has counted them, which spares a pass over a spool. */
    bool counted = !data->classes_in_order && !view.chosen && data->live_rows == data->rows;
    struct scan scan = scan_plan(view, settings, "profiling", 0);
    scan.context = counts;
    scan.commit = count_labels;
    scan.piece_rows = 4096;
    scan.workers = data->spool ? scan.workers : 1;
    if (!counted)
        TRY(scan_run(&scan, error));
    /* A fold keeps a class that it happens to lack, so that the models of all folds score alike. */
    for (size_t i = 0; i < labels->size; i++) {
        size_t rows = counted ? dictionary_count(labels, i) : counts[i];
        if (data->classes_in_order || dictionary_count(labels, i))
            TRY(need_memory(dictionary_add(classes, dictionary_span(labels, i), rows) != NONE,
                            error));
    }
    TRY(communicator_merge_names(&settings->communicator, classes, error));
    return need_memory(data->classes_in_order || dictionary_sort(classes), error);
}

percep_status classes_count(struct view view, const percep_options *settings,
                            struct dictionary *classes, percep_error *error) {
    const percep_data *data = view.data;
    if (data->lazy.scan)
        return fail(error, PERCEP_BAD_USAGE,
                    "training needs percep_data_read, not percep_data_open");
    if (data->rows && !data->schema.classes.size)
        return fail(error, PERCEP_BAD_DATA, "the rows have no labels");
    size_t *counts = nullptr;
    TRY(need_memory(NEW(counts, data->schema.classes.size), error));
    percep_status status = count(view, settings, counts, classes, error);
    free(counts);
    return status;
}

bool classes_add_opposite(struct dictionary *classes) {
    if (classes->size != 1 || !span_among(dictionary_span(classes, 0), "0|1|-1|+1"))
        return true;
    const char *opposite = span_among(dictionary_span(classes, 0), "0|-1") ? "1" : "0";
    return dictionary_add(classes, span_of(opposite), 0) != NONE && dictionary_sort(classes);
}

percep_status classes_need_two(const struct dictionary *classes, percep_error *error) {
    size_t present = 0, last = 0;
    for (size_t i = 0; i < classes->size; i++)
        if (dictionary_count(classes, i)) {
            present++;
            last = i;
        }
    if (!present)
        return fail(error, PERCEP_BAD_DATA,
                    "there are no rows to train on, or all weights are zero");
    if (present == 1)
        return fail(error, PERCEP_BAD_DATA,
                    "the rows to train on have only one class, '%s'; learning needs two",
                    dictionary_name(classes, last));
    return PERCEP_OK;
}

static percep_status find_class(const percep_schema *schema, const char *option, struct span name,
                                size_t *class, percep_error *error) {
    *class = schema_find_class(schema, name);
    if (*class != NONE)
        return PERCEP_OK;
    struct suggestion nearest = {.typed = name};
    for (size_t i = 0; i < schema->classes.size; i++)
        suggestion_consider(&nearest, dictionary_name(&schema->classes, i));
    return fail(error, PERCEP_BAD_USAGE, "--%s: there is no class '%.*s'; did you mean '%s'?",
                option, SPAN_SHOWN(name),
                nearest.best ? nearest.best
                             : dictionary_name(&schema->classes, schema->classes.size - 1));
}

/* Whether `name` is `other` with "not", "no", "non" or the like before it. */
static bool negates(struct span name, struct span other) {
    if (name.size <= other.size ||
        strncasecmp(span_end(name) - other.size, other.start, other.size) != 0)
        return false;
    name.size -= other.size;
    name.size -= strchr(" _-.", span_end(name)[-1]) != nullptr;
    return span_among(name, "not|no|non|without|never");
}

/* 1 for the name of an event, -1 for that of its absence, and 0 if the name does not tell. */
static int eventfulness(struct span name, struct span other) {
    if (negates(name, other) ||
        span_among(name, "0|-1|no|n|false|neg|negative|none|absent|normal|healthy|well|control|"
                         "benign|alive|living|survived|survivor|censored|ham|legit|genuine"))
        return -1;
    return span_among(
        name,
        "1|+1|yes|y|true|pos|positive|present|abnormal|sick|ill|disease|diseased|patient|case|"
        "cancer|tumor|tumour|malignant|dead|died|death|deceased|event|relapse|spam|fraud");
}

percep_status classes_positive(const percep_schema *schema, const char *name, size_t *positive,
                               percep_error *error) {
    *positive = 1;
    return name ? find_class(schema, "positive", span_of(name), positive, error) : PERCEP_OK;
}

percep_status classes_choose_positive(const percep_schema *schema, const percep_data *data,
                                      const percep_options *options, size_t *positive,
                                      percep_error *error) {
    TRY(classes_positive(schema, options->positive, positive, error));
    if (options->positive || schema->classes.size != 2 || schema->target != TARGET_CLASS ||
        data->classes_in_order)
        return PERCEP_OK;
    const struct span first = dictionary_span(&schema->classes, 0),
                      second = dictionary_span(&schema->classes, 1);
    const int lead = eventfulness(second, first) - eventfulness(first, second);
    const struct dictionary *labels = &data->schema.classes;
    const size_t places[] = {dictionary_find(labels, first), dictionary_find(labels, second)};
    if (lead)
        *positive = lead > 0;
    else if ((options->sensitivity > 0 || options->specificity > 0) && places[0] != NONE &&
             places[1] != NONE)
        *positive = dictionary_count(labels, places[1]) <= dictionary_count(labels, places[0]);
    return PERCEP_OK;
}

int32_t *classes_of_labels(const percep_data *data, const struct dictionary *classes) {
    const struct dictionary *labels = &data->schema.classes;
    int32_t *places = allocate(labels->size, sizeof *places);
    for (size_t i = 0; places && i < labels->size; i++)
        places[i] = (int32_t)dictionary_find(classes, dictionary_span(labels, i));
    return places;
}

/* A class's name may hold "=" and ",": it runs up to the first "=" that a whole number follows. */
static bool take_pair(struct span *rest, struct span *name, double *weight) {
    const char *start = rest->start;
    while (rest->size) {
        *name = span_between(start, span_end(span_take(rest, '=')));
        struct span after = *rest, number = span_trim(span_take(&after, ','));
        if (number_parse(number.start, number.size, '.', weight)) {
            *rest = after;
            return *weight >= 0;
        }
    }
    return false;
}

percep_status classes_weights(const percep_schema *schema, const struct dictionary *counts,
                              const char *option, double *weights, percep_error *error) {
    double rows = 0, present = 0;
    for (size_t i = 0; i < counts->size; i++) {
        rows += (double)dictionary_count(counts, i);
        present += dictionary_count(counts, i) > 0;
    }
    bool balanced = strcmp(option, "balanced") == 0;
    for (size_t k = 0; k < schema->classes.size; k++) {
        size_t found = dictionary_find(counts, dictionary_span(&schema->classes, k));
        size_t size = found == NONE ? 0 : dictionary_count(counts, found);
        weights[k] = balanced && size ? rows / (present * (double)size) : 1;
    }
    for (struct span rest = span_of(option), name; !balanced && rest.size;) {
        size_t class = 0;
        double weight = 0;
        if (!take_pair(&rest, &name, &weight))
            return fail(error, PERCEP_BAD_USAGE,
                        "--class-weight takes balanced, or pairs such as yes=3,no=1, not '%s'",
                        option);
        TRY(find_class(schema, "class-weight",
                       dictionary_find(&schema->classes, name) == NONE ? span_trim(name) : name,
                       &class, error));
        weights[class] = weight;
    }
    return PERCEP_OK;
}
