#include "io/pattern_sink.h"

#include <string.h>

#include "base/io.h"
#include "format/image/still.h"
#include "format/video/sound.h"
#include "io/encoder_pool.h"
#include "io/file_kind.h"
#include "io/output_names.h"
#include "io/overwrite_check.h"
#include "io/subfolder.h"
#include "io/target.h"

/* A camera's file, while the frames of another camera are written. */
struct waiting_file {
    struct sink *target;
    struct buffer path;
};

struct pattern_sink {
    struct sink sink;
    struct pattern pattern;
    const struct format *format;
    const struct write_options *options;
    struct encoder_pool *encoders; /* if the format is an image format */
    struct output_names *names;
    struct overwrite_check check;
    bool skip_bad;
    bool from_list;
    bool writes_cameras;
    struct staged_files replacements;

    struct sink *target; /* the file that is open, if any */
    bool holds_one;      /* it takes no second record */
    bool has_skipped_image;
    struct buffer path;
    struct buffer next_path;
    struct tags origin;    /* of its first record */
    struct buffer waiting; /* struct waiting_file */
    int64_t last_frame;
    bool takes_turns;     /* the open file may get more frames after those of another camera */
    struct record single; /* a frame that has a file to itself, without its number */
    uint64_t unclaimed;   /* the first numbers, whose paths are not in `names` */
    uint64_t records;
    struct shard shard;
    bool by_shard;
    bool had_shard;
    bool skipping; /* the current record, which is lead-in or is left out */
};

static int close_file(struct pattern_sink *files)
{
    int status = files->target ? sink_finish(files->target) : 0;

    sink_free(files->target);
    files->target = NULL;
    return status;
}

static int discard(struct sink *sink, const struct piece *piece)
{
    (void)sink;
    return piece_skip(piece);
}

/* Stands in for a file that is up to date. */
static struct sink *open_discarding(void)
{
    static const struct sink_ops ops = {.put = discard, .takes_any = true};

    return sink_new(&ops, sizeof(struct sink), NULL);
}

static bool continues_last_file(const struct pattern_sink *files, const struct tags *tags)
{
    return files->path.data && tags_agree(tags, &files->origin, "source") &&
           strcmp((const char *)files->path.data, (const char *)files->next_path.data) == 0;
}

/* The numbers of records cannot repeat, so an endless stream need not remember them. */
static int claim_path(struct pattern_sink *files, const char *path, const struct tags *tags)
{
    if ((files->pattern.named || files->had_shard) &&
        output_names_claim(files->names, path, tags) < 0)
        return -1;
    if (files->by_shard && !files->pattern.named && files->shard.index < files->unclaimed)
        return fail("would write %s a second time; %%d in the name keeps files apart", path);
    files->unclaimed += !files->pattern.named && !files->had_shard;
    return 0;
}

/* An operand that lies in the output folder will be left out, and so may be replaced. */
static int check_unread(struct pattern_sink *files, const char *path, const struct tags *tags)
{
    const char *operand;
    struct tags origin = {0};

    if (overwrite_check_path(&files->check, path, tags_text(tags, "source"), &operand) < 0)
        return -1;
    if (!operand)
        return 0;

    int status = tags_set_text(&origin, "source", operand);
    if (status == 0 && files->from_list)
        status = subfolder_set(&origin, subfolder_relative_name(operand));
    if (status == 0 && !output_names_is_output(files->names, &origin))
        status = fail("would replace %s before it has been read: write to another folder", path);
    tags_free(&origin);
    return status;
}

static int check_not_footage(struct pattern_sink *files, const char *path)
{
    const char *operand;

    if (overwrite_check_all(&files->check, path, &operand) < 0)
        return -1;
    return operand
               ? fail("would write %s over the footage %s: write to another folder", path, operand)
               : 0;
}

static struct sink *open_target(struct pattern_sink *files, const char *path,
                                const struct record *record)
{
    files->holds_one = files->encoders && !files->by_shard &&
                       !still_needs_writer(files->format, record, files->pattern.numbered);
    if (output_names_is_up_to_date(files->names, path, &record->tags))
        return open_discarding();
    if ((files->writes_cameras ? check_not_footage(files, path)
                               : check_unread(files, path, &record->tags)) < 0 ||
        io_make_folders(path) < 0)
        return NULL;
    if (files->holds_one)
        return encoder_pool_open_file(files->encoders, path);
    return target_open(path, files->format, files->options, &files->replacements);
}

/* For a further page or frame of a source whose file is complete. */
static int skip_further_image(struct pattern_sink *files)
{
    const char *path = (const char *)files->path.data;
    const char *source = tags_text(&files->origin, "source");

    if (!files->skip_bad)
        return fail("would write %s a second time, for another page or frame; %%d in the name "
                    "keeps them apart, and --skip-bad keeps the first",
                    path);
    if (!files->has_skipped_image)
        warning("%s: %s holds only its first image; the others are skipped", source, path);
    files->has_skipped_image = files->skipping = true;
    return 0;
}

/* Leaves the open file for later, and goes back to the one at `next_path` if that waits. Returns 1
 * if it did, or 0, or -1. */
static int change_camera(struct pattern_sink *files)
{
    const struct waiting_file current = {files->target, files->path};
    struct waiting_file *waiting = (void *)files->waiting.data;

    for (size_t i = 0; i < files->waiting.size / sizeof *waiting; i++) {
        if (strcmp((const char *)waiting[i].path.data, (const char *)files->next_path.data) == 0) {
            files->target = waiting[i].target;
            files->path = waiting[i].path;
            waiting[i] = current;
            return 1;
        }
    }
    if (buffer_append(&files->waiting, &current, sizeof current) < 0)
        return -1;
    files->target = NULL;
    files->path = (struct buffer){0};
    return 0;
}

static int open_file(struct pattern_sink *files, uint64_t number, const struct record *record)
{
    const struct tags *tags = &record->tags;

    if (pattern_expand(&files->pattern, number, tags, &files->next_path) < 0)
        return -1;

    bool continues = continues_last_file(files, tags);
    if (continues && files->target)
        return 0;
    if (continues && files->holds_one && tags_has(tags, "source") &&
        still_is_one_of_several(record))
        return skip_further_image(files);

    int resumed = files->takes_turns && files->target ? change_camera(files) : 0;
    if (resumed != 0)
        return resumed < 0 ? -1 : tags_copy(&files->origin, tags);

    struct buffer swap = files->path;
    files->has_skipped_image = false;
    files->path = files->next_path;
    files->next_path = swap;

    const char *path = (const char *)files->path.data;
    if (close_file(files) < 0 || tags_copy(&files->origin, tags) < 0 ||
        claim_path(files, path, tags) < 0)
        return -1;
    files->target = open_target(files, path, record);
    if (!files->target)
        return -1;
    return files->by_shard ? sink_open_shard(files->target, &files->shard) : 0;
}

/* Whether the pattern gives this record a file to itself, whatever records follow. */
static bool gets_own_file(const struct pattern_sink *files, const struct record *record)
{
    const char *source = tags_text(&record->tags, "source");

    if (files->pattern.numbered)
        return !files->by_shard;
    return source && path_suggests_still(source) && !still_is_one_of_several(record);
}

/* Cameras that take turns never go back to a lower frame number. Where that happens, one camera has
 * ended, and the files of the next are numbered from 0 again. */
static void follow_cameras(struct pattern_sink *files, const struct tags *tags)
{
    int64_t last = files->last_frame;

    tags_integers(tags, "frame", &files->last_frame, 1);
    files->takes_turns = files->last_frame >= last && !files->pattern.numbered;
    if (files->last_frame < last && !tags_agree(tags, &files->origin, "source"))
        files->records = 0;
}

static int begin(struct sink *sink)
{
    struct pattern_sink *files = (struct pattern_sink *)sink;

    files->skipping = !files->by_shard && output_names_leaves_out(files->names, &sink->record.tags);
    if (files->skipping)
        return 0;
    if (files->writes_cameras && files->pattern.named)
        follow_cameras(files, &sink->record.tags);

    uint64_t number = files->by_shard ? files->shard.index : files->records++;
    files->skipping = sink->record.lead_in && !files->by_shard;
    if (!files->skipping && !(files->by_shard && files->target) &&
        open_file(files, number, &sink->record) < 0)
        return -1;
    if (files->skipping)
        return 0;
    if (files->format != &format_npy || !gets_own_file(files, &sink->record))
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
    bool more_may_follow =
        !files->pattern.numbered && !files->holds_one &&
        (tags_has(tags, "frame") || tags_has(tags, "name") ||
         still_is_one_of_several(&sink->record) || record_is_sound(&sink->record));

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
    static const struct record none;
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
    const struct waiting_file *waiting = (const void *)files->waiting.data;

    for (size_t i = 0; i < files->waiting.size / sizeof *waiting; i++) {
        if (sink_finish(waiting[i].target) < 0)
            return -1;
    }
    if (close_file(files) < 0 || (files->encoders && encoder_pool_finish(files->encoders) < 0))
        return -1;
    if (output_names_finish(files->names) < 0)
        return -1;
    return staged_files_rename(&files->replacements);
}

static void release(struct sink *sink)
{
    struct pattern_sink *files = (struct pattern_sink *)sink;
    struct waiting_file *waiting = (void *)files->waiting.data;

    for (size_t i = 0; i < files->waiting.size / sizeof *waiting; i++) {
        sink_free(waiting[i].target);
        buffer_free(&waiting[i].path);
    }
    buffer_free(&files->waiting);
    sink_free(files->target);
    encoder_pool_free(files->encoders);
    staged_files_free(&files->replacements);
    buffer_free(&files->path);
    buffer_free(&files->next_path);
    tags_free(&files->origin);
    record_free(&files->single);
    output_names_free(files->names);
    overwrite_check_free(&files->check);
}

struct sink *pattern_sink_open(struct pattern pattern, const struct format *format,
                               const struct write_options *options,
                               const struct pattern_inputs *inputs)
{
    static const struct sink_ops ops = {
        begin, put, end, open_shard, close_shard, finish, release, .takes_any = true,
    };
    struct pattern_sink *files = sink_new(&ops, sizeof *files, NULL);
    struct folder_options *folders = inputs->folders;

    if (!files)
        return NULL;
    files->pattern = pattern;
    files->format = format;
    files->options = options;
    files->check = (struct overwrite_check){inputs->operands, inputs->count};
    files->skip_bad = inputs->skip_bad;
    files->from_list = folders->from_list;
    files->writes_cameras = folders->writes_cameras;
    files->names = output_names_new(&files->pattern, options->update, folders->recursive);
    if (files->names && format->codec)
        files->encoders = encoder_pool_new(format, options, &files->replacements);
    if (!files->names || (format->codec && !files->encoders)) {
        sink_free(&files->sink);
        return NULL;
    }
    folders->outputs = files->names;
    folders->prefers_videos = !pattern.numbered && path_suggests_video(pattern.text);
    return &files->sink;
}
