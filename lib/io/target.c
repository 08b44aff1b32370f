#include "io/target.h"

#include <unistd.h>

#include "io/failure_notice.h"
#include "io/outfile.h"
#include "stream/content.h"
#include "stream/grid.h"

struct target {
    struct sink sink;
    const struct format *format;
    struct outfile *file;
    struct staged_files *replacements;
    struct sink *writer;
    bool had_record;
    bool had_shard;
    uint64_t rows_before; /* the shard's first row, if it was cut by rows */
};

static struct sink *writer_of(struct sink *sink)
{
    return ((struct target *)sink)->writer;
}

/* Once a reader has the start of a stream, a missing end marker tells it of a failure, so the
 * failure line is not needed. */
static int begin_in_stream(struct target *target)
{
    struct output *output = outfile_output(target->file);

    if (sink_begin(target->writer, &target->sink.record) < 0)
        return -1;
    if (target->had_record || output->hidden)
        return 0;
    target->had_record = true;
    if (output_flush(output) < 0)
        return -1;
    failure_notice_omit_line();
    return 0;
}

static int begin(struct sink *sink)
{
    struct target *target = (struct target *)sink;

    if (target->format == &format_tsr)
        return begin_in_stream(target);
    if (sink->record.partial)
        return fail("found one shard's part of a result, which %s cannot mark: use tgather",
                    target->format->name);
    if (content_require(&sink->record, target->writer->ops->accepted) < 0)
        return -1;
    /* The tags of a shard describe the whole, but this file will not say that it is a shard. */
    if (target->rows_before > 0 && grid_skip_rows(&sink->record.tags, target->rows_before) < 0)
        return -1;
    return sink_begin(target->writer, &sink->record);
}

static int put(struct sink *sink, const struct piece *piece)
{
    return sink_put(writer_of(sink), piece);
}

static int end(struct sink *sink)
{
    return sink_end(writer_of(sink));
}

static int open_shard(struct sink *sink, const struct shard *shard)
{
    struct target *target = (struct target *)sink;

    if (target->had_shard && target->format != &format_tsr) {
        error_set(ERROR_DATA,
                  "found several shards, but a %s file holds one: join them with tgather, write "
                  "a .tsr file, or put %%d in the name",
                  target->format->name);
        return fail_at("%s", outfile_output(target->file)->name);
    }
    target->had_shard = true;
    target->rows_before = shard->cut == CUT_ROWS ? shard->first : 0;
    return sink_open_shard(target->writer, shard);
}

static int close_shard(struct sink *sink, const struct shard *shard)
{
    return sink_close_shard(writer_of(sink), shard);
}

static int finish(struct sink *sink)
{
    struct target *target = (struct target *)sink;

    if (sink_finish(target->writer) < 0)
        return fail_at("%s", outfile_output(target->file)->name);
    return outfile_commit_or_stage(target->file, target->replacements);
}

static void release(struct sink *sink)
{
    struct target *target = (struct target *)sink;

    sink_free(target->writer);
    outfile_free(target->file);
}

static int open_writer(struct target *target, const char *path, const struct write_options *options)
{
    target->file = outfile_open(path);
    if (!target->file)
        return -1;

    struct output *output = outfile_output(target->file);
    if (!target->format->is_text && isatty(output->fd))
        return fail_usage("will not write binary %s to a terminal: use -o FILE, a pipe or --to csv",
                          target->format->name);
    target->writer = writer_new(target->format->writer, target->format, output, options);
    return target->writer ? 0 : fail_at("%s", output->name);
}

struct sink *target_open(const char *path, const struct format *format,
                         const struct write_options *options, struct staged_files *replacements)
{
    static const struct sink_ops ops = {
        begin, put, end, open_shard, close_shard, finish, release, .takes_any = true,
    };
    struct target *target = sink_new(&ops, sizeof *target, NULL);

    if (!target)
        return NULL;
    target->format = format;
    target->replacements = replacements;
    if (open_writer(target, path, options) < 0) {
        sink_free(&target->sink);
        return NULL;
    }
    return &target->sink;
}
