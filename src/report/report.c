/* A report in each style. */
#include "report/csv.h"
#include "report/html/evaluation.h"
#include "report/html/page.h"
#include "report/html/training.h"
#include "report/json/evaluation.h"
#include "report/json/export.h"
#include "report/json/model.h"
#include "report/json/training.h"
#include "report/text/evaluation.h"
#include "report/text/export.h"
#include "report/text/model.h"
#include "report/text/separability.h"

static const struct writer {
    percep_task task;
    const char *title;
    json_t *(*json)(const percep_report *report);
    void (*text)(const percep_report *report, struct buffer *out);
    void (*page)(const percep_report *report, struct buffer *out); /* null if nothing is plotted */
} writers[] = {
    {PERCEP_TRAIN, "Training", json_training, text_training, page_training},
    {PERCEP_SHOW, "Model", json_model, text_model, nullptr},
    {PERCEP_EVALUATE, "Evaluation", json_evaluation, text_evaluation, page_evaluation},
    {PERCEP_CROSS_VALIDATE, "Cross-validation", json_evaluation, text_evaluation, page_evaluation},
    {PERCEP_COMPARE, "Comparison of learners", json_comparison, text_comparison, page_comparison},
    {PERCEP_SEPARABLE, "Separability", json_separability, text_separability, nullptr},
    {PERCEP_EXPORT, "Export", json_export, text_export, nullptr},
};

static const struct writer *writer_of(const percep_report *report) {
    const struct writer *writer = writers;
    while (writer->task != report->task)
        writer++;
    return writer;
}

percep_status percep_report_write(const percep_report *report, percep_style style,
                                  percep_bytes *text, percep_error *error) {
    const struct writer *writer = writer_of(report);
    struct buffer out = {};
    if (style == PERCEP_CSV) {
        if (!report->validation.prediction_count)
            return fail(
                error, PERCEP_BAD_USAGE,
                "only a cross-validation with the option \"predictions\" has rows to write");
        csv_held_out(&report->validation, &out);
    } else if (style == PERCEP_JSON) {
        json_t *root = writer->json(report);
        json_write(&out, root);
        buffer_text(&out, "\n");
        json_decref(root);
    } else if (style == PERCEP_HTML) {
        struct buffer summary = {};
        writer->text(report, &summary);
        page_write(writer->title, buffer_string(&summary), report, writer->page, &out);
        out.failed |= summary.failed;
        buffer_free(&summary);
    } else {
        writer->text(report, &out);
    }
    return buffer_release(&out, text, error);
}

double percep_report_number(const percep_report *report, const char *key) {
    json_t *root = writer_of(report)->json(report);
    const double number = json_number_at(root, key);
    json_decref(root);
    return number;
}
