/* Percep: perceptrons, from a data file to an evaluated model.
 *
 * Conventions
 * - A call that can fail returns a status and fills `error`, which may be NULL. It leaks nothing,
 *   and its results are left NULL.
 * - `options` may be NULL for the defaults. Each `_free` accepts NULL.
 * - The library never prints or exits. Its only global state is its hold on OpenBLAS. An object
 *   passed as `const` may be used by several threads at once.
 */
#ifndef PERCEP_H
#define PERCEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define PERCEP_VERSION "0.2.0"

typedef struct percep_options percep_options; /* settings, by name */
typedef struct percep_data percep_data;       /* rows, with or without labels */
typedef struct percep_schema percep_schema;   /* the columns that a model expects */
typedef struct percep_model percep_model;     /* encoder, weights and classes */
typedef struct percep_report percep_report;   /* the findings of a call */
typedef struct percep_output percep_output;   /* a file that appears whole or not at all */

/* The instruction set in use. The environment variable PERCEP_ISA caps it. */
const char *percep_instruction_set(void);

/* ---- Errors ---- */

typedef enum percep_status {
    PERCEP_OK,
    PERCEP_BAD_USAGE, /* an option or argument is wrong */
    PERCEP_BAD_DATA,
    PERCEP_BAD_MODEL,
    PERCEP_SYSTEM_FAULT,
    PERCEP_NO_MEMORY,
    PERCEP_CANCELLED,
} percep_status;

/* Where a message names an option, as "--rate", for a front end to spell in its own way. */
typedef struct percep_mention {
    uint16_t start, size; /* in bytes, dashes included; a size of 0 ends the list */
} percep_mention;

typedef struct percep_error {
    percep_status status;
    char message[992]; /* one line of UTF-8, safe to show on a terminal */
    percep_mention mentions[8];
} percep_error;

/* The mentions of the very `message` that a listener's `notice` was given, during that call. */
const percep_mention *percep_notice_mentions(const char *message);

/* Bytes that the library allocated. A NUL follows them. Release with free(bytes). */
typedef struct percep_bytes {
    char *bytes;
    size_t size;
} percep_bytes;

/* ---- Options ---- */

/* What a set of options is for. Setting an option that the task cannot use is an error. */
typedef enum percep_task {
    PERCEP_TRAIN = 1,
    PERCEP_PREDICT = 2,
    PERCEP_EVALUATE = 4,
    PERCEP_SHOW = 8,
    PERCEP_CROSS_VALIDATE = 16,
    PERCEP_COMPARE = 32,
    PERCEP_SEPARABLE = 64,
    PERCEP_EXPORT = 128,
} percep_task;

/* Names and values are those of the command line, without the dashes: ("rule", "classic"). A
 * switch takes NULL as its value. percep_option_at lists them all. */
percep_status percep_options_new(percep_task task, percep_options **options, percep_error *error);
percep_status percep_options_set(percep_options *options, const char *name, const char *value,
                                 percep_error *error);
/* Refuses options that contradict each other, before any data is read. Training checks too. */
percep_status percep_options_check(const percep_options *options, percep_error *error);
void percep_options_free(percep_options *options);

typedef struct percep_option {
    const char *name;
    const char *value;   /* what it takes, such as "N" or "last|average|best"; NULL for a switch */
    const char *initial; /* its default, or NULL */
    const char *help;
    unsigned tasks; /* the percep_task values that accept it, or-ed */
} percep_option;

/* NULL past the last option. */
const percep_option *percep_option_at(size_t index);
/* The one of `count` names that `typed` most resembles, or NULL if none is close. */
const char *percep_nearest_name(const char *typed, const char *const *names, size_t count);

/* Callbacks, each optional. All run on the thread that called the library. */
typedef struct percep_listener {
    void *context;
    /* Something was decided for the user or, if `warning`, deserves their attention. */
    void (*notice)(void *context, bool warning, const char *message);
    /* Called often. `done` is in [0, 1], or negative if unknown. Return false to cancel. */
    bool (*progress)(void *context, const char *stage, double done);
    /* Called after each epoch with a model that percep_train_more can continue exactly. */
    percep_status (*checkpoint)(void *context, const percep_model *model, percep_error *error);
} percep_listener;

void percep_options_listen(percep_options *options, const percep_listener *listener);

/* Processes that read a share each and train one model, as under MPI. Every member makes the same
 * calls. When one of them fails, the caller must end the others. */
typedef struct percep_team {
    void *context;
    size_t rank, size;
    /* Replaces `values` with their sums over the team. */
    void (*sum)(void *context, double *values, size_t count);
    /* Copies the `size` bytes of member `root` to every other member. */
    void (*broadcast)(void *context, void *bytes, size_t size, size_t root);
} percep_team;

void percep_options_join(percep_options *options, const percep_team *team);

/* ---- Data ---- */

/* Reads files ("-" is standard input) as one data set. Rows are held in memory or, with the option
 * "stream" or when memory is short, in a temporary file. To train a new model `schema` is NULL;
 * to use a model it is that model's schema. For one epoch of the default rule, a long pipe is read
 * as percep_train goes; the arguments must then outlive the data, which serves for that one call.
 */
percep_status percep_data_read(const char *const *paths, size_t count, const percep_schema *schema,
                               const percep_options *options, percep_data **data,
                               percep_error *error);
/* The same, but holds only a block of rows at a time: the files are read by the one call to
 * percep_evaluate or percep_predict_csv that follows. The arguments must outlive the data. */
percep_status percep_data_open(const char *const *paths, size_t count, const percep_schema *schema,
                               const percep_options *options, percep_data **data,
                               percep_error *error);

typedef enum percep_type { PERCEP_FLOAT32, PERCEP_FLOAT64, PERCEP_UINT8 } percep_type;

/* Numbers in the caller's memory. NaN is a missing value. */
typedef struct percep_matrix {
    size_t rows, columns;
    percep_type type;
    const void *values;
    bool by_column; /* Fortran order. It costs one copy, except to predict dense columns into arrays
                     */
    /* Compressed sparse rows, if `starts` is not NULL: row r is entries starts[r] to starts[r+1].
     * Both arrays hold int64_t if `long_indices`, else int32_t. Indices may be in any order;
     * repeated ones add up, which costs a copy. */
    const void *starts, *indices;
    bool long_indices;
    const char *const *names; /* one per column, or NULL */
} percep_matrix;

/* Borrows the matrix's arrays, which must outlive the data. */
percep_status percep_data_from_matrix(const percep_matrix *matrix, const percep_options *options,
                                      percep_data **data, percep_error *error);

/* One column of a table: either numbers, or strings given as codes into a list of levels. */
typedef struct percep_column {
    const char *name;
    const double *numbers; /* NaN is missing */
    const int32_t *codes;  /* negative is missing */
    const char *const *levels;
    size_t level_count;
} percep_column;

/* Copies a table. Strings are read as a file's cells are with "spelling" exact, and become
 * categories or free text. With a `schema`, columns and spellings are matched as a file's are. */
percep_status percep_data_from_columns(const percep_column *columns, size_t count, size_t rows,
                                       const percep_schema *schema, const percep_options *options,
                                       percep_data **data, percep_error *error);
struct ArrowArrayStream;

/* A table with its labels, which help to tell identifiers from inputs. */
typedef struct percep_table {
    const percep_column *columns;
    size_t count, rows;
    struct ArrowArrayStream *stream; /* if not NULL, in place of those three. It is read to its end,
                                        and the caller releases it. */
    const int32_t *labels;           /* NULL, or as for percep_data_set_labels */
    size_t label_count;
    const char *const *classes;
    size_t class_count;
} percep_table;

/* As percep_data_from_columns. */
percep_status percep_data_from_table(const percep_table *table, const percep_schema *schema,
                                     const percep_options *options, percep_data **data,
                                     percep_error *error);
/* Copies sequences to tag. A NUL follows each sequence, and a line feed each token. In place of a
 * word, a token may have the caller's own features: a tab before each name and, if its value is not
 * 1, a carriage return and that number after it. */
percep_status percep_data_from_sequences(const char *text, size_t size, percep_data **data,
                                         percep_error *error);

/* Gives each row of data in memory the class classes[labels[row]]. A model keeps this order. */
percep_status percep_data_set_labels(percep_data *data, const int32_t *labels,
                                     const char *const *classes, size_t class_count,
                                     percep_error *error);
/* A list of classes for each row: that of row r is classes[starts[r]] up to classes[starts[r + 1]].
 */
typedef struct percep_lists {
    size_t *starts;
    int32_t *classes;
} percep_lists;

/* The same with a set of labels for each row or, for sequences, a tag for each token. */
percep_status percep_data_set_lists(percep_data *data, const percep_lists *labels,
                                    const char *const *classes, size_t class_count,
                                    percep_error *error);
percep_status percep_data_set_weights(percep_data *data, const double *weights,
                                      percep_error *error);
size_t percep_data_rows(const percep_data *data);
void percep_data_free(percep_data *data);

/* ---- Learning ---- */

/* `report` may be NULL, which saves a pass over the rows. */
percep_status percep_train(const percep_data *data, const percep_options *options,
                           percep_model **model, percep_report **report, percep_error *error);
/* Goes on from `start`, with its encoder, settings, averages and step count; `options` override
 * its settings, and new classes are added. If `start` was trained on these same rows, "epochs"
 * counts the whole run; otherwise, and with "more-epochs", it counts from now. */
percep_status percep_train_more(const percep_model *start, const percep_data *data,
                                const percep_options *options, percep_model **model,
                                percep_report **report, percep_error *error);
/* Decides, with a proof, whether a hyperplane separates two classes. */
percep_status percep_separable(const percep_data *data, const percep_options *options,
                               percep_report **report, percep_error *error);

/* ---- Models ---- */

const percep_schema *percep_model_schema(const percep_model *model);
size_t percep_model_classes(const percep_model *model);
const char *percep_model_class(const percep_model *model, size_t index);
/* Scores per row: one for two classes, where 0 or more means the positive class; else one each. */
size_t percep_model_scores(const percep_model *model);
/* Numeric inputs, categories and text features together. The weight of a number being missing is
 * not among them: percep_model_describe and percep_model_network have those. */
size_t percep_model_features(const percep_model *model);
/* A linear model in raw input units: `weights` is scores by features, `bias` one per score. */
percep_status percep_model_weights(const percep_model *model, double *weights, double *bias,
                                   percep_error *error);
/* A copy of the model with these weights in their place. Training can go on from it. */
percep_status percep_model_with_weights(const percep_model *model, const double *weights,
                                        const double *bias, percep_model **changed,
                                        percep_error *error);
/* The name of each of those features, with a NUL after each. */
percep_status percep_model_feature_names(const percep_model *model, percep_bytes *names,
                                         percep_error *error);
/* For each input column of a linear model, its share of how much the scores vary. */
percep_status percep_model_importances(const percep_model *model, double *importances,
                                       percep_error *error);
/* Settings, columns and classes and, if `with_weights`, the weights by feature name. */
percep_status percep_model_describe(const percep_model *model, bool with_weights,
                                    percep_report **report, percep_error *error);
void percep_model_free(percep_model *model);

/* One number, or one category, of a network. */
typedef struct percep_input {
    const char *name;       /* NULL if the columns have none */
    size_t index;           /* among the model's numbers, or among its categories */
    size_t row, levels;     /* its first row of weights; a category has one a level, a number 0 */
    double shift, scale;    /* the first layer sees (x - shift) * scale, with x = 1 for a level */
    double fill, low, high; /* what stands in for a missing number, and the range in training */
    bool sparse;            /* then the range is an estimate */
} percep_input;

typedef struct percep_layer {
    size_t rows, outputs;
    double *weights, *bias; /* `weights` is rows by outputs */
} percep_layer;

typedef enum percep_activation { PERCEP_RELU, PERCEP_TANH, PERCEP_LOGISTIC } percep_activation;

/* A piece of a number's curve: a feature that climbs from 0 at `low` to 1 at `high`, in raw units.
 */
typedef struct percep_piece {
    size_t input;
    double low, high;
} percep_piece;

/* Each x that the first layer sees, pieces apart, becomes x / sqrt(1 + softness x²). A landmark z
 * then has a sum over them of (x - z)², |x - z| or x z, and adds its weights to the scores times
 * exp(-gamma sum) or, for the last, (1 + gamma sum)^degree. */
typedef struct percep_kernel {
    enum percep_kernel_function { PERCEP_RBF, PERCEP_LAPLACE, PERCEP_POLY } function;
    size_t count, features, degree; /* `count` is 0 if there is no kernel */
    double gamma, softness;
    double *landmarks, *weights; /* a landmark after another */
    double *sums;                /* for a row of zeros */
} percep_kernel;

enum { PERCEP_MOST_FACTOR = 4 };

/* The product of what the first layer sees of inputs `a` and `b`, each held within that factor,
 * times one of its `rows` rows of weights from `row` on. With levels i and j, or 0 for a number,
 * that is row i * stride + j. If `stride` is 0, it is the high 32 bits of SplitMix64's last step on
 * i << 32 | j, times `rows`, over 2^32. */
typedef struct percep_cross {
    size_t a, b, row, rows, stride;
} percep_cross;

/* A model's arithmetic as plain arrays, from which every export is made. The last layer gives the
 * scores. If `slope` is not 0, slope * scores + offset are the log odds. */
typedef struct percep_network {
    size_t input_count, depth;
    percep_input *inputs; /* in the order of the columns; sparse ones never seen may be left out */
    const char **levels;  /* the level that each row of the first layer stands for, or NULL */
    percep_layer *layers;
    percep_activation activation;
    size_t positive; /* of two classes */
    double slope, offset;
    /* The first layer ends with a row for each of these places in `inputs`. It is added where that
     * number is missing. */
    size_t indicator_count, *indicators;
    /* Before those comes a row for each of these. */
    size_t piece_count;
    percep_piece *pieces;
    percep_kernel kernel;
    /* These add to the scores. */
    size_t cross_count, cross_rows;
    percep_cross *crosses;
    double *cross_weights; /* rows by scores */
} percep_network;

/* Refuses a model that this cannot express, such as one with text. Names belong to the model. */
percep_status percep_model_network(const percep_model *model, percep_network **network,
                                   percep_error *error);
void percep_network_free(percep_network *network);

/* Small models always carry the state that percep_train_more needs to continue exactly. Large
 * ones carry it if `resumable`; without it, training goes on from their weights. */
percep_status percep_model_to_bytes(const percep_model *model, bool resumable, percep_bytes *bytes,
                                    percep_error *error);
percep_status percep_model_from_bytes(const void *bytes, size_t size, percep_model **model,
                                      percep_error *error);
percep_status percep_model_save(const percep_model *model, const char *path, percep_error *error);
percep_status percep_model_load(const char *path, percep_model **model, percep_error *error);

/* ---- Predicting and evaluating ---- */

/* The caller's arrays, a row after another. Each may be NULL. */
typedef struct percep_predictions {
    int32_t *classes;
    double *scores;        /* percep_model_scores a row */
    double *probabilities; /* percep_model_classes a row; if the model has them */
} percep_predictions;

percep_status percep_predict(const percep_model *model, const percep_data *data,
                             const percep_options *options, const percep_predictions *predictions,
                             percep_error *error);
/* Writes each row's class to `labels` as the caller's own item of `size` bytes. `class_labels` has
 * one such item for each class, in the model's order. */
percep_status percep_predict_labels(const percep_model *model, const percep_data *data,
                                    const percep_options *options, const void *class_labels,
                                    size_t size, void *labels, percep_error *error);
/* Each row's set of labels, or its tokens' tags. Release both arrays with free(). For a model of
 * sets, percep_predict gives the likeliest label, and a score and a probability for each. */
percep_status percep_predict_lists(const percep_model *model, const percep_data *data,
                                   const percep_options *options, percep_lists *predictions,
                                   percep_error *error);

/* Writes predictions as they are made: as CSV, or as one JSON object with the option "json". */
percep_status percep_predict_csv(const percep_model *model, const percep_data *data,
                                 const percep_options *options, percep_output *output,
                                 percep_error *error);
percep_status percep_evaluate(const percep_model *model, const percep_data *data,
                              const percep_options *options, percep_report **report,
                              percep_error *error);
/* Adds to the report of percep_evaluate its paired differences from another model. `data` has the
 * same rows, made for that model. */
percep_status percep_evaluate_against(const percep_model *other, const percep_data *data,
                                      const percep_options *options, percep_report *report,
                                      percep_error *error);
percep_status percep_cross_validate(const percep_data *data, const percep_options *options,
                                    percep_report **report, percep_error *error);
percep_status percep_compare(const percep_data *data, const percep_options *options,
                             percep_report **report, percep_error *error);

/* ---- Reports and export ---- */

/* PERCEP_CSV gives the out-of-fold predictions of a cross-validation with the option "predictions".
 */
typedef enum percep_style { PERCEP_TEXT, PERCEP_JSON, PERCEP_HTML, PERCEP_CSV } percep_style;

percep_status percep_report_write(const percep_report *report, percep_style style,
                                  percep_bytes *text, percep_error *error);
/* A top-level number of the JSON form, such as "accuracy"; NaN if there is none. */
double percep_report_number(const percep_report *report, const char *key);
void percep_report_free(percep_report *report);

/* Writes a standalone C header, as the options "to", "name" and "learn" say. `check` (rows to
 * compare with the library's predictions) and `report` (sizes and that comparison) may be NULL. */
percep_status percep_export_c(const percep_model *model, const percep_data *check,
                              const percep_options *options, percep_bytes *header,
                              percep_report **report, percep_error *error);

typedef enum percep_content { PERCEP_MODEL_FILE, PERCEP_PAGE_FILE } percep_content;

/* Refuses a path whose file holds something else, such as data, unless its name ends in .percep or
 * .html as befits the content. percep_model_save checks too. */
percep_status percep_output_check(const char *path, percep_content content, percep_error *error);
/* A regular file is written under a temporary name and renamed by percep_output_commit. A device,
 * a pipe or "-" (standard output) is written in place. */
percep_status percep_output_open(const char *path, percep_output **output, percep_error *error);
percep_status percep_output_write(percep_output *output, const void *bytes, size_t size,
                                  percep_error *error);
percep_status percep_output_commit(percep_output *output, percep_error *error);
/* The file that a signal handler should remove, or NULL. */
const char *percep_output_temporary(const percep_output *output);
/* Discards what was not committed. */
void percep_output_free(percep_output *output);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
