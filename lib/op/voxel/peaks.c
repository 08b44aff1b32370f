#include "op/voxel/peaks.h"

#include "op/voxel/moment.h"
#include "op/voxel/spans_read.h"
#include "stream/spool.h"

/* Comparing regions with one another takes quadratic time. */
enum {
    MOST_SIFTED = 4096
};

static const char columns[] = "frame\0time\0x\0y\0z\0score\0voxels";

struct row {
    double frame;
    double time;
    struct vector position;
    double score;
    double voxels;
};

static int begin_table(struct record *table, size_t rows, struct sink *out)
{
    table->dtype = DTYPE_F64;
    table->shape = (struct shape){2, {rows, sizeof(struct row) / sizeof(double)}};
    if (tags_set(&table->tags, "columns", TAG_TEXTS, columns, sizeof columns) < 0)
        return -1;
    return sink_begin(out, table);
}

static int write_table(struct peaks *peaks, const struct source *in, struct sink *out)
{
    static const char *const adopted[] = {"frame", "time", "rate"};
    const struct region *regions = (const void *)peaks->regions.data;
    size_t count = peaks->regions.size / sizeof *regions;
    uint64_t place = peaks->grids + (in->in_shard ? in->shard.first : 0);
    struct moment moment = moment_of(&in->record.tags, (int64_t)place);
    struct row row = {moment.frame, moment.time};

    record_clear(&peaks->table);
    peaks->table.lead_in = in->record.lead_in;
    for (size_t i = 0; i < COUNT_OF(adopted); i++) {
        if (tags_adopt(&peaks->table.tags, &in->record.tags, adopted[i]) < 0)
            return -1;
    }
    while (count > 0 && regions[count - 1].peak < peaks->min_score)
        count--;
    count = peaks->top > 0 ? size_min(count, peaks->top) : count;
    if (begin_table(&peaks->table, count, out) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        row.position = regions[i].center;
        row.score = regions[i].peak;
        row.voxels = regions[i].voxels;
        if (sink_write(out, &row, sizeof row) < 0)
            return -1;
    }
    return sink_end(out);
}

int peaks_grid(struct peaks *peaks, struct source *in, struct sink *out)
{
    struct region_limits limits = {peaks->min_score, peaks->top > 0 ? peaks->top : SIZE_MAX};
    struct voxel_grid grid;
    struct tag sightings;
    enum isa isa;

    if (isa_choose(&isa) < 0 || spool_settle(in) < 0 || grid_from_record(&in->record, &grid) < 0 ||
        spans_read(&peaks->voxels, in, grid.counts[2], isa, &peaks->scratch) < 0)
        return -1;

    /* A region that is too weak to be listed may still prove that a stronger one is a ghost. */
    bool sighted = tags_find(&in->record.tags, "sightings", &sightings);
    if (sighted)
        limits = (struct region_limits){.most = MOST_SIFTED, .with_parts = true};
    if (regions_find(&peaks->voxels, &grid, limits, &peaks->region_work, &peaks->regions) < 0 ||
        (sighted && ghosts_remove(&peaks->regions, &grid, &sightings) < 0) ||
        write_table(peaks, in, out) < 0)
        return -1;
    peaks->grids += !in->record.lead_in;
    return 0;
}

int peaks_flush(struct peaks *peaks, const struct shard *shard, struct sink *out)
{
    bool had_none = peaks->grids == 0 && (!shard || (shard->index == 0 && shard->last));

    peaks->grids = 0;
    record_clear(&peaks->table);
    if (!had_none)
        return 0;
    return begin_table(&peaks->table, 0, out) < 0 ? -1 : sink_end(out);
}

void peaks_free(struct peaks *peaks)
{
    spans_free(&peaks->voxels);
    block_free(&peaks->scratch);
    region_work_free(&peaks->region_work);
    buffer_free(&peaks->regions);
    record_free(&peaks->table);
}
