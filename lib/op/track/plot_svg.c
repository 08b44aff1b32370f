/* Lays out a plot's views, and prints them as SVG. */
#include <string.h>

#include "base/size.h"
#include "base/utf8.h"
#include "op/track/plot_state.h"

enum {
    MOST_LABELLED = 40, /* tracks: the numbers of more would hide the lines */
    VIEWS_IN_ROW = 2,
};

/* In pixels. */
enum {
    LONGEST_SIDE = 460,
    SHORTEST_SIDE = 180,
    TICK_SPACING = 55, /* at least */
    MARGIN_LEFT = 76,
    MARGIN_RIGHT = 24,
    MARGIN_TOP = 68,
    MARGIN_BOTTOM = 54,
    DIGIT_WIDTH = 8,
    CAMERA_LENGTH = 22,
    LINE_HEIGHT = 13,
};

/* A view is this many times as large as what it shows. */
#define ROOMINESS 1.12

/* How one axis of the world lies along a side of a view. */
struct axis_scale {
    unsigned axis;
    double middle; /* in the world */
    double scale;  /* pixels to a world unit; negative if they run against each other */
    double start;  /* in pixels */
    double length;
};

struct view {
    const char *title;
    uint32_t camera; /* whose rows it shows */
    struct axis_scale across;
    struct axis_scale down;
};

/* Once memory has run out, the rest is not tried. */
#define PRINT(plot, ...) \
    ((plot)->failed = (plot)->failed || buffer_print(&(plot)->text, __VA_ARGS__) < 0)

static double pixel_of(const struct axis_scale *axis_scale, double world)
{
    return axis_scale->start + axis_scale->length / 2 +
           (world - axis_scale->middle) * axis_scale->scale;
}

static struct axis_scale fit_axis_scale(const struct plot *plot, unsigned axis, double scale,
                                        double start)
{
    double extent = (plot->high.at[axis] - plot->low.at[axis]) * fabs(scale);

    return (struct axis_scale){axis, (plot->low.at[axis] + plot->high.at[axis]) / 2, scale, start,
                               ceil(fmin(fmax(ROOMINESS * extent, SHORTEST_SIDE), LONGEST_SIDE))};
}

/* Pixels to a world unit. */
static double scale_of(const struct plot *plot)
{
    double extent = 0;
    double size = 0;

    for (unsigned axis = 0; axis < 3; axis++) {
        extent = fmax(extent, plot->high.at[axis] - plot->low.at[axis]);
        size = fmax(size, fabs(plot->high.at[axis]));
    }
    if (!(extent > 1e-12 * size && extent > 1e-100))
        extent = fmax(1, 1e-6 * size);
    return LONGEST_SIDE / (ROOMINESS * extent);
}

/* Neither the top view nor the side view is a mirror image of a right-handed world. */
static struct view view_at(const struct plot *plot, size_t index)
{
    unsigned up = plot->up % 3;
    unsigned across = up == 0 && !plot->cameras ? 1 : 0;
    double upward = plot->up < UP_MINUS_X ? 1 : -1;
    double awayward = up == 1 ? -upward : upward;
    double scale = scale_of(plot);
    struct view view = {.across = fit_axis_scale(plot, across, scale, MARGIN_LEFT)};
    size_t row = index / VIEWS_IN_ROW;

    if (plot->cameras) {
        view.title = index < plot->cameras->count ? plot->cameras->names[index] : "";
        view.camera = (uint32_t)index;
        view.down = fit_axis_scale(plot, 1, scale, MARGIN_TOP);
    } else if (index == 0) {
        view.title = "Top view";
        view.down = fit_axis_scale(plot, 3 - up - across, -awayward * scale, MARGIN_TOP);
    } else {
        view.title = "Side view";
        view.down = fit_axis_scale(plot, up, -upward * scale, MARGIN_TOP);
    }
    view.across.start +=
        (double)(index % VIEWS_IN_ROW) * (MARGIN_LEFT + view.across.length + MARGIN_RIGHT);
    view.down.start += (double)row * (MARGIN_TOP + view.down.length);
    return view;
}

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));

    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void draw_ticks(struct plot *plot, const struct view *view,
                       const struct axis_scale *axis_scale)
{
    const struct axis_scale *across = &view->across;
    const struct axis_scale *down = &view->down;
    double half = axis_scale->length / 2 / fabs(axis_scale->scale);
    double step = round_step(TICK_SPACING / fabs(axis_scale->scale));
    int digits = (int)fmax(ceil(log10((fabs(axis_scale->middle) + half) / step)) + 1, 7);

    /* Long labels side by side need more room. */
    if (axis_scale == across && digits > TICK_SPACING / DIGIT_WIDTH + 1)
        step = round_step((digits + 2) * DIGIT_WIDTH / fabs(axis_scale->scale));

    int64_t last = (int64_t)floor((axis_scale->middle + half) / step);
    for (int64_t i = (int64_t)ceil((axis_scale->middle - half) / step); i <= last; i++) {
        double value = (double)i * step;
        double at = pixel_of(axis_scale, value);

        if (axis_scale == across)
            PRINT(plot,
                  "<path class=\"rule\" d=\"M%.1f %gv%g\"/>"
                  "<text class=\"across\" x=\"%.1f\" y=\"%g\">%.*g</text>\n",
                  at, down->start, down->length, at, down->start + down->length + 17, digits,
                  value);
        else
            PRINT(plot,
                  "<path class=\"rule\" d=\"M%g %.1fh%g\"/>"
                  "<text class=\"down\" x=\"%g\" y=\"%.1f\">%.*g</text>\n",
                  across->start, at, across->length, across->start - 6, at + 4, digits, value);
    }
}

/* Ten that are easy to tell apart, and then hues at steps of the golden angle. */
static unsigned color_of(double track)
{
    static const unsigned first[] = {0x1f6fc4, 0xe8710a, 0x1e9e4a, 0xd62839, 0x8a4fc7,
                                     0x8a5a2b, 0xe0529c, 0x0aa5b5, 0x9a9a10, 0x444444};
    size_t index = (size_t)track;
    unsigned color = 0;

    if (index < COUNT_OF(first))
        return first[index];
    for (unsigned channel = 0; channel < 3; channel++) {
        double hue = (track + 1) * M_PI * (3 - sqrt(5)) + channel * 2 * M_PI / 3;

        color = color << 8 | (unsigned)(120 + 95 * cos(hue));
    }
    return color;
}

static void draw_track(struct plot *plot, const struct view *view, const struct track_row *points,
                       size_t count)
{
    unsigned color = color_of(points->track);
    double x = pixel_of(&view->across, points->position.at[view->across.axis]);
    double y = pixel_of(&view->down, points->position.at[view->down.axis]);

    PRINT(plot, "<g fill=\"#%06x\"><title>", color);
    if (plot->caption)
        PRINT(plot, "%.2f to %.2f s", points->time, points[count - 1].time);
    else
        PRINT(plot, "track %.0f, frames %.0f to %.0f", points->track, points->frame,
              points[count - 1].frame);
    PRINT(plot,
          "</title><circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"/><polyline stroke=\"#%06x\" points=\"",
          x, y, color);
    for (size_t i = 0; i < count; i++) {
        x = pixel_of(&view->across, points[i].position.at[view->across.axis]);
        y = pixel_of(&view->down, points[i].position.at[view->down.axis]);
        PRINT(plot, "%s%.1f,%.1f", i > 0 ? " " : "", x, y);
    }
    PRINT(plot, "\"/>");
    if (plot->tracks <= MOST_LABELLED && !plot->caption)
        PRINT(plot, "<text class=\"label\" x=\"%.1f\" y=\"%.1f\">%.0f</text>", x + 4, y - 4,
              points->track);
    PRINT(plot, "</g>\n");
}

/* A name may have any bytes, but XML takes only characters, and reserves some. */
static void print_escaped(struct plot *plot, const char *text)
{
    bool is_utf8 = utf8_is_valid(text, strlen(text));

    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (strchr("<>&", *at))
            PRINT(plot, "&#%d;", *at);
        else
            PRINT(plot, "%c", *at < ' ' || (*at > '~' && !is_utf8) ? '?' : *at);
    }
}

/* The earlier cameras whose names may cover this one's. */
static unsigned count_neighbours(const struct plot *plot, const struct view *view,
                                 const struct plot_camera *camera)
{
    unsigned count = 0;

    for (const struct plot_camera *other = plot->marks; other < camera; other++) {
        struct vector gap = vector_minus(other->position, camera->position);
        size_t length = size_max(strlen(other->name), strlen(camera->name)) + 1;

        count +=
            fabs(gap.at[view->across.axis] * view->across.scale) < (double)length * DIGIT_WIDTH &&
            fabs(gap.at[view->down.axis] * view->down.scale) < LINE_HEIGHT;
    }
    return count;
}

/* A wedge that opens where the camera looks, and is shorter if that is out of the view's plane. The
 * name is on the other side, and runs towards the middle so that it stays within the view. */
static void draw_camera(struct plot *plot, const struct view *view,
                        const struct plot_camera *camera)
{
    const struct axis_scale *across = &view->across;
    const struct axis_scale *down = &view->down;
    double x = pixel_of(across, camera->position.at[across->axis]);
    double y = pixel_of(down, camera->position.at[down->axis]);
    double right = camera->direction.at[across->axis] * copysign(CAMERA_LENGTH, across->scale);
    double below = camera->direction.at[down->axis] * copysign(CAMERA_LENGTH, down->scale);
    double c = cos(camera->half_angle);
    double s = sin(camera->half_angle);
    bool is_left = x < across->start + across->length / 2;
    unsigned neighbours = count_neighbours(plot, view, camera);

    PRINT(plot,
          "<g class=\"camera\"><path d=\"M%.1f %.1fL%.1f %.1fL%.1f %.1fz\" fill=\"#ccc\" "
          "fill-opacity=\"0.7\" stroke=\"#222\"/><circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\"/>"
          "<text class=\"label\" text-anchor=\"%s\" x=\"%.1f\" y=\"%.1f\">",
          x, y, x + c * right - s * below, y + s * right + c * below, x + c * right + s * below,
          y - s * right + c * below, x, y, is_left ? "start" : "end", x + (is_left ? -16 : 16),
          below < 0 && neighbours == 0 ? y + 19 : y - 11 - neighbours * LINE_HEIGHT);
    print_escaped(plot, camera->name);
    PRINT(plot, "</text></g>\n");
}

static void draw_view(struct plot *plot, const struct view *view)
{
    const struct axis_scale *across = &view->across;
    const struct axis_scale *down = &view->down;

    PRINT(plot, "<g class=\"view\">\n<text class=\"title\" x=\"%g\" y=\"%g\">", across->start,
          down->start - 10);
    print_escaped(plot, view->title);
    PRINT(plot, "</text>\n");
    draw_ticks(plot, view, across);
    draw_ticks(plot, view, down);
    PRINT(plot,
          "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" fill=\"none\" stroke=\"#666\"/>\n",
          across->start, down->start, across->length, down->length);
    PRINT(plot, "<text class=\"axis\" x=\"%g\" y=\"%g\">%c</text>\n",
          across->start + across->length / 2, down->start + down->length + 38, "xyz"[across->axis]);
    PRINT(plot, "<text class=\"axis\" x=\"%g\" y=\"%g\">%c</text>\n", across->start - 20,
          down->start - 10, "xyz"[down->axis]);
    for (size_t first = 0, i = 0; i < point_count(plot); i++) {
        if (!ends_track(plot, i))
            continue;
        if (points_of(plot)[i].camera == view->camera)
            draw_track(plot, view, &points_of(plot)[first], i + 1 - first);
        first = i + 1;
    }
    for (size_t i = 0; i < plot->mark_count; i++)
        draw_camera(plot, view, &plot->marks[i]);
    PRINT(plot, "</g>\n");
}

static void draw_caption(struct plot *plot)
{
    PRINT(plot, "<text x=\"%d\" y=\"24\">", MARGIN_LEFT);
    if (plot->caption) {
        PRINT(plot, "%s</text>\n", plot->caption);
        return;
    }
    if (plot->tracks > plot->shown)
        PRINT(plot, "The first %.0f of ", plot->shown);
    PRINT(plot, "%.0f track%s", plot->tracks, plot->tracks == 1 ? "" : "s");
    if (plot->tracks > 0)
        PRINT(plot, ", frames %.0f to %.0f", plot->first.frame, plot->last.frame);
    if (plot->last.time > plot->first.time)
        PRINT(plot, " (%.2f s)", plot->last.time - plot->first.time);
    PRINT(plot, ". %s; dots are starts.</text>\n", plot->cameras ? "Pixels" : "World units");
}

int plot_print(struct plot *plot)
{
    static const char style[] =
        ".rule { stroke: #e2e2e2 } .across, .axis { text-anchor: middle }\n"
        ".down { text-anchor: end } .title, .label { font-weight: bold }\n"
        ".title, .axis { font-size: 14px } .axis { font-style: italic }\n"
        "polyline { fill: none; stroke-width: 1.6; stroke-linejoin: round }\n";
    size_t views = plot->cameras ? size_max(plot->cameras->count, 1) : 2;
    double width = LONGEST_SIDE;
    double height = 0;

    for (size_t i = 0; i < views; i++) {
        struct view view = view_at(plot, i);

        width = fmax(width, view.across.start + view.across.length + MARGIN_RIGHT);
        height = fmax(height, view.down.start + view.down.length + MARGIN_BOTTOM);
    }
    PRINT(plot,
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" viewBox=\"0 0 %g "
          "%g\" "
          "font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n<style>\n%s</style>\n"
          "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
          width, height, width, height, style);
    draw_caption(plot);
    for (size_t i = 0; i < views; i++) {
        struct view view = view_at(plot, i);

        draw_view(plot, &view);
    }
    PRINT(plot, "</svg>\n");
    return plot->failed ? -1 : 0;
}
