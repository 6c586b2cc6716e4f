#include "separability/separable.h"

#include "encode/batch_encoder.h"
#include "learn/classes.h"
#include "separability/search.h"
#include "separability/sweep.h"

/* The exact search costs about the square of the rank, times the features. */
static const double most_exact_work = 4e9;

struct question {
    const percep_data *data;
    percep_options settings;
    struct dictionary classes;
    size_t positive;
    int32_t *class_of_label;
    struct encoder encoder;
    struct encoder_facts facts;
    struct batch_encoder batch_encoder;
    struct points points;
    struct verdict verdict;
};

static percep_status choose_sides(struct question *question, percep_error *error) {
    const struct dictionary *classes = &question->classes;
    const char *positive = question->settings.positive;
    TRY(classes_count(view_of(question->data), &question->settings, &question->classes, error));
    TRY(classes_need_two(classes, error));
    if (classes->size > 2 && !positive)
        return fail(error, PERCEP_BAD_USAGE,
                    "there are %zu classes and a hyperplane has two sides; name one to set against "
                    "the rest with --positive, such as '%s'",
                    classes->size, dictionary_name(classes, 0));
    const percep_schema named = {.classes = *classes, .exact = question->data->schema.exact};
    TRY(classes_positive(&named, positive, &question->positive, error));
    if (!dictionary_count(classes, question->positive))
        return fail(error, PERCEP_BAD_DATA, "no row has the class '%s'",
                    dictionary_name(classes, question->positive));
    question->class_of_label = classes_of_labels(question->data, classes);
    return need_memory(question->class_of_label, error);
}

static percep_status gather_piece(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    struct question *question = context;
    TRY(batch_encoder_encode(&question->batch_encoder, worker, rows, error));
    const struct tile *tile = &question->batch_encoder.scratch[worker].tile;
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t at = tile->starts ? tile->starts[i] : 0;
             tile->starts && at < tile->starts[i + 1]; at++)
            TRY(need_memory(points_add_entry(&question->points, tile->slots[at],
                                             ((const double *)tile->values)[at]),
                            error));
        int32_t label = PART(rows->block, PART_LABELS, int32_t)[rows->index[i]];
        double sign = (size_t)question->class_of_label[label] == question->positive ? 1 : -1;
        TRY(need_memory(points_end_row(&question->points,
                                       block_row_number(rows->block, rows->index[i]), sign,
                                       (const double *)tile->dense + i * tile->width),
                        error));
    }
    return PERCEP_OK;
}

/* The encoder only fills missing numbers and spreads out categories, so the values stay raw. */
static percep_status gather(struct question *question, percep_error *error) {
    const percep_data *data = question->data;
    const struct view view = view_of(data);
    if (data->schema.texts)
        return fail(error, PERCEP_BAD_DATA,
                    "column '%s' is free text, and separability is decided for numbers and "
                    "categories; give it to --ignore or --categorical",
                    schema_input_name(&data->schema, ROLE_TEXT, 0));
    TRY(encoder_fit(&question->encoder, view, &question->settings, 1, &question->facts, error));
    const size_t row_bytes = batch_encoder_row_bytes(&question->encoder, data);
    if (view.rows * (row_bytes + sizeof(struct point)) > memory_limit() / 2)
        return fail(error, PERCEP_NO_MEMORY,
                    "deciding separability holds every row in memory, and these do not fit");
    question->points.columns = question->encoder.columns;
    question->points.with_bias = !question->settings.no_bias;
    TRY(need_memory(buffer_reserve(&question->points.dense,
                                   view.rows * question->points.columns * sizeof(double)),
                    error));
    TRY(batch_encoder_open(&question->batch_encoder, &question->encoder, data, 1, error));
    struct scan scan = scan_plan(view, &question->settings, "encoding", row_bytes);
    scan.workers = 1;
    scan.context = question;
    scan.commit = gather_piece;
    TRY(scan_run(&scan, error));
    return need_memory(points_finish(&question->points), error);
}

static percep_status decide(const struct points *points, const percep_listener *listener,
                            struct verdict *verdict, percep_error *error) {
    const size_t features = points_features(points), rank = points_rank(points);
    TRY(need_memory(NEW(verdict->plane, features + 1), error));
    if (rank > QUICK_RANK)
        TRY(search_quickly(points, listener, verdict, error));
    if (verdict->answer != ANSWER_OPEN)
        return PERCEP_OK;
    if (rank > QUICK_RANK && (double)rank * (double)rank * (double)features > most_exact_work)
        return fail(error, PERCEP_BAD_DATA,
                    "cannot decide: a quick search found no proof, and %zu rows by %zu features is "
                    "past the limit of the exact one (the smaller count squared, times the "
                    "features, up to 4 billion); use fewer rows or features",
                    points->count, features);
    TRY(search_exactly(points, listener, verdict, error));
    if (verdict->answer == ANSWER_OPEN)
        return fail(error, PERCEP_BAD_DATA,
                    "cannot decide: the classes come so close that rounding in double precision "
                    "spoils both proofs; round the values to the digits that matter, or subtract "
                    "any large offset from them");
    return PERCEP_OK;
}

static double weight_of(const struct question *question, const struct feature *feature) {
    const struct points *points = &question->points;
    if (feature->dense)
        return question->verdict.plane[feature->place];
    size_t slot =
        feature->place == NONE ? NONE : keymap_find(&points->slots, (uint32_t)feature->place);
    return slot == NONE ? 0 : question->verdict.plane[points->columns + slot];
}

static struct weight_table hyperplane_of(const struct question *question, struct arena *arena) {
    struct weight_table table = {};
    struct raw_weights raw = {.outputs = 1};
    bool ready = features_list(&question->encoder, !question->encoder.schema.indexed, &raw.list);
    struct feature *features = (struct feature *)raw.list.bytes;
    const size_t listed = raw.list.size / sizeof *features;
    if (ready && NEW(raw.weights, listed) && NEW(raw.bias, 1)) {
        for (size_t i = 0; i < listed; i++)
            if (features[i].used || !question->encoder.schema.indexed) {
                raw.weights[raw.count] = weight_of(question, &features[i]);
                features[raw.count++] = features[i];
            }
        raw.features = features;
        raw.bias[0] = question->verdict.plane[points_features(&question->points)];
        table = describe_weights(&raw, true, 0, arena);
    }
    arena->failed |= !table.bias;
    raw_weights_free(&raw);
    return table;
}

static int by_number(const void *left, const void *right) {
    const struct witness_row *a = left, *b = right;
    return (a->point.number > b->point.number) - (a->point.number < b->point.number);
}

static percep_status answer(struct question *question, struct arena *arena,
                            struct separability *result, percep_error *error) {
    struct verdict *verdict = &question->verdict;
    TRY(choose_sides(question, error));
    TRY(gather(question, error));
    TRY(decide(&question->points, &question->settings.listener, verdict, error));
    *result = (struct separability){.separable = verdict->answer == ANSWER_YES,
                                    .through_origin = question->settings.no_bias,
                                    .rows = question->points.count,
                                    .filled = question->facts.filled,
                                    .classes = arena_names(arena, &question->classes),
                                    .positive = question->positive,
                                    .margin = verdict->margin,
                                    .radius = verdict->radius,
                                    .mistake_bound = verdict->mistake_bound,
                                    .gap = verdict->gap};
    if (result->separable) {
        result->hyperplane = hyperplane_of(question, arena);
        return PERCEP_OK;
    }
    result->witness_rows = verdict->witness.size / sizeof *result->witness;
    qsort(verdict->witness.bytes, result->witness_rows, sizeof *result->witness, by_number);
    result->witness =
        arena_keep(arena, duplicate(verdict->witness.bytes, verdict->witness.size, 1));
    return PERCEP_OK;
}

percep_status decide_separability(const percep_data *data, const percep_options *options,
                                  struct arena *arena, struct separability *result,
                                  percep_error *error) {
    struct question question = {.data = data, .settings = *options};
    question.settings.precision = PRECISION_DOUBLE;
    question.settings.scale = SCALE_NONE;
    percep_status status = answer(&question, arena, result, error);
    dictionary_free(&question.classes);
    free(question.class_of_label);
    batch_encoder_close(&question.batch_encoder);
    encoder_free(&question.encoder);
    points_free(&question.points);
    free(question.verdict.plane);
    buffer_free(&question.verdict.witness);
    return status;
}
