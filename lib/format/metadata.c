/* The images that Pixeltovoxelprojector's metadata.json lists, as the frames of its cameras. */
#include "camera/metadata.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "camera/fields.h"
#include "io/file_list.h"

#define LARGEST_FILE (256 * MIB)

/* No more blanks than this are waited for. */
#define SNIFFED_SIZE (4 * KIB)

/* The files of a list are read with this for --images. So one that is a list too can be refused,
 * which might otherwise name itself without end. */
static const char within_list[] = "";

struct listed {
    struct source source; /* `inner` is the images in turn */
    struct read_options options;
    struct buffer images; /* of struct metadata_image, by frame and then by camera */
    struct buffer text;   /* of the paths, one after the other */
    char **paths;
    size_t count;
};

static size_t pass_blanks(const unsigned char *head, size_t size, size_t at)
{
    while (at < size && head[at] && strchr(" \t\r\n\xef\xbb\xbf", head[at]))
        at++;
    return at;
}

/* A list of objects, which no table in text begins as. */
static enum sniff sniff(const unsigned char *head, size_t size)
{
    size_t at = 0;

    size = size_min(size, SNIFFED_SIZE);
    for (const char *mark = "[{"; *mark; mark++, at++) {
        at = pass_blanks(head, size, at);
        if (at == size)
            return size < SNIFFED_SIZE ? SNIFF_MORE : SNIFF_NO;
        if (head[at] != (unsigned char)*mark)
            return SNIFF_NO;
    }
    return SNIFF_YES;
}

static int compare_moments(const void *left, const void *right)
{
    const struct metadata_image *a = left;
    const struct metadata_image *b = right;

    if (a->frame != b->frame)
        return a->frame < b->frame ? -1 : 1;
    return (a->camera > b->camera) - (a->camera < b->camera);
}

/* Appends a path and its NUL. It may have been written on Windows. */
static int add_path(struct buffer *text, const char *folder, const char *file)
{
    size_t start = text->size;
    bool joins = *file != '/' && *folder;

    if (buffer_print(text, "%s%s%s", joins ? folder : "",
                     joins && folder[strlen(folder) - 1] != '/' ? "/" : "", file) < 0)
        return -1;

    char *path = (char *)text->data + start;
    for (char *at = strchr(path, '\\'); at && access(path, F_OK) < 0; at = strchr(at, '\\'))
        *at = '/';
    text->size++;
    return 0;
}

static int file_of(const struct document *document, const json_t *entry, const char **file)
{
    struct fields fields = {document, entry};

    *file = "";
    if (fields_text(&fields, "image_file", file) < 0)
        return fields_blame(&fields, NULL);
    if (**file)
        return 0;
    error_set(ERROR_DATA, "found no \"image_file\", expected one in each entry of a metadata.json");
    return fields_blame(&fields, NULL);
}

/* Without --images, they are beside the list, or in one of the usual folders there. */
static int choose_folder(struct listed *listed, const struct document *document,
                         struct buffer *folder)
{
    static const char *const usual[] = {"", "images", "motionimages"};
    const struct metadata_image *images = (const void *)listed->images.data;
    const char *list = listed->source.input->name;
    const char *slash = strrchr(list, '/');

    if (listed->options.images)
        return buffer_print(folder, "%s", listed->options.images);
    for (size_t i = 0; i < listed->count * COUNT_OF(usual); i++) {
        const char *file;

        folder->size = listed->text.size = 0;
        if (file_of(document, images[i / COUNT_OF(usual)].entry, &file) < 0 ||
            buffer_print(folder, "%.*s%s", slash ? (int)(slash + 1 - list) : 0, list,
                         usual[i % COUNT_OF(usual)]) < 0 ||
            add_path(&listed->text, (const char *)folder->data, file) < 0)
            return -1;
        if (access((const char *)listed->text.data, F_OK) == 0)
            return 0;
    }
    return fail("found none of its images beside it: give their folder with --images DIR");
}

static int list_paths(struct listed *listed, const struct document *document, const char *folder)
{
    const struct metadata_image *images = (const void *)listed->images.data;

    listed->text.size = 0;
    for (size_t i = 0; i < listed->count; i++) {
        const char *file;

        if (file_of(document, images[i].entry, &file) < 0 ||
            add_path(&listed->text, *folder ? folder : ".", file) < 0)
            return -1;
    }
    listed->paths = allocate(listed->count, sizeof *listed->paths);
    for (size_t i = 0, at = 0; listed->paths && i < listed->count; i++) {
        listed->paths[i] = (char *)listed->text.data + at;
        at += strlen(listed->paths[i]) + 1;
    }
    return listed->paths ? 0 : -1;
}

static int read_list(struct listed *listed, struct document *document, struct buffer *scratch)
{
    struct input *input = listed->source.input;
    const unsigned char *bytes;
    size_t size;
    const char *file;

    if (input_peek_all(input, LARGEST_FILE, &bytes, &size) < 0 ||
        buffer_append(scratch, bytes, size) < 0)
        return -1;
    input_consume(input, size);
    if (buffer_print(scratch, "%s", "") < 0 ||
        document_parse_json(document, (const char *)scratch->data, scratch->size) < 0)
        return -1;
    /* Any other list of objects would be blamed for its indices. */
    if (file_of(document, json_array_get(document->root, 0), &file) < 0 ||
        metadata_list(document, &listed->images) < 0)
        return -1;
    listed->count = listed->images.size / sizeof(struct metadata_image);
    qsort(listed->images.data, listed->count, sizeof(struct metadata_image), compare_moments);
    return 0;
}

static int open_images(struct listed *listed)
{
    struct document document = {0};
    struct buffer json = {0};
    struct buffer folder = {0};

    if (listed->options.images == within_list)
        return fail("found a list within a list, expected a picture");
    if (read_list(listed, &document, &json) == 0 &&
        choose_folder(listed, &document, &folder) == 0 &&
        list_paths(listed, &document, (const char *)folder.data) == 0) {
        listed->options.images = within_list;
        listed->source.inner = files_in_turn(listed->paths, listed->count, &listed->options);
    }
    document_free(&document);
    buffer_free(&json);
    buffer_free(&folder);
    return listed->source.inner ? 0 : -1;
}

static int next(struct source *source, enum item *item)
{
    struct listed *listed = (struct listed *)source;
    const struct metadata_image *images = (const void *)listed->images.data;

    if (source_pass_next(source, item) < 0)
        return -1;
    if (*item == ITEM_END)
        return 0;
    if (*item != ITEM_RECORD || source->records > 1)
        return fail("found more than one picture, expected one for each entry of the list");

    const struct metadata_image *image = &images[files_current(source->inner)];
    if (tags_set_text(&source->record.tags, "camera", metadata_camera_name(image->camera).text) < 0)
        return -1;
    return tags_set_integer(&source->record.tags, "frame", image->frame);
}

static void release(struct source *source)
{
    struct listed *listed = (struct listed *)source;

    /* The images refer to the paths. */
    source_free(source->inner);
    source->inner = NULL;
    free(listed->paths);
    buffer_free(&listed->images);
    buffer_free(&listed->text);
}

static struct source *open_list(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, source_pass_piece, release};
    struct listed *listed = source_new(&ops, sizeof *listed, input, NULL);

    if (!listed)
        return NULL;
    listed->options = *options;
    listed->options.meter = NULL;
    if (open_images(listed) == 0)
        return &listed->source;
    source_free(&listed->source);
    return NULL;
}

const struct format format_metadata = {.name = "metadata", .sniff = sniff, .reader = open_list};
