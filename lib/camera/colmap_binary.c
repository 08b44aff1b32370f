/* COLMAP's binary model: cameras.bin and images.bin. Each is a count and that many entries, all
 * little-endian. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "camera/colmap_model.h"
#include "camera/reader.h"

enum {
    POINT_SIZE = 24 /* x, y and the number of its 3-D point */
};

/* Reads zeros once it has run out, so that an entry needs one check. */
struct cursor {
    const unsigned char *at;
    size_t left;
    bool ran_out;
};

static uint64_t take_integer(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;

    cursor->ran_out |= cursor->left < size;
    if (cursor->ran_out)
        return 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)cursor->at[i] << 8 * i;
    cursor->at += size;
    cursor->left -= size;
    return value;
}

static void take_reals(struct cursor *cursor, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = take_integer(cursor, sizeof bits);

        memcpy(&values[i], &bits, sizeof bits);
    }
}

static void skip(struct cursor *cursor, uint64_t count, size_t size)
{
    cursor->ran_out |= count > cursor->left / size;
    if (cursor->ran_out)
        return;
    cursor->at += count * size;
    cursor->left -= count * size;
}

static int require_whole(const struct cursor *cursor)
{
    return cursor->ran_out ? fail("found the end of the file: it is cut off or damaged") : 0;
}

static int read_lens(struct colmap_model *model, struct cursor *cursor, const char *path)
{
    double values[2 + COLMAP_MOST_PARAMETERS];
    uint64_t number = take_integer(cursor, 4);
    const struct colmap_lens_type *type = colmap_type_numbered(take_integer(cursor, 4));

    (void)path;
    if (!type)
        return -1;
    values[0] = (double)take_integer(cursor, 8);
    values[1] = (double)take_integer(cursor, 8);
    take_reals(cursor, values + 2, colmap_parameter_count(type));
    return require_whole(cursor) < 0 ? -1 : colmap_add_lens(model, (double)number, type, values);
}

static int read_shot(struct colmap_model *model, struct cursor *cursor, const char *path)
{
    struct colmap_shot shot = {.number = (double)take_integer(cursor, 4), .path = path};

    take_reals(cursor, shot.quaternion, COUNT_OF(shot.quaternion));
    take_reals(cursor, shot.translation, COUNT_OF(shot.translation));
    shot.lens_number = (double)take_integer(cursor, 4);
    shot.image.begin = (const char *)cursor->at;
    shot.image.end = shot.image.begin + strnlen(shot.image.begin, cursor->left);
    skip(cursor, words_length(shot.image) + 1, 1);
    skip(cursor, take_integer(cursor, 8), POINT_SIZE);
    return require_whole(cursor) < 0 ? -1 : colmap_add_shot(model, shot);
}

static int read_entries(struct colmap_model *model, const struct rig_file *file,
                        int (*read_entry)(struct colmap_model *, struct cursor *, const char *))
{
    struct cursor cursor = {file->bytes.data, file->bytes.size};
    uint64_t count = take_integer(&cursor, 8);

    if (require_whole(&cursor) < 0)
        return fail_at("%s", file->path);
    for (uint64_t i = 0; i < count; i++) {
        if (read_entry(model, &cursor, file->path) < 0)
            return fail_at("%s: entry %" PRIu64 " of %" PRIu64, file->path, i + 1, count);
    }
    if (cursor.left == 0)
        return 0;
    error_set(ERROR_DATA, "found %zu bytes after its %" PRIu64 " entries", cursor.left, count);
    return fail_at("%s", file->path);
}

bool colmap_is_binary(const char *path)
{
    static const char *const names[] = {"cameras.bin", "images.bin", "points3D.bin", "rigs.bin",
                                        "frames.bin"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(basename(path), names[i]) == 0)
            return true;
    }
    return false;
}

int colmap_read_binary(const char *path, struct rig *rig)
{
    struct colmap_model *model = allocate(1, sizeof *model);
    struct rig_file lenses = {0};
    struct rig_file shots = {0};

    if (!model)
        return -1;

    bool is_read = rig_file_locate_beside(&lenses, path, "cameras.bin") == 0 &&
                   rig_file_read(&lenses) == 0 && read_entries(model, &lenses, read_lens) == 0;
    if (is_read && (!rig->lenses_only || rig_file_is_beside(path, "images.bin")))
        is_read = rig_file_locate_beside(&shots, path, "images.bin") == 0 &&
                  rig_file_read(&shots) == 0 && read_entries(model, &shots, read_shot) == 0;

    int status = is_read ? colmap_to_rig(model, rig) : -1;
    rig_file_free(&lenses);
    rig_file_free(&shots);
    buffer_free(&model->lenses);
    free(model);
    return status;
}
