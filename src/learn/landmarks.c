#include "learn/landmarks.h"

#include "base/random.h"
#include "learn/classes.h"
#include "model/kernel.h"
#include "model/score.h"
#include "parallel/pipeline.h"
#include "platform/system.h"

enum { ROWS_A_CENTRE = 5 };

struct job {
    struct landmarks *landmarks;
    struct batch_encoder encoder;
    struct random random;
    size_t rows_left, done;
    int32_t *class_of_label;
    struct buffer rooms[MOST_WORKERS];
};

static percep_status run(struct job *job, struct view view, const percep_model *base,
                         const percep_options *settings, scan_step *work, scan_step *commit,
                         percep_error *error) {
    struct scan scan = scan_plan(view, settings, "measuring",
                                 batch_encoder_row_bytes(&base->encoder, view.data) +
                                     (work ? 8 * job->landmarks->kernel.count : 0));
    scan.context = job;
    scan.work = work;
    scan.commit = commit;
    percep_status status =
        batch_encoder_open(&job->encoder, &base->encoder, view.data, scan.workers, error);
    if (status == PERCEP_OK)
        status = scan_run(&scan, error);
    batch_encoder_close(&job->encoder);
    for (size_t i = 0; i < MOST_WORKERS; i++)
        buffer_free(&job->rooms[i]);
    return status;
}

/* Selection sampling: every set of rows is as likely. */
static percep_status draw_rows(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    struct job *job = context;
    const struct kernel *kernel = &job->landmarks->kernel;
    const struct tile *tile = &job->encoder.scratch[worker].tile;
    const size_t size = job->encoder.encoder->simd->real_size;
    for (size_t i = 0; i < rows->count; i++) {
        if (random_below(&job->random, job->rows_left--) >= kernel->count - job->done)
            continue;
        TRY(batch_encoder_encode(&job->encoder, worker,
                                 &(struct rows){rows->block, rows->index + i, .count = 1}, error));
        void *point = (char *)job->landmarks->points + job->done++ * kernel->features * size;
        memcpy(point, tile->dense, kernel->columns * size);
        for (size_t entry = 0; tile->starts && entry < tile->starts[1]; entry++)
            real_set(point, size, kernel->columns + tile->slots[entry],
                     real_get(tile->values, size, entry));
        for (size_t j = 0; j < kernel->features; j++)
            real_set(point, size, j, kernel_soften(real_get(point, size, j), kernel->softness));
    }
    return PERCEP_OK;
}

/* Of the first `rows` landmarks to all of them. */
static struct units compare(const struct landmarks *landmarks, struct kernel kernel, size_t rows,
                            const struct simd *simd) {
    const size_t stride = kernel_stride(kernel.count);
    const struct units out = {allocate(rows * stride + kernel.features, simd->real_size), rows,
                              stride};
    kernel.columns = kernel.features;
    kernel.softness = 0;
    if (out.values)
        simd->kernel_rows(&kernel,
                          &(struct tile){rows, kernel.features, .dense = landmarks->points}, 0,
                          (char *)out.values + rows * stride * simd->real_size, &out);
    return out;
}

struct units landmarks_gram(const struct landmarks *landmarks, const struct simd *simd) {
    return compare(landmarks, landmarks->kernel, landmarks->kernel.count, simd);
}

/* A typical pair of rows is then neither alike nor unrelated. */
static percep_status choose_gamma(struct landmarks *landmarks, const struct simd *simd,
                                  percep_error *error) {
    enum { PROBES = 64 };
    struct kernel *kernel = &landmarks->kernel;
    const struct units sums = compare(landmarks, *kernel, MIN(kernel->count, PROBES), simd);
    TRY(need_memory(sums.values, error));
    double mean = 0;
    for (size_t i = 0; i < sums.rows; i++) {
        if (kernel->function == KERNEL_POLY)
            mean += real_get(sums.values, simd->real_size, i * sums.width + i) / (double)sums.rows;
        for (size_t j = 0; kernel->function != KERNEL_POLY && j < kernel->count; j++)
            mean += real_get(sums.values, simd->real_size, i * sums.width + j) /
                    (double)(sums.rows * kernel->count);
    }
    free(sums.values);
    kernel->gamma = isnormal(mean) ? (kernel->function == KERNEL_RBF ? 2 : 1) / mean : 1;
    return PERCEP_OK;
}

/* Replaces the landmarks with the centres around the first `count` of them. */
static percep_status take_centres(struct landmarks *landmarks, size_t count,
                                  const struct simd *simd, percep_error *error) {
    struct kernel *kernel = &landmarks->kernel;
    const size_t size = simd->real_size, bytes = kernel->features * size,
                 neighbours = MIN(ROWS_A_CENTRE, kernel->count);
    const struct units near = compare(landmarks, *kernel, count, simd);
    char *centres = allocate(count, bytes);
    for (size_t i = 0; near.values && centres && i < count * neighbours; i++) {
        const size_t start = i / neighbours * near.width;
        size_t best = 0;
        double most = -1;
        for (size_t j = 0; j < kernel->count; j++)
            if (real_get(near.values, size, start + j) > most) {
                most = real_get(near.values, size, start + j);
                best = j;
            }
        real_set(near.values, size, start + best, -1);
        simd->add_scaled(centres + i / neighbours * bytes, 1 / (double)neighbours,
                         (char *)landmarks->points + best * bytes, kernel->features);
    }
    free(near.values);
    free(landmarks->points);
    free(kernel->landmarks);
    landmarks->points = centres;
    kernel->landmarks = nullptr;
    kernel->count = count;
    return need_memory(near.values && centres && kernel_place(kernel, centres, size), error);
}

/* The rows were drawn in the file's order, and later steps take the first few as a sample. */
static void shuffle_points(const struct landmarks *landmarks, size_t real_size,
                           struct random *random) {
    const size_t bytes = landmarks->kernel.features * real_size;
    char *points = landmarks->points, *spare = points + landmarks->kernel.count * bytes;
    for (size_t i = 1; i < landmarks->kernel.count; i++) {
        char *other = points + random_below(random, i + 1) * bytes;
        memcpy(spare, other, bytes);
        memmove(other, points + i * bytes, bytes);
        memcpy(points + i * bytes, spare, bytes);
    }
}

percep_status landmarks_choose(struct landmarks *landmarks, struct view view,
                               const percep_model *base, const percep_options *settings,
                               size_t count, bool centres, percep_error *error) {
    const struct simd *simd = base->encoder.simd;
    struct kernel *kernel = &landmarks->kernel;
    *kernel = kernel_for(&base->encoder, settings);
    if (kernel->features > MOST_KERNEL_FEATURES || base->encoder.schema.texts)
        return fail(error, PERCEP_BAD_USAGE,
                    "--kernel takes up to %d features, and no free text; with so many, a linear "
                    "model does as well",
                    MOST_KERNEL_FEATURES);
    kernel->count = centres ? MIN(view.rows, 2 * count) : count;
    landmarks->points = allocate((kernel->count + 1) * kernel->features, simd->real_size);
    TRY(need_memory(landmarks->points, error));
    struct job job = {landmarks, .random = random_stream(settings->seed, RANDOM_START, 1),
                      .rows_left = view.rows};
    TRY(run(&job, view, base, settings, nullptr, draw_rows, error));
    if (!options_textbook(settings))
        shuffle_points(landmarks, simd->real_size, &job.random);
    TRY(need_memory(kernel_place(kernel, landmarks->points, simd->real_size), error));
    if (options_given(settings, "gamma"))
        kernel->gamma = settings->gamma;
    else if (options_textbook(settings) && kernel->function == KERNEL_POLY)
        kernel->gamma = 1;
    else
        TRY(choose_gamma(landmarks, simd, error));
    return centres ? take_centres(landmarks, count, simd, error) : PERCEP_OK;
}

static percep_status measure_rows(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    struct job *job = context;
    const struct simd *simd = job->encoder.encoder->simd;
    const struct kernel *kernel = &job->landmarks->kernel;
    const size_t width = job->landmarks->similarities.width,
                 bytes = rows->count * width * simd->real_size;
    TRY(batch_encoder_encode(&job->encoder, worker, rows, error));
    TRY(need_memory(buffer_reserve(&job->rooms[worker], bytes + kernel->columns * simd->real_size),
                    error));
    char *room = job->rooms[worker].bytes;
    simd->kernel_rows(kernel, &job->encoder.scratch[worker].tile, 0, room + bytes,
                      &(struct units){room, rows->count, width});
    if (!reals_finite(room, simd->real_size, rows->count * width))
        return fail(error, PERCEP_BAD_DATA,
                    "the kernel's values overflow; lower --degree or --gamma, or use --scale auto");
    return PERCEP_OK;
}

static percep_status keep_rows(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    struct job *job = context;
    const struct landmarks *landmarks = job->landmarks;
    const size_t bytes = landmarks->similarities.width * job->encoder.encoder->simd->real_size;
    memcpy((char *)landmarks->similarities.values + job->done * bytes, job->rooms[worker].bytes,
           rows->count * bytes);
    for (size_t i = 0; i < rows->count; i++, job->done++) {
        landmarks->classes[job->done] =
            job->class_of_label[PART(rows->block, PART_LABELS, int32_t)[rows->index[i]]];
        landmarks->weights[job->done] = block_weight(rows->block, rows->index[i]);
    }
    return PERCEP_OK;
}

percep_status landmarks_measure(struct landmarks *landmarks, struct view view,
                                const percep_model *base, const percep_options *settings,
                                percep_error *error) {
    const size_t stride = kernel_stride(landmarks->kernel.count),
                 bytes = stride * model_real_size(base);
    if (view.rows > memory_limit() / 2 / bytes)
        return fail(error, PERCEP_NO_MEMORY,
                    "a kernel holds %zu bytes for each of %zu rows, which is over half of the "
                    "memory; --hidden can stream them",
                    bytes, view.rows);
    landmarks->similarities = (struct units){allocate(view.rows, bytes), view.rows, stride};
    struct job job = {landmarks,
                      .class_of_label = classes_of_labels(view.data, model_classes(base))};
    const percep_status status =
        job.class_of_label && landmarks->similarities.values &&
                NEW(landmarks->classes, view.rows) && NEW(landmarks->weights, view.rows)
            ? run(&job, view, base, settings, measure_rows, keep_rows, error)
            : fail_memory(error);
    free(job.class_of_label);
    return status;
}

void landmarks_free(struct landmarks *landmarks) {
    free(landmarks->kernel.landmarks);
    free(landmarks->points);
    free(landmarks->similarities.values);
    free(landmarks->classes);
    free(landmarks->weights);
}
