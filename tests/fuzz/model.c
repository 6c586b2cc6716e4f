/* Loads a model and uses it. The header's size and the checksum are repaired first, so that
 * changes reach the checks behind them. */
#include "common.h"

#include "base/hash.h"

enum { WORD = sizeof(uint64_t) };

/* Rows for each model that seeds.py trains. */
static const char *const samples[] = {
    "x,y,colour,label\n1,2,red,no\n,1e9,teal,yes\n",
    "1 1:1 7:2 99999:1\n0 2:1\n",
    "ham see you at noon\nspam win a prize\n",
};

static void repair(char *bytes, size_t size) {
    static const char last_entry[] = "]}}";
    const char *end = memmem(bytes + WORD, size - WORD, last_entry, strlen(last_entry));
    if (end) {
        for (end += strlen(last_entry); end < bytes + size && *end == ' ';)
            end++;
        memcpy(bytes, &(uint64_t){(uint64_t)(end - bytes) - WORD}, WORD);
    }
    memcpy(bytes + size - WORD, &(uint64_t){XXH3_64bits(bytes, size - WORD)}, WORD);
}

static void train_more(const percep_model *model, const char *path) {
    percep_options *options = options_from(PERCEP_TRAIN, "more-epochs=1 threads=1");
    percep_data *data = nullptr;
    percep_model *more = nullptr;
    percep_error error = {};
    if (succeeded(percep_data_read(&path, 1, percep_model_schema(model), options, &data, &error),
                  &error))
        succeeded(percep_train_more(model, data, options, &more, nullptr, &error), &error);
    percep_model_free(more);
    percep_data_free(data);
    percep_options_free(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *repaired = malloc(size); /* of exactly that size, so that reading past it shows */
    if (!repaired)
        return 0;
    memcpy(repaired, bytes, size);
    if (size >= 2 * WORD)
        repair(repaired, size);
    percep_model *model = nullptr;
    percep_error error = {};
    bool loaded = succeeded(percep_model_from_bytes(repaired, size, &model, &error), &error);
    free(repaired);
    for (size_t i = 0; loaded && i < COUNT_OF(samples); i++) {
        const char *path = file_with(0, span_of(samples[i]));
        use_model(model, path, "scores threads=1");
        train_more(model, path);
    }
    percep_model_free(model);
    return 0;
}
