#include "report/html/page.h"
#include "report/text/text.h"

static const struct writer {
    percep_task task;
    const char *title;
    void (*text)(const json_t *root, struct buffer *out);
    void (*page)(const json_t *root, struct buffer *out); /* NULL if there is nothing to plot */
} writers[] = {
    {PERCEP_TRAIN, "Training", text_training, page_training},
    {PERCEP_SHOW, "Model", text_model, NULL},
    {PERCEP_EVALUATE, "Evaluation", text_evaluation, page_evaluation},
    {PERCEP_CROSS_VALIDATE, "Cross-validation", text_evaluation, page_evaluation},
    {PERCEP_COMPARE, "Comparison of learners", text_comparison, page_comparison},
    {PERCEP_SEPARABLE, "Separability", text_separability, NULL},
    {PERCEP_EXPORT, "Export", text_export, NULL},
};

static void write_page(const struct writer *writer, const json_t *root, struct buffer *out) {
    struct buffer summary = {0};
    writer->text(root, &summary);
    page_write(writer->title, buffer_string(&summary), root, writer->page, out);
    out->failed |= summary.failed;
    buffer_free(&summary);
}

percep_status percep_report_write(const percep_report *report, percep_style style,
                                  percep_bytes *text, percep_error *error) {
    const struct writer *writer = writers;
    while (writer->task != report->task)
        writer++;
    struct buffer out = {0};
    if (style == PERCEP_JSON) {
        json_write(&out, report->root);
        buffer_text(&out, "\n");
    } else if (style == PERCEP_HTML) {
        write_page(writer, report->root, &out);
    } else {
        writer->text(report->root, &out);
    }
    return buffer_release(&out, text, error);
}
