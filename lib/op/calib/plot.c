#include "op/calib/plot.h"

#include <stdio.h>

#include "op/calib/level.h"

static int add_paths(struct plot *plot, const struct scene *scene)
{
    for (size_t i = 0; i < scene->path_count; i++) {
        const struct scene_path *path = &scene->paths[i];

        for (size_t at = 0; at < path->count; at++) {
            const struct track_row row = {(double)i, (double)at, path->samples[at].time,
                                          path->samples[at].position};

            if (plot_add(plot, &row) < 0)
                return -1;
        }
    }
    return 0;
}

int plot_scene(struct plot *plot, const struct scene *scene, const struct world *world)
{
    struct phrase caption;

    if (add_paths(plot, scene) < 0)
        return -1;
    for (size_t i = 0; i < scene->camera_count; i++) {
        const struct camera *camera = &scene->cameras[i].camera;
        const struct plot_camera mark = {
            scene->cameras[i].name, camera_position(camera), camera_axis(camera, 2),
            fmin(atan((double)camera->width / 2 / fabs(camera->lens.focal[0])), M_PI / 3)};

        if (plot_add_camera(plot, &mark) < 0)
            return -1;
    }
    snprintf(caption.text, sizeof caption.text, "%zu cameras, %zu path%s. %s%s; dots are starts.",
             scene->camera_count, scene->path_count, scene->path_count == 1 ? "" : "s",
             !world || world->has_unit ? "World units" : "Arbitrary units",
             world && !world->is_upright ? ", perhaps tilted" : "");
    return plot_draw_scene(plot, world ? world->up : up_axis_nearest(level_find(scene).up),
                           caption.text);
}
