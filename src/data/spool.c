#include "data/spool.h"

#include <unistd.h>

struct segment_header {
    size_t rows, first_row, columns, type, sizes[PART_COUNT];
};

static percep_status spool_fault(const struct spool *spool, const char *action,
                                 percep_error *error) {
    error_from_errno(error, action, spool->folder);
    error_prefix(error, "streaming needs room in TMPDIR");
    return PERCEP_SYSTEM_FAULT;
}

percep_status spool_new(struct spool **spool, percep_error *error) {
    TRY(need_memory(NEW(*spool, 1), error));
    /* /tmp is often in memory, which is what a spool is meant to spare. */
    const char *folder = getenv("TMPDIR");
    **spool = (struct spool){
        .file = -1, .folder = folder && folder[0] ? folder : "/var/tmp", .type = PERCEP_UINT8};
    struct buffer *path = &(*spool)->outgoing;
    buffer_print(path, "%s/percep-XXXXXX", (*spool)->folder);
    TRY(need_memory(buffer_string(path)[0], error));
    (*spool)->file = open_unnamed_file(path->bytes);
    if ((*spool)->file < 0)
        return spool_fault(*spool, "create a temporary file in", error);
    return PERCEP_OK;
}

static void pack(struct spool *spool) {
    const struct block *segment = &spool->segment;
    struct segment_header header = {
        segment->rows, spool->rows, segment->columns, segment->type, {0}};
    for (enum part part = 0; part < PART_COUNT; part++)
        header.sizes[part] = segment->parts[part].size;
    buffer_add(&spool->outgoing, &header, sizeof header);
    for (enum part part = 0; part < PART_COUNT; part++) {
        buffer_add(&spool->outgoing, segment->parts[part].bytes, header.sizes[part]);
        buffer_add(&spool->outgoing, &(size_t){0}, -header.sizes[part] % sizeof(size_t));
    }
    BUFFER_PUSH(&spool->ends, size_t, spool->bytes + spool->outgoing.size);
    spool->segments++;
    spool->rows += segment->rows;
}

static percep_status flush(struct spool *spool, percep_error *error) {
    struct buffer *out = &spool->outgoing;
    TRY(need_memory(!out->failed && !spool->ends.failed, error));
    if (!write_all(spool->file, out->bytes, out->size))
        return spool_fault(spool, "write a temporary file in", error);
    spool->bytes += out->size;
    out->size = 0;
    return PERCEP_OK;
}

percep_status spool_write(struct spool *spool, const struct block *block, percep_error *error) {
    if (type_size(block->type) > type_size(spool->type))
        spool->type = block->type;
    size_t step = divide_up(block->rows, divide_up(block_bytes(block) + 1, SEGMENT_BYTES));
    spool->outgoing.size = 0;
    for (size_t first = 0; first < block->rows; first += step) {
        block_clear(&spool->segment);
        spool->segment.type = block->type;
        spool->segment.columns = block->columns;
        TRY(need_memory(block_append(&spool->segment, block, first, MIN(step, block->rows - first)),
                        error));
        pack(spool);
        if (spool->outgoing.size > 32 * SEGMENT_BYTES || first + step >= block->rows)
            TRY(flush(spool, error));
    }
    return PERCEP_OK;
}

percep_status spool_read(const struct spool *spool, size_t segment, struct buffer *scratch,
                         struct block *block, percep_error *error) {
    const size_t *ends = (const size_t *)spool->ends.bytes;
    size_t start = segment ? ends[segment - 1] : 0, size = ends[segment] - start;
    scratch->size = 0;
    char *bytes = buffer_extend(scratch, size);
    TRY(need_memory(bytes, error));
    if (pread(spool->file, bytes, size, (off_t)start) != (ssize_t)size)
        return spool_fault(spool, "read a temporary file in", error);

    const struct segment_header *header = (const struct segment_header *)bytes;
    struct block stored = {
        .rows = header->rows, .columns = header->columns, .type = (percep_type)header->type};
    bytes += sizeof *header;
    for (enum part part = 0; part < PART_COUNT; part++) {
        block_borrow(&stored, part, bytes, header->sizes[part]);
        bytes += round_up(header->sizes[part], sizeof(size_t));
    }
    for (size_t row = 0; row < header->rows; row++)
        BUFFER_PUSH(&block->parts[PART_NUMBERS], size_t, header->first_row + row);
    block->type = spool->type;
    block->columns = stored.columns;
    return need_memory(block_append(block, &stored, 0, stored.rows), error);
}

void spool_free(struct spool *spool) {
    if (!spool)
        return;
    if (spool->file >= 0)
        close(spool->file);
    buffer_free(&spool->ends);
    buffer_free(&spool->outgoing);
    block_free(&spool->segment);
    free(spool);
}
