/* Fails each allocation, write and thread start in turn. Every run must end in an error or in the
 * result of a run without faults. Under AddressSanitizer it must also leak nothing. */
#include "testing.h"

#include "base/error.h"

#include <errno.h>
#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum fault { NO_FAULT, ALLOCATION, WRITE, THREAD };

static enum fault armed;
static atomic_long countdown;

static bool strikes(enum fault kind, int number) {
    bool now = armed == kind && countdown-- == 0;
    if (now)
        errno = number;
    return now;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap dictates these names.
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__real_realloc(void *memory, size_t size);
ssize_t __real_write(int file, const void *bytes, size_t size);
int __real_rename(const char *from, const char *to);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return strikes(ALLOCATION, ENOMEM) ? nullptr : __real_aligned_alloc(alignment, size);
}

void *__wrap_realloc(void *memory, size_t size) {
    return strikes(ALLOCATION, ENOMEM) ? nullptr : __real_realloc(memory, size);
}

ssize_t __wrap_write(int file, const void *bytes, size_t size) {
    return strikes(WRITE, ENOSPC) ? -1 : __real_write(file, bytes, size);
}

/* Thousands of real ones would take minutes. */
int __wrap_fsync(int file) {
    return strikes(WRITE, EIO) ? -1 : 0;
}

int __wrap_rename(const char *from, const char *to) {
    return strikes(WRITE, EIO) ? -1 : __real_rename(from, to);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    return armed == THREAD ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}
// NOLINTEND(bugprone-reserved-identifier)

struct scenario {
    const char *path;
    const char *settings[12];
    percep_task also; /* besides training, saving, loading and predicting */
};

/* All that a run holds, so that it can be released wherever the run stops. */
struct held {
    percep_options *options[3];
    percep_data *data[3];
    percep_model *models[3];
    percep_report *reports[3];
    percep_bytes texts[3];
    percep_output *output;
    percep_error error;
};

static percep_status run_extra(const struct scenario *scenario, struct held *held) {
    const percep_model *model = held->models[1];
    percep_report **report = &held->reports[1];
    percep_error *error = &held->error;
    bool fits = scenario->also & (PERCEP_CROSS_VALIDATE | PERCEP_COMPARE);
    TRY(make_options(scenario->also, fits ? scenario->settings : (const char *[]){nullptr},
                     &held->options[2], error));
    const percep_options *options = held->options[2];
    switch (scenario->also) {
    case PERCEP_SHOW:
        return percep_model_describe(model, true, report, error);
    case PERCEP_EVALUATE:
        TRY(percep_data_open(&scenario->path, 1, percep_model_schema(model), options,
                             &held->data[2], error));
        return percep_evaluate(model, held->data[2], options, report, error);
    case PERCEP_CROSS_VALIDATE:
        return percep_cross_validate(held->data[0], options, report, error);
    case PERCEP_COMPARE:
        return percep_compare(held->data[0], options, report, error);
    case PERCEP_SEPARABLE:
        return percep_separable(held->data[0], options, report, error);
    case PERCEP_EXPORT:
        return percep_export_c(model, held->data[0], options, &held->texts[2], report, error);
    default:
        TRY(percep_options_set(held->options[2], "more-epochs", "1", error));
        return percep_train_more(model, held->data[0], options, &held->models[2], report, error);
    }
}

static percep_status run(const struct scenario *scenario, struct held *held) {
    percep_error *error = &held->error;
    TRY(make_options(PERCEP_TRAIN, scenario->settings, &held->options[0], error));
    TRY(percep_data_read(&scenario->path, 1, nullptr, held->options[0], &held->data[0], error));
    TRY(percep_train(held->data[0], held->options[0], &held->models[0], &held->reports[0], error));
    TRY(percep_report_write(held->reports[0], PERCEP_HTML, &held->texts[0], error));
    TRY(percep_model_save(held->models[0], "model", error));
    TRY(percep_model_load("model", &held->models[1], error));
    TRY(make_options(
        PERCEP_PREDICT,
        (const char *[]){strstr(scenario->path, "conll") ? "json" : "scores", nullptr, nullptr},
        &held->options[1], error));
    TRY(percep_data_open(&scenario->path, 1, percep_model_schema(held->models[1]), held->options[1],
                         &held->data[1], error));
    TRY(percep_output_open("predictions", &held->output, error));
    TRY(percep_predict_csv(held->models[1], held->data[1], held->options[1], held->output, error));
    TRY(percep_output_commit(held->output, error));
    TRY(run_extra(scenario, held));
    return percep_report_write(held->reports[1], PERCEP_TEXT, &held->texts[1], error);
}

static void run_and_release(const struct scenario *scenario, enum fault fault, long count) {
    struct held held = {};
    countdown = count;
    armed = fault;
    percep_status status = run(scenario, &held);
    armed = NO_FAULT;
    percep_output_free(held.output);
    for (size_t i = 0; i < 3; i++) {
        percep_data_free(held.data[i]);
        percep_model_free(held.models[i]);
        percep_options_free(held.options[i]);
        percep_report_free(held.reports[i]);
        free(held.texts[i].bytes);
    }
    percep_status allowed = fault == ALLOCATION ? PERCEP_NO_MEMORY
                            : fault == WRITE    ? PERCEP_SYSTEM_FAULT
                                                : PERCEP_OK;
    if (status != PERCEP_OK && status != allowed)
        print_error("%s, fault %ld: %s\n", scenario->path, count, held.error.message);
    assert_true(status == PERCEP_OK || (status == allowed && held.error.message[0]));
}

static uint64_t digest(const char *path) {
    FILE *file = open_to_read(path);
    uint64_t hash = 0;
    for (int c = getc_unlocked(file); c != EOF; c = getc_unlocked(file))
        hash = hash * 1000003 + (uint64_t)c;
    (void)fclose(file);
    return hash;
}

static void fail_each(const struct scenario *scenario, enum fault fault, long step) {
    run_and_release(scenario, NO_FAULT, 0);
    const uint64_t model = digest("model"), predictions = digest("predictions");
    long count = 0;
    do {
        run_and_release(scenario, fault, count);
        bool same = digest("model") == model && digest("predictions") == predictions;
        if (!same)
            print_error("%s, fault %ld changes the result\n", scenario->path, count);
        assert_true(same);
        count += step;
    } while (countdown < 0);
    assert_true(count > step || fault == THREAD);
    glob_t left;
    assert_int_equal(glob(".percep*", 0, nullptr, &left), GLOB_NOMATCH);
    globfree(&left);
}

static void table_row(FILE *file, size_t i) {
    (void)fprintf(file, "P%zu,%zu.5,%s,%s\n", i / 2, i * 7 % 11,
                  i % 3 ? i % 5 ? "male" : "Male" : "female", i % 2 ? "yes" : "no");
}

static void sparse_row(FILE *file, size_t i) {
    (void)fprintf(file, "%zu %zu:3 1:%zu 2000000000:1\n", i % 3, 100 + i % 5, i);
}

static void text_row(FILE *file, size_t i) {
    (void)fprintf(file, "__label__%zu %s now %zu\n", i % 2, i % 2 ? "win a caf\xc3\xa9" : "see you",
                  i);
}

static void arff_row(FILE *file, size_t i) {
    (void)fprintf(file, i % 2 ? "{0 %zu, 1 b}\n" : "{0 -%zu}\n", i);
}

static void token_row(FILE *file, size_t i) {
    (void)fputs(i % 3 ? "Rio B-LOC\nwon O\n\n" : "-DOCSTART- O\n\nAl B-PER\n\n", file);
}

static void set_row(FILE *file, size_t i) {
    (void)fprintf(file, "%s %zu:1\n", i % 3 ? "1,2" : "3", i % 3);
}

static void long_row(FILE *file, size_t i) {
    for (size_t j = 0; j < 20; j++)
        (void)fprintf(file, "%zu.1,", (i * 31 + j * 17) % 97);
    (void)fprintf(file, "%d\n", i * 31 % 97 > 50);
}

static const struct {
    const char *path, *head;
    size_t rows;
    void (*write_row)(FILE *, size_t);
} files[] = {
    {"table.csv", "A title\nid,dose,sex,class\n", 24, table_row},
    {"sparse.svm", "", 12, sparse_row},
    {"text.txt", "", 6, text_row},
    {"sparse.arff", "@relation r\n@attribute x real\n@attribute c {a,b}\n@data\n", 8, arff_row},
    {"tags.conll", "", 6, token_row},
    {"sets.svm", "", 31, set_row},
    {"long.csv", "", 110000, long_row},
};

static const struct scenario small[] = {
    {"table.csv",
     {"epochs", "2", "calibrate", nullptr, "folds", "2", "class-weight", "balanced", nullptr},
     PERCEP_EVALUATE},
    {"table.csv",
     {"epochs", "2", "validate", "0.3", "folds", "2", "sensitivity", "0.9", nullptr},
     PERCEP_CROSS_VALIDATE},
    {"sparse.svm",
     {"epochs", "2", "batch", "4", "l1", "0.01", "init", "random", "trace", nullptr, nullptr},
     PERCEP_TRAIN},
    {"text.txt", {"epochs", "2", "keep", "best", nullptr}, PERCEP_SHOW},
    {"sparse.arff", {"epochs", "2", nullptr}, PERCEP_SEPARABLE},
    {"sparse.arff",
     {"epochs", "2", "rule", "classic", "init", "zero", "keep", "best", "steps", nullptr, nullptr},
     PERCEP_TRAIN},
    {"sparse.arff", {"epochs", "2", "rule", "classic", "keep", "voted", nullptr}, PERCEP_TRAIN},
    {"sparse.arff",
     {"epochs", "1", "rule", "delta", "hidden", "2", "batch", "3", "steps", nullptr, nullptr},
     PERCEP_SHOW},
    {"table.csv", {"hidden", "3", "epochs", "2", "plots", nullptr, nullptr}, PERCEP_EXPORT},
    {"sparse.arff", {"epochs", "1", nullptr}, PERCEP_COMPARE},
    {"table.csv", {"curves", nullptr, "epochs", "3", "plots", nullptr, nullptr}, PERCEP_EXPORT},
    {"table.csv", {"kernel", "laplace", nullptr}, PERCEP_EXPORT},
    {"table.csv", {"cross", "all", "epochs", "2", nullptr}, PERCEP_SHOW},
    {"table.csv", {"kernel", "poly", "rule", "classic", "epochs", "2", nullptr}, PERCEP_SHOW},
    {"sparse.arff", {"epochs", "3", nullptr}, PERCEP_SHOW},
    {"tags.conll", {"epochs", "2", nullptr}, PERCEP_EVALUATE},
    {"tags.conll", {"epochs", "1", nullptr}, PERCEP_TRAIN},
    {"sets.svm", {"epochs", "1", nullptr}, PERCEP_EVALUATE},
};
static const struct scenario streamed = {
    "long.csv", {"epochs", "2", "stream", nullptr, "threads", "3", nullptr}, PERCEP_EVALUATE};

static void each_allocation_may_fail(void **state) {
    for (size_t i = 0; i < sizeof small / sizeof *small; i++)
        fail_each(&small[i], ALLOCATION, 1);
}

static void each_write_may_fail(void **state) {
    fail_each(&small[0], WRITE, 1);
    fail_each(&streamed, WRITE, 11);
}

static void threads_may_fail_to_start_or_to_allocate(void **state) {
    fail_each(&streamed, THREAD, 1);
    fail_each(&streamed, ALLOCATION, 149);
}

int main(void) {
    char folder[] = "faults-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        FILE *file = fopen(files[i].path, "w");
        (void)fputs(files[i].head, file);
        for (size_t row = 0; row < files[i].rows; row++)
            files[i].write_row(file, row);
        (void)fclose(file);
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_may_fail),
                                       cmocka_unit_test(each_write_may_fail),
                                       cmocka_unit_test(threads_may_fail_to_start_or_to_allocate)};
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        unlink(files[i].path);
    unlink("model");
    unlink("predictions");
    return failures + (chdir("..") != 0 || rmdir(folder) != 0);
}
