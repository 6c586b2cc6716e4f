#include "learn/settings.h"

#include "model/model.h"
#include "objective/rule.h"
#include "parallel/communicator.h"

static bool suits(const struct model_kind *kind, const struct option_entry *entry) {
    return !(entry->traits & (OPTION_LINEAR | OPTION_MLP) & ~kind->own_options);
}

static percep_status check_model_kind(const percep_options *options, percep_error *error) {
    const struct model_kind *kind = model_kind_of(options);
    size_t sizes[MOST_LAYERS], depth = 0;
    TRY(model_shape(options, 2, sizes, &depth, error));
    /* A comparison tries several kinds. */
    for (size_t i = 0; options->task != PERCEP_COMPARE && i < option_count; i++) {
        const struct option_entry *entry = &option_table[i];
        if (!options->given[i] || suits(kind, entry))
            continue;
        if (entry->traits & OPTION_MLP)
            return fail(error, PERCEP_BAD_USAGE, "--%s needs --hidden", entry->about.name);
        if (options->hidden && span_among(span_of(entry->about.name), "init|steps"))
            return fail(error, PERCEP_BAD_USAGE,
                        "with --hidden, --%s needs --rule delta, the textbook's back-propagation",
                        entry->about.name);
        return fail(error, PERCEP_BAD_USAGE,
                    "--%s is for linear models, and does not apply with --%s", entry->about.name,
                    kind->option);
    }
    return PERCEP_OK;
}

static percep_status check_learner(const percep_options *options, percep_error *error) {
    const bool kernel = options_given(options, "kernel");
    if (options->communicator.size > 1 && (options->curves || options->automatic))
        return fail(error, PERCEP_BAD_USAGE,
                    "--mpi trains linear models, without --curves or --auto");
    if (!kernel && options_given(options, "gamma"))
        return fail(error, PERCEP_BAD_USAGE, "--gamma needs --kernel");
    if (options_given(options, "degree") && (!kernel || options->kernel != KERNEL_POLY))
        return fail(error, PERCEP_BAD_USAGE, "--degree needs --kernel poly");
    if (options->automatic)
        TRY(options_refuse(
            options,
            "curves|cross|hidden|rule|margin|rate|batch|init|no-bias|keep|multiclass|l1|l2|"
            "epochs|more-epochs|validate|tolerance|trace|steps",
            "--auto, which chooses that itself", error));
    if (options->cross)
        TRY(options_refuse(options, "select|steps", "--cross", error));
    if (options->curves)
        TRY(options_refuse(options, "kernel|no-bias|steps", "--curves", error));
    if (!kernel)
        return PERCEP_OK;
    if (options->keep == KEEP_VOTED ||
        (options_textbook(options) && strcmp(options->rule, "classic") != 0))
        return fail(
            error, PERCEP_BAD_USAGE,
            "--kernel takes the rules logistic, margin, pa and classic, without --keep voted");
    if (options_textbook(options))
        TRY(options_refuse(options, "batch|keep|multiclass|l1|l2|class-weight|shuffle|tolerance",
                           "the exact dual perceptron", error));
    return options_refuse(options, "cross|hidden|init|more-epochs|validate|trace|steps", "--kernel",
                          error);
}

percep_status settings_check_target(const percep_options *options, enum target target,
                                    percep_error *error) {
    if (target == TARGET_CLASS)
        return PERCEP_OK;
    const char *what = target == TARGET_SET ? "several labels a row" : "sequences of tokens";
    TRY(options_refuse(options,
                       "auto|kernel|hidden|select|batch|init|multiclass|class-weight|positive|"
                       "calibrate|sensitivity|specificity|steps|predictions|by",
                       what, error));
    TRY(options_refuse(options,
                       target == TARGET_SET ? "margin|rate|validate"
                                            : "curves|cross|signal|no-bias|l1|l2",
                       what, error));
    if (options_given(options, "rule") &&
        !span_among(span_of(options->rule), target == TARGET_SET ? "logistic" : "margin|classic"))
        return fail(error, PERCEP_BAD_USAGE, "--rule %s does not go with %s", options->rule, what);
    if (options->keep == KEEP_VOTED || (target == TARGET_SET && options->keep == KEEP_BEST) ||
        communicator_present(&options->communicator))
        return fail(error, PERCEP_BAD_USAGE, "%s go without --mpi, and with --keep average or last",
                    what);
    return PERCEP_OK;
}

static const char *contradiction(const percep_options *options) {
    if (options->shuffle && options->no_shuffle)
        return "give --shuffle or --no-shuffle, not both";
    if (options->sensitivity > 0 && options->specificity > 0)
        return "one threshold cannot meet both --sensitivity and --specificity; give one";

    if (options->solver != SOLVER_SGD && options_given(options, "momentum"))
        return "--momentum needs --solver sgd";
    if (options_given(options, "patience") && !options_given(options, "validate") &&
        !options_given(options, "tolerance"))
        return "--patience needs --validate or --tolerance";
    if (options->task == PERCEP_TRAIN && !settings_need_folds(options)) {
        if (options_given(options, "folds"))
            return "in training, --folds needs --calibrate, --sensitivity or --specificity";
        if (options->group && options->validate == 0 && !options->automatic && !options->window)
            return "in training, --group needs --validate, --calibrate, --sensitivity or "
                   "--specificity; to leave a column out, use --ignore";
    }
    if (options->communicator.size > 1 &&
        (settings_need_folds(options) || !model_kind_of(options)->linear))
        return "--mpi trains linear models, without --hidden, --keep voted, --calibrate or a "
               "threshold";
    return nullptr;
}

percep_status settings_resolve(const percep_options *given, percep_options *settings,
                               percep_error *error) {
    *settings = options_with_defaults(options_or_default(given, settings));
    TRY(check_learner(settings, error));
    TRY(check_model_kind(settings, error));
    const struct rule *rule = rule_named(settings->rule);
    const char *problem = contradiction(settings);
    if (problem)
        return fail_text(error, PERCEP_BAD_USAGE, problem);
    if (!rule->has_margin && options_given(settings, "margin"))
        return fail(error, PERCEP_BAD_USAGE, "--margin does not apply to --rule %s, which has none",
                    rule->name);
    if (!rule->has_margin)
        settings->margin = 0;
    if (rule->configure)
        TRY(rule->configure(settings, error));
    settings->shuffle = !settings->no_shuffle;
    return PERCEP_OK;
}

percep_status percep_options_check(const percep_options *options, percep_error *error) {
    percep_options settings;
    return settings_resolve(options, &settings, error);
}

static bool in_effect(const percep_options *settings, const struct option_entry *entry) {
    const char *name = entry->about.name;
    if (!(entry->traits & OPTION_SAVED) || !suits(model_kind_of(settings), entry))
        return false;
    if (settings->target != TARGET_CLASS &&
        span_among(span_of(name),
                   settings->target == TARGET_SET ? "batch|multiclass" : "batch|multiclass|scale"))
        return false;
    if (!strcmp(name, "momentum"))
        return settings->solver == SOLVER_SGD;
    if (span_among(span_of(name), "split|kernel|gamma|degree"))
        return options_given(settings, name);
    if (!strcmp(name, "patience"))
        return settings->validate > 0 || options_given(settings, "tolerance");
    return strcmp(name, "folds") != 0 || settings_need_folds(settings);
}

percep_status settings_record(const percep_options *settings, percep_options *saved,
                              percep_error *error) {
    options_clear(saved);
    options_init(saved, PERCEP_TRAIN);
    for (size_t i = 0; i < option_count; i++)
        if (in_effect(settings, &option_table[i]))
            TRY(options_copy_value(saved, settings, i, error));
    return PERCEP_OK;
}
