/* HDF5: each dataset is a record, named by its path. Plain ones are read straight from the file. */
#include <string.h>

#include "format/format.h"
#include "format/hdf5/hdf5_slabs.h"
#include "format/tensor_choice.h"
#include "stream/spill.h"

#define HDF5_MAGIC "\x89HDF\r\n\x1a\n"

struct reader {
    struct source source;
    unsigned threads;
    struct tensor_choice choice;
    struct input *file; /* the input, or a copy of it that starts at byte 0 */
    struct hdf5_child lister;
    struct hdf5_slabs *slabs;
    struct input *elements; /* of the current dataset */
};

static enum sniff sniff(const unsigned char *head, size_t size)
{
    return format_sniff_magic(head, size, HDF5_MAGIC, sizeof HDF5_MAGIC - 1);
}

static int start_listing(struct reader *reader)
{
    struct input *input = reader->source.input;

    if (hdf5_load() < 0)
        return -1;
    reader->file = input->is_file && input->position == 0 ? input_part(input, input->end)
                                                          : spill_rest(input, input->name);
    if (!reader->file)
        return -1;
    return hdf5_child_start(&reader->lister, reader->file->fd, hdf5_list, reader->choice.wanted);
}

static struct input *open_plain(const struct reader *reader, uint64_t offset, uint64_t size)
{
    uint64_t end;

    if (!size_add(offset, size, &end) || end > reader->file->end) {
        error_set(ERROR_DATA, "found damaged HDF5 data: a dataset lies past the end of the file");
        return NULL;
    }

    struct input *elements = input_part(reader->file, end);
    if (elements)
        input_seek(elements, offset);
    return elements;
}

static int open_dataset(struct reader *reader, const struct hdf5_dataset *dataset)
{
    struct record *record = &reader->source.record;

    record->dtype = dataset->dtype;
    record->shape = dataset->shape;
    if (dataset->is_plain) {
        reader->elements = open_plain(reader, dataset->offset, record_size(record));
    } else {
        if (!reader->slabs)
            reader->slabs = hdf5_slabs_new(reader->file, reader->threads);
        if (reader->slabs)
            reader->elements = hdf5_slabs_open(reader->slabs, dataset);
    }
    if (!reader->elements)
        return -1;
    reader->elements->meter = reader->source.input->meter;
    return tags_set_text(&record->tags, "name", dataset->name);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    struct hdf5_listed listed;

    input_close(reader->elements);
    reader->elements = NULL;
    if (!reader->file && start_listing(reader) < 0)
        return -1;
    while (hdf5_child_receive(&reader->lister, &listed, sizeof listed) == 0 &&
           input_check_unchanged(reader->file) == 0) {
        *item = listed.kind == LISTED_END ? ITEM_END : ITEM_RECORD;
        if (listed.kind == LISTED_END)
            return tensor_choice_finish(&reader->choice, source->name);
        if (listed.kind == LISTED_GROUP)
            reader->choice.wanted = NULL;
        if (listed.kind == LISTED_GROUP ||
            !tensor_choice_includes(&reader->choice, listed.dataset.name))
            continue;
        if (listed.kind == LISTED_DATASET)
            return open_dataset(reader, &listed.dataset);
        error_set(ERROR_DATA, "%s", listed.cause.text);
        if (tensor_choice_skip(&reader->choice, listed.dataset.name) < 0)
            break;
    }
    return -1;
}

static int next_piece(struct source *source, struct piece *piece)
{
    *piece = piece_of_input(((struct reader *)source)->elements,
                            record_size(&source->record) - source->payload.fetched);
    return 0;
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    input_close(reader->elements);
    hdf5_slabs_free(reader->slabs);
    hdf5_child_stop(&reader->lister);
    input_close(reader->file);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);
    const char *wanted = options->wanted ? options->wanted + strspn(options->wanted, "/") : "";

    if (!reader)
        return NULL;
    reader->threads = options->threads;
    reader->choice.wanted = *wanted ? wanted : NULL;
    return &reader->source;
}

const struct format format_hdf5 = {
    .name = "hdf5",
    .picks_tensors = true,
    .sniff = sniff,
    .reader = new_reader,
};
