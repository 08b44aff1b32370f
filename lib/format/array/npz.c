/* NumPy's .npz: a zip file with an entry NAME.npy for each array. */
#include <stdio.h>
#include <string.h>

#include "format/array/npy.h"
#include "format/array/tensor_names.h"
#include "format/format.h"
#include "format/tensor_choice.h"
#include "format/zip/zip_read.h"
#include "format/zip/zip_write.h"
#include "stream/spill.h"

#define SUFFIX ".npy"

enum {
    SUFFIX_SIZE = sizeof SUFFIX - 1
};

struct reader {
    struct source source; /* `inner` is the current entry */
    struct input *copy;   /* of a pipe */
    struct zip_reader zip;
    struct tensor_choice choice;
    struct buffer name;
};

/* An empty archive has only its end record. */
static enum sniff sniff(const unsigned char *head, size_t size)
{
    enum sniff with_entries = format_sniff_magic(head, size, "PK\3\4", 4);

    return with_entries != SNIFF_NO ? with_entries : format_sniff_magic(head, size, "PK\5\6", 4);
}

static int open_archive(struct reader *reader)
{
    struct input *input = reader->source.input;

    if (!input->is_file)
        input = reader->copy = spill_rest(input, input->name);
    return input ? zip_reader_open(&reader->zip, input) : -1;
}

static bool has_suffix(const struct buffer *name)
{
    return name->size >= SUFFIX_SIZE &&
           strcmp((const char *)name->data + name->size - SUFFIX_SIZE, SUFFIX) == 0;
}

/* As in NumPy, an array may also be asked for with its suffix. */
static int name_entry(struct reader *reader)
{
    const struct buffer *stored = &reader->zip.entry.name;
    const char *text = (const char *)stored->data;
    const char *wanted = reader->choice.wanted;
    bool keeps_suffix = !has_suffix(stored) || (wanted && strcmp(wanted, text) == 0);

    reader->name.size = 0;
    return buffer_print(&reader->name, "%.*s",
                        (int)(stored->size - (keeps_suffix ? 0 : SUFFIX_SIZE)), text);
}

static int read_header(const struct reader *reader, struct input *entry, struct npy_header *header)
{
    const unsigned char *head;
    size_t size;

    if (input_peek(entry, NPY_MAGIC_SIZE, &head, &size) < 0)
        return -1;
    if (format_npy.sniff(head, size) != SNIFF_YES) {
        header->is_unsupported = !has_suffix(&reader->zip.entry.name);
        return fail("found a zip entry that is no npy array, expected those of an npz");
    }
    if (npy_header_read(entry, header) < 0)
        return -1;

    uint64_t expected = shape_product(&header->shape, 0) * dtype_size(header->dtype);
    if (input_available(entry) > expected)
        return fail("found more bytes after the array, expected the end of its zip entry");
    return input_expect(entry, expected);
}

/* Leaves `inner` NULL if the entry is skipped. */
static int open_entry(struct reader *reader)
{
    const char *name = (const char *)reader->name.data;
    struct input *entry = zip_reader_open_entry(&reader->zip);
    struct npy_header header = {0};

    if (entry && read_header(reader, entry, &header) == 0) {
        reader->source.inner = npy_open_after_header(entry, &header);
        return reader->source.inner ? 0 : -1;
    }
    input_close(entry);
    return header.is_unsupported ? tensor_choice_skip(&reader->choice, name)
                                 : fail_within("tensor '%s'", name);
}

/* Folders, and what macOS adds to an archive, are no tensors. */
static bool is_file(const struct buffer *name)
{
    return name->size > 0 && name->data[name->size - 1] != '/' &&
           !path_below("__MACOSX", (const char *)name->data);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;

    source_free(source->inner);
    source->inner = NULL;
    if (!reader->zip.directory && open_archive(reader) < 0)
        return -1;
    while (!source->inner) {
        int has_entry = zip_reader_next(&reader->zip);

        *item = ITEM_END;
        if (has_entry <= 0)
            return has_entry < 0 ? -1 : tensor_choice_finish(&reader->choice, source->name);
        if (name_entry(reader) < 0)
            return -1;
        if (is_file(&reader->zip.entry.name) &&
            tensor_choice_includes(&reader->choice, (const char *)reader->name.data) &&
            open_entry(reader) < 0)
            return -1;
    }
    if (source_next(source->inner, item) < 0 ||
        record_copy(&source->record, &source->inner->record) < 0)
        return -1;
    return tags_set_text(&source->record.tags, "name", (const char *)reader->name.data);
}

static void release_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    zip_reader_close(&reader->zip);
    input_close(reader->copy);
    buffer_free(&reader->name);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, source_pass_piece, release_reader};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->choice.wanted = options->wanted;
    return &reader->source;
}

/* The npy header needs the shape, so the data of an open record waits in a spill. */
struct writer {
    struct sink sink;
    struct zip_writer *zip;
    struct tensor_names names;
    size_t count;
    struct buffer header;
    struct spill spill;
};

/* An array without a name gets the one that NumPy would give it. */
static int begin_entry(struct writer *writer)
{
    const struct record *record = &writer->sink.record;
    struct buffer *name = &writer->names.last;
    struct phrase fallback;

    snprintf(fallback.text, sizeof fallback.text, "arr_%zu", writer->count);
    if (tensor_names_choose(&writer->names, &record->tags, fallback.text, writer->count++) < 0 ||
        buffer_print(name, SUFFIX) < 0 ||
        npy_header_make(record->dtype, &record->shape, 0, &writer->header) < 0 ||
        zip_writer_begin(writer->zip, (const char *)name->data) < 0)
        return -1;
    return zip_writer_write(writer->zip, writer->header.data, writer->header.size);
}

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    if (record_require_array(&sink->record) < 0)
        return -1;
    return sink->record.open ? spill_open(&writer->spill) : begin_entry(writer);
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct writer *writer = (struct writer *)sink;

    if (writer->spill.opened)
        return output_piece(&writer->spill.output, piece);
    return zip_writer_write(writer->zip, piece->data, piece->size);
}

static int write_spill(struct writer *writer)
{
    struct input *input = spill_read_all(&writer->spill);
    int status = input ? begin_entry(writer) : -1;

    while (status == 0 && input_available(input) > 0) {
        const unsigned char *data;
        size_t size;

        if (input_peek(input, MIB, &data, &size) < 0 ||
            zip_writer_write(writer->zip, data, size) < 0)
            status = -1;
        else
            input_consume(input, size);
    }
    input_close(input);
    spill_free(&writer->spill);
    return status;
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    return writer->spill.opened && write_spill(writer) < 0 ? -1 : zip_writer_end(writer->zip);
}

static int finish(struct sink *sink)
{
    return zip_writer_finish(((struct writer *)sink)->zip);
}

static void release_writer(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    zip_writer_free(writer->zip);
    tensor_names_free(&writer->names);
    buffer_free(&writer->header);
    spill_free(&writer->spill);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;

    (void)format;
    writer->zip = zip_writer_new(sink->output, options->small);
    return writer->zip ? 0 : -1;
}

static const struct writer_ops writer_ops = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release_writer,
    .size = sizeof(struct writer),
    .open = open_writer,
};

const struct format format_npz = {
    .name = "npz",
    .picks_tensors = true,
    .settings = SETTING_SMALL,
    .sniff = sniff,
    .reader = new_reader,
    .writer = &writer_ops,
};
