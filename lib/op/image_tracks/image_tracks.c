#include "op/image_tracks/image_tracks.h"

#include <stdlib.h>
#include <string.h>

#include "io/cameras.h"
#include "io/file_kind.h"
#include "io/operand.h"
#include "op/image_tracks/footage_detections.h"
#include "op/image_tracks/table_detections.h"

/* Moves the cameras of one operand into the result. */
static int add_cameras(struct image_tracks *tracks, struct detections *found)
{
    struct camera_tracks *cameras =
        reallocarray(tracks->cameras, tracks->count + found->count + 1, sizeof *cameras);

    if (!cameras)
        return fail_memory();
    tracks->cameras = cameras;
    for (struct detected_camera *next = found->cameras; next < found->cameras + found->count;
         next++) {
        if (detections_group(next, &found->labels) < 0)
            return -1;
        cameras[tracks->count++] = next->camera;
        next->camera = (struct camera_tracks){0};
    }
    return 0;
}

/* A table without a header gets a table's message, not an image's. */
static bool is_unnamed_table(const struct source *in, const char *operand)
{
    static const char *const extensions[] = {"csv", "tsv", "txt", NULL};

    return in->record.open || path_has_extension(operand, extensions);
}

/* Takes over `in`, which may be NULL. */
static int read_source(struct image_tracks *tracks, struct source *in, const char *operand,
                       unsigned threads)
{
    struct detections found = {0};
    int status = in ? operand_lone_record(in) : -1;

    if (status == 0 && !record_is_table(&in->record) && !is_unnamed_table(in, operand))
        status = footage_detections_read(&found, in, threads) < 0 ? source_locate(in) : 0;
    else if (status == 0 && table_detections_read(&found, in, operand) < 0)
        status = fail_at("%s", in->name ? in->name : operand);
    source_free(in);
    if (status == 0 && add_cameras(tracks, &found) < 0)
        status = fail_at("%s", operand);
    detections_free(&found);
    return status;
}

static bool names_footage(const char *operand)
{
    return path_suggests_video(operand) || path_suggests_still(operand) ||
           operand_is_folder(operand);
}

/* Footage is opened as vmotion opens it, so that its frames get the same numbers. */
static int read_footage(struct image_tracks *tracks, char *const *operands, size_t count,
                        const struct read_options *options, unsigned threads)
{
    char **footage = allocate(count, sizeof *footage);
    size_t footage_count = 0;

    if (!footage)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (names_footage(operands[i]))
            footage[footage_count++] = operands[i];
    }

    int status = read_source(tracks, cameras_open_unsynchronised(footage, footage_count, options),
                             *operands, threads);
    free(footage);
    return status;
}

static const char *repeated_name(const struct image_tracks *tracks)
{
    for (size_t i = 0; i < tracks->count; i++) {
        for (size_t other = 0; other < i; other++) {
            if (strcmp(tracks->cameras[i].name, tracks->cameras[other].name) == 0)
                return tracks->cameras[i].name;
        }
    }
    return NULL;
}

/* Tables from videos of one name, in different folders, are told apart by their own names. */
static int require_distinct_names(struct image_tracks *tracks)
{
    if (!repeated_name(tracks))
        return 0;
    for (struct camera_tracks *each = tracks->cameras; each < tracks->cameras + tracks->count;
         each++) {
        if (each->file_stem) {
            free(each->name);
            each->name = each->file_stem;
            each->file_stem = NULL;
        }
    }
    if (!repeated_name(tracks))
        return 0;
    return fail("found the camera '%s' twice, expected one source for each camera: rename one",
                repeated_name(tracks));
}

int image_tracks_read(struct image_tracks *tracks, char *const *operands, size_t count,
                      const struct read_options *options, unsigned threads)
{
    struct read_options reading = *options;
    bool has_footage = false;

    reading.ignores_sound = true;
    reading.ignores_chroma = true;
    table_detections_prepare(&reading);
    if (count == 0 && read_source(tracks, operand_open("-", &reading), "-", threads) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        int status = 0;

        if (!names_footage(operands[i]))
            status = read_source(tracks, operand_open(operands[i], &reading), operands[i], threads);
        else if (!has_footage)
            status = read_footage(tracks, operands + i, count - i, &reading, threads);
        if (status < 0)
            return -1;
        has_footage |= names_footage(operands[i]);
    }
    return require_distinct_names(tracks);
}

void image_tracks_free(struct image_tracks *tracks)
{
    for (size_t i = 0; i < tracks->count; i++)
        camera_tracks_free(&tracks->cameras[i]);
    free(tracks->cameras);
    *tracks = (struct image_tracks){0};
}
