/* Splitting delimited text. PERCEP_TEST_DATA adds the csv-spectrum and csv-test-data suites. */
#include "testing.h"

#include "base/number.h"
#include "base/random.h"
#include "io/cells.h"
#include "io/formats/recent.h"

#include <glob.h>
#include <jansson.h>
#include <stdio.h>

static const struct dialect exact = {.separator = ',', .keep_blanks = true};

/* A list of cells for each record, or null at a fault. */
static json_t *split(const struct dialect *dialect, const char *text) {
    char room[4096];
    assert_true(strlen(text) < sizeof room);
    struct cursor cursor = {text, text + strlen(text), room, .fault = CELL_FINE};
    json_t *records = json_array();
    while (cursor.at < cursor.end) {
        struct buffer cells = {};
        json_t *record = json_array();
        for (size_t j = 0, count = cells_record(dialect, &cursor, &cells); j < count; j++) {
            struct span cell = ((struct span *)cells.bytes)[j];
            json_array_append_new(record, json_stringn(cell.start, cell.size));
        }
        json_array_append_new(records, record);
        buffer_free(&cells);
    }
    if (!cursor.fault)
        return records;
    json_decref(records);
    return nullptr;
}

static void expect(json_t *found, json_t *expected, const char *name) {
    if (!json_equal(found, expected))
        print_error("%s splits wrongly\n", name);
    assert_true(json_equal(found, expected));
    json_decref(found);
    json_decref(expected);
}

static void records_split_into_cells(void **state) {
    const struct {
        struct dialect dialect;
        const char *text, *cells;
    } cases[] = {
        {exact, "a, b ,\n", "[[\"a\", \" b \", \"\"]]"},
        {exact, "\"a,\"\"b\"\"\r\nc\",d\r\n", "[[\"a,\\\"b\\\"\\r\\nc\", \"d\"]]"},
        {exact, "a\rb\r\r\nc\n", "[[\"a\"], [\"b\"], [\"c\"]]"},
        {{.separator = ';'}, " a ; \"b;\" ;5\"\n", "[[\"a\", \"b;\", \"5\\\"\"]]"},
        {{.separator = ' '}, "  1 \t 2 \"a b\" \n", "[[\"1\", \"2\", \"a b\"]]"},
        {{.separator = '\t', .quoting = QUOTING_ONE_LINE},
         "\"a\t\tb\n",
         "[[\"\\\"a\", \"\", \"b\"]]"},
        {{.separator = ',', .quoting = QUOTING_ARFF}, "'a\\'b',5% % c,d\n", "[[\"a'b\", \"5%\"]]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect(split(&cases[i].dialect, cases[i].text), json_loads(cases[i].cells, 0, nullptr),
               cases[i].text);
    assert_null(split(&exact, "\"a,b\n"));
    assert_null(split(&exact, "\"a\"b,c\n"));
}

static void text_is_cut_only_between_records(void **state) {
    const char *const records[] = {"a,\"b\nc\"\r\n", "\"\"\"\n\",5\"\n", "d,\"\"\n"};
    char text[64] = "";
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        size_t before = strlen(text);
        memcpy(text + before, records[i], strlen(records[i]));
        for (size_t size = before; size < strlen(text); size++)
            assert_int_equal(cells_whole(&exact, (struct span){text, size}), before);
    }
    assert_int_equal(cells_whole(&exact, span_of(text)), strlen(text));
}

static void recent_cells_end_where_cells_do(void **state) {
    for (size_t size = 0; size <= RECENT_BYTES; size++)
        for (const char *stop = ",\r\n"; *stop; stop++) {
            char text[2 * RECENT_BYTES], expected[RECENT_BYTES] = "";
            for (size_t i = 0; i < sizeof text; i++)
                text[i] = "-\xff+ \x80"[i % 5];
            text[size] = *stop;
            memcpy(expected, text, size);
            struct recent_cell cell;
            assert_int_equal(recent_take(text, ',', &cell), size);
            assert_memory_equal(cell.words, expected, RECENT_BYTES);
        }
}

/* Short whole numbers have a loop of their own, which must hand over wherever another cell comes.
 */
static void runs_of_numbers_agree_with_strtod(void **state) {
    enum { CELLS = 90 };
    static const char *const odd[] = {"12345", "0.5", "-3", "1e2",       " 7",
                                      "0009",  "x",   "",   "4\xc2\xb5", "3:"};
    enum { FIRST_BAD = 6 };
    struct random random = {1};
    for (size_t trial = 0; trial < 3000; trial++) {
        const size_t place = random_below(&random, CELLS), kind = trial % COUNT_OF(odd);
        const size_t most = 1 + random_below(&random, CELLS + 5);
        struct buffer text = {};
        size_t ends[CELLS];
        double expected[CELLS], found[CELLS + 5];
        for (size_t i = 0; i < CELLS; i++) {
            const size_t start = text.size;
            if (i == place)
                buffer_text(&text, odd[kind]);
            else
                buffer_print(&text, "%zu",
                             random_below(&random, (size_t)2 << random_below(&random, 13)));
            expected[i] = strtod(buffer_string(&text) + start, nullptr);
            ends[i] = text.size;
            buffer_text(&text, i + 1 < CELLS ? "," : "\n");
        }
        const size_t count = MIN(most, kind >= FIRST_BAD ? place : CELLS);
        const char *cursor = text.bytes;
        assert_int_equal(number_parse_cells(&cursor, text.bytes + text.size, ',', '.', found, most),
                         count);
        assert_memory_equal(found, expected, count * sizeof *found);
        assert_int_equal(cursor - text.bytes, count ? ends[count - 1] : 0);
        buffer_free(&text);
    }
}

static json_t *split_file(const char *path) {
    char text[2048] = "";
    FILE *file = open_to_read(path);
    size_t size = fread(text, 1, sizeof text - 2, file);
    assert_true(feof(file));
    (void)fclose(file);
    if (size && !is_line_end(text[size - 1]))
        text[size] = '\n';
    return split(&exact, text);
}

/* The suites give a file that has a header as a list of objects. */
static json_t *by_header(json_t *records) {
    const json_t *header = json_array_get(records, 0);
    json_t *objects = json_array();
    for (size_t i = 1; i < json_array_size(records); i++) {
        json_t *object = json_object(), *record = json_array_get(records, i);
        assert_int_equal(json_array_size(record), json_array_size(header));
        for (size_t j = 0; j < json_array_size(record); j++)
            json_object_set(object, json_string_value(json_array_get(header, j)),
                            json_array_get(record, j));
        json_array_append_new(objects, object);
    }
    json_decref(records);
    return objects;
}

static size_t run_suite(const char *suite, const char *folder, bool all_have_headers) {
    char path[4096];
    glob_t answers;
    size_t passed = 0;
    (void)snprintf(path, sizeof path, "%s/json/*.json", suite);
    assert_int_equal(glob(path, 0, nullptr, &answers), 0);
    for (size_t i = 0; i < answers.gl_pathc; i++) {
        const char *name = strrchr(answers.gl_pathv[i], '/') + 1;
        if (!strcmp(name, "location_coordinates.json")) /* Its two files hold different numbers. */
            continue;
        (void)snprintf(path, sizeof path, "%s/%s/%.*s.csv", suite, folder, (int)strcspn(name, "."),
                       name);
        json_t *found = split_file(path);
        if (all_have_headers || span_starts(span_of(name), "header-"))
            found = by_header(found);
        expect(found, json_load_file(answers.gl_pathv[i], 0, nullptr), path);
        passed++;
    }
    globfree(&answers);
    return passed;
}

static void public_suites_split_as_published(void **state) {
    const char *data = getenv("PERCEP_TEST_DATA");
    char suite[2048];
    if (!data)
        skip();
    (void)snprintf(suite, sizeof suite, "%s/csv-suites/csv-spectrum", data);
    assert_int_equal(run_suite(suite, "csvs", true), 11);
    (void)snprintf(suite, sizeof suite, "%s/csv-suites/csv-test-data", data);
    assert_int_equal(run_suite(suite, "csv", false), 18);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_split_into_cells),
        cmocka_unit_test(text_is_cut_only_between_records),
        cmocka_unit_test(recent_cells_end_where_cells_do),
        cmocka_unit_test(runs_of_numbers_agree_with_strtod),
        cmocka_unit_test(public_suites_split_as_published),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
