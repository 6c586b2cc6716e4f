/* When threads start, and what they may share. */
#include "testing.h"

#include "base/random.h"
#include "platform/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { ROWS = 60000, COLUMNS = 20 };

static atomic_int threads_started;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    threads_started++;
    return __real_pthread_create(thread, attributes, run, argument);
}
// NOLINTEND(bugprone-reserved-identifier)

static float by_row[ROWS][COLUMNS], by_column[COLUMNS][ROWS];
static int32_t labels[ROWS];

static int make_rows(void **state) {
    struct random random = {1};
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j < COLUMNS; j++)
            by_row[i][j] = by_column[j][i] = (float)random_unit(&random);
        labels[i] = by_row[i][0] > by_row[i][1];
    }
    return 0;
}

static percep_data *labelled(size_t rows, bool in_column_order) {
    percep_matrix matrix = {rows, COLUMNS, PERCEP_FLOAT32,
                            .values = in_column_order ? *by_column : *by_row,
                            .by_column = in_column_order};
    percep_data *data = nullptr;
    assert_int_equal(percep_data_from_matrix(&matrix, nullptr, &data, nullptr), PERCEP_OK);
    assert_int_equal(
        percep_data_set_labels(data, labels, (const char *[]){"no", "yes"}, 2, nullptr), PERCEP_OK);
    return data;
}

struct fit {
    const percep_data *data;
    const char *epochs;
    percep_model *model;
};

/* It may run on a thread, where cmocka cannot assert; a failure leaves no model. */
static void run_fit(void *context) {
    struct fit *fit = context;
    percep_options *options = nullptr;
    if (make_options(PERCEP_TRAIN, (const char *[]){"threads", "2", "epochs", fit->epochs, nullptr},
                     &options, nullptr) == PERCEP_OK)
        (void)percep_train(fit->data, options, &fit->model, nullptr, nullptr);
    percep_options_free(options);
}

static int threads_to_fit_and_predict(size_t rows, const char *epochs) {
    static int32_t classes[ROWS];
    percep_data *data = labelled(rows, false);
    struct fit fit = {data, epochs, nullptr};
    threads_started = 0;
    run_fit(&fit);
    assert_non_null(fit.model);
    assert_int_equal(percep_predict(fit.model, data, nullptr,
                                    &(percep_predictions){.classes = classes}, nullptr),
                     PERCEP_OK);
    percep_model_free(fit.model);
    percep_data_free(data);
    return threads_started;
}

static void small_jobs_start_no_threads(void **state) {
    assert_int_equal(threads_to_fit_and_predict(5000, "20"), 0);
}

static void epochs_share_their_threads(void **state) {
    int for_one = threads_to_fit_and_predict(ROWS, "1");
    assert_true(for_one > 0);
    assert_int_equal(threads_to_fit_and_predict(ROWS, "4"), for_one);
}

static void threads_may_share_a_matrix_by_column(void **state) {
    percep_data *rows = labelled(ROWS, false), *columns = labelled(ROWS, true);
    struct fit fits[] = {{rows, "2", nullptr}, {columns, "2", nullptr}, {columns, "2", nullptr}};
    struct thread thread;
    run_fit(&fits[0]);
    assert_true(thread_start(&thread, run_fit, &fits[1]));
    run_fit(&fits[2]);
    thread_join(&thread);
    double weights[3][COLUMNS + 1];
    for (size_t i = 0; i < 3; i++) {
        assert_non_null(fits[i].model);
        assert_int_equal(
            percep_model_weights(fits[i].model, weights[i], &weights[i][COLUMNS], nullptr),
            PERCEP_OK);
        assert_memory_equal(weights[i], weights[0], sizeof *weights);
        percep_model_free(fits[i].model);
    }
    percep_data_free(rows);
    percep_data_free(columns);
}

static void note_cores(void *cores) {
    (void)sched_getaffinity(0, sizeof(cpu_set_t), cores);
}

static void a_thread_may_run_wherever_its_maker_may(void **state) {
    cpu_set_t own = {}, its = {};
    struct thread thread;
    note_cores(&own);
    assert_true(thread_start(&thread, note_cores, &its));
    thread_join(&thread);
    assert_true(CPU_COUNT(&own) > 0 && CPU_EQUAL(&own, &its));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_jobs_start_no_threads),
                                       cmocka_unit_test(epochs_share_their_threads),
                                       cmocka_unit_test(threads_may_share_a_matrix_by_column),
                                       cmocka_unit_test(a_thread_may_run_wherever_its_maker_may)};
    return cmocka_run_group_tests(tests, make_rows, nullptr);
}
