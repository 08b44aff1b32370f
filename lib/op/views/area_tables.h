/* A job's images on a GPU, as the maps and tables of kernels/voxel/gpu/areas.h.
 *
 * The host makes the maps, which are small, and the device the tables. If the tables do not all
 * fit, they are built in groups (loads), as often as needed. */
#ifndef OP_VIEWS_AREA_TABLES_H
#define OP_VIEWS_AREA_TABLES_H

#include "kernels/voxel/gpu/areas.h"
#include "op/views/operation.h"
#include "op/voxel/sights.h"

enum {
    AREA_TABLES_SLOTS = 2
};

/* Set the first three, and leave the rest zero. */
struct area_tables {
    struct device *device;
    struct gpu_queue *queue;
    unsigned first_slot;

    /* For kernels. The last load ends beyond the last table. */
    struct gpu_region maps;
    struct gpu_region tables;
    size_t loads;
    areas_load load; /* the one that is there */

    /* The rest belongs to area_tables.c. */
    const struct view *views;
    size_t count;
    size_t table_count;
    struct buffer corners;
    struct sight_store store;
    struct mapped_image {
        size_t map;
        size_t first_table;
        size_t table_count;
        int unit_exponent;
    } images[RIG_MAX_CAMERAS];
};

/* Makes the maps of a job, whose views must last. */
MUST_CHECK int area_tables_begin(struct area_tables *areas, const struct view *views, size_t count);

/* Fills in a view's part of its record. */
void area_tables_describe(const struct area_tables *areas, size_t view,
                          uint32_t record[SIGHT_WORDS]);

/* Sends the maps, and finds memory for tables, with about `room` bytes of scratch. */
void area_tables_send(struct area_tables *areas, size_t room);

/* Does nothing if that load is there. */
MUST_CHECK int area_tables_load(struct area_tables *areas, size_t load);

void area_tables_free(struct area_tables *areas);

#endif
