#include "io/image_list.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "camera/fields.h"
#include "camera/metadata.h"

#define LARGEST_FILE (256 * MIB)

struct parsed_list {
    struct buffer json;
    struct document document;
    struct buffer images; /* of struct metadata_image */
    size_t count;
};

static int by_frame_and_camera(const void *left, const void *right)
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

/* The first of the usual folders that holds one of the images. `path` is scratch space. */
static int find_folder(const struct parsed_list *parsed, const char *list_path, struct buffer *path,
                       struct buffer *folder)
{
    static const char *const usual[] = {"", "images", "motionimages"};
    const struct metadata_image *images = (const void *)parsed->images.data;
    const char *slash = strrchr(list_path, '/');

    for (size_t i = 0; i < parsed->count * COUNT_OF(usual); i++) {
        const char *file;

        folder->size = path->size = 0;
        if (file_of(&parsed->document, images[i / COUNT_OF(usual)].entry, &file) < 0 ||
            buffer_print(folder, "%.*s%s", slash ? (int)(slash + 1 - list_path) : 0, list_path,
                         usual[i % COUNT_OF(usual)]) < 0 ||
            add_path(path, (const char *)folder->data, file) < 0)
            return -1;
        if (access((const char *)path->data, F_OK) == 0)
            return 0;
    }
    return fail("found none of its images beside it: give their folder with --images DIR");
}

static int fill_list(struct image_list *list, const struct parsed_list *parsed, const char *folder)
{
    const struct metadata_image *images = (const void *)parsed->images.data;

    list->text.size = 0;
    list->paths = allocate(parsed->count, sizeof *list->paths);
    list->labels = allocate(parsed->count, sizeof *list->labels);
    if (!list->paths || !list->labels)
        return -1;
    for (size_t i = 0; i < parsed->count; i++) {
        const char *file;

        if (file_of(&parsed->document, images[i].entry, &file) < 0 ||
            add_path(&list->text, *folder ? folder : ".", file) < 0)
            return -1;
        list->labels[i] = (struct frame_label){images[i].camera, images[i].frame};
    }

    char *path = (char *)list->text.data;
    for (; list->count < parsed->count; path += strlen(path) + 1)
        list->paths[list->count++] = path;
    return 0;
}

static int parse_list(struct parsed_list *parsed, struct input *input)
{
    struct buffer *json = &parsed->json;
    const unsigned char *bytes;
    size_t size;
    const char *file;

    if (input_peek_all(input, LARGEST_FILE, &bytes, &size) < 0 ||
        buffer_append(json, bytes, size) < 0)
        return -1;
    input_consume(input, size);
    if (buffer_print(json, "%s", "") < 0 ||
        document_parse_json(&parsed->document, (const char *)json->data, json->size) < 0)
        return -1;
    /* For any other array of objects, a missing "image_file" is the clearest error. */
    if (file_of(&parsed->document, json_array_get(parsed->document.root, 0), &file) < 0 ||
        metadata_list(&parsed->document, &parsed->images) < 0)
        return -1;
    parsed->count = parsed->images.size / sizeof(struct metadata_image);
    qsort(parsed->images.data, parsed->count, sizeof(struct metadata_image), by_frame_and_camera);
    return 0;
}

int image_list_read(struct image_list *list, struct input *input, const char *folder)
{
    struct parsed_list parsed = {0};
    struct buffer found = {0};
    int status = parse_list(&parsed, input);

    if (status == 0 && !folder)
        status = find_folder(&parsed, input->name, &list->text, &found);
    if (status == 0)
        status = fill_list(list, &parsed, folder ? folder : (const char *)found.data);
    document_free(&parsed.document);
    buffer_free(&parsed.json);
    buffer_free(&parsed.images);
    buffer_free(&found);
    return status;
}

void image_list_free(struct image_list *list)
{
    free(list->paths);
    free(list->labels);
    buffer_free(&list->text);
}
