#include "metrics/calibration.h"

#include <math.h>

enum { MOST_STEPS = 60, LEAST_BINS = 4096 };

/* Rows whose log odds are within 0.001 are fitted as one, which moves a result by about 1e-7 and
 * spares a large data set nearly all of its exponentials. */
struct bin {
    double rows, positives;
    double score, positive_scores; /* the mean, and the sum over the positive rows */
};

struct line {
    double intercept, slope;
};

/* The first and second derivatives of the log likelihood. */
struct derivatives {
    struct line gradient, curvature;
    double mixed;
};

struct fit {
    const struct ranking *ranking;
    const struct bin *bins;
    size_t bin_count;
    bool sloped; /* otherwise the slope is held */
};

static bool make_bins(const struct ranking *ranking, struct buffer *bins) {
    const struct ranked *rows = ranking_rows(ranking);
    const size_t count = ranking_count(ranking);
    const double width =
        fmin(1e-3, (rows[count - count / 4 - 1].score - rows[count / 4].score) / LEAST_BINS);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct bin bin = {};
        for (; end < count && (end == first || rows[end].score - rows[first].score <= width);
             end++) {
            bin.positives += rows[end].positive;
            bin.score += rows[end].score;
            bin.positive_scores += rows[end].positive * rows[end].score;
        }
        bin.rows = (double)(end - first);
        bin.score /= bin.rows;
        buffer_add(bins, &bin, sizeof bin);
    }
    return !bins->failed;
}

static double probability_on(struct line line, double score) {
    return 1 / (1 + exp(-line.intercept - line.slope * score));
}

static void add(struct derivatives *sums, double p, struct bin bin) {
    const double curvature = bin.rows * p * (1 - p);
    sums->gradient.intercept += bin.positives - bin.rows * p;
    sums->gradient.slope += bin.positive_scores - bin.rows * p * bin.score;
    sums->curvature.intercept += curvature;
    sums->curvature.slope += curvature * bin.score * bin.score;
    sums->mixed += curvature * bin.score;
}

/* Returns the log likelihood. */
static double measure(const struct fit *fit, struct line line, struct derivatives *sums) {
    double likelihood = 0;
    *sums = (struct derivatives){};
    for (const struct bin *bin = fit->bins; bin < fit->bins + fit->bin_count; bin++) {
        const double odds = line.intercept + line.slope * bin->score, small = exp(-fabs(odds));
        add(sums, (odds >= 0 ? 1 : small) / (1 + small), *bin);
        likelihood += line.intercept * bin->positives + line.slope * bin->positive_scores -
                      bin->rows * (MAX(odds, 0) + log(1 + small));
    }
    return likelihood;
}

static struct line newton_step(struct derivatives at, bool sloped) {
    const double ratio = at.mixed / at.curvature.intercept;
    const double slope = sloped ? (at.gradient.slope - ratio * at.gradient.intercept) /
                                      (at.curvature.slope - ratio * at.mixed)
                                : 0;
    return (struct line){at.gradient.intercept / at.curvature.intercept - ratio * slope, slope};
}

/* Newton's method, halving each step until it helps. False if it does not settle. */
static bool climb(const struct fit *fit, struct line *line, struct derivatives *at) {
    double likelihood = measure(fit, *line, at), length = 1;
    for (int i = 0; i < MOST_STEPS; i++) {
        const struct line step = newton_step(*at, fit->sloped);
        const double gain =
            step.intercept * at->gradient.intercept + step.slope * at->gradient.slope;
        if (!(gain > 1e-12 * (1 - likelihood))) {
            *line = (struct line){line->intercept + step.intercept, line->slope + step.slope};
            return isfinite(gain);
        }
        /* Where all probabilities are 0 or 1, the step is far too long to halve. */
        if (!fit->sloped)
            length = fmin(length, (10 + fabs(line->intercept)) / fabs(step.intercept));
        const struct line next = {line->intercept + length * step.intercept,
                                  line->slope + length * step.slope};
        struct derivatives there;
        const double reached = measure(fit, next, &there);
        length /= 2;
        if (reached > likelihood) {
            likelihood = reached;
            *line = next;
            *at = there;
            length = 1;
        }
    }
    return false;
}

/* One step of Newton's method from the whole fit stands for a fit without each batch. */
static void fit_line(const struct fit *fit, struct line line, jackknifed figure) {
    struct derivatives all, batches[BATCHES] = {};
    if (!climb(fit, &line, &all))
        return;
    const struct ranked *row = ranking_rows(fit->ranking);
    for (const struct bin *bin = fit->bins; bin < fit->bins + fit->bin_count; bin++) {
        const double p = probability_on(line, bin->score);
        for (const struct ranked *end = row + (size_t)bin->rows; row < end; row++)
            add(&batches[row->batch], p,
                (struct bin){1, row->positive, row->score, row->positive * row->score});
    }
    figure[BATCHES] = fit->sloped ? line.slope : line.intercept;
    for (size_t i = 0; i < BATCHES; i++) {
        const struct derivatives *out = &batches[i];
        const struct line step =
            newton_step((struct derivatives){{-out->gradient.intercept, -out->gradient.slope},
                                             {all.curvature.intercept - out->curvature.intercept,
                                              all.curvature.slope - out->curvature.slope},
                                             all.mixed - out->mixed},
                        fit->sloped);
        const double moved = figure[BATCHES] + (fit->sloped ? step.slope : step.intercept);
        figure[i] = isfinite(moved) ? moved : NAN;
    }
}

bool calibration_line(const struct ranking *ranking, jackknifed slope, jackknifed intercept) {
    const struct ranked *rows = ranking_rows(ranking);
    double counts[2] = {}, low[2] = {}, high[2] = {};
    for (size_t i = 0; i <= BATCHES; i++)
        slope[i] = intercept[i] = NAN;
    for (size_t i = 0; i < ranking_count(ranking); i++) {
        const uint32_t class = rows[i].positive;
        low[class] = counts[class] > 0 ? low[class] : rows[i].score;
        high[class] = rows[i].score;
        counts[class]++;
    }
    if (counts[0] == 0 || counts[1] == 0)
        return true;
    struct buffer bins = {};
    const bool made = make_bins(ranking, &bins);
    struct fit fit = {ranking, (const struct bin *)bins.bytes, bins.size / sizeof(struct bin),
                      false};
    if (made)
        fit_line(&fit, (struct line){0, 1}, intercept);
    fit.sloped = true;
    if (made && low[1] < high[0] && low[0] < high[1])
        fit_line(&fit, (struct line){log(counts[1] / counts[0]), 0}, slope);
    buffer_free(&bins);
    return made;
}
