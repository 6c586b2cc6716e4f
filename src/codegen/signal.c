#include "codegen/signal.h"

#include "codegen/code.h"
#include "codegen/signal_source.h"
#include "codegen/tables.h"
#include "encode/signal.h"

enum { GROUP_ITEMS = 6, FILTER_ITEMS = 3, FRACTION_BITS = 16, FEATURE_BITS = 8, SCALE_BITS = 28 };

struct job {
    struct writer *writer;
    const percep_model *model;
    const struct signal_encoder *signals;
    bool fixed;
    struct buffer values;
};

static void add(struct job *job, double value) {
    BUFFER_PUSH(&job->values, double, value);
}

/* Writes the values that were added, and forgets them. */
static void flush(struct job *job, const struct storage *storage, const char *name, size_t columns,
                  const char *meaning) {
    emit(job->writer, "\n/* %s */\n", meaning);
    job->writer->out.failed |= job->values.failed;
    if (!job->values.failed)
        write_rows(job->writer, storage, name, (const double *)job->values.bytes,
                   job->values.size / sizeof(double) / MAX(columns, 1), columns);
    job->values.size = 0;
}

static void write_filters(struct job *job) {
    const struct filter_bank *bank = &job->signals->bank;
    size_t filters = 0;
    for (const struct filter_group *group = bank->groups; group < bank->groups + bank->group_count;
         filters += (size_t)group++->filters) {
        const int32_t items[GROUP_ITEMS] = {group->filters,   group->dilation,
                                            group->smoothing, group->differenced,
                                            group->padded,    group->channel_count};
        for (size_t i = 0; i < GROUP_ITEMS; i++)
            add(job, items[i]);
    }
    flush(job, &long_storage, "groups", GROUP_ITEMS,
          "Filters, dilation, smoothing, whether differenced, whether padded, and channels.");
    for (size_t g = 0; g < bank->group_count; g++)
        for (int32_t c = 0; c < bank->groups[g].channel_count; c++)
            add(job, bank->groups[g].signs[c] * (bank->groups[g].channels[c] + 1));
    flush(job, &long_storage, "channels", job->values.size / sizeof(double),
          "The channels of each group in turn, from 1, with their signs.");
    for (size_t f = 0; f < filters; f++)
        add(job, bank->filters[f].taps[0] | bank->filters[f].taps[1] << 4 |
                     bank->filters[f].taps[2] << 8);
    flush(job, &short_storage, "taps", filters,
          "The three heavy taps of each filter, in four bits each.");
    for (size_t i = 0; i < filters * FILTER_ITEMS; i++) {
        const struct filter *filter = &bank->filters[i / FILTER_ITEMS];
        add(job, filter->thresholds[i % FILTER_ITEMS]);
    }
    flush(job, &long_storage, "thresholds", FILTER_ITEMS, "Three for each filter.");
    for (size_t j = 0; j < bank->feature_count; j++)
        add(job, bank->features[j]);
    flush(job, &short_storage, "features", bank->feature_count,
          "Each is 7 times its filter, plus its statistic.");
}

/* With integers a share has FRACTION_BITS, and a standardised feature FEATURE_BITS. */
static void write_scaling(struct job *job) {
    const struct filter_bank *bank = &job->signals->bank;
    const struct storage *storage = job->fixed ? &long_storage : &float_storage;
    for (size_t j = 0; j < bank->feature_count; j++) {
        const int bits =
            bank->features[j] % STATISTIC_COUNT == STATISTIC_LARGEST ? 0 : FRACTION_BITS;
        add(job, job->fixed ? round(ldexp(bank->shift[j], bits)) : bank->shift[j]);
        add(job, job->fixed ? fmin(round(ldexp(bank->scale[j], SCALE_BITS - bits)), INT32_MAX)
                            : bank->scale[j]);
    }
    flush(job, storage, "scaling", 2,
          "What is taken off each feature, and what then multiplies it.");
}

static void write_weights(struct job *job) {
    const percep_model *model = job->model;
    const struct layer *layer = model->layers;
    const size_t count = model->encoder.columns * layer->outputs;
    double peak = 1e-30;
    for (size_t i = 0; i < count; i++) {
        const double weight =
            real_get(layer->weights, model_real_size(model),
                     layer_dense_at(layer, i % layer->outputs, i / layer->outputs));
        peak = fmax(peak, fabs(weight));
        add(job, weight);
    }
    for (size_t k = 0; k < layer->outputs; k++)
        peak = fmax(peak, fabs(layer->bias[k] - model->decision.threshold) / 128);
    const double scale = job->fixed ? ldexp(1, 13 - ilogb(peak)) : 1;
    for (size_t i = 0; job->fixed && !job->values.failed && i < count; i++)
        ((double *)job->values.bytes)[i] = round(((double *)job->values.bytes)[i] * scale);
    flush(job, job->fixed ? &short_storage : &float_storage, "weights", layer->outputs,
          "A row for each feature.");
    for (size_t k = 0; k < layer->outputs; k++) {
        const double bias = layer->bias[k] - model->decision.threshold;
        add(job, job->fixed ? round(ldexp(bias * scale, FEATURE_BITS)) : bias);
    }
    flush(job, job->fixed ? &long_storage : &float_storage, "bias", layer->outputs,
          "One for each score.");
    if (job->fixed)
        emit(job->writer,
             "#define @_SCORE_SCALE %s /* scores are this many times the library's */\n",
             literal(&double_storage, ldexp(scale, FEATURE_BITS)).text);
}

static percep_status write_grids(struct job *job, percep_error *error) {
    struct writer *writer = job->writer;
    for (size_t c = 0; c < job->signals->bank.channels; c++) {
        const struct channel_grid *grid = &job->signals->grids[c];
        if (!job->fixed && grid_is_wide(grid))
            return fail(error, PERCEP_BAD_MODEL,
                        "floats cannot hold the values of channel %zu; use --to c-int", c + 1);
        emit(writer, "#define @_SCALE_%zu %s\n#define @_OFFSET_%zu (%s)\n", c,
             literal(&double_storage, grid->scale).text, c,
             literal(&double_storage, grid->centre).text);
        add(job, grid->scale);
        add(job, grid->centre);
    }
    if (job->fixed)
        job->values.size = 0;
    else
        flush(job, &float_storage, "grids", 2, "The scale and offset of each channel.");
    return PERCEP_OK;
}

static void write_opening(const struct job *job) {
    struct writer *writer = job->writer;
    const struct saved_shape *shape = &job->signals->shape;
    emit(writer,
         "/* $: a perceptron on signals, exported by Percep " PERCEP_VERSION ".\n *\n"
         " *   int $_predict(const %s *samples, size_t length)\n"
         " *       The index of the predicted class, or -1 if `length` is 0 or over "
         "@_MOST_SAMPLES.\n"
         " *   int $_scores(const %s *samples, size_t length, %s *scores)\n"
         " *       Writes @_SCORES scores, and returns 0 or that -1.\n"
         " *   const char *$_label(int class_index)\n *\n"
         " * `samples` has `length` values for each of @_CHANNELS, a channel after another, with "
         "no gaps.\n%s */\n"
         "#ifndef @_PERCEP_H\n#define @_PERCEP_H\n\n%s#include <stddef.h>\n#include <stdint.h>\n\n"
         "#if -1 >> 1 != -1 || defined(__AVR__)\n#error \"$ needs a 32-bit processor whose right "
         "shift keeps the sign\"\n#endif\n\n"
         "#define @_FLASH\n#define @_CHANNELS %u\n#define @_CLASSES %zu\n#define @_SCORES "
         "%zu\n#define @_POSITIVE %zu\n"
         "#define @_GROUPS %zu\n#define @_FEATURES %zu\n"
         "#ifndef @_MOST_SAMPLES\n#define @_MOST_SAMPLES %u\n#endif\n",
         writer->summary->input_type, writer->summary->input_type, job->fixed ? "int64_t" : "float",
         job->fixed ? " * Pass a value of channel c as round(value * @_SCALE_c - @_OFFSET_c).\n"
                    : "",
         job->fixed ? "" : "#include <math.h>\n", shape->channels, percep_model_classes(job->model),
         percep_model_scores(job->model), job->model->positive, job->signals->bank.group_count,
         job->signals->bank.feature_count, shape->longest);
}

percep_status write_signal_model(struct writer *writer, const percep_model *model,
                                 const percep_options *options, percep_error *error) {
    if (!model->kind->linear || options->learn)
        return fail(error, PERCEP_BAD_USAGE,
                    "a model of signals exports without hidden layers and without --learn");
    struct job job = {writer, model, signals_of(&model->encoder),
                      .fixed = options->to == EXPORT_C_INT};
    struct export_summary *summary = writer->summary;
    summary->integers = job.fixed;
    summary->signals = true;
    summary->input_type = job.fixed ? "int32_t" : "float";
    summary->inputs = (size_t)job.signals->shape.channels * job.signals->shape.longest;
    summary->stack_bytes = job.signals->shape.longest * (sizeof(int32_t) + 1);
    write_opening(&job);
    const percep_status status = write_grids(&job, error);
    write_filters(&job);
    write_scaling(&job);
    write_weights(&job);
    buffer_free(&job.values);
    write_signal_source(writer, job.fixed);
    write_labels(writer);
    emit(writer, "\n#endif\n");
    return status;
}
