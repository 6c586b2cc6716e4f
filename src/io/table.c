#include "io/table.h"

#include "base/hash.h"
#include "base/number.h"
#include "data/schema.h"

percep_status table_check_width(size_t width, percep_error *error) {
    if (width > MOST_COLUMNS)
        return fail(error, PERCEP_BAD_DATA, "the table has more than the limit of %d columns",
                    MOST_COLUMNS);
    return PERCEP_OK;
}

percep_status table_add_column(struct table *table, struct span name, percep_error *error) {
    size_t column = table->names.size;
    TRY(table_check_width(column + 1, error));
    struct buffer distinct = {};
    buffer_add(&distinct, name.start, name.size);
    if (!name.size)
        buffer_print(&distinct, table->named ? "(%zu)" : "%zu", column + 1);
    while (!distinct.failed &&
           dictionary_find(&table->names, span_of(buffer_string(&distinct))) != NONE)
        buffer_print(&distinct, " (%zu)", column + 1);
    size_t origin = !name.size                  ? NAME_MADE_UP
                    : distinct.size > name.size ? NAME_REPEATED
                                                : NAME_GIVEN;
    bool enough =
        dictionary_add(&table->names, span_of(buffer_string(&distinct)), origin) != NONE &&
        !distinct.failed;
    buffer_free(&distinct);
    return need_memory(enough, error);
}

void table_free(struct table *table) {
    profiles_free(table->profiles, table->names.size);
    dictionary_free(&table->names);
    buffer_free(&table->declared);
    buffer_free(&table->label_columns);
    dictionary_free(&table->levels);
}

bool profile_add(struct column_profile *profile, struct span cell, size_t rows, char point) {
    double value = 0;
    const enum cell_meaning meaning = cell_number(cell, point, &value);
    const bool number = meaning == CELL_IS_NUMBER, missing = meaning == CELL_IS_MISSING;
    *(number ? &profile->numbers : missing ? &profile->missing : &profile->strings) += rows;
    if (number && profile->values.size >= ENOUGH_FRACTIONS && !profile->strings &&
        memchr(cell.start, point, cell.size))
        return true;
    return missing || dictionary_add(&profile->values, cell, rows) != NONE;
}

void profiles_free(struct column_profile *profiles, size_t count) {
    for (size_t j = 0; profiles && j < count; j++)
        dictionary_free(&profiles[j].values);
    free(profiles);
}

/* A hash of the column's number and the value stands for both. */
static uint64_t level_key(size_t column, struct span value) {
    return XXH3_64bits_withSeed(value.start, value.size, column);
}

bool table_declare_level(struct table *table, size_t column, struct span value) {
    const uint64_t keys[] = {level_key(column, value), column};
    return dictionary_add(&table->levels, (struct span){(const char *)keys, sizeof *keys}, 0) !=
               NONE &&
           dictionary_add(&table->levels, (struct span){(const char *)(keys + 1), sizeof *keys},
                          0) != NONE;
}

bool table_allows(const struct table *table, size_t column, struct span value) {
    const uint64_t keys[] = {level_key(column, value), column};
    return span_among(value, "?") ||
           dictionary_find(&table->levels, (struct span){(const char *)keys, sizeof *keys}) !=
               NONE ||
           dictionary_find(&table->levels, (struct span){(const char *)(keys + 1), sizeof *keys}) ==
               NONE;
}
