#include "export/text.h"

static const struct {
    percep_task task;
    void (*text)(const json_t *root, struct buffer *out);
} writers[] = {
    {PERCEP_TRAIN, text_training},      {PERCEP_SHOW, text_model},
    {PERCEP_EVALUATE, text_evaluation}, {PERCEP_CROSS_VALIDATE, text_evaluation},
    {PERCEP_COMPARE, text_comparison},  {PERCEP_SEPARABLE, text_separability},
    {PERCEP_EXPORT, text_export},
};

percep_status percep_report_write(const percep_report *report, percep_style style,
                                  percep_bytes *text, percep_error *error) {
    struct buffer out = {0};
    if (style == PERCEP_JSON) {
        json_write(&out, report->root);
        buffer_text(&out, "\n");
    }
    for (size_t i = 0; style == PERCEP_TEXT && i < COUNT_OF(writers); i++)
        if (writers[i].task == report->task)
            writers[i].text(report->root, &out);
    return buffer_release(&out, text, error);
}
