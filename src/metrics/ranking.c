#include "metrics/ranking.h"

#include "base/random.h"

#include <math.h>

enum { MOST_RANKED = 1 << 21, BIN_BITS = 20 };

/* The bits of the score as a float, arranged to rise with its value. */
static uint32_t key_of(const struct ranked *row) {
    float score = (float)row->score + 0.0F;
    uint32_t bits = 0;
    memcpy(&bits, &score, sizeof bits);
    return bits ^ ((0U - (bits >> 31)) | 1U << 31);
}

static void add_to_histogram(double *histogram, const struct ranked *row) {
    histogram[2 * (size_t)(key_of(row) >> (32 - BIN_BITS)) + row->positive]++;
}

static bool thin(struct ranking *ranking) {
    struct ranked *rows = (struct ranked *)ranking->rows.bytes;
    if (!ranking->histogram) {
        if (!NEW(ranking->histogram, 2U << BIN_BITS))
            return false;
        for (size_t i = 0; i < MOST_RANKED; i++)
            add_to_histogram(ranking->histogram, &rows[i]);
    }
    for (size_t i = 0; i < MOST_RANKED / 2; i++)
        rows[i] = rows[2 * i + random_scramble(i) % 2];
    ranking->rows.size /= 2;
    ranking->thinned++;
    return true;
}

bool ranking_add(struct ranking *ranking, double score, bool positive, size_t batch) {
    struct ranked row = {score, (uint32_t)batch, positive};
    if (ranking_count(ranking) == MOST_RANKED && !thin(ranking))
        return false;
    if (ranking->histogram)
        add_to_histogram(ranking->histogram, &row);
    if (random_scramble(ranking->seen++) % ((size_t)1 << ranking->thinned) == 0)
        buffer_add(&ranking->rows, &row, sizeof row);
    return !ranking->rows.failed;
}

static int by_score(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    return (a->score > b->score) - (a->score < b->score);
}

static void deal_by_digit(const struct ranked *rows, size_t count, unsigned shift,
                          struct ranked *dealt) {
    enum { DIGITS = 256 };
    size_t starts[DIGITS + 1] = {};
    for (size_t i = 0; i < count; i++)
        starts[(key_of(&rows[i]) >> shift) % DIGITS + 1]++;
    for (size_t digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++)
        dealt[starts[(key_of(&rows[i]) >> shift) % DIGITS]++] = rows[i];
}

/* A radix sort on the keys leaves qsort only the scores that are one and the same float. */
bool ranking_sort(struct ranking *ranking) {
    const size_t count = ranking_count(ranking);
    struct ranked *rows = (struct ranked *)ranking->rows.bytes,
                  *spare = allocate(count, sizeof *spare);
    if (!spare)
        return false;
    for (unsigned shift = 0; shift < 32; shift += 16) {
        deal_by_digit(rows, count, shift, spare);
        deal_by_digit(spare, count, shift + 8, rows);
    }
    free(spare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool rising = true;
        for (end++; end < count && key_of(&rows[end]) == key_of(&rows[first]); end++)
            rising &= rows[end - 1].score <= rows[end].score;
        if (!rising)
            qsort(rows + first, end - first, sizeof *rows, by_score);
    }
    return true;
}

static double histogram_auc(const double *histogram) {
    double wins = 0, negatives = 0, positives = 0;
    for (const double *bin = histogram; bin < histogram + (2U << BIN_BITS); bin += 2) {
        wins += bin[1] * (negatives + bin[0] / 2);
        negatives += bin[0];
        positives += bin[1];
    }
    return wins / (positives * negatives);
}

static double histogram_average_precision(const double *histogram) {
    double sum = 0, rows = 0, positives = 0;
    for (const double *bin = histogram + (2U << BIN_BITS); bin > histogram;) {
        bin -= 2;
        rows += bin[0] + bin[1];
        positives += bin[1];
        sum += bin[1] > 0 ? bin[1] * positives / rows : 0;
    }
    return sum / positives;
}

/* Moves the figures of the sample to the value of all the rows. */
static void recentre(jackknifed figure, double value) {
    for (size_t i = 0; i <= BATCHES; i++)
        figure[i] += value - figure[BATCHES];
}

/* Counts of rows by class, and of pairs that the positive row wins; a tie is half a win. */
struct pairs {
    double rows[2], wins;
};

/* Gives each batch the wins of every pair that it has a part in. */
static void count_wins(const struct ranked *rows, size_t count, struct pairs *all,
                       struct pairs *batches) {
    double positives = 0, tied_in[BATCHES] = {};
    for (size_t i = 0; i < count; i++)
        positives += rows[i].positive;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double tied[2] = {};
        for (; end < count && rows[end].score == rows[first].score; end++) {
            tied[rows[end].positive]++;
            tied_in[rows[end].batch] += !rows[end].positive;
        }
        for (const struct ranked *row = rows + first; row < rows + end; row++) {
            struct pairs *batch = &batches[row->batch];
            /* A pair within one batch is counted at its negative row only. */
            batch->wins += row->positive ? all->rows[0] + tied[0] / 2 - batch->rows[0] -
                                               tied_in[row->batch] / 2
                                         : positives - all->rows[1] - tied[1] / 2;
        }
        for (const struct ranked *row = rows + first; row < rows + end; row++) {
            batches[row->batch].rows[row->positive]++;
            tied_in[row->batch] = 0;
        }
        all->wins += tied[1] * (all->rows[0] + tied[0] / 2);
        all->rows[0] += tied[0];
        all->rows[1] += tied[1];
    }
}

void ranking_auc(const struct ranking *ranking, jackknifed auc) {
    struct pairs all = {}, batches[BATCHES + 1] = {};
    count_wins(ranking_rows(ranking), ranking_count(ranking), &all, batches);
    for (size_t i = 0; i <= BATCHES; i++) {
        const struct pairs *batch = &batches[i];
        const double pairs = (all.rows[0] - batch->rows[0]) * (all.rows[1] - batch->rows[1]);
        auc[i] = pairs > 0 ? (all.wins - batch->wins) / pairs : NAN;
    }
    if (ranking->histogram)
        recentre(auc, histogram_auc(ranking->histogram));
}

/* The mean, over the positive rows, of the precision among rows that score as high. Leaving a batch
 * out takes away its own terms and, to first order, its part in those of lower rows. */
void ranking_average_precision(const struct ranking *ranking, jackknifed precision) {
    const struct ranked *rows = ranking_rows(ranking);
    const size_t count = ranking_count(ranking);
    double positives = 0, sum = 0, lost[BATCHES + 1] = {}, own[BATCHES + 1] = {};
    for (size_t i = 0; i < count; i++)
        positives += rows[i].positive;
    double above = positives, pull[2] = {};
    for (size_t first = 0, end = 0; first < count; first = end) {
        double tied = 0;
        for (; end < count && rows[end].score == rows[first].score; end++)
            tied += rows[end].positive;
        const double each = 1 / (double)(count - first), here = above * each;
        sum += tied * here;
        pull[0] -= tied * here * each;
        pull[1] += tied * (1 - here) * each;
        for (const struct ranked *row = rows + first; row < rows + end; row++) {
            lost[row->batch] += pull[row->positive] + row->positive * (here - (1 - here) * each);
            own[row->batch] += row->positive;
        }
        above -= tied;
    }
    for (size_t i = 0; i <= BATCHES; i++)
        precision[i] = positives > own[i] && positives < (double)count
                           ? (sum - lost[i]) / (positives - own[i])
                           : NAN;
    if (ranking->histogram)
        recentre(precision, histogram_average_precision(ranking->histogram));
}

void ranking_free(struct ranking *ranking) {
    buffer_free(&ranking->rows);
    free(ranking->histogram);
}
