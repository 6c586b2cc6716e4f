/* A checksum shows only that a file is as it was written, so everything in it is checked too. */
#include "store/layout.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

static percep_status require(bool holds, const char *part, percep_error *error) {
    return holds ? PERCEP_OK
                 : fail(error, PERCEP_BAD_MODEL, "the model is damaged in its %s", part);
}

static percep_status load_names(const json_t *list, struct dictionary *names, percep_error *error) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        TRY(require(name && dictionary_find(names, span_of(name)) == NONE, "names", error));
        TRY(need_memory(dictionary_add(names, span_of(name), 1) != NONE, error));
    }
    return PERCEP_OK;
}

static percep_status load_schema(const json_t *root, percep_schema *schema, percep_error *error) {
    const json_t *columns = json_object_get(root, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        struct span name = span_of(json_text_at(column, "name"));
        enum role role = 0;
        while (role < ROLE_COUNT && strcmp(role_names[role], json_text_at(column, "role")) != 0)
            role++;
        TRY(require(role < ROLE_COUNT && dictionary_find(&schema->names, name) == NONE, "columns",
                    error));
        TRY(need_memory(schema_add_column(schema, name, role), error));
    }
    TRY(need_memory(schema_finish(schema), error));
    for (size_t i = 0, category = 0; i < schema->names.size; i++)
        if (schema_role(schema, i) == ROLE_CATEGORY)
            TRY(load_names(json_object_get(json_array_get(columns, i), "levels"),
                           &schema->levels[category++], error));
    if (!schema->names.size)
        schema->numbers = json_count_at(root, "numbers");
    schema->named = json_is_true(json_object_get(root, "named"));
    schema->indexed = json_is_true(json_object_get(root, "indexed"));
    schema->exact = json_is_true(json_object_get(root, "exact"));
    TRY(load_names(json_object_get(root, "classes"), &schema->classes, error));
    return require(schema->classes.size >= 2 && schema->classes.size <= MOST_CLASSES, "classes",
                   error);
}

static percep_status load_encoder(const struct tensor_file *file, struct encoder *encoder,
                                  percep_error *error) {
    TRY(load_schema(file->model, &encoder->schema, error));
    encoder->wide = json_is_true(json_object_get(file->model, "wide"));
    encoder->number_slots = json_count_at(file->model, "number_slots");
    for (enum encoder_array array = 0; array < ARRAY_COUNT; array++) {
        struct span bytes = tensors_find(file, encoder_layout[array].name);
        if (bytes.size)
            buffer_add(&encoder->arrays[array], bytes.start, bytes.size);
    }
    return encoder_prepare(encoder, error);
}

/* The file must hold every weight, which bounds what a false header can make us allocate. */
static percep_status check_size(const struct tensor_file *file, const percep_model *model,
                                const percep_options *settings, percep_error *error) {
    size_t sizes[MOST_LAYERS], hidden = 0, inputs = model->encoder.columns + model->encoder.slots;
    TRY(require(settings_hidden(settings, sizes, &hidden, NULL) == PERCEP_OK, "settings", error));
    sizes[hidden] = percep_model_scores(model);
    for (size_t i = 0; i <= hidden; inputs = sizes[i++])
        TRY(require(inputs <= file->data.size / sizes[i], "weights", error));
    return PERCEP_OK;
}

static percep_status check_numbers(const percep_model *model, percep_error *error) {
    const struct progress *progress = &model->progress;
    const struct decision *decision = &model->decision;
    for (size_t i = 0; i < model->depth; i++)
        TRY(require(layer_finite(&model->layers[i], model_real_size(model)), "weights", error));
    bool pocketed = !model->state[STATE_CURRENT][0].weights || isinf(progress->best_errors) ||
                    model->state[STATE_BEST][0].weights;
    return require(
        progress->stop >= 0 && progress->stop < STOP_COUNT && progress->earlier_epochs >= 0 &&
            progress->epochs >= progress->earlier_epochs && progress->epochs < 1e18 && pocketed &&
            isfinite(decision->threshold + decision->slope + decision->offset),
        "record of training", error);
}

static percep_status load_tensors(const struct tensor_file *file, percep_model *model,
                                  percep_error *error) {
    for (enum state state = 0; state < STATE_COUNT; state++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%slayer0.bias", state_names[state]);
        if (tensors_find(file, name).size)
            TRY(model_add_state(model, state, error));
    }
    struct buffer list = {0};
    layout_list(model, true, &list);
    percep_status status = need_memory(!list.failed, error);
    for (size_t i = 0; status == PERCEP_OK && i < list.size / sizeof(struct tensor); i++)
        status = require(tensors_read(file, (struct tensor *)list.bytes + i), "weights", error);
    buffer_free(&list);
    return status;
}

static percep_status load(const struct tensor_file *file, percep_options *settings,
                          percep_model *model, percep_error *error) {
    model->settings = json_incref(json_object_get(file->model, "settings"));
    model->positive = json_count_at(file->model, "positive");
    percep_status status = options_from_json(settings, model->settings, error);
    TRY(need_memory(status != PERCEP_NO_MEMORY, error));
    TRY(require(status == PERCEP_OK && json_is_object(model->settings) && model->positive < 2,
                "settings", error));
    model->encoder.double_precision = settings->precision == PRECISION_DOUBLE;
    TRY(load_encoder(file, &model->encoder, error));
    TRY(check_size(file, model, settings, error));
    TRY(model_add_layers(model, settings, error));
    TRY(load_tensors(file, model, error));
    return check_numbers(model, error);
}

percep_status percep_model_from_bytes(const void *bytes, size_t size, percep_model **model,
                                      percep_error *error) {
    TRY(need_memory(NEW(*model, 1), error));
    struct tensor_file file;
    percep_options settings;
    options_init(&settings, PERCEP_TRAIN);
    percep_status status = tensors_open(&file, (struct span){bytes, size}, error);
    if (status == PERCEP_OK)
        status = load(&file, &settings, *model, error);
    options_clear(&settings);
    tensors_close(&file);
    if (status != PERCEP_OK) {
        percep_model_free(*model);
        *model = NULL;
    }
    return status;
}

/* Stops early at a file that does not begin as a model does, such as data given by mistake. */
static percep_status read_file(FILE *file, const char *path, struct buffer *bytes,
                               percep_error *error) {
    enum { FIRST_BYTES = 4096, HEADER_START = 8 };
    struct stat about;
    size_t size = fstat(fileno(file), &about) == 0 ? (size_t)about.st_size : 0;
    for (size_t more = FIRST_BYTES; !feof(file);
         more = MAX(size, 2 * bytes->size) - bytes->size + 1) {
        TRY(need_memory(buffer_reserve(bytes, more), error));
        bytes->size += fread(bytes->bytes + bytes->size, 1, more, file);
        if (ferror(file))
            return fail_system(error, "read", path);
        if (bytes->size > HEADER_START && bytes->bytes[HEADER_START] != '{')
            break;
    }
    return PERCEP_OK;
}

percep_status percep_model_load(const char *path, percep_model **model, percep_error *error) {
    *model = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_system(error, "read", path);
    struct buffer bytes = {0};
    percep_status status = read_file(file, path, &bytes, error);
    (void)fclose(file);
    if (status == PERCEP_OK) {
        status = percep_model_from_bytes(bytes.bytes, bytes.size, model, error);
        if (status != PERCEP_OK)
            error_prefix(error, "%s", path);
    }
    buffer_free(&bytes);
    return status;
}
