#include "report/html/boundary.h"

#include "report/svg/axes.h"

#include <math.h>

enum { FEWEST_FRAMES = 5, MOST_FRAMES = 200, MOST_REGIONS = 2000 };
enum { MOST_CORNERS = 64, PLANE_BOTTOM = 430 };

struct plane {
    const struct plots *plots;
    struct names classes;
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

static struct slope slope_of(const struct plane *plane, const double *weights, double bias) {
    const struct axis *x = &plane->x, *y = &plane->y;
    struct slope slope = {weights[0] * (x->high - x->low) / (x->to - x->from),
                          weights[1] * (y->high - y->low) / (y->to - y->from), bias};
    slope.constant +=
        weights[0] * x->low - slope.x * x->from + weights[1] * y->low - slope.y * y->from;
    return slope;
}

/* Keeps the part where `own` is above `rival`, or level with it if it wins ties (Sutherland and
 * Hodgman's clipping). */
static struct polygon clip(const struct polygon *whole, struct slope own, struct slope rival,
                           bool wins_ties) {
    const struct slope lead = {own.x - rival.x, own.y - rival.y, own.constant - rival.constant};
    struct polygon part = {};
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
    markup(out, "\"><title>%s</title></polygon>\n", plane->classes.of[class]);
}

/* Of two classes the positive one has the score and wins a tie, and the other scores 0. */
static void draw_regions(struct buffer *out, const struct plane *plane, const double *weights,
                         const double *bias) {
    const size_t classes = plane->plots->outline.classes.count;
    const size_t positive = plane->plots->outline.positive;
    const struct axis *x = &plane->x, *y = &plane->y;
    struct slope *slopes = nullptr;
    out->failed |= !NEW(slopes, classes);
    for (size_t k = 0; slopes && k < (classes == 2 ? 1 : classes); k++)
        slopes[classes == 2 ? positive : k] = slope_of(plane, weights + 2 * k, bias[k]);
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

/* `epoch` is null for the finished model. */
static void draw_frame(struct buffer *out, const struct plane *plane,
                       const struct epoch_record *epoch, bool shown) {
    const struct weight_table *last = &plane->plots->table;
    markup(out, "<g class=\"frame\" display=\"%s\">\n", shown ? "inline" : "none");
    draw_regions(out, plane, epoch ? epoch->raw.weights : last->weights,
                 epoch ? epoch->raw.bias : last->bias);
    markup(out, "<text class=\"moment\" x=\"%f\" y=\"24\" text-anchor=\"end\">", plane->x.to);
    if (epoch)
        markup(out, "after epoch %s: %s row%s wrong", grouped_digits(epoch->epoch).text,
               grouped_digits(epoch->errors).text, plural(epoch->errors));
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
static size_t draw_frames(struct buffer *out, const struct plane *plane, struct buffer history) {
    const struct epoch_record *records = (const struct epoch_record *)history.bytes;
    const size_t epochs = history.size / sizeof *records;
    const size_t affordable = MAX(MOST_REGIONS / plane->classes.count, FEWEST_FRAMES);
    size_t frames = MIN(epochs, MIN(affordable, MOST_FRAMES));
    if (epochs && !records[epochs - 1].raw.weights)
        frames = 0;
    /* A threshold moves the boundary once more, after the last epoch. */
    const bool moved = !frames || plane->plots->outline.threshold != 0;
    for (size_t i = 0, epoch = 0; i < frames; i++) {
        epoch = next_epoch(epoch, epochs, frames - i);
        draw_frame(out, plane, &records[epoch - 1], !moved && i + 1 == frames);
    }
    if (moved)
        draw_frame(out, plane, nullptr, true);
    return frames + moved;
}

/* The line after a step, with a ring round the row that caused it. */
static void draw_step(struct buffer *out, const struct plane *plane, const struct step_log *log,
                      const struct step *step) {
    const struct feature *features = log->features;
    const size_t outputs = log->units[0];
    double *weights = nullptr;
    out->failed |= !NEW(weights, 3 * outputs);
    if (!weights)
        return;
    double *bias = weights + 2 * outputs;
    for (size_t k = 0; k < outputs; k++) {
        const struct unit_step *unit = step_unit(log, step, 0, k);
        bias[k] = unit->bias;
        for (size_t j = 0; j < 2; j++) {
            weights[2 * k + j] = unit->weights[j] * features[j].scale;
            bias[k] -= weights[2 * k + j] * features[j].shift;
        }
    }
    markup(out, "<g class=\"frame\" display=\"none\">\n");
    draw_regions(out, plane, weights, bias);
    free(weights);
    if (step->epoch)
        markup(out,
               "<circle cx=\"%f\" cy=\"%f\" r=\"12\" fill=\"none\" stroke=\"#52606d\" "
               "stroke-width=\"2\"/>\n",
               axis_place(&plane->x, step_inputs(step)[0] / features[0].scale + features[0].shift),
               axis_place(&plane->y, step_inputs(step)[1] / features[1].scale + features[1].shift));
    markup(out, "<text class=\"moment\" x=\"%f\" y=\"24\" text-anchor=\"end\">%s</text></g>\n",
           plane->x.to,
           step->epoch ? caption("after epoch %zu, row %zu", step->epoch, step->row).text
                       : "the start");
}

static bool step_moved(const struct step_log *log, size_t index) {
    for (size_t k = 0; k < log->units[0]; k++) {
        const struct unit_step *now = step_unit(log, step_at(log, index), 0, k);
        const struct unit_step *before = step_unit(log, step_at(log, index - 1), 0, k);
        if (now->bias != before->bias || now->weights[0] != before->weights[0] ||
            now->weights[1] != before->weights[1])
            return true;
    }
    return false;
}

/* The start, the first updates, and the finished model. Returns how many frames that makes. */
static size_t draw_steps(struct buffer *out, const struct plane *plane,
                         const struct step_log *log) {
    const size_t most = MIN(MAX(MOST_REGIONS / plane->classes.count, FEWEST_FRAMES), MOST_FRAMES);
    size_t frames = 1;
    for (size_t i = 0; i < step_count(log) && frames < most; i++)
        if (!i || step_moved(log, i)) {
            draw_step(out, plane, log, step_at(log, i));
            frames++;
        }
    draw_frame(out, plane, nullptr, true);
    return frames;
}

static void draw_grid(struct buffer *out, const struct plane *plane) {
    const double width = (plane->x.to - plane->x.from) / GRID_SIDE;
    const double height = (plane->y.from - plane->y.to) / GRID_SIDE;
    markup(out, "<g class=\"grid\" opacity=\".18\" shape-rendering=\"crispEdges\">\n");
    for (size_t row = 0, cell = 0; row < GRID_SIDE; row++)
        for (double x = plane->x.from; cell < (row + 1) * GRID_SIDE;) {
            const size_t run = plots_run_length(plane->plots, cell);
            markup(out, "<rect x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\" fill=\"%s\"/>\n", x,
                   plane->y.from - height * (double)(row + 1), width * (double)run + 0.2,
                   height + 0.2, svg_colour((size_t)plane->plots->regions[cell]));
            x += width * (double)run;
            cell += run;
        }
    markup(out, "</g>\n");
}

static void draw_points(struct buffer *out, const struct plane *plane) {
    const struct plot_point *points = plane->plots->points;
    const size_t count = plane->plots->point_count;
    const double size = count < 30 ? 7 : count < 300 ? 4 : 3;
    markup(out, "<g class=\"points\" fill-opacity=\".85\" stroke=\"#fff\" stroke-width=\".5\">\n");
    for (size_t i = 0; i < count; i++)
        svg_mark(out, axis_place(&plane->x, points[i].at[0]),
                 axis_place(&plane->y, points[i].at[1]), size, points[i].class);
    markup(out, "</g>\n");
}

void page_boundary(const struct evaluation *result, const struct training_log *log,
                   struct buffer *out) {
    const struct plots *plots = result ? result->plots : nullptr;
    if (!plots || !plots->point_count)
        return;
    struct plane plane = {
        plots,
        result->classes,
        {plots->ranges[0], plots->ranges[1], .title = plots->table.features.of[0]},
        {plots->ranges[2], plots->ranges[3], .title = plots->table.features.of[1]}};
    const size_t rows = result->rows, drawn = plots->point_count;
    svg_open(out, "boundary", SVG_WIDTH,
             PLANE_BOTTOM + AXIS_DEPTH + svg_legend_height(plane.classes, SVG_WIDTH),
             "Decision boundary",
             caption("%s%s%s row%s; the shading is the predicted class",
                     drawn < rows ? grouped_digits(drawn).text : "", drawn < rows ? " of " : "",
                     grouped_digits(rows).text, plural(rows))
                 .text);
    axes_draw(out, &plane.x, &plane.y, SVG_WIDTH, PLANE_BOTTOM);
    size_t frames = 0;
    if (plots->regions)
        draw_grid(out, &plane);
    else if (log && step_count(&log->steps))
        frames = draw_steps(out, &plane, &log->steps);
    else
        frames = draw_frames(out, &plane, log ? log->history : (struct buffer){});
    draw_points(out, &plane);
    svg_legend(out, plane.classes, PLANE_BOTTOM + AXIS_DEPTH, SVG_WIDTH);
    svg_close(out, frames, nullptr);
}
