/* What the parts of the reader share.
 *
 * A format looks at the start of a file and sets up a layout. The rest of the file is cut into
 * chunks of whole records, which workers parse in parallel and hand over in order. */
#pragma once

#include "data/kinds.h"
#include "data/scan.h"
#include "read/cells.h"
#include "read/input.h"
#include "read/recent.h"
#include "read/spelling.h"

enum { MOST_RECORD_BYTES = 64 << 20, SAMPLE_LINES = 20 };

/* Where one column of a file goes. */
struct destination {
    enum role role;
    size_t place; /* among the inputs of its role */
    size_t run;   /* how many columns from this one on are numbers with neighbouring places */
    size_t copy;  /* its place among the copied cells, or NONE */
};

enum name_origin { NAME_GIVEN, NAME_MADE_UP, NAME_REPEATED };

/* One file's columns. Zeroed means empty. */
struct layout {
    struct dialect dialect;
    struct dictionary names; /* each count is an enum name_origin */
    bool named;
    struct buffer header_line;
    struct destination *columns;
    bool sparse, labelled, grouped, weighted;

    /* ARFF: each column's enum kind, and the value that a sparse row leaves unsaid. */
    struct buffer declared, unsaid, unsaid_text;
    struct buffer other_columns; /* size_t: those that are not plain numbers */

    /* NumPy. */
    size_t item_size, row_bytes, bytes_left;
    char item_kind;
    bool big_endian;
};

/* One worker's piece of a file, and what it parsed. */
struct chunk {
    _Alignas(LINE_BYTES) struct buffer text;
    size_t first_line;
    bool last, skipped;
    struct block block; /* of doubles; its codes number `values` until they are handed over */
    struct dictionary *values; /* per category column, then the labels, then the groups */
    size_t inputs;             /* one more than the largest sparse index */
    percep_type exact_type;    /* the narrowest that holds every value */
    double largest;
    struct buffer room, cells, strings, codes;
    struct recent_cell *recent;

    const char *last_row;
    size_t summary_words; /* rows whose first cell, which is no input, is a word such as "Total" */
    bool last_row_summarises;
};

struct reader;

struct format {
    const char *name;
    /* Whether a file that starts so is of this format. */
    bool (*fits)(struct reader *reader, struct span start);
    /* Consumes the file's header and sets up the layout. */
    percep_status (*open)(struct reader *reader, percep_error *error);
    /* How many leading bytes are whole records. */
    size_t (*whole)(const struct layout *layout, struct span text);
    percep_status (*parse)(const struct reader *reader, struct chunk *chunk, percep_error *error);
    bool binary;
};

extern const struct format npy_format, arff_format, svmlight_format, lines_format, csv_format;

struct reader {
    percep_options options; /* borrows its text */
    const char *const *paths;
    size_t files, file;
    percep_data *data;
    const percep_schema *model; /* NULL when the first file decides the columns */
    bool needs_labels;
    bool labels_only; /* this is the file that --labels names */
    bool scanned;
    bool guess_failed; /* for want of memory */

    struct input input;
    const struct format *format;
    struct layout layout;
    char newline;        /* the byte that lines are counted by */
    size_t line;         /* of the next byte of the input */
    struct buffer start; /* the first whole lines of the input, ending in a line end */
    bool start_is_all;   /* they are the whole data set */
    bool eager;          /* hand over each line as it arrives */
    struct buffer carry; /* the part record after the last chunk */

    struct spelling *spellings; /* parallel to a chunk's `values`; NULL before the first file */
    bool grouped, weighted;     /* as the first file is */
    struct buffer group_name;
    bool group_guessed;
    bool group_by_stem;          /* a group is an identifier without its last number */
    struct buffer likely_labels; /* for messages */
    percep_data *outside_labels;
    struct buffer undecided; /* size_t: the columns that only all the rows can show to be useless */
    size_t summary_words, summary_line; /* the line is 0 unless the last row so far is a summary */

    /* Whether rounding to floats is known to be harmless, but for the `watched` columns. */
    bool may_round, rounding_judged;
    struct buffer watched;
    size_t most_bytes; /* to hold in memory */
    size_t inputs;     /* one more than the largest sparse index */
};

static inline size_t label_values(const struct reader *reader) {
    return reader->data->schema.categories;
}

static inline size_t group_values(const struct reader *reader) {
    return reader->data->schema.categories + 1;
}

/* Whether this file's columns must match known ones. */
static inline bool reader_has_schema(const struct reader *reader) {
    return reader->model || reader->spellings;
}

/* Whether the ranks take whole files in turn, rather than chunks of each. */
static inline bool reader_shares_files(const struct reader *reader) {
    return reader->options.communicator.size > 1 &&
           reader->files >= 4 * reader->options.communicator.size;
}

/* lines.c: whether the first line is text for the model to classify, not the start of a table. */
bool plain_lines_fit(struct reader *reader);

/* start.c */
/* Opens the next file as far as its first record. */
percep_status reader_open_file(struct reader *reader, percep_error *error);
/* Refills `start` with at least `bytes` and `lines`, or as much as there is. */
percep_status reader_look(struct reader *reader, size_t bytes, size_t lines, percep_error *error);
/* Consumes the text of `start` before `at`. */
void reader_consume(struct reader *reader, const char *at);
void reader_close_file(struct reader *reader);

/* chunks.c */
/* Called in parallel once a chunk is parsed, or in order after that. */
typedef percep_status chunk_step(void *context, size_t worker, struct chunk *chunk,
                                 percep_error *error);
struct chunk_steps {
    void *context;
    size_t workers;
    chunk_step *work, *commit;
};
percep_status reader_run_file(struct reader *reader, const struct chunk_steps *steps,
                              percep_error *error);
size_t count_lines(const struct reader *reader, struct span text);
percep_status check_utf8(const struct reader *reader, const struct chunk *chunk,
                         percep_error *error);
/* Puts the file and the line of `at`, a place in the chunk's text, in front of the message. */
percep_status locate_error(const struct reader *reader, const struct chunk *chunk, const char *at,
                           percep_error *error);
#define fail_at(reader, chunk, at, error, ...)                                                     \
    (error_set(error, PERCEP_BAD_DATA, __VA_ARGS__), locate_error(reader, chunk, at, error),       \
     PERCEP_BAD_DATA)

/* The same for a place in the reader's `start`. */
#define start_as_chunk(reader)                                                                     \
    (&(struct chunk){.text = (reader)->start, .first_line = (reader)->line})
#define fail_at_start(reader, at, error, ...)                                                      \
    fail_at(reader, start_as_chunk(reader), at, error, __VA_ARGS__)

/* summary.c */
bool is_summary_word(struct span cell);
/* Looks at a chunk of delimited text once it has the data's codes. */
void summary_watch(struct reader *reader, const struct chunk *chunk);
percep_status summary_refuse(const struct reader *reader, percep_error *error);

/* groups.c: once all rows are read, tells of a guessed group, or drops one that never repeats. */
percep_status groups_settle(struct reader *reader, percep_error *error);
/* review.c: leaves out those undecided columns that are empty, constant or identifiers. */
percep_status columns_review(struct reader *reader, percep_error *error);

/* labels.c */
/* Adds a row's label to the chunk, with a count of 0. `at` is where its record starts. */
percep_status chunk_add_label(const struct reader *reader, struct chunk *chunk, struct span label,
                              const char *at, percep_error *error);
/* Refuses labels that cannot be classes. `final` says that `values` has them all. */
percep_status check_labels(const struct reader *reader, const struct dictionary *values, bool final,
                           percep_error *error);
percep_status attach_outside_labels(struct reader *reader, struct chunk *chunk,
                                    percep_error *error);

/* collect.c: the steps that keep every row in the data. */
percep_status collect_measure(void *reader, size_t worker, struct chunk *chunk,
                              percep_error *error);
percep_status collect_keep(void *context, size_t worker, struct chunk *chunk, percep_error *error);
percep_status collect_finish(struct reader *reader, percep_error *error);
