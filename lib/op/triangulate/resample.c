/* Essentially non-oscillatory interpolation, with Harten's subcell resolution for corners. */
#include "op/triangulate/resample.h"

#include <math.h>

/* A bend is a corner if it exceeds this many times those beside it, by this many pixels. */
#define CORNER_RATIO 4.0
#define CORNER_PIXELS 1.0

/* The polynomial through `count` points. */
static void evaluate(const struct image_point *points, size_t count, double time, double pixel[2])
{
    pixel[0] = pixel[1] = 0;
    for (size_t i = 0; i < count; i++) {
        double above = 1;
        double below = 1;

        for (size_t other = 0; other < count; other++) {
            above *= other == i ? 1 : time - points[other].time;
            below *= other == i ? 1 : points[i].time - points[other].time;
        }
        for (unsigned axis = 0; axis < 2; axis++)
            pixel[axis] += above / below * points[i].pixel[axis];
    }
}

/* The change of velocity at a point between two others, in pixels for a step of that duration. */
static double bend_at(const struct image_point *point, double step)
{
    double before = step / (point[0].time - point[-1].time);
    double after = step / (point[1].time - point[0].time);
    double sum = 0;

    for (unsigned axis = 0; axis < 2; axis++) {
        double change = (point[1].pixel[axis] - point[0].pixel[axis]) * after -
                        (point[0].pixel[axis] - point[-1].pixel[axis]) * before;

        sum += change * change;
    }
    return sqrt(sum);
}

static bool is_corner(double bend, double beside)
{
    return bend > CORNER_RATIO * beside + CORNER_PIXELS;
}

/* Extends the parabolas of both sides. Their difference changes sign at the corner, which tells on
 * which side the time lies. */
static void evaluate_at_corner(const struct image_point *start, double time, double pixel[2])
{
    double later[2];
    double at_start[2];
    double side = 0;

    evaluate(start - 2, 3, time, pixel);
    evaluate(start + 1, 3, time, later);
    evaluate(start + 1, 3, start->time, at_start);

    double at_end[2];
    evaluate(start - 2, 3, start[1].time, at_end);
    for (unsigned axis = 0; axis < 2; axis++)
        side += (pixel[axis] - later[axis]) *
                (at_end[axis] - start[1].pixel[axis] - (start->pixel[axis] - at_start[axis]));
    for (unsigned axis = 0; side > 0 && axis < 2; axis++)
        pixel[axis] = later[axis];
}

void resample_pixel(const struct image_point *points, size_t count, size_t index, double time,
                    double pixel[2])
{
    const struct image_point *start = &points[index];
    double step = start[1].time - start->time;

    if (time == start->time || time == start[1].time || count == 2) {
        evaluate(start, 2, time, pixel);
        return;
    }
    if (index == 0 || index + 2 == count) {
        evaluate(start - (index > 0), 3, time, pixel);
        return;
    }

    double first = bend_at(start, step);
    double second = bend_at(start + 1, step);
    if (index >= 2 && index + 3 < count && fmax(first, second) > CORNER_PIXELS &&
        is_corner(fmax(first, second), fmax(bend_at(start - 1, step), bend_at(start + 2, step))))
        evaluate_at_corner(start, time, pixel);
    else if (is_corner(first, second))
        evaluate(start, 3, time, pixel);
    else
        evaluate(start - 1, is_corner(second, first) ? 3 : 4, time, pixel);
}
