#include "codegen/tables.h"

#include <math.h>
#include <stdio.h>

enum { LINE_COLUMNS = 96 };

/* A whole number where that is short, and fits in a long. */
static struct number_text constant(double value) {
    return fabs(value) <= INT32_MAX ? number_format(value) : literal(&double_storage, value);
}

static void write_input_remark(struct writer *writer, const percep_input *input,
                               const char *level) {
    if (input->name)
        write_remark(writer, input->name, level);
    else
        emit(writer, " /* feature %zu%s */\n", input->index, level ? " is missing" : "");
}

static void list_macro(struct writer *writer, struct export_macro entry, const char *name,
                       const struct identifier *macro) {
    struct buffer *text = &writer->summary->text;
    entry.name = text->size;
    entry.macro = entry.name + strlen(name) + 1;
    buffer_print(text, "%s%c%s_%s%c", name, '\0', writer->capitals.text, macro->text, '\0');
    buffer_add(&writer->summary->macros, &entry, sizeof entry);
}

static void write_input(struct writer *writer, size_t position) {
    const percep_input *input = &writer->plan->network->inputs[position];
    const char *const *levels = writer->plan->network->levels + input->row;
    const struct number_text index = number_format((double)input->index);
    const char *name = input->name ? input->name : index.text;
    struct identifier macro = fresh_macro(writer, "input", name);
    emit(writer, "#define @_%s %zu", macro.text, position);
    write_input_remark(writer, input, nullptr);
    list_macro(writer,
               (struct export_macro){.kind = input->levels ? MACRO_CATEGORY : MACRO_NUMBER,
                                     .scale = input->scale,
                                     .offset = input->shift},
               name, &macro);
    for (size_t level = 0; level < input->levels && levels[level]; level++) {
        macro = fresh_macro(writer, name, levels[level]);
        emit(writer, "#define   @_%s %zu", macro.text, level);
        write_remark(writer, levels[level], nullptr);
        list_macro(writer, (struct export_macro){.kind = MACRO_LEVEL}, levels[level], &macro);
    }
    if (!input->levels && plan_is_fixed(writer->plan)) {
        emit(writer, "#define   @_%s %s\n", fresh_macro(writer, "scale", name).text,
             constant(input->scale).text);
        if (input->shift != 0)
            emit(writer, "#define   @_%s (%s)\n", fresh_macro(writer, "offset", name).text,
                 constant(input->shift).text);
    }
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
        for (size_t j = 0; j < plan->network->input_count; j++) {
            const percep_input *input = &plan->network->inputs[j];
            double scale = input->levels ? 1 : input->scale;
            write_item(writer, constant(offsets ? input->shift : scale).text, " \\");
        }
        emit(writer, " }\n");
    }
    emit(writer,
         "/* Scales, rounds and clips; NaN is missing. On a constant, the compiler does it. */\n"
         "#define @_TO_FIXED(value, scale) ((int16_t)( \\\n"
         "    !(1.0 * (value) <= 0 || 1.0 * (value) > 0) ? @_MISSING : \\\n"
         "    1.0 * (value) * (scale) >= 32767 ? 32767 : \\\n"
         "    1.0 * (value) * (scale) <= -32767 ? -32767 : \\\n"
         "    1.0 * (value) * (scale) + ((value) < 0 ? -0.5 : 0.5)))\n");
}

void write_constants(struct writer *writer) {
    const struct plan *plan = writer->plan;
    const struct dictionary *classes = &writer->summary->classes;
    emit(writer, "#define @_INPUTS %zu\n#define @_CLASSES %zu\n#define @_SCORES %zu\n",
         plan->network->input_count, classes->size, plan_scores(plan));
    emit(writer, "#define @_TERMS %zu /* the inputs, and the features made from them */\n",
         plan->network->input_count + plan->network->piece_count + plan->network->indicator_count);
    if (plan_is_fixed(plan))
        emit(writer, "#define @_SCORE_SCALE %s /* scores are this many times the library's */\n",
             constant(ldexp(1, plan->shifts[plan->network->depth - 1].exponent)).text);
    emit(writer, "#define @_MISSING %s\n", plan_is_fixed(plan) ? "(-32767 - 1)" : "NAN");
    if (writer->has_categories)
        emit(writer, "#define @_UNKNOWN (-1) /* a category that training did not see */\n");
    emit(writer, "\n");
    for (size_t k = 0; k < classes->size; k++) {
        emit(writer, "#define @_%s %zu",
             fresh_macro(writer, "class", dictionary_name(classes, k)).text, k);
        write_remark(writer, dictionary_name(classes, k), nullptr);
    }
    emit(writer, "\n/* The position of each input%s%s. */\n",
         writer->has_categories ? ", the values of each category" : "",
         plan_is_fixed(plan) ? ", and the scale of each number" : "");
    for (size_t j = 0; j < plan->network->input_count; j++)
        write_input(writer, j);
    if (plan_is_fixed(plan))
        write_conversion(writer);
}

static void open_table(struct writer *writer, const struct storage *storage, const char *name,
                       size_t count) {
    emit(writer, "%s%s $_%s[%zu]%s = {\n", storage->changes ? "" : "static const ", storage->type,
         name, count, storage->reader[0] ? " @_FLASH" : "");
    writer->summary->flash_bytes += count * storage->size;
    writer->summary->ram_bytes += storage->changes ? count * storage->size : 0;
}

/* Starts a line, and takes as many as the values need. */
static void write_values(struct writer *writer, const struct storage *storage, const double *values,
                         size_t count) {
    emit(writer, "   ");
    for (size_t i = 0; i < count; i++)
        write_item(writer, literal(storage, values[i]).text, "");
}

void write_rows(struct writer *writer, const struct storage *storage, const char *name,
                const double *values, size_t rows, size_t columns) {
    open_table(writer, storage, name, rows * columns);
    for (size_t row = 0; row < rows; row++) {
        write_values(writer, storage, values + row * columns, columns);
        emit(writer, "\n");
    }
    emit(writer, "};\n");
}

static void write_table(struct writer *writer, const struct storage *storage, const char *name,
                        const double *values, size_t count, const char *meaning) {
    emit(writer, "\n/* %s */\n", meaning);
    write_rows(writer, storage, name, values, 1, count);
}

static void write_input_tables(struct writer *writer) {
    const struct plan *plan = writer->plan;
    const size_t inputs = plan->network->input_count;
    double *fill = nullptr;
    if (!NEW(fill, 5 * inputs)) {
        writer->out.failed = true;
        return;
    }
    double *shift = fill + inputs, *scale = shift + inputs, *levels = scale + inputs,
           *row = levels + inputs;
    for (size_t j = 0; j < inputs; j++) {
        const percep_input *input = &plan->network->inputs[j];
        fill[j] = plan_passed(plan, input, input->fill);
        shift[j] = input->shift;
        scale[j] = input->scale;
        levels[j] = (double)input->levels;
        row[j] = (double)input->row;
    }
    if (writer->has_numbers)
        write_table(writer, writer->input, "fill", fill, inputs,
                    "What stands in for a missing number.");
    if (plan->form == FORM_SCALED && writer->has_numbers) {
        if (!writer->shifts_by_fill)
            write_table(writer, writer->input, "shift", shift, inputs,
                        "What is taken off each number.");
        write_table(writer, writer->input, "scale", scale, inputs,
                    "What multiplies each number, once shifted.");
    }
    if (writer->has_categories) {
        write_table(writer, writer->count, "levels", levels, inputs,
                    "How many values each category has; 0 marks a number.");
        write_table(writer, writer->count, "first_row", row, inputs,
                    "Where the rows of each input start in the first layer.");
    }
    for (size_t i = 0; i < plan->network->indicator_count; i++)
        row[i] = (double)plan->network->indicators[i];
    if (plan->network->indicator_count)
        write_table(writer, writer->count, "indicated", row, plan->network->indicator_count,
                    "The inputs for which being missing has weights of its own.");
    free(fill);
}

static void write_pieces(struct writer *writer) {
    const percep_network *network = writer->plan->network;
    const size_t count = network->piece_count;
    double *values = nullptr;
    if (!NEW(values, 3 * count)) {
        writer->out.failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const percep_piece *piece = &network->pieces[i];
        values[i] = (double)piece->input;
        values[count + i] = plan_passed(writer->plan, &network->inputs[piece->input], piece->low);
        values[2 * count + i] =
            plan_passed(writer->plan, &network->inputs[piece->input], piece->high);
    }
    write_table(writer, writer->count, "piece_input", values, count,
                "The input of each piece of a curve.");
    write_table(writer, writer->input, "piece_low", values + count, count,
                "Where each piece starts to climb.");
    write_table(writer, writer->input, "piece_high", values + 2 * count, count,
                "Where it levels off.");
    free(values);
}

static void write_layer(struct writer *writer, size_t index) {
    const percep_network *network = writer->plan->network;
    const percep_layer *layer = &network->layers[index];
    char name[32];
    emit(writer, "\n/* Layer %zu: a row of %zu weight%s for each %s. */\n", index + 1,
         layer->outputs, plural(layer->outputs), index ? "unit of the layer before" : "feature");
    (void)snprintf(name, sizeof name, "weights%zu", index + 1);
    if (index) {
        write_rows(writer, writer->weight, name, layer->weights, layer->rows, layer->outputs);
    } else {
        open_table(writer, writer->weight, name, layer->rows * layer->outputs);
        const percep_input *input = network->inputs;
        for (size_t row = 0; row < layer->rows; row++) {
            if (row >= first_indicator_row(network))
                input = &network->inputs[network->indicators[row - first_indicator_row(network)]];
            else if (row >= first_piece_row(network))
                input = &network->inputs[network->pieces[row - first_piece_row(network)].input];
            else
                input += row == input->row + input_rows(input);
            write_values(writer, writer->weight, layer->weights + row * layer->outputs,
                         layer->outputs);
            write_input_remark(writer, input, network->levels[row]);
        }
        emit(writer, "};\n");
    }
    (void)snprintf(name, sizeof name, "bias%zu", index + 1);
    write_rows(writer, writer->bias, name, layer->bias, 1, layer->outputs);
}

void write_tables(struct writer *writer) {
    const struct plan *plan = writer->plan;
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
    write_input_tables(writer);
    if (plan->network->piece_count)
        write_pieces(writer);
    if (plan->has_curve)
        write_table(writer, &short_storage, "curve", plan->curve, TANH_STEPS + 1,
                    "32768 tanh(i / 32).");
    for (size_t i = 0; i < plan->network->depth; i++)
        write_layer(writer, i);
}
