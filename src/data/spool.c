#include "data/spool.h"

#include "base/keymap.h"
#include "data/order.h"

#include <unistd.h>

/* A shuffled epoch takes runs of rows. Rows above this size are worth reading one at a time. */
enum { LONG_ROW_BYTES = 1024, WRITE_BYTES = 1 << 20 };

struct segment_header {
    uint32_t type, sizes[PART_COUNT];
};

enum { HEADER_BYTES = (sizeof(struct segment_header) + 7) / 8 * 8 };

static percep_status spool_fault(const char *action, percep_error *error) {
    error_from_errno(error, action, temporary_folder());
    error_prefix(error, "streaming needs room in TMPDIR");
    return PERCEP_SYSTEM_FAULT;
}

percep_status spool_new(struct spool **spool, percep_error *error) {
    TRY(need_memory(NEW(*spool, 1), error));
    **spool = (struct spool){.type = PERCEP_UINT8, .cached_bytes = memory_limit() / 2};
    (*spool)->file = open_unnamed_file();
    return (*spool)->file < 0 ? spool_fault("create a temporary file in", error) : PERCEP_OK;
}

static void add_padded(struct buffer *out, const void *bytes, size_t size) {
    buffer_add(out, bytes, size);
    buffer_add(out, &(size_t){}, -size % sizeof(size_t));
}

static percep_status pack(struct spool *spool, percep_error *error) {
    struct block *segment = &spool->segment;
    if (block_bytes(segment) > UINT32_MAX)
        return fail(error, PERCEP_BAD_DATA, "the rows near row %zu are too long to stream",
                    spool->rows);
    struct segment_header header = {.type = segment->type};
    for (enum part part = 0; part < PART_COUNT; part++)
        header.sizes[part] = (uint32_t)segment->parts[part].size;
    add_padded(&spool->outgoing, &header, sizeof header);
    for (enum part part = 0; part < PART_COUNT; part++)
        if (header.sizes[part])
            add_padded(&spool->outgoing, segment->parts[part].bytes, header.sizes[part]);
    BUFFER_PUSH(&spool->ends, size_t, spool->file_bytes + spool->outgoing.size);
    block_clear(segment);
    return PERCEP_OK;
}

static percep_status flush(struct spool *spool, percep_error *error) {
    struct buffer *out = &spool->outgoing;
    TRY(need_memory(!out->failed && !spool->ends.failed, error));
    if (!write_all(spool->file, out->bytes, out->size))
        return spool_fault("write a temporary file in", error);
    spool->file_bytes += out->size;
    out->size = 0;
    return PERCEP_OK;
}

/* Counts the block as if it were appended to one that held all the rows. */
static void count_bytes(struct spool *spool, const struct block *block) {
    spool->bytes -= spool->values * type_size(spool->type);
    if (type_size(block->type) > type_size(spool->type))
        spool->type = block->type;
    const size_t value_bytes = block->parts[PART_VALUES].size;
    spool->values += value_bytes / type_size(block->type);
    spool->bytes += block_bytes(block) - value_bytes + spool->values * type_size(spool->type);
    if (spool->rows)
        spool->bytes -=
            sizeof(size_t) * (block_has(block, PART_STARTS) + block_has(block, PART_TEXT_STARTS) +
                              block_has(block, PART_TARGET_STARTS));
}

percep_status spool_write(struct spool *spool, const struct block *block, percep_error *error) {
    struct block *segment = &spool->segment;
    if (!spool->segment_rows)
        spool->segment_rows = block_bytes(block) > block->rows * LONG_ROW_BYTES ? 1 : RUN_ROWS;
    count_bytes(spool, block);
    segment->columns = block->columns;
    TRY(need_memory(block_convert(segment, spool->type), error));
    const bool weighted = block_has(block, PART_WEIGHTS);
    for (size_t first = 0, count = 0; first < block->rows; first += count) {
        count = weighted ? 1 : MIN(spool->segment_rows - segment->rows, block->rows - first);
        if (block_weight(block, first) == 0)
            continue;
        if (weighted)
            BUFFER_PUSH(&segment->parts[PART_NUMBERS], size_t, spool->rows + first);
        TRY(need_memory(block_append(segment, block, first, count), error));
        if (segment->rows == spool->segment_rows)
            TRY(pack(spool, error));
        if (spool->outgoing.size > WRITE_BYTES)
            TRY(flush(spool, error));
    }
    spool->rows += block->rows;
    return flush(spool, error);
}

static size_t segment_start(const struct spool *spool, size_t segment) {
    return segment ? ((const size_t *)spool->ends.bytes)[segment - 1] : 0;
}

static bool append_segment(const struct spool *spool, size_t segment, const struct block *stored,
                           struct block *block) {
    if (!block_has(stored, PART_NUMBERS)) {
        size_t *numbers = buffer_extend(&block->parts[PART_NUMBERS], stored->rows * sizeof(size_t));
        for (size_t row = 0; numbers && row < stored->rows; row++)
            numbers[row] = segment * spool->segment_rows + row;
    }
    return block_append(block, stored, 0, stored->rows);
}

/* Appends the segments from `first` up to `end`, which are in the file. */
static percep_status read_segments(const struct spool *spool, size_t first, size_t end,
                                   struct spool_cache *cache, percep_error *error) {
    const size_t start = segment_start(spool, first), size = segment_start(spool, end) - start;
    cache->bytes.size = 0;
    const char *bytes = buffer_extend(&cache->bytes, size);
    TRY(need_memory(bytes, error));
    if (pread(spool->file, cache->bytes.bytes, size, (off_t)start) != (ssize_t)size)
        return spool_fault("read a temporary file in", error);
    struct block stored = {.rows = spool->segment_rows, .columns = spool->segment.columns};
    for (size_t segment = first; segment < end; segment++) {
        const struct segment_header *header = (const struct segment_header *)bytes;
        stored.type = (percep_type)header->type;
        bytes += HEADER_BYTES;
        for (enum part part = 0; part < PART_COUNT; part++) {
            stored.parts[part] = (struct buffer){(char *)bytes, header->sizes[part], 0, false};
            bytes += round_up(header->sizes[part], sizeof(size_t));
        }
        TRY(need_memory(append_segment(spool, segment, &stored, &cache->block), error));
    }
    return PERCEP_OK;
}

struct wanted {
    size_t segment, number; /* in the order that the rows ask for them */
};

static int in_file_order(const void *left, const void *right) {
    const struct wanted *a = left, *b = right;
    return (a->segment > b->segment) - (a->segment < b->segment);
}

/* Lists the rows' segments in the cache, and turns `index` into places among those. */
static bool list_segments(const struct spool *spool, size_t *index, size_t count,
                          struct spool_cache *cache) {
    const int shift = __builtin_ctzl(spool->segment_rows);
    const size_t within = spool->segment_rows - 1;
    struct keymap numbers = {};
    size_t done = 0;
    for (cache->segments.size = cache->places.size = 0; done < count; done++) {
        struct wanted wanted = {index[done] >> shift, 0};
        if ((wanted.number = keymap_add(&numbers, (uint32_t)wanted.segment)) == NONE)
            break;
        if (wanted.number == cache->segments.size / sizeof wanted)
            buffer_add(&cache->segments, &wanted, sizeof wanted);
        index[done] = wanted.number << shift | (index[done] & within);
    }
    const size_t segments = numbers.size;
    keymap_free(&numbers);
    size_t *places = buffer_extend(&cache->places, segments * sizeof *places);
    if (done < count || cache->segments.failed || !places)
        return false;
    struct wanted *list = (struct wanted *)cache->segments.bytes;
    qsort(list, segments, sizeof *list, in_file_order);
    for (size_t i = 0; i < segments; i++)
        places[list[i].number] = i << shift;
    for (size_t i = 0; i < count; i++)
        index[i] = places[index[i] >> shift] | (index[i] & within);
    return true;
}

/* How many of the listed segments are neighbours of the first. */
static size_t count_neighbours(const struct wanted *list, size_t count) {
    size_t found = 1;
    while (found < count && list[found].segment == list->segment + found)
        found++;
    return found;
}

percep_status spool_read(const struct spool *spool, size_t *index, size_t count,
                         struct spool_cache *cache, percep_error *error) {
    block_clear(&cache->block);
    cache->block.type = spool->type;
    cache->block.columns = spool->segment.columns;
    if (!count)
        return PERCEP_OK;
    TRY(need_memory(list_segments(spool, index, count, cache), error));
    const struct wanted *list = (const struct wanted *)cache->segments.bytes;
    const size_t last = spool->ends.size / sizeof(size_t);
    size_t in_file = cache->segments.size / sizeof *list;
    const bool with_last = list[in_file - 1].segment == last;
    in_file -= with_last;
    /* A disk answers many requests at once far sooner than one after another. */
    for (size_t i = 0, run = 0; spool->file_bytes > spool->cached_bytes && i < in_file; i += run) {
        run = count_neighbours(list + i, in_file - i);
        const size_t start = segment_start(spool, list[i].segment);
        prefetch_file(spool->file, start, segment_start(spool, list[i].segment + run) - start);
    }
    for (size_t i = 0, run = 0; i < in_file; i += run) {
        run = count_neighbours(list + i, in_file - i);
        TRY(read_segments(spool, list[i].segment, list[i].segment + run, cache, error));
    }
    return need_memory(
        (!with_last || append_segment(spool, last, &spool->segment, &cache->block)) &&
            (!spool->recast || recast_block(spool->recast, &cache->block)),
        error);
}

void spool_cache_free(struct spool_cache *cache) {
    block_free(&cache->block);
    buffer_free(&cache->segments);
    buffer_free(&cache->places);
    buffer_free(&cache->bytes);
}

void spool_free(struct spool *spool) {
    if (!spool)
        return;
    if (spool->file >= 0)
        close(spool->file);
    if (spool->recast)
        recast_free(spool->recast);
    free(spool->recast);
    buffer_free(&spool->ends);
    buffer_free(&spool->outgoing);
    block_free(&spool->segment);
    free(spool);
}
