/* A sharded model: the `weight_map` of its model.safetensors.index.json names the file of each
 * tensor. A file is opened only if it has a tensor that is chosen. */
#include "format/array/safetensors_index.h"

#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "format/array/safetensors.h"

/* The most leading white space that is waited for. */
#define SNIFFED_SIZE (4 * KIB)

struct reader {
    struct source source; /* `inner` is the current shard */
    struct tensor_choice choice;
    json_t *shards;         /* for each file, an object whose keys are its tensors */
    struct name_list files; /* those to open, in order */
    size_t next;
};

static size_t skip_space(const unsigned char *head, size_t size, size_t at)
{
    while (at < size && head[at] && strchr(" \t\r\n", head[at]))
        at++;
    return at;
}

/* An object that begins with one of its two keys. No CSV table begins like that. */
static enum sniff sniff(const unsigned char *head, size_t size)
{
    static const char *const keys[] = {"\"metadata\"", "\"weight_map\""};
    size_t at = skip_space(head, size, utf8_mark_size(head, size));
    enum sniff best = SNIFF_NO;

    if (at < size && head[at] != '{')
        return SNIFF_NO;
    at = at < size ? skip_space(head, size, at + 1) : at;
    if (at >= SNIFFED_SIZE)
        return SNIFF_NO;
    for (size_t i = 0; i < COUNT_OF(keys) && best == SNIFF_NO; i++)
        best = format_sniff_magic(head + at, size - at, keys[i], strlen(keys[i]));
    return best;
}

/* An index from elsewhere must not make a tool read other folders. */
static bool stays_in_folder(const char *file)
{
    return *file && *file != '/' && strncmp(file, "../", 3) != 0 && !strstr(file, "/../");
}

static int group_by_file(json_t *weight_map, json_t *shards)
{
    const char *name;
    json_t *value;

    if (!json_is_object(weight_map))
        return fail("found JSON without a weight_map, expected the index of a sharded model");
    json_object_foreach (weight_map, name, value) {
        const char *file = json_string_value(value);

        if (!file || !stays_in_folder(file))
            return fail("tensor '%s': expected the name of a file in the index's folder", name);
        if ((!json_object_get(shards, file) &&
             json_object_set_new(shards, file, json_object()) < 0) ||
            json_object_set_new(json_object_get(shards, file), name, json_null()) < 0)
            return fail_memory();
    }
    return 0;
}

static json_t *read_shards(struct input *input)
{
    const unsigned char *text;
    size_t size;
    json_error_t problem;

    if (input_peek_all(input, SAFETENSORS_MAX_HEADER, &text, &size) < 0)
        return NULL;

    size_t mark_size = utf8_mark_size(text, size);
    json_t *index = json_read_text((const char *)text + mark_size, size - mark_size,
                                   JSON_DECODE_INT_AS_REAL, &problem);
    if (!index && error_last()->kind == ERROR_DATA)
        error_prefix("found a broken index at line %d", problem.line);
    if (!index)
        return NULL;

    json_t *shards = json_object();
    int status =
        shards ? group_by_file(json_object_get(index, "weight_map"), shards) : fail_memory();
    json_decref(index);
    if (status == 0)
        return shards;
    json_decref(shards);
    return NULL;
}

static int make_path(const char *index, const char *file, struct buffer *path)
{
    const char *slash = strrchr(index, '/');

    path->size = 0;
    if (!slash)
        return buffer_print(path, "%s%s", strcmp(file, "-") == 0 ? "./" : "", file);
    return buffer_print(path, "%.*s/%s", (int)(slash - index), index, file);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The names of the other files' tensors are for the message if the wanted one is missing. */
static int list_files(struct reader *reader)
{
    const char *wanted = reader->choice.wanted;
    const char *file;
    json_t *names;

    json_object_foreach (reader->shards, file, names) {
        const char *name;
        json_t *unused;

        if (!wanted || json_object_get(names, wanted)) {
            if (name_list_add(&reader->files, file, strlen(file)) < 0)
                return -1;
            continue;
        }
        json_object_foreach (names, name, unused)
            tensor_choice_includes(&reader->choice, name);
    }
    if (reader->files.count > 1)
        qsort(reader->files.names, reader->files.count, sizeof(char *), compare_names);
    return 0;
}

static int open_next_shard(struct reader *reader)
{
    struct source *source = &reader->source;
    const char *file = reader->files.names[reader->next++];
    struct buffer path = {0};

    source_free(source->inner);
    source->inner = NULL;
    if (make_path(source->name, file, &path) == 0)
        source->inner = safetensors_open_shard(
            (const char *)path.data, json_object_get(reader->shards, file), &reader->choice);
    buffer_free(&path);
    return source->inner ? 0 : -1;
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;

    if (!reader->shards) {
        reader->shards = read_shards(source->input);
        if (!reader->shards || list_files(reader) < 0)
            return -1;
    }
    for (;;) {
        *item = ITEM_END;
        if (source->inner && source_next(source->inner, item) < 0)
            return source_locate(source->inner);
        if (*item == ITEM_RECORD)
            return record_copy(&source->record, &source->inner->record);
        if (reader->next == reader->files.count)
            return tensor_choice_finish(&reader->choice, source->name);
        if (open_next_shard(reader) < 0)
            return -1;
    }
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    json_decref(reader->shards);
    name_list_free(&reader->files);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, source_pass_piece, release};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->choice.wanted = options->wanted;
    return &reader->source;
}

static int add_paths(const char *index, json_t *shards, struct name_list *files)
{
    struct buffer path = {0};
    const char *file;
    json_t *unused;
    int status = 0;

    json_object_foreach (shards, file, unused) {
        if (make_path(index, file, &path) < 0 ||
            name_list_add(files, (const char *)path.data, path.size) < 0)
            status = -1;
    }
    buffer_free(&path);
    return status;
}

int safetensors_index_files(const char *path, struct name_list *files)
{
    struct input *input = input_open(path);
    const unsigned char *head;
    size_t size;
    int status = input ? input_peek(input, 1, &head, &size) : -1;

    if (status == 0 && size > 0 && sniff(head, size) == SNIFF_YES) {
        json_t *shards = read_shards(input);

        status = shards ? add_paths(path, shards, files) : -1;
        json_decref(shards);
    }
    input_close(input);
    return status < 0 && error_last()->kind != ERROR_DATA ? -1 : 0;
}

const struct format format_safetensors_index = {
    .name = "safetensors index",
    .picks_tensors = true,
    .sniff = sniff,
    .reader = new_reader,
};
