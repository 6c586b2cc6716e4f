/* Predictions written as they are made: as CSV, or as one JSON object. */
#include "base/number.h"
#include "base/unicode.h"
#include "model/explain.h"
#include "model/range.h"
#include "model/score.h"
#include "report/csv.h"
#include "report/tags.h"
#include "store/json.h"

struct job {
    const percep_model *model;
    const percep_data *data;
    const percep_options *options;
    percep_output *output;
    struct range_watch watch;
    struct explainer explainer;
    size_t reasons; /* a row */
    /* Ready to write: each class, and what goes before each field of a row. */
    struct buffer snippets, snippet_ends;
    struct buffer header;
    bool started;
    struct writing_scratch {
        alignas(LINE_BYTES) struct buffer text;
        struct buffer probabilities, cell;
        double *amounts; /* these two: for the explainer */
        struct sparse_entry *reasons;
    } scratch[MOST_WORKERS];
};

static void write_text(const struct job *job, struct buffer *out, const char *text) {
    if (!job->options->json) {
        write_csv_text(out, text);
        return;
    }
    json_t *value = json_string(text);
    json_write(out, value);
    json_decref(value);
}

static void add_field(struct job *job, const char *prefix, const char *name) {
    struct buffer field = {};
    bool first = job->snippet_ends.size / sizeof(size_t) == percep_model_classes(job->model);
    buffer_print(&field, "%s%s", prefix, name);
    job->header.failed |= field.failed;
    buffer_text(&job->snippets, !first ? "," : job->options->json ? ",\n{" : "");
    if (job->options->json) {
        write_text(job, &job->snippets, buffer_string(&field));
        buffer_text(&job->snippets, ":");
    } else {
        buffer_add(&job->header, ",", !first);
        write_text(job, &job->header, buffer_string(&field));
    }
    BUFFER_PUSH(&job->snippet_ends, size_t, job->snippets.size);
    buffer_free(&field);
}

static percep_status prepare(struct job *job, percep_error *error) {
    const percep_model *model = job->model;
    const size_t classes = percep_model_classes(model);
    const bool one_score = percep_model_scores(model) == 1;
    for (size_t k = 0; k < classes; k++) {
        write_text(job, &job->snippets, percep_model_class(model, k));
        BUFFER_PUSH(&job->snippet_ends, size_t, job->snippets.size);
    }
    for (size_t i = 0; i < job->data->copied.size; i++)
        add_field(job, "", dictionary_name(&job->data->copied, i));
    add_field(job, "", "prediction");
    for (size_t k = 0; job->options->scores && k < percep_model_scores(model); k++)
        add_field(job, one_score ? "score" : "score_",
                  one_score ? "" : percep_model_class(model, k));
    for (size_t k = 0; job->options->proba && k < classes; k++)
        add_field(job, "probability_", percep_model_class(model, k));
    for (size_t i = 1; i <= job->reasons; i++) {
        add_field(job, "reason_", number_format((double)i).text);
        add_field(job, "amount_", number_format((double)i).text);
    }
    buffer_text(&job->header, job->options->json ? "{\"predictions\":[" : "\n");
    return need_memory(!job->snippets.failed && !job->snippet_ends.failed && !job->header.failed,
                       error);
}

static void write_snippet(const struct job *job, struct buffer *out, size_t number) {
    const size_t *ends = (const size_t *)job->snippet_ends.bytes;
    size_t start = number ? ends[number - 1] : 0;
    buffer_add(out, job->snippets.bytes + start, ends[number] - start);
}

static void write_numbers(const struct job *job, struct buffer *out, size_t *field,
                          const double *values, size_t count, bool single) {
    for (size_t k = 0; k < count; k++) {
        write_snippet(job, out, (*field)++);
        buffer_text(
            out, (single ? number_format_single((float)values[k]) : number_format(values[k])).text);
    }
}

static void write_reasons(const struct job *job, size_t worker, size_t row, size_t output,
                          size_t *field, struct writing_scratch *scratch) {
    explain_row(&job->explainer, worker, row, output, scratch->amounts, scratch->reasons,
                job->reasons);
    for (size_t i = 0; i < job->reasons; i++) {
        write_snippet(job, &scratch->text, (*field)++);
        write_text(job, &scratch->text,
                   dictionary_name(&job->explainer.names, scratch->reasons[i].index));
        write_numbers(job, &scratch->text, field, &scratch->reasons[i].value, 1, true);
    }
}

/* As one cell with ";" between the labels, or as an array. */
static void write_set(const struct job *job, struct list labels, struct writing_scratch *scratch) {
    struct buffer *out = &scratch->text, *cell = &scratch->cell;
    cell->size = 0;
    buffer_add(out, "[", job->options->json);
    for (size_t i = 0; i < labels.count; i++) {
        buffer_add(job->options->json ? out : cell, job->options->json ? "," : ";", i > 0);
        if (job->options->json)
            write_snippet(job, out, (size_t)labels.of[i]);
        else
            buffer_text(cell, percep_model_class(job->model, (size_t)labels.of[i]));
    }
    if (job->options->json)
        buffer_text(out, "]");
    else
        write_csv_text(out, buffer_string(cell));
    out->failed |= cell->failed;
}

static percep_status format_piece(void *context, size_t worker, const struct rows *rows,
                                  const struct scored *scored, percep_error *error) {
    struct job *job = context;
    struct writing_scratch *scratch = &job->scratch[worker];
    const size_t outputs = percep_model_scores(job->model),
                 classes = percep_model_classes(job->model);
    struct buffer *out = &scratch->text;
    out->size = scratch->probabilities.size = 0;
    double *probabilities = buffer_extend(&scratch->probabilities, classes * sizeof(double));
    TRY(need_memory(probabilities, error));
    if (job->reasons) {
        TRY(need_memory(scratch->reasons || (NEW(scratch->amounts, job->explainer.inputs) &&
                                             NEW(scratch->reasons, job->reasons)),
                        error));
        TRY(batch_encoder_encode(&job->explainer.encoder, worker, rows, error));
    }
    for (size_t i = 0; i < rows->count; i++) {
        size_t field = classes, copies = job->data->copied.size, texts = job->data->schema.texts;
        const char *cell = copies ? block_strings(rows->block, rows->index[i]) : nullptr;
        for (size_t j = 0; copies && j < texts + copies; j++, cell += strlen(cell) + 1)
            if (j >= texts) {
                write_snippet(job, out, field++);
                write_text(job, out, cell);
            }
        write_snippet(job, out, field++);
        if (model_target(job->model) == TARGET_SET)
            write_set(job, lists_get(&scored->lists, i), scratch);
        else
            write_snippet(job, out, (size_t)scored->classes[i]);
        const double *scores = scored->scores + i * outputs;
        if (job->options->scores) /* Further digits of a single-precision score would be noise. */
            write_numbers(job, out, &field, scores, outputs,
                          job->model->encoder.schema.single_precision && !job->options->json);
        if (job->options->proba) {
            model_probabilities(job->model, scores, probabilities);
            write_numbers(job, out, &field, probabilities, classes, false);
        }
        if (job->reasons)
            write_reasons(job, worker, i, outputs > 1 ? (size_t)scored->classes[i] : 0, &field,
                          scratch);
        buffer_add(out, job->options->json ? "}" : "\n", 1);
    }
    return need_memory(!out->failed, error);
}

static percep_status start(struct job *job, percep_error *error) {
    bool started = job->started;
    job->started = true;
    return started ? PERCEP_OK
                   : percep_output_write(job->output, job->header.bytes, job->header.size, error);
}

static percep_status write_piece(void *context, size_t worker, const struct rows *rows,
                                 const struct scored *scored, percep_error *error) {
    struct job *job = context;
    struct buffer *text = &job->scratch[worker].text;
    if (model_target(job->model) == TARGET_SEQUENCE) {
        text->size = 0;
        write_tags(job->model, job->options, rows, scored, text);
        TRY(need_memory(!text->failed, error));
        if (!text->size)
            return PERCEP_OK;
    }
    size_t leading_comma = job->options->json && !job->started;
    range_watch_add(&job->watch, rows);
    TRY(start(job, error));
    return percep_output_write(job->output, text->bytes + leading_comma, text->size - leading_comma,
                               error);
}

static percep_status prepare_tags(struct job *job, percep_error *error) {
    const percep_options *options = job->options;
    TRY(options_refuse(options, "scores|proba|explain", "a tagger", error));
    if (options->to == EXPORT_CONLL && (options->json || !job->data->copied.size))
        return fail(
            error, PERCEP_BAD_USAGE,
            "--to conll needs rows that are read from a file with that option, and no --json");
    if (options->to != EXPORT_CONLL)
        buffer_text(&job->header,
                    options->json ? "{\"predictions\":[" : "sequence,token,prediction\n");
    return need_memory(!job->header.failed, error);
}

static percep_status predict(struct job *job, percep_error *error) {
    const percep_options *options = job->options;
    const bool tags = model_target(job->model) == TARGET_SEQUENCE;
    if (options_given(options, "to") && (!tags || options->to != EXPORT_CONLL))
        return fail(error, PERCEP_BAD_USAGE, "in predict, --to takes only conll, for a tagger");
    if (tags)
        TRY(prepare_tags(job, error));
    if (options->proba)
        TRY(model_need_probabilities(job->model, error));
    if (options->explain)
        TRY(explainer_open(
            &job->explainer, job->model, job->data,
            model_scan_plan(job->model, view_of(job->data), options, nullptr).workers, error));
    job->reasons = MIN(options->explain, job->explainer.inputs);
    if (!tags)
        TRY(prepare(job, error));
    struct scoring scoring = {.model = job->model,
                              .view = view_of(job->data),
                              .options = options,
                              .stage = "predicting",
                              .context = job,
                              .work = tags ? nullptr : format_piece,
                              .commit = write_piece};
    TRY(scoring_run(&scoring, error));
    TRY(start(job, error));
    return options->json ? percep_output_write(job->output, "\n]}\n", 4, error) : PERCEP_OK;
}

percep_status percep_predict_csv(const percep_model *model, const percep_data *data,
                                 const percep_options *options, percep_output *output,
                                 percep_error *error) {
    percep_options defaults;
    struct job job = {.model = model,
                      .data = data,
                      .options = options_or_default(options, &defaults),
                      .output = output};
    range_watch_open(&job.watch, &model->encoder, &job.options->listener);
    percep_status status = range_watch_close(&job.watch, predict(&job, error), error);
    for (size_t i = 0; i < MOST_WORKERS; i++) {
        buffer_free(&job.scratch[i].text);
        buffer_free(&job.scratch[i].probabilities);
        buffer_free(&job.scratch[i].cell);
        free(job.scratch[i].amounts);
        free(job.scratch[i].reasons);
    }
    explainer_close(&job.explainer);
    buffer_free(&job.snippets);
    buffer_free(&job.snippet_ends);
    buffer_free(&job.header);
    return status;
}
