#include "store/tensors.h"

#include "base/hash.h"
#include "base/number.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "model files are little-endian");

enum { WORD = sizeof(uint64_t) };

size_t tensor_item_size(const char *type) {
    return strcmp(type, "F64") == 0 ? 8 : strcmp(type, "U8") == 0 ? 1 : 4;
}

static size_t tensor_bytes(const struct tensor *tensor) {
    return tensor->rows * tensor->columns * tensor_item_size(tensor->type);
}

static void describe(json_t **header, const struct tensor *tensor, size_t *offset) {
    size_t end = *offset + tensor_bytes(tensor);
    json_put(header, tensor->name,
             json_pack("{ss s[II] s[II]}", "dtype", tensor->type, "shape", (json_int_t)tensor->rows,
                       (json_int_t)tensor->columns, "data_offsets", (json_int_t)*offset,
                       (json_int_t)end));
    *offset = end;
}

static json_t *make_header(json_t *model, const struct tensor *tensors, size_t count,
                           size_t *size) {
    struct buffer text = {};
    json_write(&text, model);
    json_decref(model);
    json_t *header = json_pack("{s{ss ss ss}}", "__metadata__", "format", "percep", "version",
                               number_format(FORMAT_VERSION).text, "model", buffer_string(&text));
    if (text.failed)
        json_put(&header, "model", nullptr);
    buffer_free(&text);
    for (size_t i = 0; i < count; i++)
        describe(&header, &tensors[i], size);
    describe(&header, &(struct tensor){"checksum", "U8", nullptr, 1, WORD, WORD}, size);
    return header;
}

static percep_status write_in_order(json_t *model, const struct tensor *tensors, size_t count,
                                    percep_bytes *bytes, percep_error *error) {
    struct buffer out = {};
    size_t size = 0;
    json_t *header = make_header(model, tensors, count, &size);
    BUFFER_PUSH(&out, uint64_t, 0);
    json_write(&out, header);
    json_decref(header);
    buffer_add(&out, "        ", -out.size % WORD);
    if (!out.failed && buffer_reserve(&out, size)) {
        memcpy(out.bytes, &(uint64_t){out.size - WORD}, WORD);
        for (size_t i = 0; i < count; i++) {
            size_t item_size = tensor_item_size(tensors[i].type);
            for (size_t row = 0; row < tensors[i].rows; row++)
                buffer_add(&out, (char *)tensors[i].items + row * tensors[i].stride * item_size,
                           tensors[i].columns * item_size);
        }
        BUFFER_PUSH(&out, uint64_t, XXH3_64bits(out.bytes, out.size));
    }
    return buffer_release(&out, bytes, error);
}

percep_status tensors_write(json_t *model, const struct tensor *tensors, size_t count,
                            percep_bytes *bytes, percep_error *error) {
    struct tensor *ordered = nullptr;
    if (!NEW(ordered, count)) {
        json_decref(model);
        return fail_memory(error);
    }
    for (size_t item_size = WORD, placed = 0; item_size; item_size /= 2)
        for (size_t i = 0; i < count; i++)
            if (tensor_item_size(tensors[i].type) == item_size)
                ordered[placed++] = tensors[i];
    percep_status status = write_in_order(model, ordered, count, bytes, error);
    free(ordered);
    return status;
}

static percep_status parse(struct span text, json_t **value, percep_error *error) {
    json_error_t fault = {};
    *value = json_loadb(text.start, text.size, 0, &fault);
    /* Jansson does not always give a reason when an allocation fails. */
    if (!*value && (!fault.text[0] || json_error_code(&fault) == json_error_out_of_memory))
        return fail_memory(error);
    return PERCEP_OK;
}

percep_status tensors_open(struct tensor_file *file, struct span bytes, percep_error *error) {
    *file = (struct tensor_file){};
    uint64_t header_size = 0, checksum = 0;
    if (bytes.size >= 2 * WORD) {
        memcpy(&header_size, bytes.start, WORD);
        memcpy(&checksum, span_end(bytes) - WORD, WORD);
    }
    if (header_size && header_size <= bytes.size - 2 * WORD)
        TRY(parse((struct span){bytes.start + WORD, header_size}, &file->header, error));
    const json_t *metadata = json_object_get(file->header, "__metadata__");
    const char *version_text = json_text_at(metadata, "version");
    double version = 0;
    if (strcmp(json_text_at(metadata, "format"), "percep") != 0 ||
        !number_parse(version_text, strlen(version_text), '.', &version))
        return fail(error, PERCEP_BAD_MODEL,
                    "a model is needed here, and this file is damaged or is not a Percep model");
    bool intact = checksum == XXH3_64bits(bytes.start, bytes.size - WORD);
    if (version > FORMAT_VERSION)
        return fail(error, PERCEP_BAD_MODEL,
                    "the model %shas format version %s, and this Percep reads up to version %d; "
                    "upgrade Percep",
                    intact ? "" : "is damaged, or ", version_text, FORMAT_VERSION);
    if (!intact)
        return fail(error, PERCEP_BAD_MODEL, "the model is damaged: its checksum does not match");
    file->version = version < 2 ? 1 : (int)version;
    file->data = span_after(bytes, WORD + header_size);
    return parse(span_of(json_text_at(metadata, "model")), &file->model, error);
}

struct span tensors_find(const struct tensor_file *file, const char *name) {
    const json_t *offsets = json_object_get(json_object_get(file->header, name), "data_offsets");
    size_t start = (size_t)json_integer_value(json_array_get(offsets, 0));
    size_t end = (size_t)json_integer_value(json_array_get(offsets, 1));
    if (start > end || end > file->data.size)
        start = end = 0;
    return (struct span){file->data.start + start, end - start};
}

bool tensors_read(const struct tensor_file *file, const struct tensor *tensor) {
    struct span bytes = tensors_find(file, tensor->name);
    size_t item_size = tensor_item_size(tensor->type), row_bytes = tensor->columns * item_size;
    if (bytes.size != tensor_bytes(tensor))
        return false;
    for (size_t row = 0; row_bytes && row < tensor->rows; row++)
        memcpy((char *)tensor->items + row * tensor->stride * item_size,
               bytes.start + row * row_bytes, row_bytes);
    return true;
}

void tensors_close(struct tensor_file *file) {
    json_decref(file->header);
    json_decref(file->model);
}
