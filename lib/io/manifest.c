#include "io/manifest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/charconv.h"
#include "base/io.h"
#include "format/video/sound.h"
#include "io/outfile.h"
#include "stream/spill.h"

/* The last record may be the first of a video, and so decide the columns. Until then the lines wait
 * in temporary files, in both forms. */
enum form {
    FORM_IMAGES,
    FORM_FRAMES,
    FORM_COUNT
};

static const char *const headers[FORM_COUNT] = {"row,source\n", "row,source,frame,time\n"};

struct manifest {
    struct outfile *file;
    struct spill spills[FORM_COUNT];
    enum form form;
    uint64_t rows;
    struct buffer line;
    bool has_step;
};

static void manifest_free(struct manifest *manifest)
{
    outfile_free(manifest->file);
    for (size_t i = 0; i < FORM_COUNT; i++)
        spill_free(&manifest->spills[i]);
    buffer_free(&manifest->line);
    free(manifest);
}

struct manifest *manifest_open(const char *path)
{
    struct manifest *manifest = allocate(1, sizeof *manifest);

    if (!manifest)
        return NULL;
    manifest->file = io_make_folders(path) == 0 ? outfile_open(path) : NULL;

    int status = manifest->file ? 0 : -1;
    for (size_t i = 0; status == 0 && i < FORM_COUNT; i++)
        status = spill_open(&manifest->spills[i]);
    if (status == 0)
        return manifest;
    manifest_free(manifest);
    return NULL;
}

/* RFC 4180 needs quotes only for the first four characters. Readers that guess take the others for
 * delimiters or comments, and trim blanks. */
static int append_cell(struct buffer *line, const char *text)
{
    bool needs_quotes =
        strpbrk(text, ",\"\r\n;|\t#") || (*text && (*text == ' ' || text[strlen(text) - 1] == ' '));

    if (!needs_quotes)
        return buffer_print(line, ",%s", text);
    if (buffer_print(line, ",\"") < 0)
        return -1;
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        if (buffer_print(line, "%.*s\"\"", (int)(quote - text), text) < 0)
            return -1;
    }
    return buffer_print(line, "%s\"", text);
}

/* The `frame` of an image in a folder counts the folder's images, and says nothing of the file. */
static bool find_frame(const struct tags *tags, int64_t *frame)
{
    return tags_integers(tags, "page", frame, 1) ||
           (tags_has(tags, "time") && tags_integers(tags, "frame", frame, 1));
}

static int append_moment(struct buffer *line, const struct tags *tags)
{
    char frame[CHARCONV_LONGEST + 1] = "";
    char seconds[CHARCONV_LONGEST + 1] = "";
    int64_t value;

    if (find_frame(tags, &value))
        *charconv_print_i64(frame, value) = '\0';
    if (tags_integers(tags, "time", &value, 1))
        *charconv_print_f64(seconds, (double)value / 1e9) = '\0';
    return buffer_print(line, ",%s,%s", frame, seconds);
}

static int write_line(struct manifest *manifest, enum form form)
{
    struct output *output = &manifest->spills[form].output;

    if (output_write(output, manifest->line.data, manifest->line.size) < 0)
        return -1;
    return output_write(output, "\n", 1);
}

static int add_row(struct manifest *manifest, const struct tags *tags)
{
    const char *source = tags_text(tags, "source");
    struct buffer *line = &manifest->line;

    if (tags_has(tags, "time") || tags_has(tags, "page"))
        manifest->form = FORM_FRAMES;
    else if (!source)
        return fail("--manifest: found a record with no source: name its file as an operand, and "
                    "give the option no later than where records are joined");
    line->size = 0;
    if (buffer_print(line, "%" PRIu64, manifest->rows++) < 0 ||
        append_cell(line, source ? source : "") < 0 ||
        (manifest->form == FORM_IMAGES && write_line(manifest, FORM_IMAGES) < 0) ||
        append_moment(line, tags) < 0)
        return -1;
    return write_line(manifest, FORM_FRAMES);
}

static int write_table(struct manifest *manifest)
{
    struct output *output = outfile_output(manifest->file);
    enum form form = manifest->form;

    if (output_write(output, headers[form], strlen(headers[form])) < 0 ||
        spill_replay(&manifest->spills[form], output) < 0)
        return -1;
    return output_flush(output);
}

struct listing_sink {
    struct sink sink;
    struct manifest *manifest;
    struct sink *inner;
};

static struct sink *inner_of(struct sink *sink)
{
    return ((struct listing_sink *)sink)->inner;
}

static int begin(struct sink *sink)
{
    struct manifest *manifest = ((struct listing_sink *)sink)->manifest;
    const struct tags *tags = &sink->record.tags;

    if (!manifest->has_step && !record_is_sound(&sink->record) && add_row(manifest, tags) < 0)
        return -1;
    return sink_begin(inner_of(sink), &sink->record);
}

static int put(struct sink *sink, const struct piece *piece)
{
    return sink_put(inner_of(sink), piece);
}

static int end(struct sink *sink)
{
    return sink_end(inner_of(sink));
}

static int refuse_shard(struct sink *sink, const struct shard *shard)
{
    (void)sink;
    (void)shard;
    return fail("--manifest: found shards, whose rows are not known until they are joined: give "
                "the option to tgather or a later tool");
}

/* The table is written first, so that a full disk fails the tool before it has replaced a file. */
static int finish(struct sink *sink)
{
    struct manifest *manifest = ((struct listing_sink *)sink)->manifest;

    if (write_table(manifest) < 0 || sink_finish(inner_of(sink)) < 0)
        return -1;
    return outfile_commit(manifest->file);
}

static void release(struct sink *sink)
{
    sink_free(inner_of(sink));
    manifest_free(((struct listing_sink *)sink)->manifest);
}

struct sink *manifest_sink(struct manifest *manifest, struct sink *output)
{
    static const struct sink_ops ops = {
        begin, put, end, refuse_shard, refuse_shard, finish, release, .takes_any = true,
    };
    struct listing_sink *sink = sink_new(&ops, sizeof *sink, NULL);

    if (!sink) {
        sink_free(output);
        manifest_free(manifest);
        return NULL;
    }
    sink->manifest = manifest;
    sink->inner = output;
    return &sink->sink;
}

struct listing_step {
    struct source source;
    struct manifest *manifest;
    bool by_rows;
    bool in_record;
};

/* A record is listed once it has been read, when the number of its rows is known. */
static int next(struct source *source, enum item *item)
{
    struct listing_step *step = (struct listing_step *)source;
    uint64_t rows = step->in_record && step->by_rows ? source_rows(source->inner) : step->in_record;

    for (uint64_t i = 0; i < rows; i++) {
        if (add_row(step->manifest, &source->inner->record.tags) < 0)
            return -1;
    }
    if (source_pass_next(source, item) < 0)
        return -1;
    step->in_record = *item == ITEM_RECORD;
    return 0;
}

struct source *manifest_step(struct manifest *manifest, struct source *in, bool by_rows)
{
    static const struct source_ops ops = {next, source_pass_piece, NULL};
    struct listing_step *step = in ? source_new(&ops, sizeof *step, NULL, in) : NULL;

    if (!step)
        return NULL;
    manifest->has_step = true;
    step->manifest = manifest;
    step->by_rows = by_rows;
    return &step->source;
}
