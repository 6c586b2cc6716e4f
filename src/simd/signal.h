/* A bank of convolutional filters, and the signals that it is run on. Samples are integers and so
 * is all the arithmetic up to the last division, which lets exported C repeat it exactly. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    FILTER_TAPS = 9,
    MOST_GROUP_FILTERS = 16,
    MOST_MIXED_CHANNELS = 8,
    MOST_SMOOTHING = 6,
    MOST_SAMPLES_A_CHANNEL = 1 << 20,
    /* Within this no sum overflows, and no output of a filter reaches OUTPUT_LIMIT. */
    SAMPLE_LIMIT = 1 << 21,
    OUTPUT_LIMIT = 1 << 29,
    FEATURE_LIMIT = 8, /* in standard deviations */
};

/* Filters that read one series at one dilation. The series is a signed sum of channels. Of that it
 * takes the mean of 2^smoothing neighbours, rounded down, or else the change over that many. */
struct filter_group {
    int32_t filters, dilation, smoothing, differenced;
    int32_t padded; /* the filters run off the ends, where the series counts as 0 */
    int32_t channel_count, channels[MOST_MIXED_CHANNELS], signs[MOST_MIXED_CHANNELS];
};

/* Three of the nine taps weigh 2, and the others -1. */
struct filter {
    int32_t taps[3], thresholds[3];
};

/* What is pooled from a filter's outputs. */
enum statistic {
    STATISTIC_ABOVE,       /* three of these: the share above each threshold */
    STATISTIC_RUN = 3,     /* the longest run above the first, as a share */
    STATISTIC_POSITION,    /* the mean position of those above the first, from 0 to 1 */
    STATISTIC_LARGEST,     /* the largest */
    STATISTIC_COINCIDENCE, /* the root of the share where it and the two before it are positive */
    STATISTIC_COUNT
};

struct filter_bank {
    size_t channels, group_count, feature_count;
    const struct filter_group *groups;
    const struct filter *filters; /* a group's after another's */
    const uint32_t *features;     /* filter * STATISTIC_COUNT + statistic, in rising order */
    /* A feature is (statistic - shift) * scale, within FEATURE_LIMIT. null leaves it as it is. */
    const float *shift, *scale;
    size_t largest_dilation;
};

/* A channel after another. */
struct signal {
    const int32_t *samples;
    size_t length;
};

/* How many samples a group's series has. */
static inline size_t series_length(const struct filter_group *group, size_t length) {
    const size_t lost = ((size_t)1 << group->smoothing) - !group->differenced;
    return length > lost ? length - lost : 0;
}

/* How many outputs are left off each end. A series shorter than the filters is always padded. */
static inline size_t series_margin(const struct filter_group *group, size_t length) {
    const size_t reach = FILTER_TAPS / 2 * (size_t)group->dilation;
    return group->padded || length <= 2 * reach ? 0 : reach;
}

/* Positions lose this many bits, so that their sum fits whatever the length. */
static inline int position_shift(size_t length) {
    int shift = 0;
    while (length >> shift > UINT8_MAX)
        shift++;
    return shift;
}

/* The room that pool_signals needs, in lines. */
static inline size_t pooling_lines(const struct filter_bank *bank, size_t longest) {
    return (bank->channels + 2) * longest + (FILTER_TAPS - 1) * bank->largest_dilation;
}
