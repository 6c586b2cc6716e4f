#include "encode/grow_sparse.h"

#include "encode/fit_sparse.h"
#include "encode/tally.h"

/* From now on, each slot says which input it has. */
static bool list_slots(struct number_scaler *scaler, size_t slots) {
    for (uint32_t input = 0; input < slots; input++) {
        BUFFER_PUSH(&scaler->base.arrays[ARRAY_SLOT_INPUTS], uint32_t, input);
        if (keymap_add(&scaler->slot_of, input) == NONE)
            return false;
    }
    return true;
}

/* The dense columns stay, and further inputs will get slots. */
static bool open_slots(struct number_scaler *scaler) {
    scaler->base.slots = scaler->base.columns;
    for (uint32_t input = 0; input < scaler->base.columns; input++) {
        BUFFER_PUSH(&scaler->base.arrays[ARRAY_COLUMN_INPUTS], uint32_t, input);
        BUFFER_PUSH(&scaler->base.arrays[ARRAY_SLOT_SCALE], float, 0);
        if (keymap_add(&scaler->column_of, input) == NONE)
            return false;
    }
    return list_slots(scaler, scaler->base.slots);
}

/* Brings the arrays that are in use up to the number of slots. */
static bool pad_arrays(struct number_scaler *scaler, bool scaled, bool marks_seen) {
    struct buffer *scales = &scaler->base.arrays[ARRAY_SLOT_SCALE],
                  *seen = &scaler->base.arrays[ARRAY_SLOT_SEEN];
    for (size_t slot = scales->size / sizeof(float); scaled && slot < scaler->base.slots; slot++)
        BUFFER_PUSH(scales, float, 1);
    for (size_t slot = seen->size; marks_seen && slot < scaler->base.slots; slot++)
        BUFFER_PUSH(seen, uint8_t, 0);
    return !scales->failed && !seen->failed;
}

static percep_status add_slots(struct number_scaler *scaler, const struct fitting *fitting,
                               const struct tally *fresh, size_t width, percep_error *error) {
    struct transformer *base = &scaler->base;
    const uint32_t *inputs = keymap_keys(&fresh->places);
    if (!base->slots)
        TRY(need_memory(open_slots(scaler), error));
    else if (!scaler->slot_of.size && width > SMALL_WIDTH + 2 * base->slots + fresh->places.size)
        TRY(need_memory(list_slots(scaler, base->slots), error));
    const bool compact = scaler->slot_of.size || !base->slots,
               marks_seen = base->arrays[ARRAY_SLOT_SEEN].size,
               automatic = fitting->settings->scale == SCALE_AUTO;
    bool scaled = base->arrays[ARRAY_SLOT_SCALE].size;
    for (size_t i = 0; i < fresh->places.size; i++) {
        const double size = typical_size_of(tally_at(fresh, i));
        scaled |= automatic && size > 1 && !mild(size);
        if (compact && keymap_find(&scaler->slot_of, inputs[i]) == NONE) {
            TRY(need_memory(keymap_add(&scaler->slot_of, inputs[i]) != NONE, error));
            BUFFER_PUSH(&base->arrays[ARRAY_SLOT_INPUTS], uint32_t, inputs[i]);
        }
    }
    base->slots = compact ? scaler->slot_of.size : width;
    TRY(need_memory(pad_arrays(scaler, scaled, marks_seen), error));
    for (size_t i = 0; i < fresh->places.size; i++) {
        const size_t slot = compact ? keymap_find(&scaler->slot_of, inputs[i]) : inputs[i];
        const float scale = (float)(1 / typical_size_of(tally_at(fresh, i)));
        if (!isnormal(scale))
            return refuse_extreme(inputs[i], error);
        if (scaled && automatic)
            ARRAY(base, ARRAY_SLOT_SCALE, float)[slot] = scale;
        if (marks_seen)
            ARRAY(base, ARRAY_SLOT_SEEN, uint8_t)[slot] = 1;
    }
    return PERCEP_OK;
}

static percep_status grow(struct number_scaler *scaler, const struct fitting *fitting,
                          struct tally *fresh, percep_error *error) {
    TRY(tally_run(fresh, fitting, error));
    size_t width = fitting->schema->numbers;
    for (size_t i = 0; i < fresh->places.size; i++)
        width = MAX(width, (size_t)keymap_keys(&fresh->places)[i] + 1);
    const bool stays_dense =
        scaler_all_dense(scaler) && width <= MAX(ALWAYS_DENSE_INPUTS, 2 * scaler->base.columns);
    fitting->schema->numbers = width;
    return stays_dense || !fresh->places.size ? PERCEP_OK
                                              : add_slots(scaler, fitting, fresh, width, error);
}

percep_status grow_sparse(struct number_scaler *scaler, const struct fitting *fitting,
                          percep_error *error) {
    const percep_schema *schema = fitting->schema;
    if (!schema->indexed && !scaler->slot_of.size && !scaler->base.arrays[ARRAY_SLOT_SEEN].size)
        return PERCEP_OK;
    struct tally fresh = {
        .inputs = schema->indexed ? INT32_MAX : schema->numbers, .compact = true, .known = scaler};
    percep_status status = grow(scaler, fitting, &fresh, error);
    tally_free(&fresh);
    return status;
}
