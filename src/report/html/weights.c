#include "report/html/weights.h"

#include "report/svg/charts.h"

#include <math.h>

enum { MOST_SHADED_CLASSES = 40, MOST_WORD_LISTS = 200 };

static const char scale_note[] =
    "On the scale that the learner saw: per standard deviation, where a column was standardised. "
    "The command \"percep show\" gives the inputs' own units.";

static struct caption direction(const struct model_outline *model) {
    return caption("Above 0 speaks for %s",
                   model->positive == NONE ? "the class" : model->classes.of[model->positive]);
}

/* A bar has the colour of the class that it speaks for, as the points have. */
static struct bar signed_bar(const struct plots *plots, const char *label, double weight) {
    return bar_of(label, weight, (weight > 0) != (plots->outline.positive == 0));
}

/* Of many classes, each feature is shown with the one that weighs it most. */
static struct bar strongest_bar(const struct plots *plots, size_t rank) {
    const double *scaled = plots->scaled + rank * plots->outputs;
    const char *feature = plots->strongest.of[rank];
    if (plots->outputs == 1)
        return signed_bar(plots, feature, scaled[0]);
    size_t best = 0;
    for (size_t k = 1; k < plots->outputs; k++)
        best = fabs(scaled[k]) > fabs(scaled[best]) ? k : best;
    return signed_bar(plots, caption("%s, for %s", feature, plots->outline.classes.of[best]).text,
                      scaled[best]);
}

static void draw_weights(const struct plots *plots, struct buffer *out) {
    const size_t count = MIN(plots->strongest.count, MOST_BARS), features = plots->features;
    const struct names classes = plots->outline.classes;
    const struct caption toward = direction(&plots->outline);
    const struct caption title = count < features
                                     ? caption("Weights: the strongest %zu of %s features", count,
                                               grouped_digits(features).text)
                                     : caption("Weights");
    struct chart chart = {"weights", title.text, toward.text, scale_note};
    if (classes.count > 2 && classes.count <= MOST_SHADED_CLASSES) {
        chart.subtitle = "Orange speaks for a class, and blue against it";
        svg_heat(out, chart, plots->strongest, classes, plots->scaled, false);
        return;
    }
    struct bar bars[MOST_BARS];
    for (size_t i = 0; i < count; i++)
        bars[i] = strongest_bar(plots, i);
    svg_bars(out, chart, bars, count, (struct axis){.title = "weight"}, NAN);
}

/* From the strongest word of the positive class down to that of the other. */
static void draw_words(const struct plots *plots, struct buffer *out) {
    const size_t positive = plots->outline.positive;
    struct bar bars[MOST_BARS];
    size_t count = 0;
    for (size_t side = 0; side < 2; side++) {
        const struct word_list *words = &plots->words[side ? !positive : positive];
        const size_t size = MIN(words->count, MOST_BARS / 2);
        for (size_t i = 0; i < size; i++) {
            const struct strong_word *word = &words->of[side ? size - 1 - i : i];
            bars[count++] = signed_bar(plots, word->word, (side ? -1 : 1) * word->weight);
        }
    }
    if (count)
        svg_bars(
            out,
            (struct chart){"words", "Strongest words", direction(&plots->outline).text, nullptr},
            bars, count, (struct axis){.title = "what the word alone adds to the score"}, NAN);
}

static void list_words(const struct plots *plots, struct buffer *out) {
    const struct names classes = plots->outline.classes;
    const size_t count = MIN(classes.count, MOST_WORD_LISTS);
    markup(out,
           "<section id=\"words\" class=\"wide\"><table><caption>Strongest words of %s</caption>\n",
           count < classes.count ? caption("the first %zu classes", count).text : "each class");
    for (size_t k = 0; k < count; k++) {
        markup(out, "<tr><th>%s</th><td class=\"words\">", classes.of[k]);
        for (size_t i = 0; i < plots->words[k].count; i++)
            markup(out, "%s%s", i ? ", " : "", plots->words[k].of[i].word);
        markup(out, "</td></tr>\n");
    }
    markup(out, "</table></section>\n");
}

static void draw_response(const struct plots *plots, size_t rank, struct buffer *out) {
    enum { BOTTOM = 250, BAND = 30 };
    const struct response *curve = &plots->responses.of[rank];
    struct axis x = {.low = curve->knots[0],
                     .high = curve->knots[curve->count - 1],
                     .title = curve->column},
                y = {.title = "added to the score"};
    double densest = 0;
    for (size_t i = 0; i < curve->count; i++) {
        axis_include(&y, curve->scores[i]);
        densest = i ? fmax(densest, (curve->shares[i] - curve->shares[i - 1]) /
                                        (curve->knots[i] - curve->knots[i - 1]))
                    : 0;
    }
    axis_round(&y);
    const size_t class = plots->outputs == 1 ? plots->outline.positive : curve->output;
    svg_open(out, caption("curve%zu", rank + 1).text, SVG_WIDTH, BOTTOM + AXIS_DEPTH,
             caption("Curve of %s", curve->column).text,
             caption("Above 0 speaks for %s", plots->outline.classes.of[class]).text);
    axes_draw(out, &x, &y, SVG_WIDTH, BOTTOM);
    for (size_t i = 1; i < curve->count; i++) {
        const double left = axis_place(&x, curve->knots[i - 1]),
                     height = 1 + BAND * (curve->shares[i] - curve->shares[i - 1]) /
                                      (curve->knots[i] - curve->knots[i - 1]) / densest;
        markup(out, "<rect x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\" fill=\"#cbd2d9\"/>\n", left,
               BOTTOM - height, axis_place(&x, curve->knots[i]) - left, height);
    }
    markup(out, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" points=\"",
           svg_colour(0));
    for (size_t i = 0; i < curve->count; i++)
        markup(out, "%f,%f ", axis_place(&x, curve->knots[i]), axis_place(&y, curve->scores[i]));
    markup(out, "\"/>\n");
    svg_close(out, 0, "The grey bars show about where the training rows lie.");
}

void page_weights(const struct plots *plots, struct buffer *out) {
    for (size_t i = 0; i < MIN(plots->responses.count, MOST_BARS); i++)
        draw_response(plots, i, out);
    if (plots->strongest.count && !plots->responses.count)
        draw_weights(plots, out);
    if (plots->words && plots->outline.classes.count == 2)
        draw_words(plots, out);
    else if (plots->words)
        list_words(plots, out);
}
