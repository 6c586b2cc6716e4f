#include "report/text/model.h"

#include "base/number.h"
#include "report/text/steps.h"
#include "report/text/terminal.h"

enum { MOST_LISTED = 8, MOST_SHOWN_WEIGHTS = 100000 };

static void write_rest(struct buffer *out, size_t count) {
    if (count > MOST_LISTED)
        terminal_print(out, ", and %zu more", count - MOST_LISTED);
}

static void write_columns(const struct read_summary *data, struct buffer *out) {
    static const char *const kinds[] = {"numeric", "categorical", "text"};
    const size_t counts[] = {data->numbers, data->categories, data->texts};
    terminal_heading(out, "Columns");
    for (size_t i = 0, listed = 0; i < COUNT_OF(kinds); i++)
        if (counts[i])
            terminal_print(out, "%s%s %s", listed++ ? ", " : "", grouped_digits(counts[i]).text,
                           kinds[i]);
    if (data->left_out.size)
        terminal_heading(out, "Left out");
    for (size_t i = 0; i < MIN(data->left_out.size, MOST_LISTED); i++)
        terminal_print(out, "%s%s (%s)", i ? ", " : "", dictionary_name(&data->left_out, i),
                       ((const char **)data->reasons.bytes)[i]);
    write_rest(out, data->left_out.size);
}

static void write_counts(const char *heading, const struct dictionary *counts, struct buffer *out) {
    size_t listed = 0;
    for (size_t i = 0; i < counts->size; i++) {
        if (!dictionary_count(counts, i) || listed++ >= MOST_LISTED)
            continue;
        if (listed == 1)
            terminal_heading(out, heading);
        terminal_print(out, "%s%s (%s)", listed > 1 ? ", " : "", dictionary_name(counts, i),
                       grouped_digits(dictionary_count(counts, i)).text);
    }
    write_rest(out, listed);
}

static void write_cells(const struct read_summary *data, struct buffer *out) {
    if (data->group.size) {
        terminal_heading(out, "Grouped");
        terminal_print(out, "by %.*s%s, into %s groups that are never split", (int)data->group.size,
                       data->group.bytes, data->by_stem ? " less its last number" : "",
                       grouped_digits(data->groups).text);
    }
    write_counts("Missing", &data->counts[COUNT_MISSING], out);
    if (data->marks_in_categories)
        buffer_text(out, "; --missing none keeps NA as a category");
    write_counts("", &data->sentinels, out);
    if (data->sentinels.size)
        buffer_text(out, " taken as missing; --missing none keeps such numbers");
    write_counts("At limit", &data->counts[COUNT_LIMIT], out);
    if (data->counts[COUNT_LIMIT].size)
        buffer_text(out, "; a cell such as <5 is read as its limit");
}

void text_data(const struct read_summary *data, size_t rows, enum target target,
               struct buffer *out) {
    if (!data)
        return;
    size_t files = 0;
    for (size_t i = 0; i < data->files.size; i++)
        files += !data->files.bytes[i];
    const char *header = data->header ? ", with a header" : ", no header";
    terminal_heading(out, "Data");
    terminal_print(out, "%s %s%s from %s", grouped_digits(rows).text,
                   target == TARGET_SEQUENCE ? "sequence" : "row", plural(rows), data->files.bytes);
    if (files > 1)
        terminal_print(out, " and %zu more", files - 1);
    terminal_print(out, " (%s%s%s)", data->format, data->separator ? header : "",
                   data->streamed ? ", streamed" : "");
    if (read_summary_unlabelled(data))
        terminal_print(out, "; %s more left out as unlabelled",
                       grouped_digits(read_summary_unlabelled(data)).text);
    if (data->inferred && data->label_choice) {
        terminal_heading(out, "Label");
        terminal_print(out, "%s%.*s", data->separator && !data->header ? "column " : "",
                       (int)data->label.size, data->label.bytes);
        if (span_among(span_of(data->label_choice), "first|last"))
            terminal_print(out, " (the %s column; --label chooses another)", data->label_choice);
    }
    if (data->inferred)
        write_columns(data, out);
    write_cells(data, out);
    buffer_text(out, "\n");
}

static void write_settings(const struct model_outline *model, struct buffer *out) {
    size_t listed = 0, line_start = out->size;
    terminal_heading(out, "Settings");
    for (size_t i = 0; i < model->setting_count; i++) {
        const char *name = model->settings[i].name, *value = model->settings[i].value;
        double number = 0;
        bool fraction = number_parse(value, strlen(value), '.', &number) && number < 1;
        if (!strcmp(name, "multiclass") && model->positive != NONE)
            continue;
        buffer_add(out, ",", listed > 0);
        if (out->size - line_start > 72) {
            terminal_heading(out, "");
            line_start = out->size;
        } else {
            buffer_add(out, " ", listed > 0);
        }
        terminal_print(out, "%s%s%s", name, value[0] ? " " : "",
                       fraction ? number_format_rounded(number, 4).text : value);
        listed++;
    }
}

/* `counts` has the rows of each class, or is null. */
static void write_outline(const struct model_outline *model, const size_t *counts,
                          struct buffer *out) {
    terminal_heading(out, (const char *[]){"Classes", "Labels", "Tags"}[model->target]);
    for (size_t k = 0; k < MIN(model->classes.count, MOST_LISTED); k++) {
        terminal_print(out, "%s%s", k ? ", " : "", model->classes.of[k]);
        if (counts)
            terminal_print(out, " (%s)", grouped_digits(counts[k]).text);
    }
    write_rest(out, model->classes.count);
    if (model->positive != NONE)
        terminal_print(out, "; positive is %s", model->classes.of[model->positive]);
    write_settings(model, out);
    if (model->landmarks) {
        terminal_heading(out, "Landmarks");
        terminal_print(out, "%s %s", grouped_digits(model->landmarks).text,
                       model->holds_rows
                           ? "training rows, which the model holds: share it as you would the data"
                           : "centres of several rows each");
    }
    if (model->threshold != 0 || model->probabilities)
        terminal_heading(out, "Decision");
    if (model->probabilities)
        terminal_print(out, "gives probabilities%s", model->threshold != 0 ? "; " : "");
    if (model->threshold != 0)
        terminal_print(out, "a threshold of %s is part of the score",
                       significant(model->threshold, 4).text);
    if (model->never_empty)
        terminal_print(out, "; a row gets at least one label");
    terminal_heading(out, "Stop");
    const char *reason = model->stop == STOP_OPTIMUM   ? "reached the optimum"
                         : model->stop == STOP_PLATEAU ? "learned what the rows can teach"
                                                       : stop_names[model->stop];
    terminal_print(out, "%s, after %s epoch%s", reason, grouped_digits(model->epochs).text,
                   plural(model->epochs));
}

static void write_errors(const struct training_log *log, const struct model_outline *model,
                         struct buffer *out) {
    const size_t wrong = log->train_errors,
                 rows = log->measured ? log->measured : log->training_rows;
    const char *unit = model->target == TARGET_SEQUENCE ? "token" : "row";
    if (wrong)
        terminal_print(out, ", with %s of %s training %ss wrong (%s)", grouped_digits(wrong).text,
                       grouped_digits(rows).text, unit, percent((double)wrong / (double)rows).text);
    else
        terminal_print(out, ", with every training %s right", unit);
    if (model->threshold != 0)
        terminal_print(out, " before the threshold");
    if (log->validated) {
        terminal_heading(out, "");
        terminal_print(out, "the model gets %zu of %s held-out %ss wrong", log->validation_errors,
                       grouped_digits(model->target == TARGET_SEQUENCE ? log->measured_held_out
                                                                       : log->held_out_rows)
                           .text,
                       unit);
    }
}

static void write_diagnosis(const struct training_result *result, struct buffer *out) {
    const struct model_outline *model = &result->outline;
    const bool classic = outline_has(model, "rule", "classic") && model->stop == STOP_MAX_EPOCHS;
    const char *boundary = result->features == 2   ? "line"
                           : result->features == 3 ? "plane"
                                                   : "hyperplane";
    if (result->diagnosis == DIAGNOSIS_INSEPARABLE) {
        terminal_heading(out, "Why");
        terminal_print(
            out, "no %s%s separates the classes, so no number of epochs gets every row right;",
            boundary, outline_has(model, "no-bias", "") ? " through the origin" : "");
        terminal_heading(out, "");
        buffer_text(out, "--hidden 8 can learn a boundary that bends");
    } else if (result->diagnosis == DIAGNOSIS_SEPARABLE) {
        terminal_heading(out, "Why");
        terminal_print(out, "a %s separates the classes, and %s", boundary,
                       classic ? "with enough --epochs this rule finds one"
                               : "`percep separable` gives one");
    } else if (classic && result->log.train_errors) {
        terminal_heading(out, "");
        buffer_text(out, "`percep separable` says whether this rule can ever converge");
    }
}

static void write_history(const struct buffer *history, struct buffer *out) {
    const struct epoch_record *epochs = (const struct epoch_record *)history->bytes;
    const size_t count = history->size / sizeof *epochs;
    const size_t weights = count && epochs->raw.outputs == 1 ? epochs->raw.count + 1 : 0;
    struct grid grid = grid_headed("epoch|updates|errors|loss");
    grid.columns += weights;
    for (size_t j = 1; j <= weights; j++)
        grid_cell(&grid, j < weights ? "w%zu" : "b", j);
    for (size_t i = 0; i < count; i++) {
        const struct raw_weights *raw = &epochs[i].raw;
        grid_cell(&grid, "%zu", epochs[i].epoch);
        grid_cell(&grid, "%zu", epochs[i].updates);
        grid_cell(&grid, "%zu", epochs[i].errors);
        grid_cell(&grid, "%s", significant(epochs[i].loss, 4).text);
        for (size_t j = 0; j < weights; j++)
            grid_cell(&grid, "%s",
                      significant(j < raw->count ? raw->weights[j] : *raw->bias, 5).text);
    }
    buffer_text(out, "\n");
    grid_write(&grid, out);
}

static void write_trials(const struct buffer *list, struct buffer *out) {
    const struct trial *trials = (const struct trial *)list->bytes;
    struct grid grid = grid_headed("tried|held-out log loss|weight in the model");
    for (size_t i = 0; i < list->size / sizeof *trials; i++) {
        grid_cell(&grid, "%s", trials[i].name);
        grid_cell(&grid, "%s", isnan(trials[i].loss) ? "-" : significant(trials[i].loss, 3).text);
        grid_cell(&grid, "%s",
                  trials[i].weight > 0 ? significant(trials[i].weight, 2).text : "dropped");
    }
    buffer_text(out, "\n");
    grid_write(&grid, out);
}

void text_training(const percep_report *report, struct buffer *out) {
    const struct training_result *result = &report->training;
    const struct training_log *log = &result->log;
    text_data(report->data, log->rows, result->outline.target, out);
    terminal_heading(out, "Features");
    terminal_print(out, "%s", grouped_digits(result->features).text);
    if (log->filled && !report->data)
        terminal_print(out, "; %s missing cell%s filled with the column's mean",
                       grouped_digits(log->filled).text, plural(log->filled));
    for (size_t i = 0; i < MIN(result->constant.count, MOST_LISTED); i++)
        terminal_print(out, "%s%s", i ? ", " : "; constant, so left out: ", result->constant.of[i]);
    write_rest(out, result->constant.count);
    write_outline(&result->outline, log->class_counts, out);
    if (log->training_rows && !log->unmeasured)
        write_errors(log, &result->outline, out);
    if (log->progressive.weight > 0 && outline_has(&result->outline, "epochs", "1")) {
        terminal_heading(out, "Unseen");
        terminal_print(out, "each row scored before it was learned: accuracy %s, log loss %s",
                       percent(log->progressive.right / log->progressive.weight).text,
                       significant(log->progressive.loss / log->progressive.weight, 3).text);
    }
    write_diagnosis(result, out);
    terminal_heading(out, "Time");
    terminal_print(out, "%s to read, %s to train", seconds_text(result->read_seconds).text,
                   seconds_text(result->train_seconds).text);
    buffer_text(out, "\n");
    if (log->trials.size)
        write_trials(&log->trials, out);
    if (step_count(&log->steps))
        text_steps(&log->steps, &result->outline, out);
    if (result->trace)
        write_history(&log->history, out);
}

static void write_weights(const struct weight_table *table, struct names classes,
                          struct buffer *out) {
    const size_t count = table->features.count;
    struct grid grid = {.columns = table->outputs + 1};
    grid_cell(&grid, "feature");
    for (size_t k = 0; k < table->outputs; k++)
        grid_cell(&grid, "%s", table->outputs == 1 ? "weight" : classes.of[k]);
    for (size_t i = 0; i <= count; i++) {
        grid_cell(&grid, "%s", i < count ? table->features.of[i] : "(bias)");
        for (size_t k = 0; k < table->outputs; k++) {
            const double value = i < count ? table->weights[k * table->stride + i] : table->bias[k];
            grid_cell(&grid, "%s", significant(value, 6).text);
        }
    }
    buffer_text(out, "\nWeights, per unit of each input\n");
    grid_write(&grid, out);
}

static void write_odds_ratios(const struct model_description *model, struct buffer *out) {
    const struct odds_ratios *ratios = &model->odds_ratios;
    struct grid grid = grid_headed("feature|odds ratio|95% interval");
    for (const struct odds_ratio *ratio = ratios->of; ratio < ratios->of + ratios->count; ratio++) {
        grid_cell(&grid, "%s%s%s", ratio->feature, ratio->reference ? ", against " : "",
                  ratio->reference ? ratio->reference : "");
        /* A ratio per small unit differs from 1 only in its later digits. */
        const double width = ratio->high - ratio->low;
        const int digits = width < 0.01 ? (int)fmin(2 - floor(log10(width)), 12) + 1 : 4;
        grid_cell(&grid, "%s", significant(ratio->value, digits).text);
        grid_cell(&grid, "%s", range_text(ratio->low, ratio->high, digits).text);
    }
    buffer_text(out, "\n");
    terminal_print(out, "Odds of %s, per unit of each input",
                   model->outline.classes.of[model->outline.positive]);
    buffer_text(out, "\n");
    grid_write(&grid, out);
    if (ratios->caveat)
        buffer_print(out, "Not fit to quote: %s.\n", ratios->caveat);
}

void text_model(const percep_report *report, struct buffer *out) {
    const struct model_description *model = &report->model;
    const struct weight_table *table = &model->table;
    const struct names classes = model->outline.classes;
    write_outline(&model->outline, nullptr, out);
    buffer_text(out, "\n");
    if (table->weights && table->features.count * table->outputs > MOST_SHOWN_WEIGHTS) {
        terminal_heading(out, "Weights");
        terminal_print(out, "too many to print, on %s features; --json gives them",
                       grouped_digits(table->features.count).text);
        buffer_text(out, "\n");
    } else if (table->weights && model->strength_count) {
        write_weights(table, classes, out);
        if (model->odds_ratios.count)
            write_odds_ratios(model, out);
    }
    if (model->words)
        buffer_text(out, "\nStrongest words\n");
    for (size_t k = 0; model->words && k < classes.count; k++) {
        terminal_print(out, "%s:", classes.of[k]);
        for (size_t i = 0; i < model->words[k].count; i++)
            terminal_print(out, "%s %s", i ? "," : "", model->words[k].of[i].word);
        buffer_text(out, "\n");
    }
}
