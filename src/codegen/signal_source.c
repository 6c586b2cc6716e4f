#include "codegen/signal_source.h"

#include "simd/signal.h"

static void write_sample(struct writer *writer, bool fixed) {
    if (fixed)
        emit(writer,
             "\n"
             "static inline int32_t $_sample(const int32_t *samples, size_t length, size_t "
             "channel, size_t t) {\n"
             "    const int32_t value = samples[channel * length + t];\n"
             "    return value < -%d ? -%d : value > %d ? %d : value;\n"
             "}\n",
             SAMPLE_LIMIT, SAMPLE_LIMIT, SAMPLE_LIMIT, SAMPLE_LIMIT);
    else
        emit(writer,
             "\n"
             "static inline int32_t $_sample(const float *samples, size_t length, size_t channel, "
             "size_t t) {\n"
             "    const float value = samples[channel * length + t] * $_grids[2 * channel] - "
             "$_grids[2 * channel + 1];\n"
             "    const float held = value > %d ? %d : value >= -%d ? value : -%d;\n"
             "    return (int32_t)(held + (held < 0 ? -0.5f : 0.5f));\n"
             "}\n",
             SAMPLE_LIMIT, SAMPLE_LIMIT, SAMPLE_LIMIT, SAMPLE_LIMIT);
}

static void write_series(struct writer *writer) {
    emit(writer,
         "\n"
         "/* Mixes a group's channels, then smooths or differences them. Returns how many values "
         "that leaves. */\n"
         "static inline size_t $_series(const %s *samples, size_t length, const int32_t *group,\n"
         "                              const int32_t *channels, int32_t *series) {\n"
         "    const size_t span = (size_t)1 << group[2], lost = span - !group[3];\n"
         "    for (size_t t = 0; t < length; t++) {\n"
         "        series[t] = 0;\n"
         "        for (int32_t c = 0; c < group[5]; c++) {\n"
         "            const int32_t sign = channels[c] < 0 ? -1 : 1;\n"
         "            series[t] += sign * $_sample(samples, length, (size_t)(sign * channels[c] - "
         "1), t);\n"
         "        }\n"
         "    }\n"
         "    for (size_t t = 0; t + lost < length; t++) {\n"
         "        int32_t sum = 0;\n"
         "        for (size_t i = 0; !group[3] && i < span; i++)\n"
         "            sum += series[t + i];\n"
         "        series[t] = group[3] ? series[t + span] - series[t] : sum >> group[2];\n"
         "    }\n"
         "    return length > lost ? length - lost : 0;\n"
         "}\n",
         writer->summary->input_type);
}

static void write_pooling(struct writer *writer) {
    emit(writer,
         "\n"
         "/* Runs a filter along the series. `found` gets the counts above each threshold, the "
         "longest run, the\n"
         " * sum of positions, the largest output, the count of coincidences, and then two "
         "divisors. */\n"
         "static inline void $_pool(const int32_t *series, size_t length, const int32_t *group, "
         "size_t filter,\n"
         "                          uint8_t *streaks, int32_t *found) {\n"
         "    const size_t dilation = (size_t)group[1], reach = 4 * dilation;\n"
         "    const size_t margin = group[4] || length <= 2 * reach ? 0 : reach;\n"
         "    const int32_t *thresholds = $_thresholds + 3 * filter;\n"
         "    const int taps = $_taps[filter], heavy = 1 << (taps & 15) | 1 << (taps >> 4 & 15) | "
         "1 << (taps >> 8);\n"
         "    int32_t run = 0;\n"
         "    int shift = 0;\n"
         "    while (length >> shift > 255)\n"
         "        shift++;\n"
         "    for (int s = 0; s < 7; s++)\n"
         "        found[s] = s == 5 && length ? -%d : 0;\n"
         "    for (size_t t = margin; t + margin < length; t++) {\n"
         "        int32_t output = 0;\n"
         "        for (size_t tap = 0, at = t - reach; tap < 9; tap++, at += dilation)\n"
         "            output += at < length ? (heavy >> tap & 1 ? 2 : -1) * series[at] : 0;\n"
         "        for (int k = 0; k < 3; k++)\n"
         "            found[k] += output > thresholds[k];\n"
         "        run = output > thresholds[0] ? run + 1 : 0;\n"
         "        found[3] = run > found[3] ? run : found[3];\n"
         "        found[4] += run ? (int32_t)(t >> shift) : 0;\n"
         "        found[5] = output > found[5] ? output : found[5];\n"
         "        streaks[t] = (uint8_t)(output > 0 ? streaks[t] + 1 : 0);\n"
         "        found[6] += streaks[t] > 2;\n"
         "    }\n"
         "    found[7] = length ? (int32_t)(length - 2 * margin) : 1;\n"
         "    found[8] = (found[0] ? found[0] : 1) * (int32_t)((length >> shift) + 1);\n"
         "}\n",
         OUTPUT_LIMIT);
}

static void write_feature(struct writer *writer, bool fixed) {
    if (fixed)
        emit(writer,
             "\n"
             "/* A share has 16 bits of fraction, and the result 8. */\n"
             "static inline int32_t $_feature(const int32_t *found, int statistic, size_t j) {\n"
             "    int64_t value = found[statistic];\n"
             "    if (statistic != 5)\n"
             "        value = value * (statistic == 6 ? (int64_t)1 << 32 : 1 << 16) / "
             "found[statistic == 4 ? 8 : 7];\n"
             "    if (statistic == 6) {\n"
             "        int64_t root = 0;\n"
             "        for (int32_t bit = 1 << 16; bit; bit >>= 1)\n"
             "            root += (root + bit) * (root + bit) <= value ? bit : 0;\n"
             "        value = root;\n"
             "    }\n"
             "    value = ((value - $_scaling[2 * j]) * $_scaling[2 * j + 1] + (1 << 19)) >> 20;\n"
             "    return (int32_t)(value > %d ? %d : value < -%d ? -%d : value);\n"
             "}\n",
             FEATURE_LIMIT << 8, FEATURE_LIMIT << 8, FEATURE_LIMIT << 8, FEATURE_LIMIT << 8);
    else
        emit(writer,
             "\n"
             "static inline float $_feature(const int32_t *found, int statistic, size_t j) {\n"
             "    float value = (float)found[statistic];\n"
             "    if (statistic != 5)\n"
             "        value /= (float)found[statistic == 4 ? 8 : 7];\n"
             "    value = ((statistic == 6 ? sqrtf(value) : value) - $_scaling[2 * j]) * "
             "$_scaling[2 * j + 1];\n"
             "    return value > %d ? %d : value < -%d ? -%d : value;\n"
             "}\n",
             FEATURE_LIMIT, FEATURE_LIMIT, FEATURE_LIMIT, FEATURE_LIMIT);
}

static void write_scores(struct writer *writer, const char *sum_type, const char *feature_type) {
    emit(writer,
         "\n"
         "static inline int $_scores(const %s *samples, size_t length, %s *scores) {\n"
         "    int32_t series[@_MOST_SAMPLES], found[9];\n"
         "    uint8_t streaks[@_MOST_SAMPLES];\n"
         "    const int32_t *group = $_groups, *channels = $_channels;\n"
         "    if (!length || length > @_MOST_SAMPLES)\n"
         "        return -1;\n"
         "    for (size_t k = 0; k < @_SCORES; k++)\n"
         "        scores[k] = $_bias[k];\n"
         "    for (size_t g = 0, filter = 0, j = 0; g < @_GROUPS; g++, channels += group[5], group "
         "+= 6) {\n"
         "        const size_t count = $_series(samples, length, group, channels, series);\n"
         "        for (size_t t = 0; t < count; t++)\n"
         "            streaks[t] = 2;\n"
         "        for (int32_t f = 0; f < group[0]; f++, filter++) {\n"
         "            $_pool(series, count, group, filter, streaks, found);\n"
         "            for (; j < @_FEATURES && (size_t)$_features[j] / 7 == filter; j++) {\n"
         "                const %s x = $_feature(found, $_features[j] %% 7, j);\n"
         "                for (size_t k = 0; k < @_SCORES; k++)\n"
         "                    scores[k] += x * $_weights[j * @_SCORES + k];\n"
         "            }\n"
         "        }\n"
         "    }\n"
         "    return 0;\n"
         "}\n"
         "\n"
         "static inline int $_predict(const %s *samples, size_t length) {\n"
         "    %s scores[@_SCORES];\n"
         "    int best = 0;\n"
         "    if ($_scores(samples, length, scores))\n"
         "        return -1;\n"
         "    for (int k = 1; k < @_SCORES; k++)\n"
         "        best = scores[k] > scores[best] ? k : best;\n"
         "    return @_SCORES > 1 ? best : (scores[0] >= 0) == @_POSITIVE;\n"
         "}\n",
         writer->summary->input_type, sum_type, feature_type, writer->summary->input_type,
         sum_type);
}

void write_signal_source(struct writer *writer, bool fixed) {
    write_sample(writer, fixed);
    write_series(writer);
    write_pooling(writer);
    write_feature(writer, fixed);
    write_scores(writer, fixed ? "int64_t" : "float", fixed ? "int32_t" : "float");
}
