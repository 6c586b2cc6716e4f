#include "model/kernel.h"

#include "model/mlp.h"
#include "model/score.h"

/* A table is the landmarks as the vector loop takes them, and then a row of weights for each score.
 */
enum { SHAPE, SINGLE_TABLE, DOUBLE_TABLE };
struct shape {
    double count, gamma;
};

static size_t table_array(const percep_model *model) {
    return model_real_size(model) == sizeof(float) ? SINGLE_TABLE : DOUBLE_TABLE;
}

static size_t table_bytes(const percep_model *model, const struct kernel *kernel, size_t outputs) {
    return (kernel->features + 1 + outputs) * kernel_stride(kernel->count) * model_real_size(model);
}

struct kernel kernel_for(const struct encoder *encoder, const percep_options *settings) {
    const size_t columns = encoder->transformers[TRANSFORM_numbers]->columns;
    /* One far-out value would otherwise set a row's distance to everything. */
    const double softness = settings->scale == SCALE_AUTO ? 1.0 / 9 : 0;
    return (struct kernel){settings->kernel, settings->degree, columns, columns + encoder->slots,
                           .softness = softness};
}

struct kernel kernel_of(const percep_model *model) {
    const struct shape *shape = (const struct shape *)model->arrays[SHAPE].bytes;
    struct kernel kernel = kernel_for(&model->encoder, &model->settings);
    kernel.count = (size_t)shape->count;
    kernel.gamma = shape->gamma;
    kernel.landmarks = model->arrays[table_array(model)].bytes;
    return kernel;
}

void *kernel_weights(const percep_model *model) {
    const struct kernel kernel = kernel_of(model);
    return (char *)kernel.landmarks + table_bytes(model, &kernel, 0);
}

bool kernel_place(struct kernel *kernel, const void *rows, size_t real_size) {
    const size_t stride = kernel_stride(kernel->count), features = kernel->features;
    kernel->landmarks = allocate((features + 1) * stride, real_size);
    for (size_t i = 0; kernel->landmarks && i < kernel->count; i++) {
        double from_zero = 0;
        for (size_t j = 0; j < features; j++) {
            const double z = real_get(rows, real_size, i * features + j);
            real_set(kernel->landmarks, real_size, j * stride + i, z);
            from_zero += j < kernel->columns ? 0 : kernel_scalar_term(kernel->function, 0, z);
        }
        real_set(kernel->landmarks, real_size, features * stride + i, from_zero);
    }
    return kernel->landmarks;
}

percep_status kernel_attach(percep_model *model, const struct kernel *kernel, percep_error *error) {
    const size_t bytes = table_bytes(model, kernel, percep_model_scores(model));
    buffer_add(&model->arrays[SHAPE], &(struct shape){(double)kernel->count, kernel->gamma},
               sizeof(struct shape));
    void *table = buffer_extend(&model->arrays[table_array(model)], bytes);
    TRY(need_memory(table && !model->arrays[SHAPE].failed, error));
    memcpy(memset(table, 0, bytes), kernel->landmarks, table_bytes(model, kernel, 0));
    return PERCEP_OK;
}

static percep_status score(const percep_model *model, const struct tile *tile,
                           struct scored *scored, percep_error *error) {
    const struct simd *simd = model->encoder.simd;
    const struct kernel kernel = kernel_of(model);
    const size_t stride = kernel_stride(kernel.count), outputs = percep_model_scores(model);
    simd->score_tile(model->layers, tile, scored->scores);
    TRY(mlp_forward(model, tile->rows, scored, error));
    if (!scored->few_rows)
        scored->few_rows = allocate(stride + kernel.columns, simd->real_size);
    TRY(need_memory(scored->few_rows, error));
    const struct units similarities = {scored->few_rows, 1, stride};
    const char *weights = kernel_weights(model);
    for (size_t row = 0; row < tile->rows; row++) {
        simd->kernel_rows(&kernel, tile, row, (char *)scored->few_rows + stride * simd->real_size,
                          &similarities);
        for (size_t k = 0; k < outputs; k++)
            scored->scores[row * outputs + k] +=
                simd->dot(weights + k * stride * simd->real_size, similarities.values, stride);
    }
    return PERCEP_OK;
}

static percep_status prepare(percep_model *model, percep_error *error) {
    const struct shape *shape = (const struct shape *)model->arrays[SHAPE].bytes;
    if (model->arrays[SHAPE].size == sizeof *shape && shape->count >= 1 && shape->count < 1e9 &&
        shape->gamma > 0) {
        const struct kernel kernel = kernel_of(model);
        if (kernel.features <= MOST_KERNEL_FEATURES &&
            model->arrays[table_array(model)].size ==
                table_bytes(model, &kernel, percep_model_scores(model)))
            return PERCEP_OK;
    }
    return fail(error, PERCEP_BAD_MODEL, "the model is damaged in its landmarks");
}

/* It has hidden layers only as part of a blend. */
const struct model_kind kernel_kind = {.name = "kernel",
                                       .title = "kernel perceptron",
                                       .option = "kernel",
                                       .own_options = OPTION_LINEAR,
                                       .hidden_sizes = mlp_hidden_sizes,
                                       .score = score,
                                       .arrays = {[SHAPE] = {"kernel.shape", "F64"},
                                                  [SINGLE_TABLE] = {"kernel.single", "F32"},
                                                  [DOUBLE_TABLE] = {"kernel.double", "F64"}},
                                       .prepare = prepare};
