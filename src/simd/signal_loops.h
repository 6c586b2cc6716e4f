/* Convolution and pooling. Each lane has a signal of its own, so nothing is summed across lanes. */
#pragma once

#include "simd/signal.h"
#include "simd/vector.h"

#include <math.h>

#define MASKED_INTEGERS (VECTOR_BYTES == 64 && REAL_BYTES == 4)
#if VECTOR_BYTES >= 32
#include <immintrin.h>
#endif

typedef mask integers;

/* Few enough that the nine taps of a stretch stay in the first cache for all a group's filters. */
enum { STRETCH_SAMPLES = 40 };

/* `sum` + `more` where `value` is above `bound`; elsewhere `sum` if `keep`, or else 0. The
 * compiler does not find the masked form, which halves the work. */
INLINE integers add_above(integers sum, integers more, integers value, integers bound, bool keep) {
#if MASKED_INTEGERS
    const __mmask16 above = _mm512_cmpgt_epi32_mask((__m512i)value, (__m512i)bound);
    return (integers)_mm512_mask_add_epi32((__m512i)(keep ? sum : (integers){}), above,
                                           (__m512i)sum, (__m512i)more);
#else
    return keep ? sum + (more & (value > bound)) : (sum + more) & (value > bound);
#endif
}

/* Nor does it find this instruction. */
INLINE integers larger_integers(integers a, integers b) {
#if MASKED_INTEGERS
    return (integers)_mm512_max_epi32((__m512i)a, (__m512i)b);
#elif VECTOR_BYTES == 32 && REAL_BYTES == 4
    return (integers)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return (a & (a > b)) | (b & ~(a > b));
#endif
}

struct pooled {
    integers statistics[STATISTIC_COUNT], run;
};

/* A group's series in each lane, and which of its outputs count. */
struct series {
    integers *values; /* with zeros on either side */
    integers length, first, end, position_shift;
    size_t earliest, latest; /* over the lanes */
};

static void measure_series(const struct filter_group *group, const struct signal *signals,
                           size_t count, size_t longest, struct series *series) {
    real_bits lengths[LANES] = {}, firsts[LANES] = {}, ends[LANES] = {}, shifts[LANES] = {};
    series->earliest = longest;
    series->latest = 0;
    for (size_t lane = 0; lane < count; lane++) {
        const size_t length = series_length(group, signals[lane].length);
        const size_t margin = series_margin(group, length);
        lengths[lane] = (real_bits)length;
        firsts[lane] = (real_bits)margin;
        ends[lane] = (real_bits)(length - margin);
        shifts[lane] = position_shift(length);
        series->earliest = margin < series->earliest ? margin : series->earliest;
        series->latest = length - margin > series->latest ? length - margin : series->latest;
    }
    memcpy(&series->length, lengths, sizeof lengths);
    memcpy(&series->first, firsts, sizeof firsts);
    memcpy(&series->end, ends, sizeof ends);
    memcpy(&series->position_shift, shifts, sizeof shifts);
}

/* Writes three times the series, which spares each filter a product. */
static void make_series(const struct filter_group *group, const integers *channels, size_t longest,
                        integers *mixed, const struct series *series) {
    for (int32_t c = 0; c < group->channel_count; c++) {
        const integers *channel = channels + (size_t)group->channels[c] * longest;
        for (size_t t = 0; t < longest; t++)
            mixed[t] =
                (c ? mixed[t] : (integers){}) + (group->signs[c] < 0 ? -channel[t] : channel[t]);
    }
    const size_t span = (size_t)1 << group->smoothing, length = series_length(group, longest);
    const size_t reach = FILTER_TAPS / 2 * (size_t)group->dilation;
    integers sum = {};
    for (size_t t = 0; length && t + 1 < span; t++)
        sum += mixed[t];
    for (size_t t = 0; t < length; t++) {
        integers value;
        if (group->differenced) {
            value = mixed[t + span] - mixed[t];
        } else {
            sum += mixed[t + span - 1];
            value = sum >> group->smoothing;
            sum -= mixed[t];
        }
        series->values[t] = (value + value + value) & ((real_bits)t < series->length);
    }
    memset(series->values + length, 0, reach * sizeof(integers));
}

/* What the filters of a group share over a stretch. */
struct stretch {
    size_t count;
    const integers *first_tap;
    integers sums[STRETCH_SAMPLES]; /* of the nine taps; huge where an output does not count */
    integers positions[STRETCH_SAMPLES];
    integers streaks[STRETCH_SAMPLES]; /* how many filters in a row have been positive here */
};

INLINE void begin_stretch(const struct series *series, size_t dilation, size_t start,
                          struct stretch *stretch) {
    const size_t left = series->latest - start;
    stretch->count = left < STRETCH_SAMPLES ? left : STRETCH_SAMPLES;
    stretch->first_tap = series->values + start - FILTER_TAPS / 2 * dilation;
    for (size_t i = 0; i < stretch->count; i++) {
        const integers t = (integers){} + (real_bits)(start + i);
        integers sum = {};
        UNROLLED for (size_t tap = 0; tap < FILTER_TAPS; tap++) sum +=
            stretch->first_tap[i + tap * dilation];

        stretch->sums[i] =
            sum / 3 + (((t < series->first) | (t >= series->end)) & 2 * OUTPUT_LIMIT);
        stretch->positions[i] = t >> series->position_shift;
        stretch->streaks[i] = (integers){} + 2;
    }
}

INLINE void pool_stretch(const struct filter *filter, size_t dilation, struct stretch *stretch,
                         struct pooled *totals) {
    const integers zero = {}, one = zero + 1, two = zero + 2;
    const integers *a = stretch->first_tap + (size_t)filter->taps[0] * dilation,
                   *b = stretch->first_tap + (size_t)filter->taps[1] * dilation,
                   *c = stretch->first_tap + (size_t)filter->taps[2] * dilation;
    integers bounds[3], found[STATISTIC_COUNT], run = totals->run;
    UNROLLED for (size_t k = 0; k < 3; k++) bounds[k] = zero + filter->thresholds[k];
    UNROLLED for (size_t s = 0; s < STATISTIC_COUNT; s++) found[s] = totals->statistics[s];
    for (size_t i = 0, count = stretch->count; i < count; i++) {
        const integers output = a[i] + b[i] + c[i] - stretch->sums[i];
        UNROLLED for (size_t k = 0; k < 3; k++) found[STATISTIC_ABOVE + k] =
            add_above(found[STATISTIC_ABOVE + k], one, output, bounds[k], true);
        run = add_above(run, one, output, bounds[0], false);
        found[STATISTIC_RUN] = larger_integers(found[STATISTIC_RUN], run);
        found[STATISTIC_POSITION] =
            add_above(found[STATISTIC_POSITION], stretch->positions[i], output, bounds[0], true);
        found[STATISTIC_LARGEST] = larger_integers(found[STATISTIC_LARGEST], output);
        const integers streak = add_above(stretch->streaks[i], one, output, zero, false);
        stretch->streaks[i] = streak;
        found[STATISTIC_COINCIDENCE] =
            add_above(found[STATISTIC_COINCIDENCE], one, streak, two, true);
    }
    UNROLLED for (size_t s = 0; s < STATISTIC_COUNT; s++) totals->statistics[s] = found[s];
    totals->run = run;
}

static void pool_group(const struct filter_group *group, const struct filter *filters,
                       const struct series *series, struct pooled *pooled) {
    struct stretch stretch;
    for (int32_t f = 0; f < group->filters; f++) {
        pooled[f] = (struct pooled){};
        pooled[f].statistics[STATISTIC_LARGEST] -= OUTPUT_LIMIT;
    }
    for (size_t start = series->earliest; start < series->latest; start += STRETCH_SAMPLES) {
        begin_stretch(series, (size_t)group->dilation, start, &stretch);
        for (int32_t f = 0; f < group->filters; f++)
            pool_stretch(&filters[f], (size_t)group->dilation, &stretch, &pooled[f]);
    }
}

#define AS_REALS(values) __builtin_convertvector(values, vector)

INLINE vector finish_statistic(const struct pooled *pooled, enum statistic statistic,
                               const struct series *series, vector share_of_one) {
    const integers found = pooled->statistics[statistic];
    if (statistic == STATISTIC_LARGEST)
        return AS_REALS(found & (series->length > 0));
    if (statistic == STATISTIC_POSITION) {
        const integers above = pooled->statistics[STATISTIC_ABOVE];
        return AS_REALS(found) / (AS_REALS(above - (above == 0)) *
                                  AS_REALS((series->length >> series->position_shift) + 1));
    }
    const vector share = AS_REALS(found) * share_of_one;
    if (statistic != STATISTIC_COINCIDENCE)
        return share;
    vector root = {};
    for (size_t lane = 0; lane < LANES; lane++)
        root[lane] = REAL_BYTES == 4 ? sqrtf((float)share[lane]) : (real)sqrt(share[lane]);
    return root;
}

INLINE vector standardise_feature(vector value, real shift, real scale) {
    const vector limit = broadcast(FEATURE_LIMIT);
    value = (value - shift) * scale;
    return choose(value > limit, limit, choose(value < -limit, -limit, value));
}

/* `square` has `filled` features for each of `count` rows. */
static void store_square(vector square[LANES], size_t filled, size_t count, real *out,
                         size_t width) {
    transpose_square(square);
    for (size_t row = 0; row < count; row++)
        if (filled == LANES)
            store(out + row * width, square[row]);
        else
            memcpy(out + row * width, &square[row], filled * sizeof(real));
}

static void pool_lanes(const struct filter_bank *bank, const struct signal *signals, size_t count,
                       integers *room, real *out, size_t width) {
    size_t longest = 0;
    for (size_t lane = 0; lane < count; lane++)
        longest = signals[lane].length > longest ? signals[lane].length : longest;
    memset(room, 0, pooling_lines(bank, longest) * sizeof *room);
    for (size_t lane = 0; lane < count; lane++)
        for (size_t c = 0; c < bank->channels; c++)
            for (size_t t = 0; t < signals[lane].length; t++)
                room[c * longest + t][lane] = signals[lane].samples[c * signals[lane].length + t];
    integers *mixed = room + bank->channels * longest;
    struct series series = {.values = mixed + longest + FILTER_TAPS / 2 * bank->largest_dilation};
    struct pooled pooled[MOST_GROUP_FILTERS];
    vector square[LANES] = {};
    size_t first = 0, j = 0; /* the group's first filter, and the next feature */
    for (const struct filter_group *group = bank->groups; group < bank->groups + bank->group_count;
         first += (size_t)group++->filters) {
        measure_series(group, signals, count, longest, &series);
        make_series(group, room, longest, mixed, &series);
        pool_group(group, bank->filters + first, &series, pooled);
        const integers outputs = series.end - series.first;
        const vector share_of_one = 1 / AS_REALS(outputs - (outputs == 0));
        const size_t end = (first + (size_t)group->filters) * STATISTIC_COUNT;
        while (j < bank->feature_count && bank->features[j] < end) {
            const vector value =
                finish_statistic(&pooled[bank->features[j] / STATISTIC_COUNT - first],
                                 bank->features[j] % STATISTIC_COUNT, &series, share_of_one);
            const size_t place = j % LANES;
            square[place] =
                bank->scale ? standardise_feature(value, bank->shift[j], bank->scale[j]) : value;
            if (++j == bank->feature_count || place == LANES - 1)
                store_square(square, place + 1, count, out + j - place - 1, width);
        }
    }
}

static void pool_signals(const struct filter_bank *bank, const struct signal *signals, void *room,
                         const struct tile *tile) {
    for (size_t row = 0; row < tile->rows; row += LANES)
        pool_lanes(bank, signals + row, tile->rows - row < LANES ? tile->rows - row : LANES, room,
                   (real *)tile->dense + row * tile->width, tile->width);
}
