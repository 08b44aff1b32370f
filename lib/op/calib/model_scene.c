#include "op/calib/model_scene.h"

#include <stdlib.h>

#include "op/calib/fit.h"

/* The path that a segment last had a part in. */
struct link {
    size_t path;
    bool is_set;
};

struct linking {
    const struct model *model;
    double step;
    struct link *links; /* for the segments of each camera in turn */
    size_t firsts[CALIB_MAX_CAMERAS];
    size_t *paths;  /* of each point, or SIZE_MAX */
    double *latest; /* the time of each path's last point */
};

static bool fits(const struct model *model, const struct model_point *point,
                 const struct observation *observation)
{
    return model_error(point, observation) < fit_gate(model) * observation->tolerance;
}

/* Takes the points of the segment that lie within half a step of the observation. */
static void count_points(const struct model *model, const struct model_point *point,
                         const struct observation *observation, double step,
                         struct scene_camera *result)
{
    const struct segment *segment = observation->segment;
    const struct model_camera *camera = &model->cameras[observation->camera];
    double reach = step / 2 / model_time_scale(camera);
    double middle = model_own_time(camera, point->time) + 1e-6 * reach;

    for (size_t i = segment_find(segment, middle - reach);
         i < segment->count && fabs(segment->points[i].time - middle) < reach; i++) {
        const struct image_point *seen = &segment->points[i];
        struct segment_sample smooth;

        if (!segment_sample(camera->segments, segment, seen->time, &smooth))
            continue;
        for (unsigned axis = 0; axis < 2; axis++)
            result->residual +=
                pow(smooth.pixel[axis] + observation->error[axis] - seen->pixel[axis], 2);
        result->points_used++;
    }
}

static void describe_cameras(const struct model *model, double step, struct scene *scene)
{
    for (const struct model_point *point = model->points;
         point < model->points + model->point_count; point++) {
        for (const struct observation *at = point->observations;
             at < point->observations + point->count; at++) {
            if (fits(model, point, at))
                count_points(model, point, at, step, &scene->cameras[at->camera]);
        }
    }
    for (size_t i = 0; i < model->camera_count; i++) {
        struct scene_camera *result = &scene->cameras[i];

        result->name = model->cameras[i].name;
        result->camera = model->cameras[i].camera;
        result->points_seen = model->cameras[i].segments->points_seen;
        result->residual = sqrt(result->residual / fmax((double)result->points_used, 1));
    }
    scene->camera_count = model->camera_count;
}

static struct link *link_of(const struct linking *linking, const struct observation *observation)
{
    const struct segments *segments = linking->model->cameras[observation->camera].segments;

    return linking->links + linking->firsts[observation->camera] +
           (observation->segment - segments->items);
}

/* A point continues the path that two of its segments had at the instant before. */
static size_t find_path(const struct linking *linking, const struct model_point *point,
                        size_t fresh)
{
    for (size_t i = 1; i < point->count; i++) {
        const struct link *link = link_of(linking, &point->observations[i]);

        for (size_t j = 0; j < i && link->is_set; j++) {
            const struct link *other = link_of(linking, &point->observations[j]);

            if (other->is_set && other->path == link->path &&
                fabs(point->time - linking->step - linking->latest[link->path]) < linking->step / 2)
                return link->path;
        }
    }
    return fresh;
}

/* Counts the samples of each path. */
static void link_points(struct linking *linking, struct scene *scene)
{
    const struct model *model = linking->model;

    for (size_t index = 0; index < model->point_count; index++) {
        const struct model_point *point = &model->points[index];
        size_t path = find_path(linking, point, scene->path_count);
        size_t views = 0;

        for (size_t i = 0; i < point->count; i++)
            views += fits(model, point, &point->observations[i]);
        linking->paths[index] = views >= 2 ? path : SIZE_MAX;
        if (views < 2)
            continue;
        for (size_t i = 0; i < point->count; i++)
            *link_of(linking, &point->observations[i]) = (struct link){path, true};
        linking->latest[path] = point->time;
        scene->path_count += path == scene->path_count;
        scene->paths[path].count++;
    }
}

static int fill_paths(const struct linking *linking, struct scene *scene)
{
    const struct model *model = linking->model;

    for (struct scene_path *path = scene->paths; path < scene->paths + scene->path_count; path++) {
        path->samples = allocate(path->count, sizeof *path->samples);
        path->count = 0;
        if (!path->samples)
            return -1;
    }
    for (size_t i = 0; i < model->point_count; i++) {
        if (linking->paths[i] != SIZE_MAX) {
            struct scene_path *path = &scene->paths[linking->paths[i]];

            path->samples[path->count++] =
                (struct path_sample){model->points[i].time, model->points[i].position};
        }
    }
    return 0;
}

int model_to_scene(const struct model *model, double step, struct scene *scene)
{
    struct linking linking = {model, step};
    size_t segments = 0;
    int status = -1;

    for (size_t i = 0; i < model->camera_count; i++) {
        linking.firsts[i] = segments;
        segments += model->cameras[i].segments->count;
    }
    scene->cameras = allocate(model->camera_count, sizeof *scene->cameras);
    scene->paths = allocate(model->point_count, sizeof *scene->paths);
    linking.links = allocate(segments, sizeof *linking.links);
    linking.paths = allocate(model->point_count, sizeof *linking.paths);
    linking.latest = allocate(model->point_count, sizeof *linking.latest);
    if (scene->cameras && scene->paths && linking.links && linking.paths && linking.latest) {
        describe_cameras(model, step, scene);
        link_points(&linking, scene);
        status = fill_paths(&linking, scene);
    }
    free(linking.links);
    free(linking.paths);
    free(linking.latest);
    return status;
}

void scene_free(struct scene *scene)
{
    for (size_t i = 0; i < scene->path_count; i++)
        free(scene->paths[i].samples);
    free(scene->paths);
    free(scene->cameras);
}
