#include "codegen/code.h"

#include "codegen/crosses.h"
#include "codegen/kernel.h"
#include "codegen/tables.h"

/* The longest string literal that C99 promises. */
enum { MOST_LITERAL_BYTES = 4095 };

static void write_missing(struct writer *writer) {
    const bool wide = writer->plan->wide;
    emit(writer,
         "\n/* Looks at the bits: that needs no floating-point unit, and survives -ffast-math. */\n"
         "static inline int $_is_missing(const %s *input) {\n"
         "    uint%d_t bits;\n"
         "    memcpy(&bits, input, sizeof bits);\n"
         "    return bits << 1 > %s;\n"
         "}\n",
         writer->input->type, wide ? 64 : 32, wide ? "0xFFE0000000000000u" : "0xFF000000u");
}

static void write_number(struct writer *writer, const char *indent) {
    const char *read = writer->input->reader;
    const enum form form = writer->plan->form;
    if (form == FORM_FIXED) {
        emit(writer, "%sreturn inputs[j] == @_MISSING ? %s($_fill[j]) : inputs[j];\n", indent,
             read);
    } else if (form == FORM_RAW) {
        emit(writer, "%sreturn $_is_missing(inputs + j) ? %s($_fill[j]) : inputs[j];\n", indent,
             read);
    } else if (form == FORM_CENTRED) {
        emit(writer, "%sreturn $_is_missing(inputs + j) ? 0 : inputs[j] - %s($_fill[j]);\n", indent,
             read);
    } else {
        emit(writer, "%sconst %s x = $_is_missing(inputs + j) ? %s($_fill[j]) : inputs[j];\n",
             indent, writer->input->type, read);
        emit(writer, "%sreturn (float)((x - %s($_%s[j])) * %s($_scale[j]));\n", indent, read,
             writer->shifts_by_fill ? "fill" : "shift", read);
    }
}

static void write_indicator(struct writer *writer) {
    const bool fixed = plan_is_fixed(writer->plan);
    const size_t first = writer->plan->network->input_count + writer->plan->network->piece_count;
    emit(writer,
         "    if (j >= %zu) {\n"
         "        *row = j - %zu + %zu;\n"
         "        inputs += %s($_indicated[j - %zu]);\n"
         "        return %s ? %d : 0;\n"
         "    }\n",
         first, first, first_indicator_row(writer->plan->network), writer->count->reader, first,
         fixed ? "*inputs == @_MISSING" : "$_is_missing(inputs)", fixed ? FIXED_ONE : 1);
}

static void write_piece(struct writer *writer) {
    const bool fixed = plan_is_fixed(writer->plan);
    const char *type = writer->input->type, *read = writer->input->reader;
    emit(writer,
         "    if (j >= @_INPUTS) {\n"
         "        const %s low = %s($_piece_low[j - @_INPUTS]), high = %s($_piece_high[j - "
         "@_INPUTS]);\n"
         "        *row = j - @_INPUTS + %zu;\n"
         "        j = (size_t)%s($_piece_input[j - @_INPUTS]);\n"
         "        const %s x = %s ? %s($_fill[j]) : inputs[j];\n"
         "        if (x <= low || x >= high)\n"
         "            return x <= low ? 0 : %d;\n"
         "        return %s;\n"
         "    }\n",
         type, read, read, first_piece_row(writer->plan->network), writer->count->reader, type,
         fixed ? "inputs[j] == @_MISSING" : "$_is_missing(inputs + j)", read, fixed ? FIXED_ONE : 1,
         fixed ? "(int16_t)(((int32_t)x - low) * 16384 / ((int32_t)high - low))"
               : "(float)((x - low) / (high - low))");
}

static void write_feature(struct writer *writer) {
    const bool fixed = plan_is_fixed(writer->plan);
    emit(writer,
         "\n/* What input j feeds to the first layer, and to which row of its weights. */\n"
         "static inline %s $_feature(const %s *inputs, size_t j, size_t *row) {\n",
         writer->feature_type, writer->input->type);
    if (writer->plan->network->indicator_count)
        write_indicator(writer);
    if (writer->plan->network->piece_count)
        write_piece(writer);
    if (!writer->has_categories) {
        emit(writer, "    *row = j;\n");
        write_number(writer, "    ");
        emit(writer, "}\n");
        return;
    }
    emit(writer,
         "    const %s levels = %s($_levels[j]);\n"
         "    *row = (size_t)%s($_first_row[j]);\n",
         writer->count->type, writer->count->reader, writer->count->reader);
    if (writer->has_numbers) {
        emit(writer, "    if (!levels) {\n");
        write_number(writer, "        ");
        emit(writer, "    }\n");
    }
    emit(writer,
         "    if (%sinputs[j] < 0 || inputs[j] >= %slevels)\n"
         "        return 0;\n"
         "    *row += (%s)inputs[j];\n"
         "    return %d;\n"
         "}\n",
         fixed ? "" : "$_is_missing(inputs + j) || ",
         fixed                ? ""
         : writer->plan->wide ? "(double)"
                              : "(float)",
         fixed ? "uint16_t" : "size_t", fixed ? FIXED_ONE : 1);
}

static void write_add(struct writer *writer) {
    const bool fixed = plan_is_fixed(writer->plan);
    emit(writer, "\n/* Adds x times a row of weights to the sums.%s */\n",
         fixed ? " The shift keeps them within 32 bits." : "");
    emit(writer,
         "static inline void $_add(%s *sums, size_t count, const %s *weights, %s x%s) {\n"
         "    const %s *end = sums + count;\n"
         "    do {\n",
         writer->sum_type, writer->weight->type, writer->feature_type, fixed ? ", int shift" : "",
         writer->sum_type);
    emit(writer, "        *sums += %s%s(*weights) * x%s;\n", fixed ? "((int32_t)" : "",
         writer->weight->reader, fixed ? ") >> shift" : "");
    emit(writer, "        weights++;\n"
                 "    } while (++sums != end);\n"
                 "}\n");
}

static void write_fixed_tanh(struct writer *writer) {
    emit(writer,
         "\n/* 32768 tanh(x / %d). */\n"
         "static inline int16_t $_tanh(int32_t x) {\n"
         "    const int32_t size = x < 0 ? -x : x, step = size >> %d;\n"
         "    int32_t y = 32767;\n"
         "    if (step < %d) {\n"
         "        y = @_READ16($_curve[step]);\n"
         "        y += ((@_READ16($_curve[step + 1]) - y) * (size & %d)) >> %d;\n"
         "    }\n"
         "    return (int16_t)(x < 0 ? -y : y);\n"
         "}\n",
         1 << TANH_INPUT_BITS, TANH_STEP_BITS, TANH_STEPS, (1 << TANH_STEP_BITS) - 1,
         TANH_STEP_BITS);
}

/* Declares x, the output of unit j of a hidden layer, or skips a unit that is off. */
static void write_unit(struct writer *writer, size_t number) {
    const struct plan *plan = writer->plan;
    const int shift = plan->shifts[number - 1].unit;
    if (plan->network->activation == PERCEP_RELU) {
        emit(writer, "        if (sums%zu[j] <= 0)\n            continue;\n", number);
        if (plan_is_fixed(plan))
            emit(writer,
                 "        const int32_t unit = sums%zu[j] >> %d;\n"
                 "        const int16_t x = (int16_t)(unit < 32767 ? unit : 32767);\n",
                 number, shift);
        else
            emit(writer, "        const float x = sums%zu[j];\n", number);
    } else if (plan_is_fixed(plan)) {
        emit(writer, "        const int16_t x = $_tanh(sums%zu[j] >> %d);\n", number, shift);
    } else if (plan->network->activation == PERCEP_TANH) {
        emit(writer, "        const float x = tanhf(sums%zu[j]);\n", number);
    } else {
        emit(writer, "        const float x = 1 / (1 + expf(-sums%zu[j]));\n", number);
    }
}

static void write_pass(struct writer *writer, size_t index) {
    const struct plan *plan = writer->plan;
    const percep_layer *layer = &plan->network->layers[index];
    const bool hidden = index + 1 < plan->network->depth;
    const char *sums = hidden ? "sums" : "scores";
    const struct number_text number =
        hidden ? number_format((double)index + 1) : (struct number_text){""};
    emit(writer, "%s", index ? "\n" : "");
    if (hidden)
        emit(writer, "    %s sums%zu[%zu];\n", writer->sum_type, index + 1, layer->outputs);
    emit(writer,
         "    for (size_t k = 0; k < %zu; k++)\n"
         "        %s%s[k] = %s($_bias%zu[k]);\n",
         layer->outputs, sums, number.text, writer->bias->reader, index + 1);
    if (index) {
        emit(writer, "    for (size_t j = 0; j < %zu; j++) {\n", layer->rows);
        write_unit(writer, index);
    } else {
        emit(writer,
             "    for (size_t j = 0, row; j < @_TERMS; j++) {\n"
             "        const %s x = $_feature(inputs, j, &row);\n",
             writer->feature_type);
    }
    emit(writer, "        $_add(%s%s, %zu, $_weights%zu + %s * %zu, x", sums, number.text,
         layer->outputs, index + 1, index ? "j" : "row", layer->outputs);
    if (plan_is_fixed(plan))
        emit(writer, ", %d", plan->shifts[index].product);
    emit(writer, ");\n    }\n");
}

static void write_predict(struct writer *writer) {
    const percep_network *network = writer->plan->network;
    emit(writer,
         "\nstatic inline int $_predict(const %s *inputs) {\n"
         "    %s scores[@_SCORES];\n"
         "    $_scores(inputs, scores);\n",
         writer->input->type, writer->sum_type);
    if (plan_scores(writer->plan) == 1)
        emit(writer, "    return scores[0] >= 0 ? %d : %d;\n}\n", network->positive != 0,
             network->positive == 0);
    else
        emit(writer, "    int best = 0;\n"
                     "    for (int k = 1; k < @_SCORES; k++)\n"
                     "        if (scores[k] > scores[best])\n"
                     "            best = k;\n"
                     "    return best;\n"
                     "}\n");
}

static void write_probabilities(struct writer *writer) {
    const percep_network *network = writer->plan->network;
    const struct number_text slope = literal(&float_storage, network->slope);
    emit(writer,
         "\nstatic inline void $_probabilities(const %s *inputs, float *probabilities) {\n"
         "    $_scores(inputs, probabilities);\n",
         writer->input->type);
    if (plan_scores(writer->plan) == 1)
        emit(writer,
             "    const float odds = %s * probabilities[0] + %s;\n"
             "    probabilities[%d] = 1 / (1 + expf(-odds));\n"
             "    probabilities[%d] = 1 / (1 + expf(odds));\n"
             "}\n",
             slope.text, literal(&float_storage, network->offset).text, network->positive != 0,
             network->positive == 0);
    else
        emit(writer,
             "    float top = probabilities[0], total = 0;\n"
             "    for (int k = 1; k < @_CLASSES; k++)\n"
             "        top = probabilities[k] > top ? probabilities[k] : top;\n"
             "    for (int k = 0; k < @_CLASSES; k++) {\n"
             "        probabilities[k] = expf(%s * (probabilities[k] - top));\n"
             "        total += probabilities[k];\n"
             "    }\n"
             "    for (int k = 0; k < @_CLASSES; k++)\n"
             "        probabilities[k] /= total;\n"
             "}\n",
             slope.text);
}

void write_prediction(struct writer *writer) {
    const struct plan *plan = writer->plan;
    if (!plan_is_fixed(plan))
        write_missing(writer);
    write_feature(writer);
    write_add(writer);
    if (plan->has_curve)
        write_fixed_tanh(writer);
    if (plan->network->kernel.count)
        write_kernel(writer);
    if (plan->network->cross_count)
        write_crosses(writer);
    emit(writer, "\nstatic inline void $_scores(const %s *inputs, %s *scores) {\n",
         writer->input->type, writer->sum_type);
    for (size_t i = 0; i < plan->network->depth; i++)
        write_pass(writer, i);
    emit(writer, "%s%s}\n",
         plan->network->cross_count ? "    $_add_crosses(inputs, scores);\n" : "",
         plan->network->kernel.count ? "    $_add_kernel(inputs, scores);\n" : "");
    write_predict(writer);
    if (!plan_is_fixed(plan) && plan->network->slope > 0)
        write_probabilities(writer);
}

static void write_long_label(struct writer *writer, size_t index, const char *label) {
    emit(writer, "    static const char label%zu[] = {", index);
    for (size_t i = 0; label[i]; i++)
        emit(writer, "%s'\\%03o',", i % 12 ? " " : "\n        ", (unsigned char)label[i]);
    emit(writer, " 0};\n");
}

void write_labels(struct writer *writer) {
    const struct dictionary *classes = &writer->summary->classes;
    emit(writer, "\nstatic inline const char *$_label(int class_index) {\n");
    for (size_t k = 0; k < classes->size; k++)
        if (dictionary_span(classes, k).size > MOST_LITERAL_BYTES)
            write_long_label(writer, k, dictionary_name(classes, k));
    emit(writer, "    static const char *const labels[@_CLASSES] = {\n");
    for (size_t k = 0; k < classes->size; k++) {
        emit(writer, "        ");
        if (dictionary_span(classes, k).size > MOST_LITERAL_BYTES)
            emit(writer, "label%zu", k);
        else
            write_quoted(writer, dictionary_name(classes, k), MOST_LITERAL_BYTES);
        emit(writer, ",\n");
        writer->summary->label_bytes += dictionary_span(classes, k).size + 1 + sizeof(uint32_t);
    }
    emit(writer, "    };\n"
                 "    return class_index >= 0 && class_index < @_CLASSES ? labels[class_index] : "
                 "NULL;\n"
                 "}\n");
}

void write_self_test(struct writer *writer) {
    const struct plan_check *check = writer->check;
    const size_t inputs = writer->plan->network->input_count,
                 model_bytes = writer->summary->flash_bytes;
    emit(writer, "\n/* Made-up rows, and the classes that this header must give them. */\n");
    write_rows(writer, writer->input, "samples", check->sample_inputs, check->samples, inputs);
    write_rows(writer, &short_storage, "sample_classes", check->sample_classes, 1, check->samples);
    emit(writer,
         "\nstatic inline int $_self_test(void) {\n"
         "    int failures = 0;\n"
         "    for (size_t i = 0; i < %zu; i++) {\n"
         "        %s inputs[@_INPUTS];\n"
         "        for (size_t j = 0; j < @_INPUTS; j++)\n"
         "            inputs[j] = %s($_samples[i * @_INPUTS + j]);\n"
         "        failures += $_predict(inputs) != @_READ16($_sample_classes[i]);\n"
         "    }\n"
         "    return failures;\n"
         "}\n",
         check->samples, writer->input->type, writer->input->reader);
    writer->summary->self_test_bytes = writer->summary->flash_bytes - model_bytes;
    writer->summary->flash_bytes = model_bytes;
}
