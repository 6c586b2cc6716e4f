#include "codegen/export.h"

#include "codegen/code.h"
#include "codegen/fixed.h"
#include "codegen/floats.h"
#include "codegen/learn.h"
#include "codegen/signal.h"
#include "codegen/tables.h"
#include "model/kernel.h"

enum { AVR_NEAR_BYTES = 63 << 10 };

/* An integer header that differs from the library on more rows than this gets a warning. */
static const double tolerated_share = 0.005;

static percep_status check_request(const percep_model *model, const percep_network *network,
                                   const percep_options *options, percep_error *error) {
    if (options->learn && options->to == EXPORT_C_INT)
        return fail(error, PERCEP_BAD_USAGE, "--learn needs floating point; use --to c");
    if (options->learn && (!model->kind->linear || network->piece_count || network->cross_count))
        return fail(
            error, PERCEP_BAD_USAGE,
            "--learn applies only to models without hidden layers, curves, crosses or a kernel");
    if (options->to == EXPORT_C_INT && network->cross_count)
        return fail(error, PERCEP_BAD_USAGE,
                    "the products of crosses need floating point; use --to c");
    if (options->to == EXPORT_C_INT && network->kernel.count)
        return fail(error, PERCEP_BAD_USAGE,
                    "a kernel's large weights cancel each other, which 16 bits cannot follow; use "
                    "--to c, or train with --curves or --hidden");
    for (size_t j = 0; options->to == EXPORT_C_INT && j < network->input_count; j++)
        if (network->inputs[j].levels > FIXED_LIMIT)
            return fail(error, PERCEP_BAD_MODEL,
                        "column '%s' has more categories than an int16_t can number; use --to c",
                        network->inputs[j].name);
    return PERCEP_OK;
}

static percep_status refuse_reading_options(const percep_options *options, percep_error *error) {
    for (size_t i = 0; options->task == PERCEP_EXPORT && i < option_count; i++) {
        const percep_option *option = &option_table[i].about;
        if (options->given[i] && option->tasks != PERCEP_EXPORT &&
            !span_among(span_of(option->name), "json|to"))
            return fail(error, PERCEP_BAD_USAGE, "--%s applies only with --check", option->name);
    }
    return PERCEP_OK;
}

static void choose_types(struct writer *writer) {
    const struct plan *plan = writer->plan;
    const bool fixed = plan_is_fixed(plan);
    const struct storage *real = writer->learns ? &changing_storage : &float_storage;
    writer->input = fixed ? &short_storage : plan->wide ? &double_storage : &float_storage;
    writer->weight = fixed ? &short_storage : real;
    writer->bias = fixed ? &long_storage : real;
    writer->count = plan->network->layers[0].rows > INT16_MAX ? &long_storage : &short_storage;
    writer->sum_type = writer->bias->type;
    writer->feature_type = writer->weight->type;
    writer->shifts_by_fill = true;
    for (size_t j = 0; j < plan->network->input_count; j++) {
        writer->has_categories |= plan->network->inputs[j].levels > 0;
        writer->has_numbers |= !plan->network->inputs[j].levels;
        writer->shifts_by_fill &= plan->network->inputs[j].shift == plan->network->inputs[j].fill;
    }
}

static void write_function_list(struct writer *writer) {
    const percep_network *network = writer->plan->network;
    const char *input = writer->input->type;
    emit(writer,
         " * int $_predict(const %s *inputs)\n"
         " *     The index of the predicted class.\n"
         " * const char *$_label(int class_index)\n"
         " *     Its name, or NULL if there is no such class.\n"
         " * void $_scores(const %s *inputs, %s *scores)\n",
         input, input, writer->sum_type);
    if (plan_scores(writer->plan) == 1)
        emit(writer, " *     Writes one score; 0 or more means class %zu.\n", network->positive);
    else
        emit(writer, " *     Writes a score for each class; the first of the largest wins.\n");
    if (!plan_is_fixed(writer->plan) && network->slope > 0)
        emit(writer,
             " * void $_probabilities(const %s *inputs, float *probabilities)\n"
             " *     Writes a probability for each class.\n",
             input);
    if (writer->learns)
        emit(writer,
             " * int $_learn(const %s *inputs, int class_index)\n"
             " *     Learns from one row. Returns 1 if the weights moved, 0 if not, and -1 for a\n"
             " *     bad class or an infinite input. This header defines the weights, as\n"
             " *     $_weights1 and $_bias1, so include it in one source file only.\n",
             input);
    if (writer->check->samples)
        emit(writer,
             " * int $_self_test(void)\n"
             " *     How many of %zu built-in rows get the wrong class: 0 if all is well.\n",
             writer->check->samples);
}

static void write_opening(struct writer *writer, const percep_model *model) {
    const struct plan *plan = writer->plan;
    emit(writer, "/* $: a %s, exported by Percep " PERCEP_VERSION ".\n *\n", model->kind->title);
    write_function_list(writer);
    emit(writer, " *\n * `inputs` holds @_INPUTS values, at the positions named below.\n");
    if (plan_is_fixed(plan))
        emit(writer, " * Pass a number as round((value - offset) * scale), clipped to -32767 to "
                     "32767.\n * The offset is 0 unless one is stated. No input can overflow a "
                     "sum.\n");
    else
        emit(writer, " * Numbers are in the units of the training data.\n");
    if (model->encoder.schema.indexed)
        emit(writer, " * A feature that a sparse row leaves out is 0, not missing.\n");
    emit(writer, " * A missing value is @_MISSING.\n */\n"
                 "#ifndef @_PERCEP_H\n#define @_PERCEP_H\n\n");
    if (plan_is_fixed(plan))
        emit(writer, "#include <stddef.h>\n#include <stdint.h>\n\n"
                     "#if -1 >> 1 != -1\n"
                     "#error \"$ needs a right shift that keeps the sign\"\n"
                     "#endif\n\n");
    else
        emit(writer, "#include <math.h>\n#include <stdint.h>\n#include <string.h>\n\n");
    if (plan->wide)
        emit(writer, "#include <float.h>\n#if DBL_MANT_DIG < 53\n"
                     "#error \"the inputs of $ need 64-bit doubles; export with --to c-int\"\n"
                     "#endif\n\n");
}

static bool finish_summary(const struct writer *writer) {
    struct export_summary *summary = writer->summary;
    const percep_network *network = writer->plan->network;
    memcpy(summary->name, writer->name.text, sizeof summary->name - 1);
    summary->integers = plan_is_fixed(writer->plan);
    summary->input_type = writer->input->type;
    summary->inputs = network->input_count;
    for (size_t i = 0; i < network->depth; i++)
        summary->stack_bytes += network->layers[i].outputs * writer->bias->size;
    summary->rows = writer->check->rows;
    summary->differences = writer->check->differences;
    summary->clipped = writer->check->clipped;
    summary->self_test_rows = writer->check->samples;
    return !summary->macros.failed && !summary->text.failed;
}

static void give_notices(const struct writer *writer, const percep_listener *listener) {
    const struct plan_check *check = writer->check;
    size_t offsets = 0;
    for (size_t j = 0; plan_is_fixed(writer->plan) && j < writer->plan->network->input_count; j++)
        offsets += writer->plan->network->inputs[j].shift != 0;
    if (offsets)
        notify(listener, "take the offset that the header states off %zu input%s before scaling",
               offsets, plural(offsets));
    if (writer->plan->wide)
        notify(listener, "the header takes doubles, as floats cannot hold some column's values");
    if ((double)check->differences > tolerated_share * (double)check->rows)
        warn_user(listener,
                  plan_is_fixed(writer->plan)
                      ? "the header and the library differ on %zu of %zu rows; --to c is more exact"
                      : "the header and the library differ on %zu of %zu rows",
                  check->differences, check->rows);
    if (check->rows && !check->samples)
        warn_user(listener, "no row is far enough from a tie for a self-test");
}

static percep_status make_plan(const percep_model *model, const percep_data *check,
                               const percep_options *options, struct plan *plan,
                               percep_error *error) {
    TRY(network_of(model, "exported C", &plan->network, error));
    TRY(check_request(model, plan->network, options, error));
    if (!check)
        TRY(refuse_reading_options(options, error));
    TRY(plan_start(plan, error));
    if (options->to != EXPORT_C_INT)
        return plan_use_floats(plan, options->learn, error);
    if (model->encoder.transformers[TRANSFORM_numbers]->slots &&
        model->settings.scale == SCALE_NONE)
        return fail(error, PERCEP_BAD_USAGE,
                    "integers need the size of each input, which sparse data with --scale none "
                    "does not record; use --to c, or train with --scale auto");
    network_break_ties(model, 2.0 / FIXED_LIMIT, plan->network);
    return plan_use_integers(plan, error);
}

static percep_status write_header(struct writer *writer, const percep_model *model,
                                  const percep_options *options, percep_error *error) {
    TRY(need_memory(dictionary_add_all(&writer->summary->classes, model_classes(model)), error));
    writer_name(writer, options->name ? options->name : "model");
    choose_types(writer);
    write_opening(writer, model);
    write_constants(writer);
    write_tables(writer);
    write_prediction(writer);
    write_labels(writer);
    if (writer->learns)
        TRY(write_learning(writer, model, error));
    if (writer->check->samples)
        write_self_test(writer);
    /* The rest of the program's tables and the vectors share that flash. */
    if (writer->summary->flash_bytes + writer->summary->self_test_bytes > AVR_NEAR_BYTES)
        emit(writer, "\n#ifdef __AVR__\n#error \"the tables of $ pass the first 64 KB of flash, "
                     "which is all that an AVR reads directly\"\n#endif\n");
    if (holds_training_rows(model))
        warn_user(&options->listener, "the header holds training rows, as the kernel's landmarks");
    emit(writer, "\n#endif\n");
    TRY(need_memory(!writer->out.failed && finish_summary(writer), error));
    give_notices(writer, &options->listener);
    return PERCEP_OK;
}

static percep_status write_signals(struct writer *writer, const percep_model *model,
                                   const percep_data *check, const percep_options *options,
                                   percep_error *error) {
    if (check)
        return fail(error, PERCEP_BAD_USAGE,
                    "--check is for models of columns; with signals, compare the header with "
                    "`percep predict`");
    TRY(need_memory(dictionary_add_all(&writer->summary->classes, model_classes(model)), error));
    writer_name(writer, options->name ? options->name : "model");
    memcpy(writer->summary->name, writer->name.text, sizeof writer->summary->name - 1);
    return write_signal_model(writer, model, options, error);
}

percep_status export_c(const percep_model *model, const percep_data *check,
                       const percep_options *options, percep_bytes *header,
                       struct export_summary *summary, percep_error *error) {
    percep_options defaults;
    options = options_or_default(options, &defaults);
    *header = (percep_bytes){};
    *summary = (struct export_summary){};
    struct plan plan = {};
    struct plan_check found = {};
    struct writer writer = {&plan, &found, summary, .learns = options->learn};
    percep_status status = model->settings.signal
                               ? write_signals(&writer, model, check, options, error)
                               : make_plan(model, check, options, &plan, error);
    if (status == PERCEP_OK && check)
        status = plan_compare(&plan, model, check, options, &found, error);
    if (status == PERCEP_OK && plan.network)
        status = write_header(&writer, model, options, error);
    if (status == PERCEP_OK)
        status = buffer_release(&writer.out, header, error);
    buffer_free(&writer.out);
    dictionary_free(&writer.taken);
    free(found.sample_inputs);
    plan_free(&plan);
    return status;
}
