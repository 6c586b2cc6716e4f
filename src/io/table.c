#include "io/table.h"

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
    struct buffer distinct = {0};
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
}

bool profile_add(struct column_profile *profile, struct span cell, size_t rows, char point) {
    double value = 0;
    bool number = number_parse(cell.start, cell.size, point, &value),
         missing = !number && is_missing_mark(cell);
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
