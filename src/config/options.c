#include "config/options.h"

#include "base/number.h"
#include "base/suggest.h"
#include "base/unicode.h"
#include "config/registry.h"

#include <math.h>

#define FIELD(type, options, entry) (*(type *)((char *)(options) + (entry)->offset))

static size_t find(const char *name) {
    for (size_t i = 0; i < option_count; i++)
        if (option_table[i].about.name[0] == name[0] && !strcmp(option_table[i].about.name, name))
            return i;
    return NONE;
}

static bool parse_choice(const struct option_entry *entry, const char *text, int *choice) {
    *choice = 0;
    for (struct span rest = span_of(entry->about.value); rest.size; ++*choice)
        if (span_equal(span_take(&rest, '|'), span_of(text)))
            return true;
    return false;
}

static bool parse_number(const struct option_entry *entry, const char *text, double *value) {
    if (!number_parse(text, strlen(text), '.', value)) {
        *value = strcmp(text, "all") == 0 ? INFINITY : 0;
        const char *word = strchr(entry->about.value, '|');
        return word && strcmp(word + 1, text) == 0;
    }
    if (entry->type == OPTION_COUNT && *value != floor(*value))
        return false;
    if (entry->traits & OPTION_OPEN_RANGE)
        return *value > entry->low && *value < entry->high;
    return *value >= entry->low && *value <= entry->high;
}

/* Text options keep pointing at `text`. */
static bool parse(percep_options *options, const struct option_entry *entry, const char *text) {
    double number = 0;
    int choice = 0;
    if (entry->type == OPTION_SWITCH)
        FIELD(bool, options, entry) = true;
    else if ((entry->type == OPTION_TEXT && text[0]) ||
             (entry->type == OPTION_NAME && parse_choice(entry, text, &choice)))
        FIELD(const char *, options, entry) = text;
    else if (entry->type == OPTION_CHOICE && parse_choice(entry, text, &choice))
        FIELD(int, options, entry) = choice;
    else if (entry->type == OPTION_REAL && parse_number(entry, text, &number))
        FIELD(double, options, entry) = number;
    else if (entry->type == OPTION_COUNT && parse_number(entry, text, &number))
        FIELD(size_t, options, entry) = isinf(number) ? BATCH_ALL : (size_t)number;
    else
        return false;
    return true;
}

static percep_status refuse_value(const struct option_entry *entry, const char *text,
                                  percep_error *error) {
    const percep_option *about = &entry->about;
    if (entry->type != OPTION_COUNT && entry->type != OPTION_REAL)
        return fail(error, PERCEP_BAD_USAGE, "--%s takes %s, not '%s'", about->name, about->value,
                    text);
    bool open = entry->traits & OPTION_OPEN_RANGE, bounded = entry->high < 1e15;
    return fail(error, PERCEP_BAD_USAGE, "--%s takes a %snumber %s %s%s%s, not '%s'", about->name,
                entry->type == OPTION_COUNT ? "whole " : "",
                open || (entry->low > 0 && entry->low < 1) ? "above" : "from",
                number_format(floor(entry->low)).text,
                !bounded ? ""
                : open   ? " and below "
                         : " up to ",
                bounded ? number_format(entry->high).text : "", text);
}

void options_init(percep_options *options, percep_task task) {
    *options = (percep_options){.task = task};
    for (size_t i = 0; i < option_count; i++)
        if (option_table[i].about.initial)
            (void)parse(options, &option_table[i], option_table[i].about.initial);
}

void options_clear(percep_options *options) {
    for (size_t i = 0; i < option_count; i++) {
        free(options->given[i]);
        options->given[i] = nullptr;
    }
}

const percep_options *options_or_default(const percep_options *options, percep_options *room) {
    if (options)
        return options;
    options_init(room, PERCEP_TRAIN);
    return room;
}

bool options_textbook(const percep_options *options) {
#define IS_TEXTBOOK(name, textbook) ((textbook) && !strcmp(options->rule, #name)) ||
    return RULES(IS_TEXTBOOK) false;
}

percep_options options_with_defaults(const percep_options *options) {
    percep_options settings = *options;
    if ((options_given(options, "margin") || options->target == TARGET_SEQUENCE) &&
        !options_given(options, "rule"))
        settings.rule = "margin";
    if (!options_textbook(options))
        return settings;
    if (!options_given(&settings, "rate"))
        settings.rate = 0.1;
    if (!options_given(&settings, "init"))
        settings.init = "random";
    if (!settings.shuffle)
        settings.no_shuffle = true;
    if (!options_given(&settings, "scale"))
        settings.scale = SCALE_NONE;
    if (!options_given(&settings, "keep"))
        settings.keep = KEEP_LAST;
    /* A voted model grows with every epoch. */
    if (!options_given(&settings, "epochs") && !settings.epochs && settings.keep != KEEP_VOTED &&
        settings.target != TARGET_SEQUENCE)
        settings.epochs = 1000;
    if (!options_given(&settings, "precision"))
        settings.precision = PRECISION_DOUBLE;
    return settings;
}

percep_status options_put(percep_options *options, const char *name, const char *value,
                          percep_error *error) {
    size_t index = find(name);
    if (index == NONE) {
        struct suggestion nearest = {.typed = span_of(name)};
        for (size_t i = 0; i < option_count; i++)
            suggestion_consider(&nearest, option_table[i].about.name);
        if (nearest.best)
            return fail(error, PERCEP_BAD_USAGE, "there is no option --%s; did you mean --%s?",
                        name, nearest.best);
        return fail(error, PERCEP_BAD_USAGE, "there is no option --%s", name);
    }
    const struct option_entry *entry = &option_table[index];
    value = value ? value : "";
    if (entry->type == OPTION_SWITCH && value[0])
        return fail(error, PERCEP_BAD_USAGE, "--%s takes no value", name);
    if (entry->traits & OPTION_SAVED && unicode_valid_size(span_of(value)) != strlen(value))
        return fail(error, PERCEP_BAD_USAGE, "the value of --%s is not UTF-8", name);
    char *text = duplicate(value, strlen(value) + 1, 1);
    TRY(need_memory(text, error));
    if (!parse(options, entry, text)) {
        free(text);
        return refuse_value(entry, value, error);
    }
    free(options->given[index]);
    options->given[index] = text;
    return PERCEP_OK;
}

bool options_given(const percep_options *options, const char *name) {
    return options->given[find(name)] != nullptr;
}

percep_status options_refuse(const percep_options *options, const char *names, const char *what,
                             percep_error *error) {
    for (size_t i = 0; i < option_count; i++) {
        const struct option_entry *entry = &option_table[i];
        /* Python spells out these defaults. */
        const bool usual =
            options->given[i] && ((!strcmp(entry->about.name, "batch") && options->batch == 1) ||
                                  !strcmp(options->given[i], "joint"));
        if (options->given[i] && !usual && span_among(span_of(entry->about.name), names))
            return fail(error, PERCEP_BAD_USAGE, "--%s does not go with %s", entry->about.name,
                        what);
    }
    return PERCEP_OK;
}

percep_status options_copy(percep_options *target, const percep_options *source, unsigned traits,
                           percep_error *error) {
    for (size_t i = 0; i < option_count; i++)
        if (source->given[i] && (option_table[i].traits & traits) == traits)
            TRY(options_put(target, option_table[i].about.name, source->given[i], error));
    return PERCEP_OK;
}

percep_status options_put_list(percep_options *options, const char *list, percep_error *error) {
    for (struct span rest = span_of(list); rest.size;) {
        struct span value = span_take(&rest, ' '), name = span_take(&value, '=');
        char texts[2][32] = {};
        memcpy(texts[0], name.start, MIN(name.size, sizeof texts[0] - 1));
        memcpy(texts[1], value.start, MIN(value.size, sizeof texts[1] - 1));
        TRY(options_put(options, texts[0], texts[1], error));
    }
    return PERCEP_OK;
}

percep_status options_copy_named(percep_options *target, const percep_options *source,
                                 const char *names, percep_error *error) {
    for (size_t i = 0; i < option_count; i++)
        if (source->given[i] && span_among(span_of(option_table[i].about.name), names))
            TRY(options_put(target, option_table[i].about.name, source->given[i], error));
    return PERCEP_OK;
}

percep_status options_copy_value(percep_options *target, const percep_options *source, size_t index,
                                 percep_error *error) {
    const struct option_entry *entry = &option_table[index];
    struct number_text room = {""};
    const char *text = room.text;
    if (entry->type == OPTION_SWITCH) {
        text = FIELD(const bool, source, entry) ? "" : nullptr;
    } else if (entry->type == OPTION_TEXT || entry->type == OPTION_NAME) {
        text = FIELD(const char *const, source, entry);
    } else if (entry->type == OPTION_CHOICE) {
        struct span rest = span_of(entry->about.value), choice = rest;
        for (int i = 0; i <= FIELD(const int, source, entry); i++)
            choice = span_take(&rest, '|');
        memcpy(room.text, choice.start, choice.size);
    } else if (entry->type == OPTION_COUNT && FIELD(const size_t, source, entry) == BATCH_ALL) {
        text = "all";
    } else {
        double number = entry->type == OPTION_REAL ? FIELD(const double, source, entry)
                                                   : (double)FIELD(const size_t, source, entry);
        room = number_format(number);
        text = number != 0 || (source->given[index] && (!(entry->traits & OPTION_OPEN_RANGE) ||
                                                        strchr(entry->about.value, '|')))
                   ? room.text
                   : nullptr;
    }
    return text ? options_put(target, entry->about.name, text, error) : PERCEP_OK;
}

percep_status percep_options_new(percep_task task, percep_options **options, percep_error *error) {
    TRY(need_memory(NEW(*options, 1), error));
    options_init(*options, task);
    return PERCEP_OK;
}

percep_status percep_options_set(percep_options *options, const char *name, const char *value,
                                 percep_error *error) {
    size_t index = find(name);
    if (index != NONE && !(option_table[index].about.tasks & options->task))
        return fail(error, PERCEP_BAD_USAGE, "--%s does not apply to this command", name);
    return options_put(options, name, value, error);
}

void percep_options_listen(percep_options *options, const percep_listener *listener) {
    options->listener = *listener;
}

void percep_options_join(percep_options *options, const percep_team *team) {
    options->communicator = *team;
}

void percep_options_free(percep_options *options) {
    if (options)
        options_clear(options);
    free(options);
}
