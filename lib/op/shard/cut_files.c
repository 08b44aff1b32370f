/* Cuts folders and lists by files. A shard's marks and the numbers of a folder's images count the
 * records before them, so a lone shard counts those of the earlier files, mostly by their names. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/image/still_file.h"
#include "format/video/sound.h"
#include "io/file_kind.h"
#include "io/file_list.h"
#include "io/operand.h"
#include "io/skip_bad.h"
#include "io/subfolder.h"
#include "op/shard/cut.h"
#include "op/shard/video_packer.h"

/* The files of one operand. */
struct operand_files {
    size_t end;         /* the index after its last */
    const char *folder; /* NULL if the operand is a file */
    bool has_images;    /* it is a folder of them, which are numbered */
};

struct cutter {
    const struct cut_plan *plan;
    struct read_options options;
    struct folder_options folders;
    struct deferral deferral;
    struct sink *out;

    struct name_list paths;
    struct operand_files *operands;
    bool has_only_videos; /* whose frames have numbers of their own, so each counts as 1 */

    size_t file;                         /* the current one */
    const struct operand_files *operand; /* of that file */
    struct phrase camera;                /* of that operand */
    uint64_t operand_start;              /* the position of its first record */
    uint64_t position;                   /* of the current file's first record */
    uint64_t records;                    /* that it has given */
    struct shard shard;
    struct video_packer packer;
};

static int add_folder(struct cutter *cutter, const char *path, struct operand_files *operand)
{
    struct folder folder = {0};
    struct folder_cursor cursor = {0};
    struct buffer file = {0};
    int status = folder_list(&folder, path, &cutter->options) < 0 ? fail_at("%s", path) : 0;

    for (size_t i = 0; status == 0 && i < folder.count; i++) {
        if (folder_next(&folder, &cursor, &file) < 0 ||
            name_list_add(&cutter->paths, (const char *)file.data, file.size) < 0)
            status = -1;
    }
    operand->folder = path;
    operand->has_images = !folder.has_videos;
    buffer_free(&file);
    folder_free(&folder);
    return status;
}

static int list_files(struct cutter *cutter, struct cut_input input)
{
    bool has_only_folders = true;

    cutter->operands = allocate(input.count, sizeof *cutter->operands);
    if (!cutter->operands)
        return -1;
    for (size_t i = 0; i < input.count; i++) {
        const char *path = input.operands[i];
        bool is_folder = cut_is_folder(path);

        if (is_folder ? add_folder(cutter, path, &cutter->operands[i]) < 0 &&
                            skip_bad_file(&cutter->options) < 0
                      : name_list_add(&cutter->paths, path, strlen(path)) < 0)
            return -1;
        cutter->operands[i].end = cutter->paths.count;
        has_only_folders &= is_folder;
    }
    cutter->options.images_only |= has_only_folders;
    cutter->has_only_videos = true;
    for (size_t i = 0; i < cutter->paths.count; i++)
        cutter->has_only_videos &= path_suggests_video(cutter->paths.names[i]);
    return cutter->paths.count > 0 ? 0 : fail("none of the files could be read");
}

/* A table may be several records, but they are appended to one another. */
static bool is_counted(const struct record *record, uint64_t before)
{
    return !record_is_sound(record) && (before == 0 || !record_is_table(record));
}

static int count_by_reading(const struct cutter *cutter, const char *path, uint64_t *count)
{
    struct deferral deferral = {.defers_videos = true};
    struct read_options options = cutter->options;
    enum item item = ITEM_RECORD;

    options.meter = NULL;
    options.deferral = &deferral;

    struct source *in = operand_open(path, &options);
    int status = in ? 0 : -1;
    while (status == 0 && (status = source_next(in, &item)) == 0 && item != ITEM_END)
        *count += item == ITEM_RECORD && is_counted(&in->record, *count);
    source_free(in);
    return status;
}

/* How many records a file counts as, in every process. One that is empty or cannot be read counts
 * as 1: the error is left to its own shard. */
static int count_records(const struct cutter *cutter, const char *path, uint64_t *count)
{
    static const char *const nearly_always_one[] = {
        "jpg", "jpeg", "jpe",  "jfif", "png", "bmp", "pnm", "pbm", "pgm",  "ppm",
        "pam", "heic", "heif", "hif",  "jxl", "npy", "csv", "tsv", "avif", NULL,
    };
    int status = 0;

    *count = cutter->has_only_videos || path_has_extension(path, nearly_always_one);
    if (*count == 0 && operand_file_size(path) > 0) {
        struct input *input = path_is_still(path) > 0 ? input_open(path) : NULL;

        status = input ? still_file_count(input, count) : 0;
        input_close(input);
        if (status == 0 && *count == 0)
            status = count_by_reading(cutter, path, count);
    }
    *count = status < 0 ? 1 : size_max(*count, 1);
    return status < 0 && error_last()->kind != ERROR_DATA ? -1 : 0;
}

static void enter_operand(struct cutter *cutter)
{
    while (cutter->operand->end <= cutter->file)
        cutter->operand++;
    cutter->operand_start = cutter->position;
    if (cutter->operand->has_images)
        cutter->camera = folder_name(cutter->operand->folder);
}

/* Moves to the next file. `count` is the records of the current one. */
static void step_over(struct cutter *cutter, uint64_t count)
{
    cutter->position += count;
    cutter->records = 0;
    if (++cutter->file == cutter->operand->end && cutter->file < cutter->paths.count)
        enter_operand(cutter);
}

/* The same for a file that has been read, or that --skip-bad has skipped. */
static int end_file(struct cutter *cutter)
{
    const char *path = cutter->paths.names[cutter->file];
    uint64_t count = cutter->has_only_videos ? 1 : size_max(cutter->records, 1);
    uint64_t expected = count;
    int status = video_packer_flush(&cutter->packer, cutter->out);

    video_packer_free(&cutter->packer);
    if (status < 0 || (cutter->plan->only != CUT_EVERY_SHARD && !cutter->shard.last &&
                       cutter->records != 1 && count_records(cutter, path, &expected) < 0))
        return -1;
    /* Only the images of a folder are numbered by what is skipped. */
    if (count != expected && (cutter->records > 0 || cutter->operand->has_images)) {
        error_set(ERROR_DATA,
                  "found %" PRIu64 " records, where later shards count on %" PRIu64
                  ": cut without -i",
                  cutter->records, expected);
        return fail_at("%s", path);
    }
    step_over(cutter, expected);
    return 0;
}

/* Gives a record the tags that it gets when its folder is an operand. */
static int label_record(const struct cutter *cutter, struct tags *tags)
{
    const struct operand_files *operand = cutter->operand;
    const char *path = cutter->paths.names[cutter->file];
    struct numbering numbering = {NUMBERING_BY_COUNT, cutter->camera.text};

    if (operand->folder && !cutter->folders.from_list &&
        subfolder_set(tags, path_below(operand->folder, path)) < 0)
        return -1;
    numbering.records = (int64_t)(cutter->position - cutter->operand_start + cutter->records);
    return operand->has_images ? numbering_apply(&numbering, (struct file_position){0}, tags) : 0;
}

static int pass_record(struct cutter *cutter, struct source *in)
{
    struct video_packer *packer = &cutter->packer;
    uint64_t serial;

    if (label_record(cutter, &in->record.tags) < 0)
        return -1;
    cutter->records += is_counted(&in->record, cutter->records);
    if (!record_is_deferred_frame(&in->record))
        return video_packer_flush(packer, cutter->out) < 0 ? -1 : sink_copy_record(cutter->out, in);
    if (video_packer_add(packer, in, 0, &serial) < 0)
        return -1;
    video_packer_forget(packer, serial);
    return video_packer_select(packer, serial, false, cutter->out);
}

/* `in` reads the files from the current one up to `end`. */
static int copy_files(struct cutter *cutter, struct source *in, size_t end)
{
    size_t first = cutter->file;

    for (enum item item = ITEM_RECORD; item != ITEM_END;) {
        if (source_next(in, &item) < 0)
            return -1;
        if (item == ITEM_SHARD_OPEN)
            return fail("found shards, which cannot be cut again: use tgather first");
        while (cutter->file < (item == ITEM_END ? end : first + file_list_position(in).file)) {
            if (end_file(cutter) < 0)
                return -1;
        }
        if (item == ITEM_RECORD && pass_record(cutter, in) < 0)
            return -1;
    }
    return 0;
}

/* The first shards get one file more. */
static size_t first_file(const struct cutter *cutter, uint64_t index)
{
    uint64_t shards = cutter->plan->shards;

    return index * (cutter->paths.count / shards) + size_min(index, cutter->paths.count % shards);
}

static int write_shard(struct cutter *cutter, uint64_t index)
{
    struct shard *shard = &cutter->shard;
    size_t end = first_file(cutter, index + 1);

    shard->index = index;
    shard->first = cutter->position;
    shard->last = index == cutter->plan->shards - 1;
    if (sink_open_shard(cutter->out, shard) < 0)
        return -1;

    struct source *in =
        files_in_turn(cutter->paths.names + cutter->file, end - cutter->file, &cutter->options);
    int status = !in ? -1 : copy_files(cutter, in, end) < 0 ? source_locate(in) : 0;
    source_free(in);
    shard->length = cutter->position - shard->first;
    return status < 0 ? -1 : sink_close_shard(cutter->out, shard);
}

static int write_shards(struct cutter *cutter)
{
    const struct cut_plan *plan = cutter->plan;

    cutter->operand = cutter->operands;
    enter_operand(cutter);
    for (uint64_t index = 0; plan->only == CUT_EVERY_SHARD && index < plan->shards; index++) {
        if (write_shard(cutter, index) < 0)
            return -1;
    }
    if (plan->only == CUT_EVERY_SHARD)
        return 0;
    for (uint64_t count; cutter->file < first_file(cutter, plan->only); step_over(cutter, count)) {
        if (count_records(cutter, cutter->paths.names[cutter->file], &count) < 0)
            return -1;
    }
    return write_shard(cutter, plan->only);
}

int cut_by_files(const struct cut_plan *plan, struct cut_input input, struct sink *out)
{
    struct cutter cutter = {
        .plan = plan,
        .options = file_list_options(input.operands, input.count, input.options),
        .folders = folder_options_of(input.options),
        .deferral = {.defers_images = !plan->decodes, .defers_videos = !plan->decodes},
        .out = out,
        .shard.cut = CUT_FRAMES,
    };

    cutter.folders.is_part = true;
    cutter.options.folders = &cutter.folders;
    cutter.options.deferral = &cutter.deferral;

    int status =
        list_files(&cutter, input) < 0 || cut_identify(plan, input, NULL, &cutter.shard) < 0
            ? -1
            : write_shards(&cutter);
    name_list_free(&cutter.paths);
    free(cutter.operands);
    video_packer_free(&cutter.packer);
    return status;
}
