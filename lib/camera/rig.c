#include "camera/rig.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"
#include "base/size.h"
#include "base/text.h"

/* A video that is named by mistake must not be read whole. */
#define LARGEST_FILE (256 * MIB)

static const struct rig_reader *const readers[] = {&rig_reader_native};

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

static uint64_t hash_camera(uint64_t hash, const struct camera *camera)
{
    const struct lens *lens = &camera->lens;
    const uint64_t whole[] = {camera->width, camera->height, camera->any_size, lens->fisheye};

    hash = hash_bytes(hash, whole, sizeof whole);
    hash = hash_bytes(hash, &camera->pose, sizeof camera->pose);
    hash = hash_bytes(hash, lens->focal, sizeof lens->focal);
    hash = hash_bytes(hash, lens->center, sizeof lens->center);
    hash = hash_bytes(hash, &lens->skew, sizeof lens->skew);
    hash = hash_bytes(hash, lens->radial, sizeof lens->radial);
    return hash_bytes(hash, lens->tangential, sizeof lens->tangential);
}

static int add_member(struct rig *rig, const char *name)
{
    if (rig->count == RIG_MAX_CAMERAS)
        return fail("found more than %d cameras", RIG_MAX_CAMERAS);
    rig->members[rig->count].name = duplicate(name);
    if (!rig->members[rig->count].name)
        return -1;
    rig->count++;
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
    if (camera_complete(&moment.camera) < 0 || (index == rig->count && add_member(rig, name) < 0))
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

static bool have_one_pose(const struct pose *a, const struct pose *b)
{
    struct vector offset = vector_of(a->translation);
    double turn = 0;

    for (unsigned row = 0; row < 3; row++)
        turn += vector_distance(vector_of(a->rotation[row]), vector_of(b->rotation[row]));
    return turn <= 1e-9 &&
           vector_distance(offset, vector_of(b->translation)) <= 1e-12 * vector_length(offset);
}

/* Two such cameras would agree all along every line of sight. */
static int check_poses(const struct rig *rig)
{
    for (size_t later = 1; later < rig->count; later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            if (have_one_pose(&rig_first(rig, earlier)->pose, &rig_first(rig, later)->pose))
                return fail("camera %s: found a pose identical to that of %s, expected each "
                            "camera in a place of its own",
                            rig->members[later].name, rig->members[earlier].name);
        }
    }
    return rig->count > 0 ? 0 : fail("found no cameras");
}

static int read_recognised(struct rig *rig, const struct rig_text *file)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (readers[i]->recognises(file))
            return readers[i]->read(file, rig) < 0 ? -1 : check_poses(rig);
    }

    struct buffer forms = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < COUNT_OF(readers); i++)
        status = buffer_print(&forms, "%s%s", i > 0 ? "; " : "", readers[i]->form);
    if (status == 0)
        error_set(ERROR_DATA, "found %s, expected a calibration: %s",
                  file->size > 0 ? text_quote(file->text, file->size).text : "an empty file",
                  (const char *)forms.data);
    buffer_free(&forms);
    return -1;
}

/* A TOML table begins with a bracket too, but a name follows it. */
static bool begins_as_json(const char *text)
{
    static const char blanks[] = " \t\r\n";

    text += strspn(text, blanks);
    if (*text != '[')
        return *text == '{';
    return text[1 + strspn(text + 1, blanks)] == '{';
}

static int parse_text(struct rig *rig, struct rig_text file)
{
    json_error_t error;

    if (strncmp(file.text, "\xff\xfe", 2) == 0 || strncmp(file.text, "\xfe\xff", 2) == 0)
        return fail("found text in UTF-16, expected UTF-8");
    if (strncmp(file.text, "\xef\xbb\xbf", 3) == 0) {
        file.text += 3;
        file.size -= 3;
    }
    if (!begins_as_json(file.text))
        return read_recognised(rig, &file);

    json_t *json =
        json_loadb(file.text, file.size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!json)
        return fail("line %d: found broken JSON: %s", error.line, error.text);
    file.json = json;
    int status = read_recognised(rig, &file);
    json_decref(json);
    return status;
}

int rig_parse(struct rig *rig, const char *text, size_t size, const char *path)
{
    char *ended = allocate(size + 1, 1);

    if (!ended)
        return -1;
    memcpy(ended, text, size);
    int status = parse_text(rig, (struct rig_text){path, ended, size, NULL});
    free(ended);
    return status < 0 ? fail_at("%s", path) : 0;
}

static int read_whole(int fd, struct buffer *bytes)
{
    for (size_t count = 1; count > 0; bytes->size += count) {
        if (bytes->size > LARGEST_FILE)
            return fail("found more than %zu MiB, expected a calibration", LARGEST_FILE / MIB);
        if (buffer_reserve(bytes, bytes->size + 64 * KIB) < 0 ||
            io_read(fd, bytes->data + bytes->size, 64 * KIB, &count) < 0)
            return -1;
    }
    return 0;
}

int rig_load(struct rig *rig, const char *path)
{
    struct buffer bytes = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int status = fd < 0 ? fail_errno("cannot open") : read_whole(fd, &bytes);

    if (fd >= 0)
        close(fd);
    if (status == 0)
        status = rig_parse(rig, (const char *)bytes.data, bytes.size, path);
    buffer_free(&bytes);
    return status < 0 ? fail_at("%s", path) : 0;
}

void rig_free(struct rig *rig)
{
    for (size_t i = 0; i < rig->count; i++) {
        free(rig->members[i].name);
        buffer_free(&rig->members[i].moments);
    }
    memset(rig, 0, sizeof *rig);
}
