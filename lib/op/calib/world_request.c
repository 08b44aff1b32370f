/* The options --distance, --position and --gravity. */
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "op/calib/similarity.h"
#include "op/calib/world.h"

/* Positions that stray less from a line, as a share of their spread along it, leave the rotation
 * about it open. */
#define LEAST_WIDTH 0.03

static char *copy_part(const char *begin, const char *end)
{
    char *part = strndup(begin, (size_t)(end - begin));

    if (!part)
        error_set_memory();
    return part;
}

int world_request_add_distance(struct world_request *request, const char *text)
{
    const char *comma = strchr(text, ',');
    const char *equals = strrchr(text, '=');
    double metres;

    if (!comma || !equals || comma == text || comma + 1 >= equals ||
        !text_to_double(equals + 1, &metres) ||
        !(metres >= 1 / CAMERA_LARGEST_NUMBER && metres <= CAMERA_LARGEST_NUMBER))
        return fail_usage("found '%s', expected two cameras and the metres between them, as in "
                          "left,right=4.5",
                          text);

    struct known_distance *all =
        reallocarray(request->distances, request->distance_count + 1, sizeof *all);
    if (!all)
        return fail_memory();
    request->distances = all;

    struct known_distance *added = &all[request->distance_count++];
    *added =
        (struct known_distance){{copy_part(text, comma), copy_part(comma + 1, equals)}, metres};
    if (!added->cameras[0] || !added->cameras[1])
        return -1;
    if (strcmp(added->cameras[0], added->cameras[1]) == 0)
        return fail_usage("found '%s', expected two different cameras", text);
    return 0;
}

int world_request_add_position(struct world_request *request, const char *text)
{
    const char *equals = strrchr(text, '=');
    struct vector at;

    if (!equals || equals == text || !text_to_doubles(equals + 1, ",,", at.at) ||
        !(vector_length(at) <= CAMERA_LARGEST_NUMBER))
        return fail_usage("found '%s', expected a camera and its position, as in left=0,4.5,1.2",
                          text);

    struct known_position *all =
        reallocarray(request->positions, request->position_count + 1, sizeof *all);
    if (!all)
        return fail_memory();
    request->positions = all;

    struct known_position *added = &all[request->position_count++];
    *added = (struct known_position){copy_part(text, equals), at};
    if (!added->camera)
        return -1;
    for (const struct known_position *other = all; other < added; other++) {
        if (strcmp(other->camera, added->camera) == 0)
            return fail_usage("found two positions of camera %s, expected one", added->camera);
    }
    return 0;
}

void world_request_free(struct world_request *request)
{
    for (size_t i = 0; i < request->distance_count; i++) {
        free(request->distances[i].cameras[0]);
        free(request->distances[i].cameras[1]);
    }
    for (size_t i = 0; i < request->position_count; i++)
        free(request->positions[i].camera);
    free(request->distances);
    free(request->positions);
}

bool world_request_has_unit(const struct world_request *request)
{
    return request->distance_count > 0 || request->position_count > 0 || request->gravity;
}

static int check_positions(const struct world_request *request)
{
    size_t count = request->position_count;

    if (count < 3)
        return fail_usage("found the --position of %zu camera%s, expected three or more: for two, "
                          "give their --distance",
                          count, count == 1 ? "" : "s");

    struct vector *points = allocate(count, sizeof *points);
    if (!points)
        return -1;
    for (size_t i = 0; i < count; i++)
        points[i] = request->positions[i].at;

    struct spread spread = spread_of(points, count);
    free(points);
    if (!(spread.width > LEAST_WIDTH * spread.length))
        return fail_usage("--position: found places on a line, which leave the rotation about it "
                          "open: add a camera that is off the line, or give a --distance");
    return 0;
}

int world_request_check(const struct world_request *request)
{
    if ((request->distance_count > 0) + (request->position_count > 0) + request->gravity > 1)
        return fail_usage("found more than one of --distance, --position and --gravity, expected "
                          "one: each fixes the scale");
    return request->position_count > 0 ? check_positions(request) : 0;
}

static int require_name(const char *option, const char *name, const char *const *names,
                        size_t count)
{
    struct buffer list = {0};
    int status = 0;

    for (size_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0)
            return 0;
    }
    for (size_t i = 0; status == 0 && i < count; i++)
        status = buffer_print(&list, "%s%s", i > 0 ? ", " : "", names[i]);
    if (status == 0)
        error_set(ERROR_USAGE, "%s: found the camera %s, expected one of %s", option, name,
                  count > 0 ? (const char *)list.data : "the sources");
    buffer_free(&list);
    return -1;
}

int world_request_check_names(const struct world_request *request, const char *const *names,
                              size_t count)
{
    for (size_t i = 0; i < 2 * request->distance_count; i++) {
        if (require_name("--distance", request->distances[i / 2].cameras[i % 2], names, count) < 0)
            return -1;
    }
    for (size_t i = 0; i < request->position_count; i++) {
        if (require_name("--position", request->positions[i].camera, names, count) < 0)
            return -1;
    }
    return 0;
}
