/* The public functions that give a report. Each runs a task of a lower folder. */
#include "codegen/network.h"
#include "learn/resume.h"
#include "report/results.h"

static void record_options(percep_report *report, const percep_options *options) {
    struct buffer word = {};
    if (!options || !options->plots ||
        !ARENA_NEW(&report->arena, report->options.of, 2 * option_count))
        return;
    for (size_t i = 0; i < option_count; i++) {
        if (!options->given[i] ||
            span_among(span_of(option_table[i].about.name), "plots|predictions"))
            continue;
        buffer_print(&word, "--%s", option_table[i].about.name);
        report->options.of[report->options.count++] = arena_take_text(&report->arena, &word);
        if (options->given[i][0])
            report->options.of[report->options.count++] =
                arena_text(&report->arena, options->given[i]);
    }
    buffer_free(&word);
}

static percep_status report_open(percep_task task, const percep_options *options,
                                 percep_report **report, percep_error *error) {
    TRY(need_memory(NEW(*report, 1), error));
    (*report)->task = task;
    record_options(*report, options);
    return PERCEP_OK;
}

/* Takes the task's status. `data` may be null. */
static percep_status report_close(percep_status status, const percep_data *data,
                                  percep_report **report, percep_error *error) {
    if (status == PERCEP_OK && data && data->read_summary)
        status = need_memory((*report)->data = read_summary_copy(data->read_summary), error);
    if (status == PERCEP_OK)
        status = need_memory(!(*report)->arena.failed, error);
    if (status != PERCEP_OK) {
        percep_report_free(*report);
        *report = nullptr;
    }
    return status;
}

void percep_report_free(percep_report *report) {
    if (!report)
        return;
    arena_free(&report->arena);
    read_summary_free(report->data);
    training_log_free(&report->training.log);
    schema_free(&report->model.schema);
    export_summary_free(&report->export);
    free(report);
}

#define OR_DEFAULT(options) options_or_default(options, &(percep_options){})

static percep_status train(struct learning learning, percep_model **model, percep_report **report,
                           percep_error *error) {
    *model = nullptr;
    percep_status status = report ? report_open(PERCEP_TRAIN, learning.options, report, error)
                                  : train_model(&learning, model, error);
    if (status == PERCEP_OK && report) {
        status =
            train_and_describe(learning, model, &(*report)->arena, &(*report)->training, error);
        status = report_close(status, learning.view.data, report, error);
    }
    if (status != PERCEP_OK) {
        percep_model_free(*model);
        *model = nullptr;
    }
    return status;
}

percep_status percep_train(const percep_data *data, const percep_options *options,
                           percep_model **model, percep_report **report, percep_error *error) {
    return train((struct learning){view_of(data), OR_DEFAULT(options), nullptr, .log = nullptr},
                 model, report, error);
}

percep_status percep_train_more(const percep_model *start, const percep_data *data,
                                const percep_options *options, percep_model **model,
                                percep_report **report, percep_error *error) {
    percep_options merged;
    *model = nullptr;
    if (report)
        *report = nullptr;
    percep_status status = settings_resume(start, OR_DEFAULT(options), &merged, error);
    if (status == PERCEP_OK)
        status = train((struct learning){view_of(data), &merged, start, .log = nullptr}, model,
                       report, error);
    options_clear(&merged);
    return status;
}

percep_status percep_model_describe(const percep_model *model, bool with_weights,
                                    percep_report **report, percep_error *error) {
    TRY(report_open(PERCEP_SHOW, nullptr, report, error));
    percep_status status =
        describe_model(model, with_weights, &(*report)->arena, &(*report)->model, error);
    return report_close(status, nullptr, report, error);
}

percep_status percep_evaluate(const percep_model *model, const percep_data *data,
                              const percep_options *options, percep_report **report,
                              percep_error *error) {
    TRY(report_open(PERCEP_EVALUATE, options, report, error));
    percep_status status = evaluate(model, data, OR_DEFAULT(options), &(*report)->arena,
                                    &(*report)->validation.evaluation, error);
    return report_close(status, data, report, error);
}

percep_status percep_evaluate_against(const percep_model *other, const percep_data *data,
                                      const percep_options *options, percep_report *report,
                                      percep_error *error) {
    if (report->task != PERCEP_EVALUATE)
        return fail(error, PERCEP_BAD_USAGE, "the report is not that of percep_evaluate");
    return evaluate_against(other, data, OR_DEFAULT(options), &report->arena,
                            &report->validation.evaluation, error);
}

percep_status percep_cross_validate(const percep_data *data, const percep_options *options,
                                    percep_report **report, percep_error *error) {
    TRY(report_open(PERCEP_CROSS_VALIDATE, options, report, error));
    percep_status status =
        cross_validate(data, OR_DEFAULT(options), &(*report)->arena, &(*report)->validation, error);
    return report_close(status, data, report, error);
}

static percep_status need_one_class(const percep_data *data, const char *task,
                                    percep_report **report, percep_error *error) {
    *report = nullptr;
    return data->schema.target == TARGET_CLASS
               ? PERCEP_OK
               : fail(error, PERCEP_BAD_USAGE,
                      "%s takes one label a row, and these rows each have a %s of them", task,
                      target_names[data->schema.target]);
}

percep_status percep_compare(const percep_data *data, const percep_options *options,
                             percep_report **report, percep_error *error) {
    TRY(need_one_class(data, "compare", report, error));
    TRY(report_open(PERCEP_COMPARE, options, report, error));
    percep_status status = compare_learners(data, OR_DEFAULT(options), &(*report)->arena,
                                            &(*report)->comparison, error);
    return report_close(status, data, report, error);
}

percep_status percep_separable(const percep_data *data, const percep_options *options,
                               percep_report **report, percep_error *error) {
    TRY(need_one_class(data, "separable", report, error));
    TRY(report_open(PERCEP_SEPARABLE, options, report, error));
    percep_status status = decide_separability(data, OR_DEFAULT(options), &(*report)->arena,
                                               &(*report)->separability, error);
    return report_close(status, data, report, error);
}

percep_status percep_export_c(const percep_model *model, const percep_data *check,
                              const percep_options *options, percep_bytes *header,
                              percep_report **report, percep_error *error) {
    percep_report *unwanted = nullptr;
    report = report ? report : &unwanted;
    *header = (percep_bytes){};
    *report = nullptr;
    if (options && options->to == EXPORT_CONLL)
        return fail(error, PERCEP_BAD_USAGE, "--to conll is for a tagger's predictions");
    TRY(need_exportable_target(model, "an export", error));
    TRY(report_open(PERCEP_EXPORT, options, report, error));
    percep_status status =
        export_c(model, check, OR_DEFAULT(options), header, &(*report)->export, error);
    status = report_close(status, nullptr, report, error);
    percep_report_free(unwanted);
    return status;
}
