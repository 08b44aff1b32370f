#include "op/image_tracks/link.h"

#include <string.h>

#include "op/track/track_group.h"

enum {
    MAX_GAP = 15 /* frames, as in vtrack */
};

/* With no least length, vtrack's rows are the detections in their order. */
static void take_owners(struct track_results *results, size_t **owners)
{
    const struct track_row *rows = (const void *)results->rows.data;

    for (size_t i = 0; i < results->rows.size / sizeof *rows; i++)
        *(*owners)++ = (size_t)rows[i].track;
    results->rows.size = 0;
}

static int link_crowd(const struct image_detection *detections, size_t count, size_t *owners)
{
    struct track_results results = {{.limits.max_gap = MAX_GAP, .min_length = 1}};
    struct track_group *group = track_group_new(&results, 2, 0);
    int status = group ? 0 : -1;

    for (size_t i = 0; status == 0 && i < count; i++) {
        const struct image_point *point = &detections[i].point;
        const struct point_row row = {detections[i].frame, point->time,
                                      .position = {{point->pixel[0], point->pixel[1]}}};

        status = track_group_add(group, &row);
        take_owners(&results, &owners);
    }
    if (status == 0 && (status = track_group_advance(group, INT64_MAX)) == 0)
        take_owners(&results, &owners);
    track_group_free(group);
    buffer_free(&results.rows);
    return status;
}

int link_detections(const struct image_detection *detections, size_t count, size_t *owners)
{
    /* In footage even an object that is alone may be half hidden. */
    bool is_crowd = detections->point.size > 0;

    for (size_t i = 1; i < count; i++) {
        if (detections[i].frame == detections[i - 1].frame)
            is_crowd = true;
    }
    if (is_crowd)
        return link_crowd(detections, count, owners) < 0 ? -1
                                                         : cut_tracks(detections, count, owners);
    if (isnan(detections->label))
        return link_lone_object(detections, count, owners);
    memset(owners, 0, count * sizeof *owners);
    return 0;
}
