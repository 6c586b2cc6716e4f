#include "data/recast.h"

static size_t count_of(const struct recast *recast, enum role role) {
    return recast->inputs[role].size / sizeof(struct origin);
}

static const struct origin *origins_of(const struct recast *recast, enum role role) {
    return (const struct origin *)recast->inputs[role].bytes;
}

static int32_t code_at(const struct recast *recast, const struct block *block, size_t row,
                       size_t place) {
    return PART(block, PART_CODES, int32_t)[row * recast->old_categories + place];
}

uint32_t origin_key(const struct origin *origin, const struct block *block, size_t categories,
                    size_t row) {
    if (origin->role == ROLE_CATEGORY)
        return PART(block, PART_CODES, uint32_t)[row * categories + origin->place];
    return value_key(value_get(PART(block, PART_VALUES, void), block->type,
                               row * block->columns + origin->place));
}

static void write_groups(const struct recast *recast, struct block *block) {
    int32_t *groups = buffer_extend(&block->parts[PART_GROUPS], block->rows * sizeof *groups);
    for (size_t row = 0; groups && row < block->rows; row++) {
        const size_t found = keymap_find(
            &recast->group_keys, origin_key(&recast->group, block, recast->old_categories, row));
        groups[row] = found == NONE ? 0 : ((const int32_t *)recast->group_codes.bytes)[found];
    }
}

static void write_texts(const struct recast *recast, struct block *block) {
    struct block fresh = {};
    struct buffer *text = &fresh.parts[PART_TEXT];
    for (size_t row = 0; row < block->rows; row++) {
        for (size_t j = 0; j < count_of(recast, ROLE_TEXT) + recast->copies; j++) {
            const struct origin *origin =
                j < count_of(recast, ROLE_TEXT)
                    ? origins_of(recast, ROLE_TEXT) + j
                    : &(struct origin){ROLE_TEXT, .place = recast->old_texts + j -
                                                           count_of(recast, ROLE_TEXT)};
            const size_t code = origin->role == ROLE_TEXT
                                    ? NONE
                                    : (size_t)code_at(recast, block, row, origin->place);
            buffer_text(text, origin->role == ROLE_TEXT    ? block_string(block, row, origin->place)
                              : code < origin->levels.size ? dictionary_name(&origin->levels, code)
                                                           : "");
            buffer_add(text, "", 1);
        }
        block_end_ragged(&fresh, PART_TEXT_STARTS, text->size);
    }
    for (enum part part = PART_TEXT; part <= PART_TEXT_STARTS; part++) {
        buffer_free(&block->parts[part]);
        block->parts[part] = fresh.parts[part];
    }
}

/* Keeps the listed places of each row, which rise. */
static void close_up(struct buffer *items, size_t item_size, size_t width,
                     const struct origin *kept, size_t count) {
    char *out = items->bytes;
    for (size_t at = 0; count < width && at < items->size; at += width * item_size)
        for (size_t first = 0, end = 0; first < count; first = end) {
            for (end = kept[count - 1].place - kept[first].place == count - 1 - first ? count
                                                                                      : first + 1;
                 end < count && kept[end].place == kept[end - 1].place + 1;)
                end++;
            memmove(out, items->bytes + at + kept[first].place * item_size,
                    (end - first) * item_size);
            out += (end - first) * item_size;
        }
    items->size = count < width ? (size_t)(out - items->bytes) : items->size;
}

static void write_numbers(const struct recast *recast, struct block *block) {
    const struct origin *origins = origins_of(recast, ROLE_NUMBER);
    const size_t count = count_of(recast, ROLE_NUMBER), size = type_size(block->type);
    struct buffer *values = &block->parts[PART_VALUES], wider = {};
    size_t plain = 0;
    while (plain < count && origins[plain].role == ROLE_NUMBER)
        plain++;
    if (plain == count) {
        close_up(values, size, block->columns, origins, count);
        return;
    }
    void *out = buffer_extend(&wider, block->rows * count * size);
    for (size_t row = 0; out && row < block->rows; row++)
        for (size_t j = 0; j < count; j++) {
            const struct origin *origin = &origins[j];
            const int32_t code = origin->numbers ? code_at(recast, block, row, origin->place) : 0;
            real_set(out, size, row * count + j,
                     !origin->numbers
                         ? real_get(values->bytes, size, row * block->columns + origin->place)
                     : code < 0 ? NAN
                                : origin->numbers[code]);
        }
    buffer_free(values);
    *values = wider;
}

bool recast_block(const struct recast *recast, struct block *block) {
    if (recast->group.role != ROLE_UNUSED)
        write_groups(recast, block);
    if (count_of(recast, ROLE_TEXT) != recast->old_texts)
        write_texts(recast, block);
    if (type_size(recast->type) > type_size(block->type) && !block_convert(block, recast->type))
        return false;
    write_numbers(recast, block);
    block->columns = count_of(recast, ROLE_NUMBER);
    close_up(&block->parts[PART_CODES], sizeof(int32_t), recast->old_categories,
             origins_of(recast, ROLE_CATEGORY), count_of(recast, ROLE_CATEGORY));
    if (block_failed(block))
        return false;
    for (size_t i = 0; i < recast->sentinels.size / sizeof(struct sentinel); i++) {
        const struct sentinel *sentinel = (const struct sentinel *)recast->sentinels.bytes + i;
        block_blank(block, sentinel->input, sentinel->value);
    }
    return true;
}

void recast_free(struct recast *recast) {
    for (enum role role = ROLE_NUMBER; role <= ROLE_TEXT; role++) {
        for (size_t j = 0; j < count_of(recast, role); j++) {
            struct origin *origin = (struct origin *)recast->inputs[role].bytes + j;
            free(origin->numbers);
            dictionary_free(&origin->levels);
        }
        buffer_free(&recast->inputs[role]);
    }
    buffer_free(&recast->sentinels);
    keymap_free(&recast->group_keys);
    buffer_free(&recast->group_codes);
    *recast = (struct recast){};
}
