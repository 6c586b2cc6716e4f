/* A checksum shows only that a file is as it was written, so everything in it is checked too. */
#include "base/decimal.h"
#include "encode/signal.h"
#include "store/layout.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

static percep_status require(bool holds, const char *part, percep_error *error) {
    return holds ? PERCEP_OK
                 : fail(error, PERCEP_BAD_MODEL, "the model is damaged in its %s", part);
}

/* New kinds, transforms and settings keep the format's version, so this is how they show. */
static percep_status refuse_unknown(const char *what, const char *name, percep_error *error) {
    return fail(error, PERCEP_BAD_MODEL,
                "the model has %s '%.60s', which this Percep does not know; upgrade Percep", what,
                name);
}

static bool load_arrays(const struct tensor_file *file, const struct array_name *names,
                        struct buffer *arrays) {
    bool loaded = true;
    for (size_t i = 0; i < MOST_ARRAYS && names[i].name; i++) {
        struct span bytes = tensors_find(file, names[i].name);
        if (bytes.size)
            buffer_add(&arrays[i], bytes.start, bytes.size);
        loaded &= !arrays[i].failed;
    }
    return loaded;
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
        const json_t *missing = json_object_get(column, "missing");
        for (size_t k = 0; role == ROLE_NUMBER && k < json_array_size(missing); k++)
            buffer_add(
                &schema->sentinels,
                &(struct sentinel){schema->numbers, json_number_value(json_array_get(missing, k))},
                sizeof(struct sentinel));
        TRY(need_memory(schema_add_column(schema, name, role) && !schema->sentinels.failed, error));
    }
    TRY(need_memory(
        schema_finish(schema) &&
            schema_set_missing(schema, json_string_value(json_object_get(root, "missing"))),
        error));
    for (size_t i = 0, category = 0; i < schema->names.size; i++)
        if (schema_role(schema, i) == ROLE_CATEGORY)
            TRY(load_names(json_object_get(json_array_get(columns, i), "levels"),
                           &schema->levels[category++], error));
    if (!schema->names.size)
        schema->numbers = json_count_at(root, "numbers");
    schema->named = json_is_true(json_object_get(root, "named"));
    schema->indexed = json_is_true(json_object_get(root, "indexed"));
    schema->exact = json_is_true(json_object_get(root, "exact"));
    const char *target = json_text_at(root, "target");
    while (*target && schema->target < TARGET_COUNT &&
           strcmp(target_names[schema->target], target) != 0)
        schema->target++;
    if (schema->target == TARGET_COUNT)
        return refuse_unknown("the target", target, error);
    TRY(load_names(json_object_get(root, "classes"), &schema->classes, error));
    return require(schema->classes.size >= 2 && schema->classes.size <= MOST_CLASSES, "classes",
                   error);
}

static percep_status load_encoder(const struct tensor_file *file, struct encoder *encoder,
                                  percep_error *error) {
    TRY(load_schema(file->model, &encoder->schema, error));
    struct transformer *numbers = encoder->transformers[TRANSFORM_numbers];
    encoder->rows = json_count_at(file->model, "rows");
    numbers->wide = json_is_true(json_object_get(file->model, "wide"));
    numbers->slots = json_count_at(file->model, "number_slots");
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        struct transformer *transformer = encoder->transformers[t];
        TRY(need_memory(load_arrays(file, transformer->transform->arrays, transformer->arrays),
                        error));
    }
    return encoder_prepare(encoder, error);
}

/* The file must hold every weight, which bounds what a false header can make us allocate. */
static percep_status check_size(const struct tensor_file *file, const percep_model *model,
                                percep_error *error) {
    size_t sizes[MOST_LAYERS], depth = 0, inputs = model->encoder.columns + model->encoder.slots;
    TRY(require(model_shape(&model->settings, percep_model_classes(model), sizes, &depth,
                            nullptr) == PERCEP_OK,
                "settings", error));
    for (size_t i = 0; i < depth; inputs = sizes[i++])
        TRY(require(inputs <= file->data.size / sizes[i], "weights", error));
    return PERCEP_OK;
}

static percep_status load_progress(percep_model *model, const struct saved_progress *progress,
                                   percep_error *error) {
    const struct decision *decision = &model->decision;
    for (size_t i = 0; i < model->depth; i++)
        TRY(require(layer_finite(&model->layers[i], model_real_size(model)), "weights", error));
    bool pocketed = !model_state(model, STATE_CURRENT) || isinf(progress->best_errors) ||
                    model_state(model, STATE_BEST);
    TRY(require(progress->stop >= 0 && progress->stop < STOP_COUNT &&
                    progress->earlier_epochs >= 0 && progress->epochs >= progress->earlier_epochs &&
                    progress->epochs < 1e18 && progress->stale_epochs >= 0 &&
                    progress->stale_epochs < 1e18 && pocketed &&
                    isfinite(decision->threshold + decision->slope + decision->offset),
                "record of training", error));
    model->progress = (struct progress){
        (enum stop)progress->stop, (size_t)progress->epochs,       (size_t)progress->earlier_epochs,
        progress->fingerprint,     progress->best_errors,          progress->best_loss,
        progress->record,          (size_t)progress->stale_epochs, progress->counters};
    return PERCEP_OK;
}

static percep_status read_listed(const struct tensor_file *file, const struct buffer *list,
                                 percep_error *error) {
    struct tensor *tensors = (struct tensor *)list->bytes;
    for (size_t i = 0; i < list->size / sizeof *tensors; i++) {
        if (!strcmp(tensors[i].name, "course"))
            tensors[i].columns =
                MIN(tensors[i].columns, MAX(tensors_find(file, "course").size / sizeof(double),
                                            FIRST_PROGRESS_NUMBERS));
        TRY(require(tensors_read(file, &tensors[i]), "weights", error));
        json_object_del(file->header, tensors[i].name);
    }
    return PERCEP_OK;
}

/* Reading takes each array out of the header. To ignore one would be to predict wrongly. */
static percep_status check_all_read(const struct tensor_file *file, percep_error *error) {
    const char *name = nullptr;
    json_t *value = nullptr;
    json_object_foreach(file->header, name, value) {
        if (!span_among(span_of(name), "__metadata__|checksum"))
            return refuse_unknown("the array", name, error);
    }
    return PERCEP_OK;
}

static percep_status load_tensors(const struct tensor_file *file, percep_model *model,
                                  percep_error *error) {
    const char *name = nullptr;
    json_t *value = nullptr;
    json_object_foreach(file->header, name, value) {
        char state[sizeof model->states->name] = "";
        struct span rest = span_of(name), first = span_take(&rest, '.');
        struct layer *layers = nullptr;
        memcpy(state, first.start, MIN(first.size, sizeof state - 1));
        if (span_equal(rest, span_of("layer0.bias")))
            TRY(model_need_state(model, state, &layers, error));
    }
    struct saved_progress progress = {};
    struct buffer list = {};
    layout_list(model, &progress, true, &list);
    percep_status status = list.failed ? fail_memory(error) : read_listed(file, &list, error);
    buffer_free(&list);
    TRY(status);
    return load_progress(model, &progress, error);
}

static bool is_option(const char *name) {
    for (size_t i = 0; i < option_count; i++)
        if (!strcmp(option_table[i].about.name, name))
            return true;
    return false;
}

static percep_status load(const struct tensor_file *file, percep_model *model,
                          percep_error *error) {
    const char *kind = json_text_at(file->model, "kind");
    if (file->version > 1 && !model_kind_named(kind))
        return refuse_unknown("the kind", kind, error);
    json_t *settings = json_object_get(file->model, "settings"), *value = nullptr;
    const char *name = nullptr;
    model->positive = json_count_at(file->model, "positive");
    model->score_places = json_count_at(file->model, "score_places");
    TRY(require(json_is_object(settings) && model->positive < 2 &&
                    model->score_places <= MOST_DECIMAL_PLACES,
                "settings", error));
    json_object_foreach(settings, name, value) {
        if (!is_option(name))
            return refuse_unknown("the setting", name, error);
        percep_status status = options_put(&model->settings, name, json_string_value(value), error);
        TRY(status == PERCEP_BAD_USAGE ? require(false, "settings", error) : status);
    }
    TRY(encoder_init(&model->encoder, model->settings.precision == PRECISION_DOUBLE, error));
    TRY(load_encoder(file, &model->encoder, error));
    TRY(require(model->settings.signal == encodes_signals(&model->encoder), "settings", error));
    model->settings.target = model_target(model);
    model->never_empty = json_is_true(json_object_get(file->model, "never_empty"));
    TRY(require(model_target(model) != TARGET_SET ||
                    model_kind_of(&model->settings) == &linear_kind,
                "settings", error));
    TRY(check_size(file, model, error));
    TRY(model_add_layers(model, &model->settings, error));
    TRY(require(file->version == 1 || model->kind == model_kind_named(kind), "settings", error));
    TRY(need_memory(load_arrays(file, model->kind->arrays, model->arrays), error));
    TRY(load_tensors(file, model, error));

    TRY(check_all_read(file, error));
    return model->kind->prepare ? model->kind->prepare(model, error) : PERCEP_OK;
}

percep_status percep_model_from_bytes(const void *bytes, size_t size, percep_model **model,
                                      percep_error *error) {
    *model = nullptr;
    struct tensor_file file;

    percep_status status = tensors_open(&file, (struct span){bytes, size}, error);
    if (status == PERCEP_OK)
        status = model_new(model, error);
    if (status == PERCEP_OK)
        status = load(&file, *model, error);
    tensors_close(&file);
    if (status != PERCEP_OK) {
        percep_model_free(*model);
        *model = nullptr;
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
    *model = nullptr;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_system(error, "read", path);
    struct buffer bytes = {};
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
