#include "model/responses.h"

/* The pieces follow their number, which is feature `first`. Returns the knots' deviation. */
static double trace(const struct raw_weights *raw, size_t first, size_t output,
                    struct response *response) {
    const struct feature *number = raw->features + first;
    const double *weights = raw->weights + output * raw->count + first;
    double climbed = 0, squares = 0;
    for (size_t i = 1; i < response->count; i++)
        climbed -= weights[i] * number[i].shift;
    for (size_t i = 0; i < response->count; i++) {
        climbed += i ? weights[i] : 0;
        response->knots[i] = i ? number[i].high : number[1].low;
        response->scores[i] = climbed + weights[0] * (response->knots[i] - number->fill);
        /* A piece's mean is the share of rows above it, and about half of those on it. */
        response->shares[i] = !i ? 0
                              : i + 1 == response->count
                                  ? 1
                                  : 1 - (number[i].shift + number[i + 1].shift) / 2;
        squares += i && i + 1 < response->count ? response->scores[i] * response->scores[i] : 0;
    }
    return sqrt(squares / (double)response->count);
}

static int strongest_first(const void *left, const void *right) {
    const struct response *a = left, *b = right;
    return a->strength != b->strength ? (a->strength < b->strength) - (a->strength > b->strength)
                                      : strcmp(a->column, b->column);
}

struct responses responses_of(const struct raw_weights *raw, struct arena *arena) {
    struct responses all = {};
    struct buffer name = {};
    for (size_t first = 0; first + 1 < raw->count; first++) {
        if (raw->features[first].piece || !raw->features[first + 1].piece)
            continue;
        struct response response = {.count = 1, .strength = -1};
        while (first + response.count < raw->count && raw->features[first + response.count].piece)
            response.count++;
        if ((!all.of && !ARENA_NEW(arena, all.of, raw->count / 2)) ||
            !ARENA_NEW(arena, response.knots, 3 * response.count))
            break;
        response.scores = response.knots + response.count;
        response.shares = response.scores + response.count;
        for (size_t k = 0; k < raw->outputs; k++) {
            const double strength = trace(raw, first, k, &response);
            response.output = strength > response.strength ? k : response.output;
            response.strength = fmax(strength, response.strength);
        }
        (void)trace(raw, first, response.output, &response);
        feature_name(&raw->features[first], &name);
        response.column = arena_take_text(arena, &name);
        all.of[all.count++] = response;
    }
    buffer_free(&name);
    if (all.count)
        qsort(all.of, all.count, sizeof *all.of, strongest_first);
    return all;
}
