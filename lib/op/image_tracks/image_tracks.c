#include "op/image_tracks/image_tracks.h"

#include <stdlib.h>
#include <string.h>

#include "io/operand.h"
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

static int read_operand(struct image_tracks *tracks, const char *operand,
                        const struct read_options *options)
{
    struct source *in = operand_open(operand, options);
    struct detections found = {0};

    if (!in)
        return -1;

    int status = operand_lone_record(in);
    if (status == 0 &&
        (table_detections_read(&found, in, operand) < 0 || add_cameras(tracks, &found) < 0))
        status = fail_at("%s", in->name ? in->name : operand);
    detections_free(&found);
    source_free(in);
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

    (void)threads;
    table_detections_prepare(&reading);
    for (size_t i = 0; i < count; i++) {
        if (read_operand(tracks, operands[i], &reading) < 0)
            return -1;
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
