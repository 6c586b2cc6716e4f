/* What a model has learned: its strongest weights and words. */
#include "report/html/page.h"

#include <math.h>

enum { MOST_BARS = 20, MOST_SHADED_CLASSES = 40, MOST_WORD_LISTS = 200 };

static const char scale_note[] =
    "On the scale that the learner saw: per standard deviation, where a column was standardised. "
    "The command \"percep show\" gives the inputs' own units.";

static struct caption direction(const json_t *plots) {
    return caption("Above 0 speaks for %s", json_text_at(plots, "positive"));
}

/* A bar has the colour of the class that it speaks for, as the points have. */
static struct bar signed_bar(const json_t *plots, const char *label, double weight) {
    bool first_is_positive =
        strcmp(json_text_at(plots, "positive"), text_in(json_object_get(plots, "classes"), 0)) == 0;
    struct bar bar = {"", weight, NAN, NAN, (weight > 0) != first_is_positive};
    bar_name(&bar, label);
    return bar;
}

/* Of many classes, each feature is shown with the one that weighs it most. */
static struct bar strongest_bar(const json_t *plots, const json_t *entry) {
    const json_t *scaled = json_object_get(entry, "scaled");
    const char *feature = json_text_at(entry, "feature");
    if (json_array_size(scaled) == 1)
        return signed_bar(plots, feature, number_in(scaled, 0));
    size_t best = 0;
    for (size_t k = 1; k < json_array_size(scaled); k++)
        best = fabs(number_in(scaled, k)) > fabs(number_in(scaled, best)) ? k : best;
    return signed_bar(
        plots,
        caption("%s, for %s", feature, text_in(json_object_get(plots, "classes"), best)).text,
        number_in(scaled, best));
}

static void shade_weights(const json_t *plots, const json_t *list, struct chart chart,
                          struct buffer *out) {
    json_t *names = json_array(), *cells = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_push(&names, json_string(json_text_at(json_array_get(list, i), "feature")));
        json_push(&cells, json_deep_copy(json_object_get(json_array_get(list, i), "scaled")));
    }
    out->failed |= !names || !cells;
    chart.subtitle = "Orange speaks for a class, and blue against it";
    svg_heat(out, chart, names, json_object_get(plots, "classes"), cells, false);
    json_decref(names);
    json_decref(cells);
}

static void draw_weights(const json_t *plots, const json_t *list, struct buffer *out) {
    const size_t count = MIN(json_array_size(list), MOST_BARS);
    const size_t classes = json_array_size(json_object_get(plots, "classes"));
    const size_t features = json_count_at(plots, "features");
    const struct caption toward = direction(plots);
    const struct caption title = count < features
                                     ? caption("Weights: the strongest %zu of %s features", count,
                                               grouped_digits(features).text)
                                     : caption("Weights");
    struct chart chart = {"weights", title.text,
                          classes == 2 ? toward.text : "Above 0 speaks for the class", scale_note};
    if (classes > 2 && classes <= MOST_SHADED_CLASSES) {
        shade_weights(plots, list, chart, out);
        return;
    }
    struct bar bars[MOST_BARS];
    for (size_t i = 0; i < count; i++)
        bars[i] = strongest_bar(plots, json_array_get(list, i));
    svg_bars(out, chart, bars, count, (struct axis){.title = "weight"}, NAN);
}

/* From the strongest word of the positive class down to that of the other. */
static void draw_words(const json_t *plots, const json_t *lists, struct buffer *out) {
    const size_t positive = signed_bar(plots, "", 1).colour;
    struct bar bars[MOST_BARS];
    size_t count = 0;
    for (size_t side = 0; side < 2; side++) {
        const json_t *words = json_array_get(lists, side ? !positive : positive);
        const size_t size = MIN(json_array_size(words), MOST_BARS / 2);
        for (size_t i = 0; i < size; i++) {
            const json_t *word = json_array_get(words, side ? size - 1 - i : i);
            bars[count++] = signed_bar(plots, json_text_at(word, "word"),
                                       (side ? -1 : 1) * json_number_at(word, "weight"));
        }
    }
    if (count)
        svg_bars(out, (struct chart){"words", "Strongest words", direction(plots).text, NULL}, bars,
                 count, (struct axis){.title = "what the word alone adds to the score"}, NAN);
}

static void list_words(const json_t *plots, const json_t *lists, struct buffer *out) {
    const size_t count = MIN(json_array_size(lists), MOST_WORD_LISTS);
    markup(out,
           "<section id=\"words\" class=\"wide\"><table><caption>Strongest words of %s</caption>\n",
           count < json_array_size(lists) ? caption("the first %zu classes", count).text
                                          : "each class");
    for (size_t k = 0; k < count; k++) {
        const json_t *words = json_array_get(lists, k);
        markup(out, "<tr><th>%s</th><td class=\"words\">",
               text_in(json_object_get(plots, "classes"), k));
        for (size_t i = 0; i < json_array_size(words); i++)
            markup(out, "%s%s", i ? ", " : "", json_text_at(json_array_get(words, i), "word"));
        markup(out, "</td></tr>\n");
    }
    markup(out, "</table></section>\n");
}

void page_weights(const json_t *evaluation, struct buffer *out) {
    const json_t *plots = json_object_get(evaluation, "plots");
    const json_t *strongest = json_object_get(plots, "strongest");
    const json_t *words = json_object_get(plots, "words");
    if (json_array_size(strongest))
        draw_weights(plots, strongest, out);
    if (json_array_size(words) == 2)
        draw_words(plots, words, out);
    else if (words)
        list_words(plots, words, out);
}
