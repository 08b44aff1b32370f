#include "io/pattern_sink.h"

#include <string.h>

#include "base/io.h"
#include "base/set.h"
#include "io/encoder_pool.h"
#include "io/target.h"

struct series {
    struct sink sink;
    struct pattern pattern;
    const struct format *format;
    const struct write_options *options;
    struct album *album; /* if the format is one of stills */
    struct unread unread;
    struct staged_files replacements;

    struct sink *target; /* the file that is open, if any */
    struct buffer path;
    struct buffer next_path;
    struct tags origin; /* of its first record */
    struct record lone; /* a frame that has a file to itself, without its number */
    struct set used;    /* paths */
    uint64_t unclaimed; /* the first numbers, whose paths are not among those */
    uint64_t records;
    struct shard shard;
    bool by_shard;
    bool had_shard;
    bool skipping; /* the current record, which is lead-in */
};

static int close_file(struct series *series)
{
    int status = series->target ? sink_finish(series->target) : 0;

    sink_free(series->target);
    series->target = NULL;
    return status;
}

static bool belongs_in_open_file(const struct series *series, const struct tags *tags)
{
    return series->target && tags_agree(tags, &series->origin, "source") &&
           strcmp((const char *)series->path.data, (const char *)series->next_path.data) == 0;
}

/* The numbers of records cannot repeat, so an endless stream need not remember them. */
static int claim_path(struct series *series, const char *path)
{
    bool fresh = true;

    if ((series->pattern.named || series->had_shard) && set_add(&series->used, path, &fresh) < 0)
        return -1;
    if (!fresh ||
        (series->by_shard && !series->pattern.named && series->shard.index < series->unclaimed))
        return fail("would write %s a second time; %%d in the name keeps files apart", path);
    series->unclaimed += !series->pattern.named && !series->had_shard;
    return 0;
}

static int open_file(struct series *series, uint64_t number, const struct tags *tags)
{
    struct buffer swap = series->path;

    if (pattern_expand(&series->pattern, number, tags, &series->next_path) < 0)
        return -1;
    if (belongs_in_open_file(series, tags))
        return 0;
    series->path = series->next_path;
    series->next_path = swap;

    const char *path = (const char *)series->path.data;
    if (close_file(series) < 0 || tags_copy(&series->origin, tags) < 0 ||
        claim_path(series, path) < 0 ||
        unread_spare(&series->unread, path, tags_text(tags, "source")) < 0 ||
        io_make_folders(path) < 0)
        return -1;
    series->target =
        series->album && !series->by_shard
            ? album_open_page(series->album, path)
            : target_open(path, series->format, series->options, &series->replacements);
    if (!series->target)
        return -1;
    return series->by_shard ? sink_open_shard(series->target, &series->shard) : 0;
}

/* Whether the pattern gives this record a file to itself, whatever records follow. */
static bool stands_alone(const struct series *series, const struct tags *tags)
{
    const char *source = tags_text(tags, "source");

    return series->pattern.numbered ? !series->by_shard : source && path_suggests_still(source);
}

static int begin(struct sink *sink)
{
    struct series *series = (struct series *)sink;
    uint64_t number = series->by_shard ? series->shard.index : series->records++;

    series->skipping = sink->record.lead_in && !series->by_shard;
    if (series->skipping)
        return 0;
    if (!(series->by_shard && series->target) && open_file(series, number, &sink->record.tags) < 0)
        return -1;
    if (series->format != &format_npy || !stands_alone(series, &sink->record.tags))
        return sink_begin(series->target, &sink->record);

    /* A frame would be written as a stack of one. */
    if (record_copy(&series->lone, &sink->record) < 0)
        return -1;
    tags_remove(&series->lone.tags, "frame");
    return sink_begin(series->target, &series->lone);
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct series *series = (struct series *)sink;

    return series->skipping ? piece_skip(piece) : sink_put(series->target, piece);
}

static int end(struct sink *sink)
{
    struct series *series = (struct series *)sink;
    const struct tags *tags = &sink->record.tags;
    bool more_may_follow = !series->pattern.numbered && !series->album &&
                           (tags_has(tags, "frame") || tags_has(tags, "name"));

    if (series->skipping)
        return 0;
    if (sink_end(series->target) < 0)
        return -1;
    return series->by_shard || more_may_follow ? 0 : close_file(series);
}

static int open_shard(struct sink *sink, const struct shard *shard)
{
    struct series *series = (struct series *)sink;

    if (!series->pattern.numbered && shard->cut == CUT_ROWS)
        return fail("found shards of rows, which share a name: use tgather, or put %%d in it");
    series->by_shard = series->pattern.numbered;
    series->had_shard = true;
    series->shard = *shard;
    return 0;
}

static int close_shard(struct sink *sink, const struct shard *shard)
{
    static const struct tags none;
    struct series *series = (struct series *)sink;

    if (!series->by_shard)
        return 0;
    if (!series->target && open_file(series, shard->index, &none) < 0)
        return -1;
    series->by_shard = false;
    return sink_close_shard(series->target, shard) < 0 ? -1 : close_file(series);
}

static int finish(struct sink *sink)
{
    struct series *series = (struct series *)sink;

    if (close_file(series) < 0 || (series->album && album_finish(series->album) < 0))
        return -1;
    return staged_files_rename(&series->replacements);
}

static void release(struct sink *sink)
{
    struct series *series = (struct series *)sink;

    sink_free(series->target);
    album_free(series->album);
    staged_files_free(&series->replacements);
    buffer_free(&series->path);
    buffer_free(&series->next_path);
    tags_free(&series->origin);
    record_free(&series->lone);
    set_free(&series->used);
    unread_free(&series->unread);
}

struct sink *series_open(struct pattern pattern, const struct format *format,
                         const struct write_options *options, struct unread unread)
{
    static const struct sink_ops ops = {
        begin, put, end, open_shard, close_shard, finish, release, .takes_any = true,
    };
    struct series *series = sink_new(&ops, sizeof *series, NULL);

    if (!series)
        return NULL;
    series->pattern = pattern;
    series->format = format;
    series->options = options;
    series->unread = unread;
    series->album = format->codec ? album_new(format, options, &series->replacements) : NULL;
    if (format->codec && !series->album) {
        sink_free(&series->sink);
        return NULL;
    }
    return &series->sink;
}
