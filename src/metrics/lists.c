#include "metrics/lists.h"

#include "model/score.h"

struct job {
    struct list_counts *counts;
    const percep_data *data;
    const uint32_t *clusters;
};

static struct class_counts *counts_at(const struct buffer *counts, size_t item, size_t batch) {
    return (struct class_counts *)counts->bytes + item * BATCHES + batch;
}

static bool grow_with_zeros(struct buffer *buffer, size_t size) {
    const size_t more = size - buffer->size;
    void *added = buffer_extend(buffer, more);
    return added && memset(added, 0, more);
}

/* Rows that are still in their files bring new labels as they come. */
static bool take_labels(struct list_counts *counts, const struct dictionary *labels) {
    for (size_t i = counts->class_of_label.size / sizeof(int32_t); i < labels->size; i++) {
        const size_t class = dictionary_add(&counts->classes, dictionary_span(labels, i), 0);
        BUFFER_PUSH(&counts->class_of_label, int32_t, (int32_t)class);
        if (class == NONE || counts->class_of_label.failed)
            return false;
    }
    const size_t bytes = BATCHES * sizeof(struct class_counts);
    return (!counts->entities || tag_set_extend(&counts->tags, &counts->classes)) &&
           grow_with_zeros(&counts->of_class, counts->classes.size * bytes) &&
           grow_with_zeros(&counts->of_type, counts->tags.types.size * bytes) &&
           grow_with_zeros(&counts->marks, counts->classes.size);
}

static bool count_set(struct list_counts *counts, size_t batch, struct list truth,
                      struct list predicted, size_t first) {
    char *is_true = counts->marks.bytes;
    size_t actual = 0, right = 0;
    for (size_t i = 0; i < truth.count; i++) {
        counts_at(&counts->of_class, (size_t)truth.of[i], batch)->actual += !is_true[truth.of[i]];
        actual += !is_true[truth.of[i]];
        is_true[truth.of[i]] = true;
    }
    for (size_t i = 0; i < predicted.count; i++) {
        struct class_counts *own = counts_at(&counts->of_class, (size_t)predicted.of[i], batch);
        own->predicted++;
        own->right += is_true[predicted.of[i]];
        right += (size_t)is_true[predicted.of[i]];
    }
    counts->of_rows[batch].first_right += is_true[first];
    for (size_t i = 0; i < truth.count; i++)
        is_true[truth.of[i]] = false;
    return right == actual && right == predicted.count;
}

static struct tag tag_in(const struct list_counts *counts, struct list tags, size_t token) {
    return token < tags.count ? tag_at(&counts->tags, (size_t)tags.of[token]) : OUTSIDE;
}

/* An entity is right if it starts, ends and is typed as a true one. */
static void count_entities(struct list_counts *counts, size_t batch, struct list truth,
                           struct list predicted) {
    struct tag actual = OUTSIDE, guess = OUTSIDE;
    bool matching = false;
    for (size_t token = 0; token <= truth.count; token++) {
        const struct tag next_actual = tag_in(counts, truth, token),
                         next_guess = tag_in(counts, predicted, token);
        const bool actual_ends = !tag_continues(actual, next_actual),
                   guess_ends = !tag_continues(guess, next_guess);
        if (matching && actual_ends && guess_ends)
            counts_at(&counts->of_type, actual.type, batch)->right++;
        actual = next_actual;
        guess = next_guess;
        if (actual_ends && actual.type != NONE)
            counts_at(&counts->of_type, actual.type, batch)->actual++;
        if (guess_ends && guess.type != NONE)
            counts_at(&counts->of_type, guess.type, batch)->predicted++;
        if (actual_ends || guess_ends)
            matching =
                actual_ends && guess_ends && actual.type == guess.type && actual.type != NONE;
    }
}

static bool count_sequence(struct list_counts *counts, size_t batch, struct list truth,
                           struct list predicted) {
    size_t right = 0;
    for (size_t token = 0; token < truth.count && token < predicted.count; token++) {
        struct class_counts *own = counts_at(&counts->of_class, (size_t)truth.of[token], batch);
        own->actual++;
        own->right += truth.of[token] == predicted.of[token];
        right += truth.of[token] == predicted.of[token];
        counts_at(&counts->of_class, (size_t)predicted.of[token], batch)->predicted++;
    }
    if (counts->entities)
        count_entities(counts, batch, truth, predicted);
    return right == truth.count;
}

static percep_status count_piece(void *context, size_t worker, const struct rows *rows,
                                 const struct scored *scored, percep_error *error) {
    const struct job *job = context;
    struct list_counts *counts = job->counts;
    if (!block_has(rows->block, PART_TARGET_STARTS))
        return fail(error, PERCEP_BAD_DATA, "the rows have no lists of labels to evaluate against");
    TRY(need_memory(
        take_labels(counts, &job->data->schema.classes) &&
            lists_gather(&counts->truth, rows, (const int32_t *)counts->class_of_label.bytes),
        error));
    const bool grouped = block_has(rows->block, PART_GROUPS);
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = rows->index[i], number = block_row_number(rows->block, row);
        const size_t unit = job->clusters ? job->clusters[number]
                            : grouped     ? PART(rows->block, PART_GROUPS, uint32_t)[row]
                                          : number,
                     batch = unit % BATCHES;
        if (job->clusters || grouped)
            TRY(need_memory(keymap_add(&counts->clusters, (uint32_t)unit) != NONE, error));
        const struct list truth = lists_get(&counts->truth, i),
                          predicted = lists_get(&scored->lists, i);
        counts->of_rows[batch].rows++;
        counts->of_rows[batch].wholly_right +=
            counts->target == TARGET_SET
                ? count_set(counts, batch, truth, predicted, (size_t)scored->classes[i])
                : count_sequence(counts, batch, truth, predicted);
    }
    return PERCEP_OK;
}

percep_status list_counts_add(struct list_counts *counts, const percep_model *model,
                              struct view view, const uint32_t *clusters,
                              const percep_options *options, percep_error *error) {
    if (!counts->known) {
        counts->target = model_target(model);
        counts->known = percep_model_classes(model);
        counts->entities =
            counts->target == TARGET_SEQUENCE && tags_mark_entities(model_classes(model));
        TRY(need_memory(dictionary_add_all(&counts->classes, model_classes(model)), error));
    }
    struct job job = {counts, view.data, clusters};
    return scoring_run(&(struct scoring){.model = model,
                                         .view = view,
                                         .options = options,
                                         .stage = "evaluating",
                                         .context = &job,
                                         .commit = count_piece},
                       error);
}

void list_counts_free(struct list_counts *counts) {
    dictionary_free(&counts->classes);
    tag_set_free(&counts->tags);
    buffer_free(&counts->of_class);
    buffer_free(&counts->of_type);
    keymap_free(&counts->clusters);
    buffer_free(&counts->class_of_label);
    buffer_free(&counts->marks);
    lists_free(&counts->truth);
}
