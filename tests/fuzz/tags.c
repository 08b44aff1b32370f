/* A small record with any tags, in the hands of the writers and operations that heed tags. The
 * bytes are its type, its rank, three lengths, and then tags as tsr(5) stores them. */
#include "op/array/describe.h"
#include "op/peaks/peaks.h"
#include "op/track/track.h"
#include "stream/content.h"
#include "stream/tsr.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_AXES = 3,
    LONGEST_AXIS = 12,
    HEAD_SIZE = 2 + MOST_AXES,
};

struct memory_file {
    struct output output;
    struct sink *sink;
};

static void open_file(struct memory_file *file, const struct format *format)
{
    static const struct write_options options = {.threads = 1};
    int fd = memfd_create("written", 0);

    CHECK(fd >= 0);
    output_init(&file->output, fd, "written");
    file->sink = writer_new(format->writer, format, &file->output, &options);
    CHECK(file->sink);
}

static void close_file(struct memory_file *file)
{
    sink_free(file->sink);
    output_free(&file->output);
    close(file->output.fd);
}

static struct source *read_back(struct memory_file *file, const struct format *format)
{
    static const struct read_options options = {.threads = 1};

    CHECK(output_flush(&file->output) == 0);
    return format->reader(input_range(file->output.fd, 0, file->output.size, "written"), &options);
}

/* What a writer has accepted, its reader must. */
static void write_as(const struct format *format, const struct record *record, const void *payload)
{
    struct memory_file file;
    enum item item = ITEM_RECORD;

    open_file(&file, format);
    if (content_require(record, file.sink->ops->accepted) == 0 &&
        sink_record(file.sink, record, payload) == 0 && sink_finish(file.sink) == 0 &&
        format->reader && !format->is_text) {
        struct source *source = read_back(&file, format);

        while (item != ITEM_END)
            CHECK(source && source_next(source, &item) == 0);
        source_free(source);
    }
    close_file(&file);
}

static int describe(struct source *in, struct sink *out)
{
    struct buffer line = {0};

    (void)out;
    CHECK(describe_record(in, 0, (struct describe_options){true, true}, &line) == 0);
    buffer_free(&line);
    return 0;
}

static int find_peaks(struct source *in, struct sink *out)
{
    struct peaks peaks = {0};
    int status = peaks_grid(&peaks, in, out);

    peaks_free(&peaks);
    return status;
}

static int link_tracks(struct source *in, struct sink *out)
{
    const struct track_options options = {{.limits.max_gap = 2, .smooth = true}};
    struct tracker *tracker = tracker_new(&options, &(struct read_options){0});

    CHECK(tracker);

    int status = tracker_read(tracker, in, out) < 0 ? -1 : tracker_finish(tracker, out);
    tracker_free(tracker);
    return status;
}

static void operate(const struct record *record, const void *payload)
{
    static int (*const operations[])(struct source *, struct sink *) = {describe, find_peaks,
                                                                        link_tracks};
    struct memory_file stream;

    open_file(&stream, &format_tsr);
    CHECK(sink_record(stream.sink, record, payload) == 0 && sink_finish(stream.sink) == 0);
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        struct source *in = read_back(&stream, &format_tsr);
        struct memory_file out;
        enum item item;

        open_file(&out, &format_tsr);
        CHECK(in && source_next(in, &item) == 0);
        operations[i](in, out.sink);
        source_free(in);
        close_file(&out);
    }
    close_file(&stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct format *const formats[] = {
        &format_npy, &format_safetensors, &format_csv,  &format_pnm,
        &format_y4m, &format_ply,         &format_nrrd, &format_voxelbin,
    };
    static _Alignas(double) uint8_t payload[LONGEST_AXIS * LONGEST_AXIS * LONGEST_AXIS * 8];

    if (size < HEAD_SIZE)
        return 0;

    struct record record = {DTYPE_BOOL + data[0] % (DTYPE_COUNT - DTYPE_BOOL),
                            {data[1] % (MOST_AXES + 1U)}};
    for (unsigned axis = 0; axis < record.shape.rank; axis++)
        record.shape.dims[axis] = data[2 + axis] % (LONGEST_AXIS + 1U);
    for (size_t i = 0; i < record_size(&record); i++)
        payload[i] = data[size - 1 - i % size];
    if (tags_load(&record.tags, data + HEAD_SIZE, size - HEAD_SIZE) == 0 &&
        record_check(&record) == 0) {
        for (size_t i = 0; i < COUNT_OF(formats); i++)
            write_as(formats[i], &record, payload);
        operate(&record, payload);
    }
    record_free(&record);
    return 0;
}
