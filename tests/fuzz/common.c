#include "common.h"

#include "base/unicode.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

bool succeeded(percep_status status, const percep_error *error) {
    if (status == PERCEP_OK)
        return true;
    struct span message = span_of(error->message);
    if (!message.size || unicode_valid_size(message) != message.size ||
        strpbrk(message.start, "\n\r\x1b"))
        abort();
    return false;
}

static void hear(void *context, bool warning, const char *message) {
    if (strpbrk(message, "\n\r\x1b"))
        abort();
}

percep_options *options_from(percep_task task, const char *list) {
    percep_options *options = nullptr;
    char *words = strdup(list), *rest = words;
    if (!words || percep_options_new(task, &options, nullptr) != PERCEP_OK)
        abort();
    percep_options_listen(options, &(percep_listener){.notice = hear});
    for (char *value; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        for (size_t i = 0; percep_option_at(i); i++)
            if (percep_option_at(i)->tasks & task && !strcmp(percep_option_at(i)->name, name) &&
                percep_options_set(options, name, value, nullptr) != PERCEP_OK)
                abort();
    }
    free(words);
    return options;
}

const char *file_with(size_t slot, struct span contents) {
    static struct {
        int file;
        char path[32];
    } slots[2];
    if (!slots[slot].path[0]) {
        slots[slot].file = memfd_create("input", 0);
        (void)snprintf(slots[slot].path, sizeof slots[slot].path, "/dev/fd/%d", slots[slot].file);
    }
    if (ftruncate(slots[slot].file, 0) != 0 ||
        pwrite(slots[slot].file, contents.start, contents.size, 0) != (ssize_t)contents.size)
        abort();
    return slots[slot].path;
}

void use_report(percep_report *report) {
    for (percep_style style = PERCEP_TEXT; style <= PERCEP_JSON; style++) {
        percep_bytes text;
        percep_error error = {};
        if (succeeded(percep_report_write(report, style, &text, &error), &error))
            free(text.bytes);
    }
    percep_report_free(report);
}

static void use_for(percep_task task, const percep_model *model, const char *path,
                    const char *settings) {
    percep_options *options = options_from(task, settings);
    percep_data *data = nullptr;
    percep_output *output = nullptr;
    percep_report *report = nullptr;
    percep_error error = {};
    percep_status status =
        percep_data_open(&path, 1, percep_model_schema(model), options, &data, &error);
    if (status == PERCEP_OK && task == PERCEP_PREDICT)
        status = percep_output_open("/dev/null", &output, &error);
    if (status == PERCEP_OK)
        status = output ? percep_predict_csv(model, data, options, output, &error)
                        : percep_evaluate(model, data, options, &report, &error);
    if (succeeded(status, &error) && report)
        use_report(report);
    percep_output_free(output);
    percep_data_free(data);
    percep_options_free(options);
}

void use_model(const percep_model *model, const char *path, const char *settings) {
    enum { MOST_SHOWN = 10000 };
    percep_report *report = nullptr;
    percep_error error = {};
    bool with_weights = percep_model_features(model) < MOST_SHOWN;
    if (succeeded(percep_model_describe(model, with_weights, &report, &error), &error))
        use_report(report);
    use_for(PERCEP_PREDICT, model, path, settings);
    use_for(PERCEP_EVALUATE, model, path, settings);
}
