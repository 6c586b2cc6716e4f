/* Where rows are equal by chance, rows that differ in just one column are common too. Where they
 * were copied, there are few such near misses. So some repeated rows are compared with all rows. */
#include "data/copies.h"

#include "base/hash.h"
#include "base/sort.h"

#include <math.h>

enum {
    GLANCE_BYTES = 32, /* of each row, which in most tables show that no two are equal */
    PROBES = 24,
    MOST_NEAR_MISSES = 16, /* to look for, for each probe */
    FEW_PATTERNS = 16,
    MANY_PATTERNS = 100,
    MOST_MIXED_COPIES = 20,
    NEAR = 2 /* in halves of a column */
};

struct probe {
    struct buffer entries, codes;
    size_t row, near_misses, same_label;
};

struct search {
    struct view view;
    const percep_options *options;
    const int32_t *labels;
    size_t most_bytes; /* of a row's numbers, to hash */
    uint64_t *hashes;  /* per row; 0 if it is not in the view */
    uint32_t *table, *original;
    struct repeated {
        uint32_t copies, other_labels;
    } *repeated; /* per row */
    size_t repeats;
    struct probe probes[PROBES];
    size_t probe_count;
    struct view probe_rows;
};

static uint64_t hash_row(const struct search *search, const struct block *block, size_t row) {
    const percep_schema *schema = &search->view.data->schema;
    const size_t start = block_start(block, row), count = block_start(block, row + 1) - start;
    const size_t size = type_size(block->type), taken = MIN(count, search->most_bytes / size);
    /* The middle of a row: the edges of an image or a signal are often blank. */
    const size_t first = start + (count - taken) / 2, index_size = block->long_indices ? 8 : 4;
    uint64_t hash =
        taken ? XXH3_64bits(PART(block, PART_VALUES, char) + first * size, taken * size) : 0;
    if (taken && !block->columns)
        hash = 31 * hash + XXH3_64bits(PART(block, PART_INDICES, char) + first * index_size,
                                       taken * index_size);
    if (schema->categories)
        hash = 31 * hash + XXH3_64bits(PART(block, PART_CODES, int32_t) + row * schema->categories,
                                       schema->categories * sizeof(int32_t));
    for (size_t j = 0; j < schema->texts; j++) {
        const char *text = block_string(block, row, j);
        hash = 31 * hash + XXH3_64bits(text, strlen(text));
    }
    return hash | 1;
}

static percep_status hash_piece(void *context, size_t worker, const struct rows *rows,
                                percep_error *error) {
    const struct search *search = context;
    for (size_t i = 0; i < rows->count; i++)
        search->hashes[block_row_number(rows->block, rows->index[i])] =
            hash_row(search, rows->block, rows->index[i]);
    return PERCEP_OK;
}

static percep_status visit(struct search *search, struct view view, scan_step *work,
                           scan_step *commit, percep_error *error) {
    struct scan scan = scan_plan(view, search->options, "profiling", 0);
    scan.context = search;
    scan.work = work;
    scan.commit = commit;
    return scan_run(&scan, error);
}

static percep_status match_rows(struct search *search, size_t most_bytes, percep_error *error) {
    enum { AHEAD = 16 };
    const size_t rows = search->view.data->rows, cells = 2 * search->view.rows + 1;
    const uint64_t *hashes = search->hashes;
    search->most_bytes = most_bytes;
    search->repeats = 0;
    free(search->table);
    free(search->original);
    search->original = nullptr;
    TRY(need_memory(NEW(search->table, cells), error));
    TRY(visit(search, search->view, hash_piece, nullptr, error));
    for (size_t row = 0; row < rows; row++) {
        __builtin_prefetch(
            &search->table[multiply_high(hashes[MIN(row + AHEAD, rows - 1)], cells)]);
        if (!hashes[row])
            continue;
        size_t at = multiply_high(hashes[row], cells);
        while (search->table[at] && hashes[search->table[at] - 1] != hashes[row])
            at = at + 1 < cells ? at + 1 : 0;
        if (!search->table[at]) {
            search->table[at] = (uint32_t)row + 1;
            continue;
        }
        if (!search->repeats++)
            TRY(need_memory(NEW(search->original, rows), error));
        search->original[row] = search->table[at];
    }
    return PERCEP_OK;
}

static struct sparse_entry entry_at(const struct block *block, size_t start, size_t entry) {
    return (struct sparse_entry){
        (uint32_t)(block->columns ? entry - start : block_index(block, entry)),
        value_get(PART(block, PART_VALUES, void), block->type, entry)};
}

static percep_status keep_probes(void *context, size_t worker, const struct rows *rows,
                                 percep_error *error) {
    struct search *search = context;
    const struct block *block = rows->block;
    const size_t categories = search->view.data->schema.categories;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = rows->index[i], start = block_start(block, row);
        struct probe *probe = &search->probes[search->probe_count++];
        probe->row = block_row_number(block, row);
        for (size_t at = start; at < block_start(block, row + 1); at++) {
            const struct sparse_entry entry = entry_at(block, start, at);
            buffer_add(&probe->entries, &entry, sizeof entry);
        }
        if (categories)
            buffer_add(&probe->codes, PART(block, PART_CODES, int32_t) + row * categories,
                       categories * sizeof(int32_t));
        TRY(need_memory(!probe->entries.failed && !probe->codes.failed, error));
    }
    return PERCEP_OK;
}

/* A 0 against a 1 is half a column, as another level of a one-hot category changes two. */
static size_t difference(double a, double b) {
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return a + b == 1 && a * b == 0 ? 1 : 2;
}

static bool is_near_miss(const struct probe *probe, const struct block *block, size_t row) {
    const size_t categories = probe->codes.size / sizeof(int32_t);
    size_t distance = 0;
    for (size_t j = 0; j < categories && distance <= NEAR; j++)
        if (((const int32_t *)probe->codes.bytes)[j] !=
            PART(block, PART_CODES, int32_t)[row * categories + j])
            distance += 2;
    const struct sparse_entry *own = (const struct sparse_entry *)probe->entries.bytes;
    const struct sparse_entry past = {UINT32_MAX, 0};
    const size_t count = probe->entries.size / sizeof *own;
    const size_t start = block_start(block, row), end = block_start(block, row + 1);
    for (size_t i = 0, at = start; (i < count || at < end) && distance <= NEAR;) {
        const struct sparse_entry a = i < count ? own[i] : past,
                                  b = at < end ? entry_at(block, start, at) : past;
        distance += difference(a.index <= b.index ? a.value : 0, b.index <= a.index ? b.value : 0);
        i += a.index <= b.index;
        at += b.index <= a.index;
    }
    return distance && distance <= NEAR;
}

static percep_status seek_near_misses(void *context, size_t worker, const struct rows *rows,
                                      percep_error *error) {
    struct search *search = context;
    for (struct probe *probe = search->probes; probe < search->probes + search->probe_count;
         probe++)
        for (size_t i = 0; i < rows->count && probe->near_misses < MOST_NEAR_MISSES; i++) {
            const size_t number = block_row_number(rows->block, rows->index[i]);
            if (search->original[number] || !is_near_miss(probe, rows->block, rows->index[i]))
                continue;
            probe->near_misses++;
            probe->same_label += search->labels[number] == search->labels[probe->row];
        }
    return PERCEP_OK;
}

static percep_status judge(struct search *search, bool *copied, percep_error *error) {
    const percep_data *data = search->view.data;
    const size_t patterns = search->view.rows - search->repeats;
    size_t sets = 0, other_labels = 0, lonely = 0, near_misses = 0, same_label = 0;
    TRY(need_memory(NEW(search->repeated, data->rows), error));
    for (size_t row = 0; row < data->rows; row++)
        if (search->original[row]) {
            const size_t first = search->original[row] - 1;
            sets += !search->repeated[first].copies++;
            search->repeated[first].other_labels += search->labels[row] != search->labels[first];
            other_labels += search->labels[row] != search->labels[first];
        }
    *copied = patterns >= FEW_PATTERNS;
    if (!*copied || !sets || data->schema.texts)
        return PERCEP_OK;

    uint8_t *chosen = allocate(data->rows, 1);
    search->probe_rows = (struct view){data, chosen, MIN(sets, PROBES)};
    TRY(need_memory(chosen, error));
    for (size_t row = 0, set = 0; row < data->rows; row++)
        if (search->repeated[row].copies)
            chosen[row] = ++set * search->probe_rows.rows % sets < search->probe_rows.rows;
    TRY(visit(search, search->probe_rows, nullptr, keep_probes, error));
    TRY(visit(search, search->view, nullptr, seek_near_misses, error));
    for (size_t i = 0; i < search->probe_count; i++) {
        lonely += !search->probes[i].near_misses;
        near_misses += search->probes[i].near_misses;
        same_label += search->probes[i].same_label;
    }
    /* Among many near misses, copies still show by always sharing a label where those do not. */
    *copied = 2 * lonely > search->probe_count ||
              (sets >= MANY_PATTERNS / 2 && patterns >= MANY_PATTERNS &&
               50 * other_labels <= search->repeats && 3 * same_label < 2 * near_misses);
    return PERCEP_OK;
}

static percep_status find(struct search *search, uint32_t **original, percep_error *error) {
    const percep_data *data = search->view.data;
    const bool long_rows = data->block.columns * type_size(data->block.type) > 4 * GLANCE_BYTES &&
                           data->block.type != PERCEP_UINT8;
    TRY(need_memory(NEW(search->hashes, data->rows), error));
    TRY(match_rows(search, long_rows ? GLANCE_BYTES : SIZE_MAX, error));
    if (search->repeats && long_rows)
        TRY(match_rows(search, SIZE_MAX, error));
    bool copied = false;
    if (search->repeats)
        TRY(judge(search, &copied, error));
    /* Many equal rows of several classes are blanks or defaults, not one record. */
    for (size_t row = 0; copied && row < data->rows; row++)
        if (search->original[row]) {
            const struct repeated *set = &search->repeated[search->original[row] - 1];
            if (set->copies > MOST_MIXED_COPIES && set->other_labels)
                search->original[row] = 0;
        }
    if (copied) {
        *original = search->original;
        search->original = nullptr;
    }
    return PERCEP_OK;
}

percep_status copies_find(struct view view, const percep_options *options, const int32_t *labels,
                          uint32_t **original, percep_error *error) {
    struct search search = {.view = view, .options = options, .labels = labels};
    *original = nullptr;
    percep_status status = find(&search, original, error);
    for (size_t i = 0; i < search.probe_count; i++) {
        buffer_free(&search.probes[i].entries);
        buffer_free(&search.probes[i].codes);
    }
    free((void *)search.probe_rows.chosen);
    free(search.hashes);
    free(search.table);
    free(search.original);
    free(search.repeated);
    return status;
}
