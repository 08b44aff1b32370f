#include "op/calib/report.h"

#include <stdio.h>
#include <string.h>

#include "base/size.h"

enum {
    WIDEST_NAME = 100
};

static int name_width(const struct scene *scene)
{
    size_t width = strlen("camera");

    for (size_t i = 0; i < scene->camera_count; i++)
        width = size_max(width, strlen(scene->cameras[i].name));
    return (int)size_min(width, WIDEST_NAME);
}

struct phrase report_header(const struct scene *scene, bool is_refined)
{
    struct phrase line;

    snprintf(line.text, sizeof line.text, "%-*s %11s %8s %8s %17s %9s %9s%s", name_width(scene),
             "camera", "offset", "frames/s", "readout", "points used", "residual", "focal",
             is_refined ? "    turned    moved" : "");
    return line;
}

/* In degrees. */
static double turn_between(const struct camera *a, const struct camera *b)
{
    double squares = 0;

    for (unsigned axis = 0; axis < 3; axis++)
        squares += pow(vector_distance(camera_axis(a, axis), camera_axis(b, axis)), 2);
    return 2 * asin(fmin(sqrt(squares / 8), 1)) * 180 / M_PI;
}

struct phrase report_row(const struct scene *scene, size_t index, const struct camera *before)
{
    const struct scene_camera *found = &scene->cameras[index];
    const struct camera *camera = &found->camera;
    const struct camera_timing *timing = &camera->timing;
    int width = name_width(scene);
    struct phrase line;
    double readout = timing->readout[0] + timing->readout[1];
    char shutter[48] = "-";
    char points[48];
    char last[48] = "";

    if (readout != 0)
        snprintf(shutter, sizeof shutter, "%.1f ms", 1000 * readout);
    snprintf(points, sizeof points, "%zu of %zu", found->points_used, found->points_seen);
    if (before)
        snprintf(last, sizeof last, " %5.2f deg %8.2g", turn_between(camera, before),
                 vector_distance(camera_position(camera), camera_position(before)));
    snprintf(line.text, sizeof line.text, "%-*.*s %9.4f s %8.4f %8s %17s %6.2f px %6.0f px%s",
             width, width, found->name, timing->offset, timing->frame_rate / (1 + timing->drift),
             shutter, points, found->residual, camera->lens.focal[0], last);
    return line;
}
