/* One open file: its bytes, its columns, and where their cells go. */
#pragma once

#include "config/options.h"
#include "data/schema.h"
#include "io/input.h"
#include "io/table.h"

enum { MOST_RECORD_BYTES = 64 << 20, SAMPLE_LINES = 20 };

/* What is wanted of a data set's files, and what is known of them before one is opened. */
struct request {
    const percep_options *options;
    const char *const *paths;
    size_t files, file;
    const percep_schema *schema; /* the data's; empty until it is known */
    const percep_schema *model;  /* null when the first file decides the columns */
    bool needs_labels;
    bool labels_outside;        /* they come from another file, or from the caller */
    bool reviewed;              /* roles are settled once all the rows are read */
    bool open_ended;            /* the rows in hand are the first of more, for one pass */
    bool labels_only;           /* this is that other file */
    void *checksum;             /* see struct input */
    struct buffer label_advice; /* the end of every message about the label column */
};

/* Whether this file's columns must match known ones. */
static inline bool request_has_schema(const struct request *request) {
    return request->model || request->file;
}

/* A model that goes on learning takes in new levels. */
static inline bool request_fixes_levels(const struct request *request) {
    return request->model && request->options->task != PERCEP_TRAIN;
}

/* Whether each row will be used once, and in no other way than to learn from it as it comes. */
static inline bool request_is_one_pass(const struct request *request) {
    return request->options->task == PERCEP_TRAIN && request->options->epochs == 1 &&
           request->files == 1 && !request->labels_only &&
           options_refuse(request->options,
                          "labels|margin|rate|batch|init|keep|class-weight|auto|curves|kernel|"
                          "signal|channels|window|hidden|more-epochs|validate|calibrate|"
                          "sensitivity|specificity|time|select|trace|steps|plots",
                          "", nullptr) == PERCEP_OK &&
           !strcmp(request->options->rule, "logistic");
}

/* The list of what counts as missing, or null. */
static inline const char *request_marks(const struct request *request) {
    return request->options->missing ? request->options->missing : request->schema->missing;
}

static inline const char *request_label(const struct request *request) {
    const char *name = schema_input_name(request->schema, ROLE_LABEL, 0);
    return name ? name : "label";
}

static inline const char *request_advice(const struct request *request) {
    return request->label_advice.size ? request->label_advice.bytes : "";
}

/* Where one column of a table goes. */
struct destination {
    enum role role;
    size_t place; /* among the inputs of its role */
    size_t run;   /* how many columns from this one on are numbers with neighbouring places */
    size_t copy;  /* its place among the copied cells, or NONE */
};

/* The schema stage's answer to a table. */
struct binding {
    struct destination *columns;
    size_t copies;
    bool labelled, grouped, weighted;
    bool indicators;    /* there is a column of 0 and 1 for each label */
    bool group_by_stem; /* a group is an identifier without its last number */
    bool exact;         /* "NA" is a label like any other */
};

/* Zeroed means closed. */
struct source {
    const struct request *request;
    struct table table;
    struct binding binding;
    void *state; /* the format's own */

    struct input input;
    bool binary;      /* it has rows, and no lines */
    bool counts_rows; /* its lines were made from the rows of a binary file */
    const char *format_name;
    bool eager;          /* hand over each line as it arrives */
    bool failed;         /* a guess ran out of memory */
    char newline;        /* the byte that lines are counted by */
    size_t line;         /* or row, that comes next */
    struct buffer head;  /* the first whole lines of the input, ending in a line end */
    struct buffer carry; /* the part record after the last chunk */
    size_t chunk_bytes;

    /* Reading may pause when `bytes_left` run out or, if it is not 0, at `deadline`. */
    bool pauses, paused;
    size_t bytes_left;
    double deadline;
};

/* Refills `head` with at least `bytes` and `lines`, or as much as there is. */
percep_status source_look(struct source *source, size_t bytes, size_t lines, percep_error *error);
/* Consumes the text of `head` before `at`. */
void source_consume(struct source *source, const char *at);
/* For a format whose rows have no columns. */
percep_status source_refuse_column_options(const struct source *source, const char *format,
                                           percep_error *error);
void source_close(struct source *source);

static inline struct span source_head(const struct source *source) {
    return (struct span){source->head.bytes, source->head.size};
}

size_t count_lines(const struct source *source, struct span text);
/* `text` starts on `line`. */
percep_status check_utf8(const struct source *source, struct span text, size_t line,
                         percep_error *error);

/* Fails with the file and a line, or row, in front of the message. */
#define fail_on_line(source, line, error, ...)                                                     \
    (error_set(error, PERCEP_BAD_DATA, __VA_ARGS__),                                               \
     error_prefix(error, "%s, %s %zu", (source)->table.name,                                       \
                  (source)->binary || (source)->counts_rows ? "row" : "line", line),               \
     PERCEP_BAD_DATA)
#define fail_in_head(source, at, error, ...)                                                       \
    fail_on_line(source,                                                                           \
                 (source)->line + count_lines(source, span_between((source)->head.bytes, at)),     \
                 error, __VA_ARGS__)
