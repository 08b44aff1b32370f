#include "camera/rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "camera/timing.h"

size_t rig_find(const struct rig *rig, const char *name)
{
    size_t index = 0;

    while (index < rig->count && strcmp(rig->members[index].name, name) != 0)
        index++;
    return index;
}

static struct rig_moment *moments_of(const struct rig_member *member, size_t *count)
{
    *count = member->moments.size / sizeof(struct rig_moment);
    return (void *)member->moments.data;
}

/* How many moments come before `frame`. */
static size_t rank_of(const struct rig_member *member, int64_t frame)
{
    size_t high;
    const struct rig_moment *moments = moments_of(member, &high);
    size_t low = 0;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (moments[middle].frame < frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct camera *rig_at(const struct rig *rig, size_t index, int64_t frame)
{
    size_t count;
    const struct rig_moment *moments = moments_of(&rig->members[index], &count);
    size_t rank = rank_of(&rig->members[index], frame);

    if (count > 0 && moments[0].frame == RIG_EVERY_FRAME)
        return &moments[0].camera;
    return rank < count && moments[rank].frame == frame ? &moments[rank].camera : NULL;
}

const struct camera *rig_first(const struct rig *rig, size_t index)
{
    size_t count;

    return &moments_of(&rig->members[index], &count)->camera;
}

bool rig_has_clocks(const struct rig *rig)
{
    for (size_t i = 0; i < rig->count; i++) {
        if (camera_has_clock(rig_first(rig, i)))
            return true;
    }
    return false;
}

static uint64_t hash_camera(uint64_t hash, const struct camera *camera)
{
    const struct lens *lens = &camera->lens;
    const uint64_t whole[] = {camera->width,
                              camera->height,
                              camera->any_size,
                              camera->size_unknown,
                              camera->center_from_bottom,
                              lens->fisheye};

    hash = hash_bytes(hash, whole, sizeof whole);
    if (camera_has_clock(camera))
        hash = hash_bytes(hash, &camera->timing, sizeof camera->timing);
    hash = hash_bytes(hash, &camera->pose, sizeof camera->pose);
    hash = hash_bytes(hash, lens->focal, sizeof lens->focal);
    hash = hash_bytes(hash, lens->center, sizeof lens->center);
    hash = hash_bytes(hash, &camera->center_shift, sizeof camera->center_shift);
    hash = hash_bytes(hash, &lens->skew, sizeof lens->skew);
    hash = hash_bytes(hash, lens->radial, sizeof lens->radial);
    hash = hash_bytes(hash, lens->prism, sizeof lens->prism);
    hash = hash_bytes(hash, lens->tilt, sizeof lens->tilt);
    return hash_bytes(hash, lens->tangential, sizeof lens->tangential);
}

static bool have_one_pose(const struct pose *a, const struct pose *b)
{
    struct vector offset = vector_of(a->translation);
    double turn = 0;

    for (unsigned row = 0; row < 3; row++)
        turn += vector_distance(vector_of(a->rotation[row]), vector_of(b->rotation[row]));
    return turn <= 1e-9 &&
           vector_distance(offset, vector_of(b->translation)) <= 1e-12 * vector_length(offset);
}

/* Two cameras in one pose would agree all along every line of sight. */
static int add_member(struct rig *rig, const char *name, const struct rig_moment *first)
{
    for (size_t i = 0; !rig->lenses_only && i < rig->count; i++) {
        const struct camera *other = rig_at(rig, i, first->frame);

        if (other && have_one_pose(&other->pose, &first->camera.pose))
            return fail("found a pose identical to that of %s, expected each camera in a place of "
                        "its own",
                        rig->members[i].name);
    }
    if (rig->count == RIG_MAX_CAMERAS)
        return fail("found more than %d cameras", RIG_MAX_CAMERAS);
    rig->members[rig->count].name = duplicate(name);
    if (!rig->members[rig->count].name)
        return -1;
    rig->count++;
    return 0;
}

static int complete(const struct rig *rig, struct camera *camera)
{
    struct lens *lens = &camera->lens;

    if (timing_check(&camera->timing) < 0)
        return -1;
    if (!rig->lenses_only)
        return camera_complete(camera);
    camera->pose = (struct pose){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    camera->affine_pose = false;
    if (lens->focal[0] != 0 || lens->focal[1] != 0)
        return camera_complete(camera);
    lens->center[0] = ((double)camera->width - 1) / 2;
    lens->center[1] = ((double)camera->height - 1) / 2;
    lens_complete(lens);
    return 0;
}

int rig_add(struct rig *rig, const char *name, int64_t frame, struct camera camera)
{
    size_t index = rig_find(rig, name);
    struct rig_moment moment = {frame, camera};

    if (index < rig->count && frame == RIG_EVERY_FRAME)
        return fail("found the name twice, expected each camera once");
    if (index < rig->count && rig_at(rig, index, frame))
        return fail("found two poses for frame %" PRId64, frame);
    if (complete(rig, &moment.camera) < 0 ||
        (index == rig->count && add_member(rig, name, &moment) < 0))
        return -1;

    struct rig_member *member = &rig->members[index];
    size_t rank = rank_of(member, frame);
    if (buffer_append(&member->moments, &moment, sizeof moment) < 0)
        return -1;

    size_t count;
    struct rig_moment *moments = moments_of(member, &count);
    memmove(moments + rank + 1, moments + rank, (count - 1 - rank) * sizeof moment);
    moments[rank] = moment;
    rig->hash = hash_camera(hash_number(hash_text(rig->hash, name), (uint64_t)frame), &camera);
    return 0;
}

struct phrase rig_unnamed(const struct rig *rig)
{
    struct phrase name;

    snprintf(name.text, sizeof name.text, "#%zu", rig->count + 1);
    return name;
}

void rig_free(struct rig *rig)
{
    for (size_t i = 0; i < rig->count; i++) {
        free(rig->members[i].name);
        buffer_free(&rig->members[i].moments);
    }
    memset(rig, 0, sizeof *rig);
}
