#include "io/pattern_sink.h"

#include <string.h>

#include "base/io.h"
#include "base/set.h"
#include "io/encoder_pool.h"
#include "io/target.h"

struct pattern_sink {
    struct sink sink;
    struct pattern pattern;
    const struct format *format;
    const struct write_options *options;
    struct encoder_pool *encoders; /* if the format is an image format */
    struct overwrite_check check;
    struct staged_files replacements;

    struct sink *target; /* the file that is open, if any */
    struct buffer path;
    struct buffer next_path;
    struct tags origin;   /* of its first record */
    struct record single; /* a frame that has a file to itself, without its number */
    struct set used;      /* paths */
    uint64_t unclaimed;   /* the first numbers, whose paths are not in `used` */
    uint64_t records;
    struct shard shard;
    bool by_shard;
    bool had_shard;
    bool skipping; /* the current record, which is lead-in */
};

static int close_file(struct pattern_sink *files)
{
    int status = files->target ? sink_finish(files->target) : 0;

    sink_free(files->target);
    files->target = NULL;
    return status;
}

static bool belongs_in_open_file(const struct pattern_sink *files, const struct tags *tags)
{
    return files->target && tags_agree(tags, &files->origin, "source") &&
           strcmp((const char *)files->path.data, (const char *)files->next_path.data) == 0;
}

/* The numbers of records cannot repeat, so an endless stream need not remember them. */
static int claim_path(struct pattern_sink *files, const char *path)
{
    bool fresh = true;

    if ((files->pattern.named || files->had_shard) && set_add(&files->used, path, &fresh) < 0)
        return -1;
    if (!fresh ||
        (files->by_shard && !files->pattern.named && files->shard.index < files->unclaimed))
        return fail("would write %s a second time; %%d in the name keeps files apart", path);
    files->unclaimed += !files->pattern.named && !files->had_shard;
    return 0;
}

static int open_file(struct pattern_sink *files, uint64_t number, const struct tags *tags)
{
    struct buffer swap = files->path;

    if (pattern_expand(&files->pattern, number, tags, &files->next_path) < 0)
        return -1;
    if (belongs_in_open_file(files, tags))
        return 0;
    files->path = files->next_path;
    files->next_path = swap;

    const char *path = (const char *)files->path.data;
    if (close_file(files) < 0 || tags_copy(&files->origin, tags) < 0 ||
        claim_path(files, path) < 0 ||
        overwrite_check_path(&files->check, path, tags_text(tags, "source")) < 0 ||
        io_make_folders(path) < 0)
        return -1;
    files->target = files->encoders && !files->by_shard
                        ? encoder_pool_open_file(files->encoders, path)
                        : target_open(path, files->format, files->options, &files->replacements);
    if (!files->target)
        return -1;
    return files->by_shard ? sink_open_shard(files->target, &files->shard) : 0;
}

/* Whether the pattern gives this record a file to itself, whatever records follow. */
static bool gets_own_file(const struct pattern_sink *files, const struct tags *tags)
{
    const char *source = tags_text(tags, "source");

    return files->pattern.numbered ? !files->by_shard : source && path_suggests_still(source);
}

static int begin(struct sink *sink)
{
    struct pattern_sink *files = (struct pattern_sink *)sink;
    uint64_t number = files->by_shard ? files->shard.index : files->records++;

    files->skipping = sink->record.lead_in && !files->by_shard;
    if (files->skipping)
        return 0;
    if (!(files->by_shard && files->target) && open_file(files, number, &sink->record.tags) < 0)
        return -1;
    if (files->format != &format_npy || !gets_own_file(files, &sink->record.tags))
        return sink_begin(files->target, &sink->record);

    /* A frame would be written as a stack of one, with an extra axis. */
    if (record_copy(&files->single, &sink->record) < 0)
        return -1;
    tags_remove(&files->single.tags, "frame");
    return sink_begin(files->target, &files->single);
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct pattern_sink *files = (struct pattern_sink *)sink;

    return files->skipping ? piece_skip(piece) : sink_put(files->target, piece);
}

static int end(struct sink *sink)
{
    struct pattern_sink *files = (struct pattern_sink *)sink;
    const struct tags *tags = &sink->record.tags;
    bool more_may_follow = !files->pattern.numbered && !files->encoders &&
                           (tags_has(tags, "frame") || tags_has(tags, "name"));

    if (files->skipping)
        return 0;
    if (sink_end(files->target) < 0)
        return -1;
    return files->by_shard || more_may_follow ? 0 : close_file(files);
}

static int open_shard(struct sink *sink, const struct shard *shard)
{
    struct pattern_sink *files = (struct pattern_sink *)sink;

    if (!files->pattern.numbered && shard->cut == CUT_ROWS)
        return fail("found shards of rows, which share a name: use tgather, or put %%d in it");
    files->by_shard = files->pattern.numbered;
    files->had_shard = true;
    files->shard = *shard;
    return 0;
}

static int close_shard(struct sink *sink, const struct shard *shard)
{
    static const struct tags none;
    struct pattern_sink *files = (struct pattern_sink *)sink;

    if (!files->by_shard)
        return 0;
    if (!files->target && open_file(files, shard->index, &none) < 0)
        return -1;
    files->by_shard = false;
    return sink_close_shard(files->target, shard) < 0 ? -1 : close_file(files);
}

static int finish(struct sink *sink)
{
    struct pattern_sink *files = (struct pattern_sink *)sink;

    if (close_file(files) < 0 || (files->encoders && encoder_pool_finish(files->encoders) < 0))
        return -1;
    return staged_files_rename(&files->replacements);
}

static void release(struct sink *sink)
{
    struct pattern_sink *files = (struct pattern_sink *)sink;

    sink_free(files->target);
    encoder_pool_free(files->encoders);
    staged_files_free(&files->replacements);
    buffer_free(&files->path);
    buffer_free(&files->next_path);
    tags_free(&files->origin);
    record_free(&files->single);
    set_free(&files->used);
    overwrite_check_free(&files->check);
}

struct sink *pattern_sink_open(struct pattern pattern, const struct format *format,
                               const struct write_options *options, struct overwrite_check check)
{
    static const struct sink_ops ops = {
        begin, put, end, open_shard, close_shard, finish, release, .takes_any = true,
    };
    struct pattern_sink *files = sink_new(&ops, sizeof *files, NULL);

    if (!files)
        return NULL;
    files->pattern = pattern;
    files->format = format;
    files->options = options;
    files->check = check;
    files->encoders =
        format->codec ? encoder_pool_new(format, options, &files->replacements) : NULL;
    if (format->codec && !files->encoders) {
        sink_free(&files->sink);
        return NULL;
    }
    return &files->sink;
}
