#include "op/draw/markers.h"

#include <stdio.h>

/* A ring's radius is this share of the image's diagonal, or LEAST_RADIUS pixels. */
#define RADIUS_SHARE (1.0 / 130)
#define LEAST_RADIUS 5.0

/* In radii. */
#define LINE_WIDTH 0.28
#define OUTLINE_WIDTH 0.11
#define DIGIT_HEIGHT 1.8
#define LABEL_DISTANCE 1.1 /* along each axis */

/* In pixels: thinner lines lose their colour in 4:2:0, and thinner outlines their contrast. */
#define LEAST_LINE_WIDTH 2.0
#define LEAST_OUTLINE_WIDTH 0.9

/* Shares of LINE_WIDTH: at the old end of a trail, and of the ring of a row that was filled in. */
#define TAIL_SHARE 0.5
#define FILLED_SHARE 0.4

/* In pixels. A point this far out is nearly beside the camera, where a straight line says nothing.
 */
#define FARTHEST 1e7

/* Digits are polylines on a grid that is 5 wide and 8 high, given as pairs of x and y. */
enum {
    GLYPH_HEIGHT = 8,
    GLYPH_ADVANCE = 8
};

static const char *const digits[] = {
    "20 30 41 53 55 47 38 28 17 05 03 11 20",
    "12 30 38",
    "01 10 40 51 53 08 58",
    "01 10 40 51 53 44 24 44 55 57 48 18 07",
    "48 40 06 56",
    "50 10 04 13 43 54 57 48 18 07",
    "40 20 02 07 18 48 57 54 43 13 04",
    "00 50 28",
    "14 03 01 10 40 51 53 44 14 05 07 18 48 57 55 44",
    "18 38 56 51 40 10 01 04 15 45 54",
};
static const char minus[] = "04 54";

/* Bright, to stand out inside a black outline. The hues are in the order of vtrack's plot. */
static const uint32_t track_colors[] = {0x4db8ff, 0xff9a1f, 0x3df060, 0xff4d4d, 0xc28aff,
                                        0xe6c08a, 0xff7ad1, 0x2ef2e6, 0xe6f22e, 0xffffff};
#define UNTRACKED_COLOR 0xffe014
#define OUTLINE_COLOR 0x000000

/* Everything is drawn twice, first wider and in black, so that it shows on any ground. */
struct pen {
    const struct canvas *canvas;
    const struct projection *projection;
    double radius;
    double width;
    double outline; /* on each side; 0 in the second pass */
    struct ink ink;
};

/* False for a point that has no place, such as one behind the camera. */
static bool project(const struct pen *pen, struct vector position, struct place *place)
{
    const struct framing *framing = &pen->projection->framing;
    double pixel[2];

    if (pen->projection->camera) {
        camera_project(pen->projection->camera, position, pixel);
    } else {
        for (unsigned axis = 0; axis < 2; axis++)
            pixel[axis] =
                (position.at[axis] + 0.5 - framing->corner[axis]) / framing->step[axis] - 0.5;
    }
    *place = (struct place){pixel[0] * pen->canvas->aspect, pixel[1]};
    return fabs(pixel[0]) < FARTHEST && fabs(pixel[1]) < FARTHEST;
}

static struct place far_corner(const struct canvas *canvas)
{
    return (struct place){((double)canvas->image.width - 0.5) * canvas->aspect,
                          (double)canvas->image.height - 0.5};
}

static bool is_inside(const struct canvas *canvas, struct place place)
{
    struct place corner = far_corner(canvas);

    return place.x >= -0.5 * canvas->aspect && place.y >= -0.5 && place.x < corner.x &&
           place.y < corner.y;
}

static void paint(const struct pen *pen, struct stroke stroke)
{
    stroke.width += 2 * pen->outline;
    canvas_paint(pen->canvas, &stroke, &pen->ink);
}

/* From the object backwards. The inside of its ring stays clear, so that the object can be seen. */
static void draw_trail(const struct pen *pen, const struct trace *trace)
{
    struct stroke stroke = {{0}};
    bool has_start = project(pen, trace->position, &stroke.from);

    if (has_start && trace->is_present) {
        stroke.hole = stroke.from;
        stroke.hole_radius = pen->radius;
    }
    for (size_t i = trace->trail_count; i-- > 0;) {
        bool has_end = project(pen, trace->trail[i].position, &stroke.to);
        double recency = (double)(i + 1) / (double)trace->trail_count;

        /* Steps within the line's own width would only be painted over each other. */
        if (has_start && has_end && i > 0 &&
            fabs(stroke.to.x - stroke.from.x) + fabs(stroke.to.y - stroke.from.y) < pen->width)
            continue;
        stroke.width = pen->width * (TAIL_SHARE + (1 - TAIL_SHARE) * recency);
        if (has_start && has_end)
            paint(pen, stroke);
        stroke.from = stroke.to;
        has_start = has_end;
    }
}

static void draw_glyph(const struct pen *pen, const char *glyph, struct place corner, double unit)
{
    for (const char *at = glyph; at[2]; at += 3) {
        paint(pen,
              (struct stroke){{corner.x + (at[0] - '0') * unit, corner.y + (at[1] - '0') * unit},
                              {corner.x + (at[3] - '0') * unit, corner.y + (at[4] - '0') * unit},
                              0.8 * pen->width});
    }
}

/* Above and to the right of the ring, unless the image ends there. */
static void draw_number(const struct pen *pen, double number, struct place center)
{
    char text[sizeof "-9007199254740992"];
    int length = snprintf(text, sizeof text, "%.0f", number + 0.0);
    double height = DIGIT_HEIGHT * pen->radius;
    double unit = height / GLYPH_HEIGHT;
    double width = length * GLYPH_ADVANCE * unit;
    double distance = LABEL_DISTANCE * pen->radius;
    struct place corner = {center.x + distance, center.y - distance - height};

    if (corner.x + width > far_corner(pen->canvas).x)
        corner.x = center.x - distance - width + pen->width;
    if (corner.y < pen->width)
        corner.y = center.y + distance;
    for (const char *at = text; *at; at++) {
        draw_glyph(pen, *at == '-' ? minus : digits[*at - '0'], corner, unit);
        corner.x += GLYPH_ADVANCE * unit;
    }
}

/* Returns whether the object is present and within the image. */
static bool draw_marker(const struct pen *pen, const struct trace *trace)
{
    double width = pen->width * (trace->row->filled ? FILLED_SHARE : 1);
    struct place center;

    if (!trace->is_present || !project(pen, trace->position, &center))
        return false;
    paint(pen, (struct stroke){center, center, width, pen->radius});
    if (!is_inside(pen->canvas, center))
        return false;
    if (!isnan(trace->row->track))
        draw_number(pen, trace->row->track, center);
    return true;
}

static uint32_t color_of(double track)
{
    if (isnan(track))
        return UNTRACKED_COLOR;
    return track_colors[(uint64_t)fabs(track) % COUNT_OF(track_colors)];
}

size_t markers_draw(const struct canvas *canvas, const struct projection *projection,
                    const struct buffer *traces)
{
    const struct trace *all = (const void *)traces->data;
    size_t count = traces->size / sizeof *all;
    struct place corner = far_corner(canvas);
    double radius = fmax(RADIUS_SHARE * hypot(corner.x, corner.y), LEAST_RADIUS);
    struct pen pen = {canvas, projection, radius, fmax(LINE_WIDTH * radius, LEAST_LINE_WIDTH)};
    struct pen outline = pen;
    size_t shown = 0;

    outline.outline = fmax(OUTLINE_WIDTH * radius, LEAST_OUTLINE_WIDTH);
    outline.ink = canvas_ink(canvas, OUTLINE_COLOR);

    /* No trail may cross out a number. */
    for (size_t i = 0; i < count; i++) {
        pen.ink = canvas_ink(canvas, color_of(all[i].row->track));
        draw_trail(&outline, &all[i]);
        draw_trail(&pen, &all[i]);
    }
    for (size_t i = 0; i < count; i++) {
        pen.ink = canvas_ink(canvas, color_of(all[i].row->track));
        draw_marker(&outline, &all[i]);
        shown += draw_marker(&pen, &all[i]);
    }
    return shown;
}
