#include "metrics/curves.h"

#include <math.h>

/* Points of the first two curves are a step apart, along a path of length 2. */
enum { STEPS = 200, MOST_POINTS = 2 * STEPS + 3, MOST_RISK_BANDS = 10, THRESHOLDS = 100 };

static struct curve curve_new(size_t most, size_t width, struct arena *arena) {
    struct curve curve = {.width = width};
    ARENA_NEW(arena, curve.points, most * width);
    return curve;
}

static void curve_add(struct curve *curve, const double *point) {
    if (curve->points)
        memcpy(curve->points + curve->count++ * curve->width, point, curve->width * sizeof *point);
}

static double risk_of(const struct ranked *row) {
    return 1 / (1 + exp(-row->score));
}

static void trace_thresholds(const struct ranking *ranking, const double *total,
                             struct evaluation_curves *curves) {
    const struct ranked *rows = ranking_rows(ranking);
    double above[2] = {}, drawn = 0;
    curve_add(&curves->roc, above);
    for (size_t i = ranking_count(ranking); i-- && curves->roc.count < MOST_POINTS;) {
        above[rows[i].positive]++;
        const double point[] = {above[0] / total[0], above[1] / total[1]};
        if (i && (rows[i - 1].score == rows[i].score || point[0] + point[1] < drawn + 1.0 / STEPS))
            continue;
        drawn = point[0] + point[1];
        curve_add(&curves->roc, point);
        curve_add(&curves->precision_recall,
                  (double[]){point[1], above[1] / (above[0] + above[1])});
    }
}

/* Bands of equal size, which never part rows of one score. */
static void trace_calibration(const struct ranking *ranking, size_t units, struct curve *curve) {
    const struct ranked *rows = ranking_rows(ranking);
    const size_t count = ranking_count(ranking), bands = MIN(MAX(units / 20, 3), MOST_RISK_BANDS);
    for (size_t band = 1, end = 0; band <= bands; band++) {
        double size = 0, risks = 0, positives = 0;
        for (; end < count &&
               (end < band * count / bands || (end && rows[end].score == rows[end - 1].score));
             end++) {
            size++;
            risks += risk_of(&rows[end]);
            positives += rows[end].positive;
        }
        double point[4] = {risks / size, positives / size};
        estimate_interval(&(struct estimate){.value = point[1],
                                             .variance = NAN,
                                             .rows = size * (double)units / (double)count},
                          &point[2], &point[3]);
        if (size > 0)
            curve_add(curve, point);
    }
}

/* Vickers and Elkin's (2006) net benefit, up to a little past the highest risks predicted. */
static void trace_decisions(const struct ranking *ranking, const double *total,
                            struct curve *curve) {
    const struct ranked *rows = ranking_rows(ranking);
    const size_t count = ranking_count(ranking);
    const double top = fmax(risk_of(&rows[count - count / 200 - 1]), total[1] / (double)count);
    const double reach = top < 0.04 ? 0.05 : top < 0.16 ? 0.2 : top < 0.4 ? 0.5 : 1;
    double above[] = {total[0], total[1]};
    for (size_t step = 1, i = 0; step < THRESHOLDS; step++) {
        const double threshold = reach * (double)step / THRESHOLDS;
        const double odds = threshold / (1 - threshold), least = log(odds);
        for (; i < count && rows[i].score < least; i++)
            above[rows[i].positive]--;
        curve_add(curve, (double[]){threshold, (above[1] - odds * above[0]) / (double)count,
                                    (total[1] - odds * total[0]) / (double)count});
    }
}

struct evaluation_curves curves_of(const struct ranking *ranking, bool rated, size_t units,
                                   struct arena *arena) {
    double total[2] = {};
    for (size_t i = 0; i < ranking_count(ranking); i++)
        total[ranking_rows(ranking)[i].positive]++;
    struct evaluation_curves curves = {curve_new(MOST_POINTS, 2, arena),
                                       curve_new(MOST_POINTS, 2, arena),
                                       .prevalence = total[1] / (total[0] + total[1])};
    trace_thresholds(ranking, total, &curves);
    if (!rated)
        return curves;
    curves.calibration = curve_new(MOST_RISK_BANDS, 4, arena);
    curves.decision = curve_new(THRESHOLDS, 3, arena);
    trace_calibration(ranking, units, &curves.calibration);
    trace_decisions(ranking, total, &curves.decision);
    return curves;
}
