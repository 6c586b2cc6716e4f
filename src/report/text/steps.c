/* The table of steps: a line for each row or, with hidden layers, a table for each row. */
#include "report/text/steps.h"

#include "report/text/terminal.h"

static void number_cell(struct grid *grid, double value, int digits) {
    grid_cell(grid, "%s", significant(value, digits).text);
}

static void blank_cells(struct grid *grid, size_t count) {
    while (count--)
        grid_cell(grid, "%s", "");
}

/* With no weight for the last `spare` columns. */
static void weight_cells(struct grid *grid, const struct unit_step *unit, size_t count,
                         size_t spare, int digits) {
    for (size_t j = 0; j < count; j++)
        number_cell(grid, unit->weights[j], digits);
    blank_cells(grid, spare);
    number_cell(grid, unit->bias, digits);
}

static const char *verdict_of(const struct step_log *log, const struct step *step) {
    if (step->prediction != step->class)
        return "wrong";
    return step->updated && log->has_margin ? "too close" : "right";
}

/* With several scores, a step has a line for each, and only the first tells of the row. */
static void write_line(const struct step_log *log, const struct model_outline *model,
                       const struct step *step, size_t output, int digits, struct grid *grid) {
    const struct unit_step *unit = step_unit(log, step, 0, output);
    const bool several = log->units[0] > 1, first = step->epoch && !output;
    if (first) {
        grid_cell(grid, "%zu", step->epoch);
        grid_cell(grid, "%zu", step->row);
        for (size_t j = 0; j < log->inputs.count; j++)
            number_cell(grid, step_inputs(step)[j], digits);
        const char *sign = step->class == model->positive ? "+1" : "-1";
        grid_cell(grid, "%s", several ? model->classes.of[step->class] : sign);
    } else {
        grid_cell(grid, "%s", output ? "" : "start");
        blank_cells(grid, log->inputs.count + 2);
    }
    if (several)
        grid_cell(grid, "%s", model->classes.of[output]);
    grid_cell(grid, "%s", step->epoch ? significant(unit->values.sum, digits).text : "");
    grid_cell(grid, "%s", first ? verdict_of(log, step) : "");
    weight_cells(grid, unit, log->inputs.count, 0, digits);
}

static void write_linear(const struct step_log *log, const struct model_outline *model,
                         struct buffer *out) {
    const int digits = log->exact ? 15 : 6;
    struct grid grid = grid_headed("epoch|row");
    for (size_t j = 0; j < log->inputs.count; j++)
        grid_cell(&grid, "%s", log->inputs.of[j]);
    grid_cell(&grid, "target");
    if (log->units[0] > 1)
        grid_cell(&grid, "class");
    grid_cell(&grid, "score");
    grid_cell(&grid, "verdict");
    for (size_t j = 0; j < log->inputs.count; j++)
        grid_cell(&grid, "w%zu", j + 1);
    grid_cell(&grid, "b");
    grid.columns = grid.count;
    for (size_t i = 0; i < step_count(log); i++)
        for (size_t k = 0; k < log->units[0]; k++)
            write_line(log, model, step_at(log, i), k, digits, &grid);
    buffer_text(out, "\n");
    grid_write(&grid, out);
}

static void write_units(const struct step_log *log, const struct model_outline *model,
                        const struct step *step, struct buffer *out) {
    enum { DIGITS = 6 };
    size_t widest = 0, hidden = 0;
    for (size_t layer = 0; layer < log->depth; layer++)
        widest = MAX(widest, step_fan_in(log, layer));
    struct grid grid = grid_headed(step->epoch ? "unit|sum|activation|delta" : "unit");
    for (size_t j = 0; j < widest; j++)
        grid_cell(&grid, "w%zu", j + 1);
    grid_cell(&grid, "b");
    grid.columns = grid.count;
    for (size_t layer = 0; layer < log->depth; layer++)
        for (size_t k = 0; k < log->units[layer]; k++) {
            const struct unit_step *unit = step_unit(log, step, layer, k);
            const size_t count = step_fan_in(log, layer);
            if (layer + 1 < log->depth)
                grid_cell(&grid, "h%zu", ++hidden);
            else
                grid_cell(&grid, "%s", log->units[layer] > 1 ? model->classes.of[k] : "output");
            const double values[] = {unit->values.sum, unit->values.activation, unit->values.delta};
            for (size_t i = 0; step->epoch && i < COUNT_OF(values); i++)
                number_cell(&grid, values[i], DIGITS);
            weight_cells(&grid, unit, count, widest - count, DIGITS);
        }
    grid_write(&grid, out);
}

static void write_network(const struct step_log *log, const struct model_outline *model,
                          struct buffer *out) {
    buffer_text(out, "\nStart\n");
    write_units(log, model, step_at(log, 0), out);
    for (size_t i = 1; i < step_count(log); i++) {
        const struct step *step = step_at(log, i);
        buffer_print(out, "\nEpoch %zu, row %zu: inputs", step->epoch, step->row);
        for (size_t j = 0; j < log->inputs.count; j++)
            buffer_print(out, "%s %s", j ? "," : "", significant(step_inputs(step)[j], 6).text);
        const char *bit = step->class == model->positive ? "1" : "0";
        terminal_print(out, "; target %s; %s",
                       model->positive == NONE ? model->classes.of[step->class] : bit,
                       verdict_of(log, step));
        buffer_text(out, "\n");
        write_units(log, model, step, out);
    }
}

void text_steps(const struct step_log *log, const struct model_outline *model, struct buffer *out) {
    if (log->scaled)
        buffer_text(out, "\nInputs and weights are shown after scaling; --scale none keeps the "
                         "inputs as they are.\n");
    (log->depth > 1 ? write_network : write_linear)(log, model, out);
    if (log->omitted)
        buffer_print(out, "\nThe table ends here, %s steps before the run did.\n",
                     grouped_digits(log->omitted).text);
}
