/* Which options go together, and the defaults that follow from the rule. */
#include "base/number.h"
#include "base/span.h"
#include "config/options.h"

#include <math.h>

enum { MOST_HIDDEN_UNITS = 65536 };

percep_status settings_hidden(const percep_options *settings, size_t *sizes, size_t *count,
                              percep_error *error) {
    *count = 0;
    for (struct span rest = span_of(settings->hidden ? settings->hidden : ""); rest.size;) {
        struct span item = span_trim(span_take(&rest, ','));
        double size = 0;
        if (*count == MOST_HIDDEN_LAYERS || !number_parse(item.start, item.size, '.', &size) ||
            size < 1 || size > MOST_HIDDEN_UNITS || size != floor(size))
            return fail(
                error, PERCEP_BAD_USAGE,
                "--hidden takes up to %d layer sizes from 1 to %d, such as 128,64, not '%s'",
                MOST_HIDDEN_LAYERS, MOST_HIDDEN_UNITS, settings->hidden);
        sizes[(*count)++] = (size_t)size;
    }
    return PERCEP_OK;
}

static percep_status check_model_kind(const percep_options *options, percep_error *error) {
    size_t sizes[MOST_HIDDEN_LAYERS], count = 0;
    TRY(settings_hidden(options, sizes, &count, error));
    if (options->task == PERCEP_COMPARE) /* It tries both kinds. */
        return PERCEP_OK;
    for (size_t i = 0; i < option_count; i++) {
        const struct option_entry *entry = &option_table[i];
        if (options->given[i] && entry->traits & (count ? OPTION_LINEAR : OPTION_MLP))
            return fail(error, PERCEP_BAD_USAGE, "--%s %s --hidden", entry->about.name,
                        count ? "is for linear models, and does not apply with" : "needs");
    }
    return PERCEP_OK;
}

static const char *contradiction(const percep_options *options) {
    if (options->shuffle && options->no_shuffle)
        return "give --shuffle or --no-shuffle, not both";
    if (options->sensitivity > 0 && options->specificity > 0)
        return "one threshold cannot meet both --sensitivity and --specificity; give one";
    if (options->rule == RULE_CLASSIC && options_given(options, "margin"))
        return "--margin does not apply to --rule classic, which has none";
    if (options->rule == RULE_PA && options->margin == 0)
        return "--rule pa needs a --margin above 0";
    if (options->solver != SOLVER_SGD && options_given(options, "momentum"))
        return "--momentum needs --solver sgd";
    if (options_given(options, "patience") && options->validate == 0 &&
        !options_given(options, "tolerance"))
        return "--patience needs --validate or --tolerance";
    if (options->task == PERCEP_TRAIN && !settings_need_folds(options)) {
        if (options_given(options, "folds"))
            return "in training, --folds needs --calibrate, --sensitivity or --specificity";
        if (options->group && options->validate == 0)
            return "in training, --group needs --validate, --calibrate, --sensitivity or "
                   "--specificity; to leave a column out, use --ignore";
    }
    if (options->communicator.size > 1 && (settings_need_folds(options) || options->hidden))
        return "--mpi trains linear models, without --hidden, --calibrate or a threshold";
    return NULL;
}

percep_status percep_options_check(const percep_options *options, percep_error *error) {
    TRY(check_model_kind(options, error));
    const char *problem = contradiction(options);
    return problem ? fail(error, PERCEP_BAD_USAGE, "%s", problem) : PERCEP_OK;
}

static void take_textbook_defaults(percep_options *settings) {
    settings->margin = 0;
    if (!options_given(settings, "rate"))
        settings->rate = 0.1;
    if (!options_given(settings, "init"))
        settings->init = "random";
    if (!settings->shuffle)
        settings->no_shuffle = true;
    if (!options_given(settings, "scale"))
        settings->scale = SCALE_NONE;
    if (!options_given(settings, "keep"))
        settings->keep = KEEP_LAST;
    if (!options_given(settings, "epochs") && !settings->epochs)
        settings->epochs = 1000;
    if (!options_given(settings, "precision"))
        settings->precision = PRECISION_DOUBLE;
}

percep_status settings_resolve(const percep_options *given, percep_options *settings,
                               percep_error *error) {
    *settings = *options_or_default(given, settings);
    TRY(percep_options_check(settings, error));
    if (settings->rule == RULE_CLASSIC)
        take_textbook_defaults(settings);
    if (settings->rule == RULE_PA && settings->rate == 0)
        settings->rate = 1;
    settings->shuffle = !settings->no_shuffle;
    return PERCEP_OK;
}
