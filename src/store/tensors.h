/* The safetensors container: the size of a JSON header, that header, then named arrays. Percep's
 * last array is a checksum of all that comes before it. */
#pragma once

#include "store/json.h"

enum { FORMAT_VERSION = 2 };

/* A matrix whose rows lie `stride` items apart in memory, and side by side in the file. */
struct tensor {
    char name[48];
    const char *type; /* "F64", "F32", "U32" or "U8" */
    void *items;
    size_t rows, columns, stride;
};

size_t tensor_item_size(const char *type);

/* Consumes `model`, the JSON that describes it. Larger items go first, so each array is aligned. */
percep_status tensors_write(json_t *model, const struct tensor *tensors, size_t count,
                            percep_bytes *bytes, percep_error *error);

struct tensor_file {
    json_t *header, *model;
    struct span data;
    int version;
};

/* Checks the checksum and the version. The bytes must outlive the file. */
percep_status tensors_open(struct tensor_file *file, struct span bytes, percep_error *error);
/* The bytes of a tensor; none if it is absent or lies outside the file. */
struct span tensors_find(const struct tensor_file *file, const char *name);
/* Fills `tensor`. False if the file does not have one of just that size. */
bool tensors_read(const struct tensor_file *file, const struct tensor *tensor);
void tensors_close(struct tensor_file *file);
