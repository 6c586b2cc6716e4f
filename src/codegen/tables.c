/* A header's named constants and its tables. */
#include "codegen/writer.h"

#include <math.h>
#include <stdio.h>

enum { LINE_COLUMNS = 96 };

static struct number_text index_name(const struct feature *feature) {
    return number_format((double)feature->input);
}

/* A whole number where that is short, and fits in a long. */
static struct number_text constant(double value) {
    return fabs(value) <= INT32_MAX ? number_format(value) : literal(&double_storage, value);
}

static void write_input_remark(struct writer *writer, const struct feature *feature,
                               const char *level) {
    if (feature->column)
        write_remark(writer, feature->column, level);
    else
        emit(writer, " /* feature %zu */\n", feature->input);
}

static json_t *macro_json(const struct writer *writer, const struct identifier *macro) {
    return json_sprintf("%s_%s", writer->capitals.text, macro->text);
}

static json_t *write_levels(struct writer *writer, const struct plan_input *input) {
    json_t *levels = json_array();
    for (size_t level = 0; level < input->levels && input->feature->level; level++) {
        const struct feature *feature = input->feature + level;
        struct identifier macro = fresh_macro(writer, feature->column, feature->level);
        emit(writer, "#define   @_%s %zu", macro.text, level);
        write_remark(writer, feature->level, NULL);
        json_push(&levels, json_pack("{ss so}", "name", feature->level, "macro",
                                     macro_json(writer, &macro)));
    }
    return levels;
}

static void write_input(struct writer *writer, size_t position) {
    const struct plan_input *input = &writer->plan->inputs[position];
    const struct number_text index = index_name(input->feature);
    const char *name = input->feature->column ? input->feature->column : index.text;
    struct identifier macro = fresh_macro(writer, "input", name);
    json_t *entry = json_pack("{ss so}", "name", name, "macro", macro_json(writer, &macro));
    emit(writer, "#define @_%s %zu", macro.text, position);
    write_input_remark(writer, input->feature, NULL);
    if (input->levels) {
        json_put(&entry, "levels", write_levels(writer, input));
    } else if (plan_is_fixed(writer->plan)) {
        emit(writer, "#define   @_%s %s\n", fresh_macro(writer, "scale", name).text,
             constant(input->scale).text);
        if (input->shift != 0)
            emit(writer, "#define   @_%s (%s)\n", fresh_macro(writer, "offset", name).text,
                 constant(input->shift).text);
        json_put(&entry, "scale", json_real(input->scale));
        json_put(&entry, "offset", json_real(input->shift));
    }
    json_push(&writer->inputs, entry);
}

/* Goes on to a new line if this one is full. */
static void write_item(struct writer *writer, const char *item, const char *line_end) {
    size_t used = 0;
    while (used < writer->out.size && writer->out.bytes[writer->out.size - 1 - used] != '\n')
        used++;
    if (used + strlen(item) + 2 > LINE_COLUMNS)
        emit(writer, "%s\n   ", line_end);
    emit(writer, " %s,", item);
}

static void write_conversion(struct writer *writer) {
    const struct plan *plan = writer->plan;
    emit(writer, "\n/* The scale and offset of every input, to initialise arrays with. */\n");
    for (int offsets = 0; offsets < 2; offsets++) {
        emit(writer, "#define @_%s { \\\n   ", offsets ? "OFFSETS" : "SCALES");
        for (size_t j = 0; j < plan->input_count; j++) {
            const struct plan_input *input = &plan->inputs[j];
            double scale = input->levels ? 1 : input->scale;
            write_item(writer, constant(offsets ? input->shift : scale).text, " \\");
        }
        emit(writer, " }\n");
    }
    emit(writer,
         "/* Scales, rounds and clips. On a constant, the compiler does the arithmetic. */\n"
         "#define @_TO_FIXED(value, scale) ((int16_t)( \\\n"
         "    1.0 * (value) * (scale) >= 32767 ? 32767 : \\\n"
         "    1.0 * (value) * (scale) <= -32767 ? -32767 : \\\n"
         "    1.0 * (value) * (scale) + ((value) < 0 ? -0.5 : 0.5)))\n");
}

void write_constants(struct writer *writer) {
    const struct plan *plan = writer->plan;
    const percep_model *model = plan->model;
    emit(writer, "#define @_INPUTS %zu\n#define @_CLASSES %zu\n#define @_SCORES %zu\n",
         plan->input_count, percep_model_classes(model), percep_model_scores(model));
    if (plan_is_fixed(plan))
        emit(writer, "#define @_SCORE_SCALE %s /* scores are this many times the library's */\n",
             constant(ldexp(1, plan->layers[plan->depth - 1].exponent)).text);
    emit(writer, "#define @_MISSING %s\n", plan_is_fixed(plan) ? "(-32767 - 1)" : "NAN");
    if (writer->has_categories)
        emit(writer, "#define @_UNKNOWN (-1) /* a category that training did not see */\n");
    emit(writer, "\n");
    for (size_t k = 0; k < percep_model_classes(model); k++) {
        emit(writer, "#define @_%s %zu",
             fresh_macro(writer, "class", percep_model_class(model, k)).text, k);
        write_remark(writer, percep_model_class(model, k), NULL);
    }
    emit(writer, "\n/* The position of each input%s%s. */\n",
         writer->has_categories ? ", the values of each category" : "",
         plan_is_fixed(plan) ? ", and the scale of each number" : "");
    for (size_t j = 0; j < plan->input_count; j++)
        write_input(writer, j);
    if (plan_is_fixed(plan))
        write_conversion(writer);
}

void open_table(struct writer *writer, const struct storage *storage, const char *name,
                size_t count) {
    emit(writer, "%s%s $_%s[%zu]%s = {\n", storage->changes ? "" : "static const ", storage->type,
         name, count, storage->reader[0] ? " @_FLASH" : "");
    writer->table_bytes += count * storage->size;
    writer->changing_bytes += storage->changes ? count * storage->size : 0;
}

void write_values(struct writer *writer, const struct storage *storage, const double *values,
                  size_t count) {
    emit(writer, "   ");
    for (size_t i = 0; i < count; i++)
        write_item(writer, literal(storage, values[i]).text, "");
}

typedef double table_entry(const struct plan *plan, size_t index);

static double fill_entry(const struct plan *plan, size_t j) {
    return plan_passed(plan, &plan->inputs[j], plan->inputs[j].fill);
}

static double shift_entry(const struct plan *plan, size_t j) {
    return plan->inputs[j].shift;
}

static double scale_entry(const struct plan *plan, size_t j) {
    return plan->inputs[j].scale;
}

static double levels_entry(const struct plan *plan, size_t j) {
    return (double)plan->inputs[j].levels;
}

static double row_entry(const struct plan *plan, size_t j) {
    return (double)plan->inputs[j].row;
}

static double tanh_entry(const struct plan *plan, size_t step) {
    return fixed_tanh_entry(step);
}

static void write_table(struct writer *writer, const struct storage *storage, const char *name,
                        table_entry *entry, size_t count, const char *meaning) {
    emit(writer, "\n/* %s */\n", meaning);
    open_table(writer, storage, name, count);
    emit(writer, "   ");
    for (size_t i = 0; i < count; i++)
        write_item(writer, literal(storage, entry(writer->plan, i)).text, "");
    emit(writer, "\n};\n");
}

static void write_layer(struct writer *writer, size_t index) {
    const struct plan_layer *layer = &writer->plan->layers[index];
    const struct feature *features = (const struct feature *)writer->plan->features.bytes;
    char name[32];
    emit(writer, "\n/* Layer %zu: a row of %zu weight%s for each %s. */\n", index + 1,
         layer->outputs, plural(layer->outputs), index ? "unit of the layer before" : "feature");
    (void)snprintf(name, sizeof name, "weights%zu", index + 1);
    open_table(writer, writer->weight, name, layer->rows * layer->outputs);
    for (size_t row = 0; row < layer->rows; row++) {
        write_values(writer, writer->weight, layer->weights + row * layer->outputs, layer->outputs);
        if (index)
            emit(writer, "\n");
        else
            write_input_remark(writer, &features[row], features[row].level);
    }
    emit(writer, "};\n");
    (void)snprintf(name, sizeof name, "bias%zu", index + 1);
    open_table(writer, writer->bias, name, layer->outputs);
    write_values(writer, writer->bias, layer->bias, layer->outputs);
    emit(writer, "\n};\n");
}

void write_tables(struct writer *writer) {
    const struct plan *plan = writer->plan;
    const size_t inputs = plan->input_count;
    emit(writer,
         "\n/* An AVR reads flash with instructions of its own. */\n"
         "#ifdef __AVR__\n"
         "#include <avr/pgmspace.h>\n"
         "#define @_FLASH PROGMEM\n%s"
         "#define @_READ16(entry) ((int16_t)pgm_read_word(&(entry)))\n"
         "#define @_READ32(entry) ((int32_t)pgm_read_dword(&(entry)))\n"
         "#else\n"
         "#define @_FLASH\n%s"
         "#define @_READ16(entry) (entry)\n"
         "#define @_READ32(entry) (entry)\n"
         "#endif\n",
         plan_is_fixed(plan) ? "" : "#define @_READ(entry) pgm_read_float(&(entry))\n",
         plan_is_fixed(plan) ? "" : "#define @_READ(entry) (entry)\n");
    if (writer->has_numbers)
        write_table(writer, writer->input, "fill", fill_entry, inputs,
                    "What stands in for a missing number.");
    if (plan->form == FORM_SCALED && writer->has_numbers) {
        if (!writer->shifts_by_fill)
            write_table(writer, writer->input, "shift", shift_entry, inputs,
                        "What is taken off each number.");
        write_table(writer, writer->input, "scale", scale_entry, inputs,
                    "What multiplies each number, once shifted.");
    }
    if (writer->has_categories) {
        write_table(writer, writer->count, "levels", levels_entry, inputs,
                    "How many values each category has; 0 marks a number.");
        write_table(writer, writer->count, "first_row", row_entry, inputs,
                    "Where the rows of each input start in the first layer.");
    }
    if (plan_is_fixed(plan) && plan->depth > 1 && plan->activation != ACTIVATION_RELU)
        write_table(writer, &short_storage, "curve", tanh_entry, TANH_STEPS + 1,
                    "32768 tanh(i / 32).");
    for (size_t i = 0; i < plan->depth; i++)
        write_layer(writer, i);
}
