/* The public API, as a C program uses it. */
#include "testing.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const double gate_rows[] = {0, 0, 0, 1, 1, 0, 1, 1};
static const int32_t and_labels[] = {0, 0, 0, 1};
static const char *const no_yes[] = {"no", "yes"};

static percep_data *labelled(percep_matrix matrix, const int32_t *labels) {
    percep_data *data = nullptr;
    assert_int_equal(percep_data_from_matrix(&matrix, nullptr, &data, nullptr), PERCEP_OK);
    assert_int_equal(percep_data_set_labels(data, labels, no_yes, 2, nullptr), PERCEP_OK);
    return data;
}

static percep_data *and_gate(void) {
    return labelled(
        (percep_matrix){.rows = 4, .columns = 2, .type = PERCEP_FLOAT64, .values = gate_rows},
        and_labels);
}

/* Frees `data`. */
static percep_model *trained(percep_data *data, const char *const *settings) {
    percep_options *options = nullptr;
    percep_model *model = nullptr;
    assert_int_equal(make_options(PERCEP_TRAIN, settings, &options, nullptr), PERCEP_OK);
    assert_int_equal(percep_train(data, options, &model, nullptr, nullptr), PERCEP_OK);
    percep_options_free(options);
    percep_data_free(data);
    return model;
}

static void every_storage_gives_the_textbook_weights(void **state) {
    const percep_matrix matrices[] = {
        {4, 2, PERCEP_FLOAT64, .values = gate_rows},
        {4, 2, PERCEP_UINT8, .values = (uint8_t[]){0, 0, 0, 1, 1, 0, 1, 1}},
        {4, 2, PERCEP_FLOAT32, .values = (float[]){0, 0, 1, 1, 0, 1, 0, 1}, .by_column = true},
        {4, 2, PERCEP_FLOAT32, .values = (float[]){1, 1, 1, 1},
         .starts = (int32_t[]){0, 0, 1, 2, 4}, .indices = (int32_t[]){1, 0, 0, 1}},
        {4, 2, PERCEP_FLOAT64, .values = (double[]){1, 1, 1, 1},
         .starts = (int64_t[]){0, 0, 1, 2, 4}, .indices = (int64_t[]){1, 0, 1, 0},
         .long_indices = true},
    };
    for (size_t i = 0; i < sizeof matrices / sizeof *matrices; i++) {
        percep_model *model =
            trained(labelled(matrices[i], and_labels),
                    (const char *[]){"rule", "classic", "rate", "1", "init", "zero", nullptr});
        double found[3];
        assert_int_equal(percep_model_weights(model, found, found + 2, nullptr), PERCEP_OK);
        assert_memory_equal(found, ((double[]){2, 1, -3}), sizeof found);
        percep_model_free(model);
    }
}

static void a_network_holds_the_textbook_weights(void **state) {
    percep_model *model = trained(
        and_gate(), (const char *[]){"rule", "classic", "rate", "1", "init", "zero", nullptr});
    percep_network *network = nullptr;
    assert_int_equal(percep_model_network(model, &network, nullptr), PERCEP_OK);
    assert_true(network->depth == 1 && network->input_count == 2 && network->positive == 1);
    assert_true(network->inputs[1].row == 1 && network->inputs[1].high == 1);
    assert_memory_equal(network->layers[0].weights, ((double[]){2, 1}), 2 * sizeof(double));
    assert_true(network->layers[0].bias[0] == -3);
    percep_network_free(network);
    percep_model_free(model);
}

static void any_damage_is_refused(void **state) {
    percep_model *model = trained(and_gate(), (const char *[]){nullptr}), *loaded = nullptr;
    percep_bytes file;
    percep_error error;
    assert_int_equal(percep_model_to_bytes(model, false, &file, nullptr), PERCEP_OK);
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        unsigned char *byte = (unsigned char *)file.bytes + bit / 8;
        *byte ^= 1U << bit % 8;
        assert_int_equal(percep_model_from_bytes(file.bytes, file.size, &loaded, &error),
                         PERCEP_BAD_MODEL);
        assert_non_null(strstr(error.message, "damaged"));
        *byte ^= 1U << bit % 8;
    }
    for (size_t size = 0; size < file.size; size++)
        assert_int_equal(percep_model_from_bytes(file.bytes, size, &loaded, nullptr),
                         PERCEP_BAD_MODEL);
    assert_int_equal(percep_model_from_bytes(file.bytes, file.size, &loaded, nullptr), PERCEP_OK);
    percep_model_free(loaded);
    percep_model_free(model);
    free(file.bytes);
}

enum { MANY_ROWS = 60000, COLUMNS = 24 };
static float many_rows[MANY_ROWS * COLUMNS];
static int32_t many_labels[MANY_ROWS];

static percep_data *large_data(void) {
    uint32_t bits = 1;
    for (size_t i = 0; i < MANY_ROWS * COLUMNS; i++) {
        bits = bits * 1664525 + 1013904223;
        many_rows[i] = (float)(bits >> 8) / 0x1p24F;
    }
    for (size_t i = 0; i < MANY_ROWS; i++)
        many_labels[i] = many_rows[i * COLUMNS] > many_rows[i * COLUMNS + 1];
    return labelled((percep_matrix){MANY_ROWS, COLUMNS, PERCEP_FLOAT32, .values = many_rows},
                    many_labels);
}

static percep_bytes bytes_with_threads(const char *threads) {
    percep_model *model = trained(large_data(), (const char *[]){"threads", threads, "epochs", "2",
                                                                 "calibrate", nullptr, nullptr});
    percep_bytes file;
    assert_int_equal(percep_model_to_bytes(model, true, &file, nullptr), PERCEP_OK);
    percep_model_free(model);
    return file;
}

static void threads_change_no_byte(void **state) {
    percep_bytes one = bytes_with_threads("1"), five = bytes_with_threads("5");
    assert_int_equal(one.size, five.size);
    assert_memory_equal(one.bytes, five.bytes, one.size);
    free(one.bytes);
    free(five.bytes);
}

struct shared {
    const percep_model *model;
    const percep_data *data;
    size_t right;
};

static void *count_right(void *argument) {
    struct shared *shared = argument;
    int32_t *classes = calloc(MANY_ROWS, sizeof *classes);
    if (percep_predict(shared->model, shared->data, nullptr,
                       &(percep_predictions){.classes = classes}, nullptr) == PERCEP_OK)
        for (size_t i = 0; i < MANY_ROWS; i++)
            shared->right += classes[i] == many_labels[i];
    free(classes);
    return nullptr;
}

static void threads_may_share_a_model(void **state) {
    percep_model *model = trained(large_data(), (const char *[]){"epochs", "2", nullptr});
    percep_data *data = large_data();
    struct shared mine = {model, data, 0}, other = mine;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, count_right, &other), 0);
    count_right(&mine);
    pthread_join(thread, nullptr);
    assert_true(mine.right > 0.98 * MANY_ROWS);
    assert_int_equal(mine.right, other.right);
    percep_data_free(data);
    percep_model_free(model);
}

static bool stop_after_some(void *calls, const char *stage, double done) {
    return ++*(size_t *)calls < 40;
}

static void the_listener_can_cancel(void **state) {
    size_t calls = 0;
    percep_data *data = large_data();
    percep_options *options = nullptr;
    percep_model *model = nullptr;
    assert_int_equal(make_options(PERCEP_TRAIN, (const char *[]){"epochs", "1000000", nullptr},
                                  &options, nullptr),
                     PERCEP_OK);
    percep_options_listen(options,
                          &(percep_listener){.context = &calls, .progress = stop_after_some});
    assert_int_equal(percep_train(data, options, &model, nullptr, nullptr), PERCEP_CANCELLED);
    assert_null(model);
    percep_options_free(options);
    percep_data_free(data);
}

static percep_bytes shown_after_saving(percep_style style) {
    const char *path = EXAMPLES "/iris.csv";
    percep_data *data = nullptr;
    percep_report *report = nullptr;
    percep_model *loaded = nullptr;
    percep_bytes file, text;
    assert_int_equal(percep_data_read(&path, 1, nullptr, nullptr, &data, nullptr), PERCEP_OK);
    percep_model *model = trained(data, (const char *[]){"rate", "0.25", nullptr});
    assert_int_equal(percep_model_to_bytes(model, false, &file, nullptr), PERCEP_OK);
    assert_int_equal(percep_model_from_bytes(file.bytes, file.size, &loaded, nullptr), PERCEP_OK);
    assert_int_equal(percep_model_describe(loaded, true, &report, nullptr), PERCEP_OK);
    assert_int_equal(percep_report_write(report, style, &text, nullptr), PERCEP_OK);
    free(file.bytes);
    percep_report_free(report);
    percep_model_free(model);
    percep_model_free(loaded);
    return text;
}

static void a_decimal_comma_locale_changes_nothing(void **state) {
    for (percep_style style = PERCEP_TEXT; style <= PERCEP_JSON; style++) {
        if (!setlocale(LC_ALL, "de_DE.UTF-8"))
            skip();
        percep_bytes german = shown_after_saving(style);
        assert_string_equal(localeconv()->decimal_point, ",");
        assert_non_null(setlocale(LC_ALL, "C"));
        percep_bytes plain = shown_after_saving(style);
        assert_string_equal(german.bytes, plain.bytes);
        free(german.bytes);
        free(plain.bytes);
    }
}

static void wrong_arguments_are_refused(void **state) {
    percep_data *data = and_gate(), *narrow = nullptr;
    percep_model *model = trained(and_gate(), (const char *[]){nullptr});
    percep_error error;
    int32_t classes[4];
    assert_int_equal(percep_data_set_labels(data, (int32_t[]){0, 1, 2, 0}, no_yes, 2, &error),
                     PERCEP_BAD_DATA);
    assert_int_equal(percep_data_set_weights(data, (double[]){1, 1, -1, 1}, &error),
                     PERCEP_BAD_DATA);
    assert_non_null(strstr(error.message, "row 3"));
    assert_int_equal(
        percep_data_from_matrix(&(percep_matrix){4, 1, PERCEP_FLOAT64, .values = gate_rows},
                                nullptr, &narrow, nullptr),
        PERCEP_OK);
    assert_int_equal(
        percep_predict(model, narrow, nullptr, &(percep_predictions){.classes = classes}, &error),
        PERCEP_BAD_DATA);
    assert_non_null(strstr(error.message, "needs 2 numeric columns"));
    percep_data_free(narrow);
    percep_data_free(data);
    percep_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_storage_gives_the_textbook_weights),
        cmocka_unit_test(a_network_holds_the_textbook_weights),
        cmocka_unit_test(any_damage_is_refused),
        cmocka_unit_test(threads_change_no_byte),
        cmocka_unit_test(threads_may_share_a_model),
        cmocka_unit_test(the_listener_can_cancel),
        cmocka_unit_test(a_decimal_comma_locale_changes_nothing),
        cmocka_unit_test(wrong_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
