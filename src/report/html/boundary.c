/* Two features: the rows as points, on the regions that the model gives each class. */
#include "report/html/page.h"

#include <math.h>

enum { FEWEST_FRAMES = 5, MOST_FRAMES = 200, MOST_REGIONS = 2000 };
enum { MOST_CORNERS = 64, PLANE_BOTTOM = 430 };

struct plane {
    const json_t *plots, *classes;
    struct axis x, y;
};

/* A score, as a function of the place in the drawing. */
struct slope {
    double x, y, constant;
};

struct polygon {
    size_t count;
    struct corner {
        double x, y;
    } corners[MOST_CORNERS];
};

static struct slope slope_of(const struct plane *plane, const json_t *model, size_t output) {
    const json_t *weights = json_array_get(json_object_get(model, "weights"), output);
    const struct axis *x = &plane->x, *y = &plane->y;
    struct slope slope = {number_in(weights, 0) * (x->high - x->low) / (x->to - x->from),
                          number_in(weights, 1) * (y->high - y->low) / (y->to - y->from),
                          number_in(json_object_get(model, "bias"), output)};
    slope.constant += number_in(weights, 0) * x->low - slope.x * x->from +
                      number_in(weights, 1) * y->low - slope.y * y->from;
    return slope;
}

/* Keeps the part where `own` is above `rival`, or level with it if it wins ties (Sutherland and
 * Hodgman's clipping). */
static struct polygon clip(const struct polygon *whole, struct slope own, struct slope rival,
                           bool wins_ties) {
    const struct slope lead = {own.x - rival.x, own.y - rival.y, own.constant - rival.constant};
    struct polygon part = {0};
    for (size_t i = 0; i < whole->count && part.count + 2 <= MOST_CORNERS; i++) {
        struct corner a = whole->corners[i], b = whole->corners[(i + 1) % whole->count];
        double at_a = lead.x * a.x + lead.y * a.y + lead.constant;
        double at_b = lead.x * b.x + lead.y * b.y + lead.constant;
        bool a_inside = wins_ties ? at_a >= 0 : at_a > 0;
        bool b_inside = wins_ties ? at_b >= 0 : at_b > 0;
        if (a_inside)
            part.corners[part.count++] = a;
        if (a_inside != b_inside) {
            double along = at_a / (at_a - at_b);
            part.corners[part.count++] =
                (struct corner){a.x + along * (b.x - a.x), a.y + along * (b.y - a.y)};
        }
    }
    return part;
}

static void draw_polygon(struct buffer *out, const struct plane *plane,
                         const struct polygon *polygon, size_t class) {
    if (polygon->count < 3)
        return;
    markup(out, "<polygon fill=\"%s\" points=\"", svg_colour(class));
    for (size_t i = 0; i < polygon->count; i++)
        markup(out, "%f,%f ", polygon->corners[i].x, polygon->corners[i].y);
    markup(out, "\"><title>%s</title></polygon>\n", text_in(plane->classes, class));
}

/* Of two classes the positive one has the score and wins a tie, and the other scores 0. */
static void draw_regions(struct buffer *out, const struct plane *plane, const json_t *model) {
    const size_t classes = json_array_size(json_object_get(plane->plots, "classes"));
    const size_t positive =
        strcmp(json_text_at(plane->plots, "positive"), text_in(plane->classes, 0)) != 0;
    const struct axis *x = &plane->x, *y = &plane->y;
    struct slope *slopes = NULL;
    out->failed |= !NEW(slopes, classes);
    for (size_t k = 0; slopes && k < (classes == 2 ? 1 : classes); k++)
        slopes[classes == 2 ? positive : k] = slope_of(plane, model, k);
    markup(out, "<g fill-opacity=\".14\" stroke=\"#52606d\" stroke-linejoin=\"round\">\n");
    for (size_t k = 0; slopes && k < classes; k++) {
        struct polygon region = {
            4, {{x->from, y->from}, {x->to, y->from}, {x->to, y->to}, {x->from, y->to}}};
        for (size_t rival = 0; rival < classes && region.count; rival++)
            if (rival != k)
                region = clip(&region, slopes[k], slopes[rival],
                              classes == 2 ? k == positive : k < rival);
        draw_polygon(out, plane, &region, k);
    }
    markup(out, "</g>\n");
    free(slopes);
}

/* `epoch` is NULL for the finished model. */
static void draw_frame(struct buffer *out, const struct plane *plane, const json_t *epoch,
                       bool shown) {
    const size_t errors = json_count_at(epoch, "errors");
    markup(out, "<g class=\"frame\" display=\"%s\">\n", shown ? "inline" : "none");
    draw_regions(out, plane, epoch ? epoch : plane->plots);
    markup(out, "<text class=\"moment\" x=\"%f\" y=\"24\" text-anchor=\"end\">", plane->x.to);
    if (epoch)
        markup(out, "after epoch %s: %s row%s wrong",
               grouped_digits(json_count_at(epoch, "epoch")).text, grouped_digits(errors).text,
               plural(errors));
    else
        markup(out, "the finished model");
    markup(out, "</text></g>\n");
}

/* Early epochs move the boundary most, so a long run shows each of them and ever fewer later. */
static size_t next_epoch(size_t epoch, size_t last, size_t frames_left) {
    if (frames_left == 1 || !epoch)
        return frames_left == 1 ? last : 1;
    double growth = pow((double)last / (double)epoch, 1 / (double)frames_left);
    return MIN(MAX(epoch + 1, (size_t)((double)epoch * growth)), last - (frames_left - 1));
}

/* Returns how many it drew. */
static size_t draw_frames(struct buffer *out, const struct plane *plane, const json_t *history) {
    const size_t epochs = json_array_size(history);
    const json_t *last = json_array_get(history, epochs - 1);
    const size_t affordable = MAX(MOST_REGIONS / json_array_size(plane->classes), FEWEST_FRAMES);
    size_t frames = MIN(epochs, MIN(affordable, MOST_FRAMES));
    if (!json_object_get(last, "weights"))
        frames = 0;
    /* A threshold moves the boundary once more, after the last epoch. */
    const bool moved = !frames || json_object_get(plane->plots, "threshold");
    for (size_t i = 0, epoch = 0; i < frames; i++) {
        epoch = next_epoch(epoch, epochs, frames - i);
        draw_frame(out, plane, json_array_get(history, epoch - 1), !moved && i + 1 == frames);
    }
    if (moved)
        draw_frame(out, plane, NULL, true);
    return frames + moved;
}

static void draw_grid(struct buffer *out, const struct plane *plane, const json_t *rows) {
    const double side = (double)json_array_size(rows);
    const double width = (plane->x.to - plane->x.from) / side;
    const double height = (plane->y.from - plane->y.to) / side;
    markup(out, "<g class=\"grid\" opacity=\".18\" shape-rendering=\"crispEdges\">\n");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *runs = json_array_get(rows, i);
        double x = plane->x.from;
        for (size_t j = 0; j < json_array_size(runs); j++) {
            const json_t *run = json_array_get(runs, j);
            markup(out, "<rect x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\" fill=\"%s\"/>\n", x,
                   plane->y.from - height * (double)(i + 1), width * number_in(run, 1) + 0.2,
                   height + 0.2, svg_colour((size_t)number_in(run, 0)));
            x += width * number_in(run, 1);
        }
    }
    markup(out, "</g>\n");
}

static void draw_points(struct buffer *out, const struct plane *plane, const json_t *points) {
    const size_t count = json_array_size(points);
    markup(out, "<g class=\"points\" fill-opacity=\".85\" stroke=\"#fff\" stroke-width=\".5\">\n");
    for (size_t i = 0; i < count; i++) {
        const json_t *point = json_array_get(points, i);
        svg_mark(out, axis_place(&plane->x, number_in(point, 0)),
                 axis_place(&plane->y, number_in(point, 1)),
                 count < 30    ? 7
                 : count < 300 ? 4
                               : 3,
                 (size_t)number_in(point, 2));
    }
    markup(out, "</g>\n");
}

void page_boundary(const json_t *evaluation, const json_t *history, struct buffer *out) {
    const json_t *plots = json_object_get(evaluation, "plots");
    const json_t *points = json_object_get(plots, "points"),
                 *axes = json_object_get(plots, "names");
    const json_t *ranges = json_object_get(plots, "ranges");
    const json_t *grid = json_object_get(plots, "regions");
    if (!points)
        return;
    struct plane plane = {plots,
                          json_object_get(evaluation, "classes"),
                          {number_in(ranges, 0), number_in(ranges, 1), .title = text_in(axes, 0)},
                          {number_in(ranges, 2), number_in(ranges, 3), .title = text_in(axes, 1)}};
    const size_t rows = json_count_at(evaluation, "rows"), drawn = json_array_size(points);
    svg_open(out, "boundary", SVG_WIDTH,
             PLANE_BOTTOM + AXIS_DEPTH + svg_legend_height(plane.classes, SVG_WIDTH),
             "Decision boundary",
             caption("%s%s%s row%s; the shading is the predicted class",
                     drawn < rows ? grouped_digits(drawn).text : "", drawn < rows ? " of " : "",
                     grouped_digits(rows).text, plural(rows))
                 .text);
    axes_draw(out, &plane.x, &plane.y, SVG_WIDTH, PLANE_BOTTOM);
    size_t frames = 0;
    if (grid)
        draw_grid(out, &plane, grid);
    else
        frames = draw_frames(out, &plane, history);
    draw_points(out, &plane, points);
    svg_legend(out, plane.classes, PLANE_BOTTOM + AXIS_DEPTH, SVG_WIDTH);
    svg_close(out, frames, NULL);
}
