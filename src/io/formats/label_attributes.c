#include "io/formats/label_attributes.h"

#include "base/number.h"
#include "io/formats/xml.h"

#include <math.h>
#include <stdio.h>

/* A negative count is of the last attributes. */
static void take_meka(struct table *table, struct span relation) {
    const char *option = memmem(relation.start, relation.size, "-C ", 3);
    if (!option || option == relation.start || !strchr(" :", option[-1]))
        return;
    struct span rest = span_trim(span_between(option + 3, span_end(relation))),
                text = span_take(&rest, ' ');
    double count = 0;
    if (!number_parse(text.start, text.size, '.', &count) || fabs(count) < 2 ||
        fabs(count) >= (double)table->names.size)
        return;
    for (size_t i = 0; i < (size_t)fabs(count); i++)
        BUFFER_PUSH(&table->label_columns, size_t,
                    count > 0 ? i : table->names.size - (size_t)-count + i);
}

static percep_status take_label(struct xml *xml, const char *name, const char **attributes,
                                percep_error *error) {
    struct table *table = xml->context;
    if (strcmp(name, "label") != 0)
        return PERCEP_OK;
    const size_t column = dictionary_find(&table->names, xml_attribute(attributes, "name"));
    BUFFER_PUSH(&table->label_columns, size_t, column);
    return column == NONE ? fail(error, PERCEP_BAD_DATA, "the label is no attribute") : PERCEP_OK;
}

/* A file that is not a list of these attributes is about something else. */
static percep_status read_mulan(struct table *table, FILE *file, percep_error *error) {
    struct xml xml = {.steps = &(struct xml_steps){take_label, nullptr}, .context = table};
    percep_status status = PERCEP_OK;
    for (bool last = false; status == PERCEP_OK && !last;) {
        char bytes[4096];
        const size_t size = fread(bytes, 1, sizeof bytes, file);
        last = size < sizeof bytes;
        status = xml_parse(&xml, (struct span){bytes, size}, last, error);
    }
    xml_free(&xml);
    if (status != PERCEP_OK)
        table->label_columns.size = 0;
    return status == PERCEP_BAD_DATA ? PERCEP_OK : status;
}

/* The labels of yeast-train.arff.gz are in yeast-train.xml or yeast.xml. */
static percep_status take_mulan(struct table *table, const char *path, percep_error *error) {
    struct buffer name = {};
    percep_status status = PERCEP_OK;
    for (size_t end = strlen(path);
         status == PERCEP_OK && !table->label_columns.size && end && path[end] != '/'; end--) {
        if (!path[end] || !strchr(".-_", path[end]))
            continue;
        name.size = 0;
        buffer_print(&name, "%.*s.xml", (int)end, path);
        FILE *file = fopen(buffer_string(&name), "rbe");
        status = file ? read_mulan(table, file, error) : need_memory(!name.failed, error);
        if (file)
            (void)fclose(file);
    }
    buffer_free(&name);
    return status;
}

/* Mulan puts the labels last, after inputs of another type or under names that begin alike. */
static void doubt_one_label(const struct source *source, const char *binary) {
    enum { LEAST_LABELS = 3, STEM = 4 };
    const struct dictionary *names = &source->table.names;
    const size_t last = names->size - 1;
    size_t run = 0, alike = 0;
    while (run <= last && binary[last - run])
        run++;
    while (alike < run &&
           !strncmp(dictionary_name(names, last - alike), dictionary_name(names, last), STEM))
        alike++;
    const size_t count = alike >= LEAST_LABELS || run > last ? alike : run;
    if (count >= LEAST_LABELS && count <= last &&
        !span_among(dictionary_span(names, last), "class|label|target"))
        warn_user(&source->request->options->listener,
                  "only one attribute is taken as the label, but the last %zu are all 0 or 1; if a "
                  "row has several labels, use --label %zu-%zu",
                  count, names->size - count + 1, names->size);
}

percep_status find_label_attributes(struct source *source, struct span relation, const char *binary,
                                    percep_error *error) {
    const struct request *request = source->request;
    struct table *table = &source->table;
    if (request_has_schema(request) || request->options->label || request->labels_outside)
        return PERCEP_OK;
    take_meka(table, relation);
    TRY(take_mulan(table, request->paths[0], error));
    if (!table->label_columns.size)
        doubt_one_label(source, binary);
    return need_memory(!table->label_columns.failed, error);
}
