/* Reads a file in FORMAT, trains on it, and uses the model. The first byte picks the options. What
 * follows a mark is a second file: more rows, the labels, or rows to predict. */
#include "common.h"

#include <stdio.h>

#ifndef FORMAT
#define FORMAT "auto"
#endif

static const char mark[] = "\f\f";

static const char *const variations[] = {
    "",
    "label=1",
    "label=2 ignore=1 copy=1-2",
    "categorical=1 spelling=fold scores",
    "text=1 spelling=exact json",
    "weight=1 numeric=2",
    "group=1 validate=0.3",
    "validate=0.3",
    "skip=2 stream",
    "header=yes separator=; decimal=comma",
    "header=no separator=space",
    "encoding=utf-16",
    "encoding=windows-1252 precision=double",
};
enum { TWO_FILES = COUNT_OF(variations), LABEL_FILE, CHOICES };

static void use_saved(const percep_model *model, const char *path, const char *settings) {
    percep_bytes saved;
    percep_model *loaded = nullptr;
    /* Whatever trains must save and load. */
    if (percep_model_to_bytes(model, false, &saved, nullptr) != PERCEP_OK ||
        percep_model_from_bytes(saved.bytes, saved.size, &loaded, nullptr) != PERCEP_OK)
        abort();
    use_model(loaded, path, settings);
    percep_model_free(loaded);
    free(saved.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!size)
        return 0;
    const size_t choice = bytes[0] % CHOICES;
    struct span all = {(const char *)bytes + 1, size - 1};
    const char *cut = memmem(all.start, all.size, mark, strlen(mark));
    const char *paths[] = {
        file_with(0, cut ? span_between(all.start, cut) : all),
        file_with(1, cut ? span_between(cut + strlen(mark), span_end(all)) : all)};
    char settings[200];
    (void)snprintf(
        settings, sizeof settings, "format=" FORMAT " epochs=1 threads=1 %s%s",
        choice < TWO_FILES ? variations[choice] : "labels=", choice == LABEL_FILE ? paths[1] : "");
    if (choice == TWO_FILES)
        *strrchr(settings, ' ') = '\0';

    percep_options *options = options_from(PERCEP_TRAIN, settings);
    percep_data *data = nullptr;
    percep_model *model = nullptr;
    percep_report *report = nullptr;
    percep_error error = {};
    size_t files = choice == TWO_FILES ? 2 : 1;
    if (succeeded(percep_data_read(paths, files, nullptr, options, &data, &error), &error) &&
        succeeded(percep_train(data, options, &model, &report, &error), &error)) {
        use_report(report);
        use_saved(model, paths[choice != LABEL_FILE], settings);
    }
    percep_model_free(model);
    percep_data_free(data);
    percep_options_free(options);
    return 0;
}
