/* This follows io/operand.c, io/file_kind.c, format/metadata.c, format/array/safetensors_index.c
 * and camera/calibration.c, and must find at least the files that they open. */
#include "cmd/trun/tool_inputs.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "camera/side_files.h"
#include "format/array/safetensors_index.h"
#include "format/format.h"
#include "io/file_kind.h"

#define LARGEST_LIST (256 * MIB)

struct search {
    const struct plan *plan;
    struct side_inputs *inputs;
    struct buffer *host_paths;
    bool has_own_folders; /* some workers run in a folder that holds just the sent files */
    const struct tool_word *stage;
    const struct tool_word *end;
};

struct path {
    char text[PATH_MAX];
};

/* Joins the first `length` bytes of `folder` and `name`. A path that is too long becomes "". */
static struct path join(const char *folder, size_t length, const char *name)
{
    const char *slash = length > 0 && *name && folder[length - 1] != '/' ? "/" : "";
    struct path path;

    if ((size_t)snprintf(path.text, sizeof path.text, "%.*s%s%s", (int)length, folder, slash,
                         name) >= sizeof path.text)
        path.text[0] = '\0';
    return path;
}

static size_t folder_length(const char *path)
{
    return (size_t)(basename(path) - path);
}

/* A file that is created later matters only to saved results. */
static int add_file(const struct search *search, const char *path)
{
    return side_inputs_add(search->inputs, path, search->plan->resume_folder != NULL);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int may_be_read(const struct dirent *entry)
{
    const char *name = entry->d_name;

    return is_visible(entry) &&
           (path_suggests_still(name) || path_suggests_video(name) || !*path_extension(name));
}

static int add_entries(const struct search *search, const char *folder,
                       int (*filter)(const struct dirent *entry))
{
    if (watch_folder(&search->inputs->watch, folder, filter) < 0)
        return -1;

    const struct buffer *names = &search->inputs->watch.first->names;
    for (size_t at = 0; at < names->size;) {
        const char *name = (const char *)names->data + at;

        if (add_file(search, join(folder, strlen(folder), name).text) < 0)
            return -1;
        at += strlen(name) + 1;
    }
    return 0;
}

static int add_calibration_file(const struct search *search, const char *path)
{
    struct phrase names[SIDE_MOST_FILES];
    size_t count = side_files(path, names);

    for (size_t i = 0; i < count; i++) {
        if (add_file(search, join(path, folder_length(path), names[i].text).text) < 0)
            return -1;
    }
    return add_file(search, path);
}

static int add_calibration_folder(const struct search *search, const char *folder)
{
    for (const char *const *name = side_usual_names; *name; name++) {
        struct path path = join(folder, strlen(folder), *name);

        if (access(path.text, F_OK) == 0)
            return add_calibration_file(search, path.text);
        if (add_file(search, path.text) < 0)
            return -1;
    }
    return add_entries(search, folder, is_visible);
}

static bool lists_images(const char *path)
{
    const struct format *format;
    struct input *input = input_open(path);
    bool lists = input && format_detect(input, &format) == 0 && format == &format_metadata;

    input_close(input);
    return lists;
}

/* A list that was written on Windows has backslashes, which are replaced one after another. */
static int add_image(const struct search *search, const char *folder, const char *name)
{
    struct path path = join(folder, *name == '/' ? 0 : strlen(folder), name);
    struct stat status;

    for (char *at; (at = strchr(path.text, '\\')) && access(path.text, F_OK) < 0;)
        *at = '/';
    if (stat(path.text, &status) == 0 ? !S_ISREG(status.st_mode) : strchr(name, ':') != NULL)
        side_inputs_set_unknown(search->inputs, "the image %s is not a regular file", path.text);
    return add_file(search, path.text);
}

static int add_image_in_each_folder(const struct search *search, const char *list, const char *name)
{
    static const char *const usual[] = {"", "images", "motionimages"};

    for (const struct tool_word *word = search->stage + 1;
         word < search->end && word->role != WORD_PROGRAM; word++) {
        if (word->role == WORD_IMAGES && add_image(search, word->text, name) < 0)
            return -1;
    }
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (add_image(search, join(list, folder_length(list), usual[i]).text, name) < 0)
            return -1;
    }
    return 0;
}

static json_t *load_list(const char *path)
{
    struct input *input = input_open(path);
    const unsigned char *text;
    json_error_t problem;
    json_t *list = NULL;
    size_t size;

    if (input && input_peek_all(input, LARGEST_LIST, &text, &size) == 0)
        list = json_read_text((const char *)text, size, JSON_DECODE_INT_AS_REAL, &problem);
    input_close(input);
    return list;
}

static int add_listed_images(const struct search *search, const char *list)
{
    json_t *entries = load_list(list);
    int status = 0;

    if (!entries)
        side_inputs_set_unknown(search->inputs, "the list of images %s cannot be read", list);
    for (size_t i = 0; status == 0 && i < json_array_size(entries); i++) {
        const char *name =
            json_string_value(json_object_get(json_array_get(entries, i), "image_file"));

        status = name ? add_image_in_each_folder(search, list, name) : 0;
    }
    json_decref(entries);
    return status;
}

static int add_model_files(const struct search *search, const char *index)
{
    struct name_list files = {0};
    int status = safetensors_index_files(index, &files);

    for (size_t i = 0; status == 0 && i < files.count; i++)
        status = add_file(search, files.names[i]);
    name_list_free(&files);
    return status;
}

/* In a worker's own folder, a relative path is a sent file or does not exist. The exceptions are a
 * path with "..", and the images that a sent list names. */
static void check_own_folder(const struct search *search, const char *path, enum word_role role)
{
    const struct sent_files *sent_files = &search->plan->sent_files;

    if (*path != '/' && strstr(path, ".."))
        side_inputs_set_unknown(search->inputs, "%s is outside the worker's folder", path);
    for (size_t i = 0; role == WORD_INPUT && i < sent_files_count(sent_files); i++) {
        const char *sent = sent_files_at(sent_files, i)->path;

        if (strcmp(basename(sent), basename(path)) == 0 && lists_images(sent))
            side_inputs_set_unknown(search->inputs, "%s lists images that may not be sent", sent);
    }
}

/* The contents of these depend on the process that opens them. */
static bool is_per_process(const char *path)
{
    static const char *const starts[] = {"/dev/fd/", "/dev/std", "/proc/"};

    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (strncmp(path, starts[i], strlen(starts[i])) == 0)
            return true;
    }
    return false;
}

static int add_path(const struct search *search, const char *path, enum word_role role)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;

    if (!*path || strcmp(path, "-") == 0)
        return 0;
    if (is_per_process(path) || (exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))) {
        side_inputs_set_unknown(search->inputs, "%s is a pipe, a device or a descriptor", path);
        return 0;
    }
    if (search->has_own_folders)
        check_own_folder(search, path, role);
    if ((*path == '/' || sent_files_count(&search->plan->sent_files) == 0) &&
        buffer_append(search->host_paths, path, strlen(path) + 1) < 0)
        return -1;
    if (exists && S_ISDIR(status.st_mode) && access(path, R_OK) < 0) {
        side_inputs_set_unknown(search->inputs, "%s cannot be listed", path);
        return 0;
    }
    if (exists && S_ISDIR(status.st_mode))
        return role == WORD_CALIBRATION ? add_calibration_folder(search, path)
                                        : add_entries(search, path, may_be_read);
    if (role == WORD_CALIBRATION)
        return add_calibration_file(search, path);
    if (add_file(search, path) < 0 || (exists && add_model_files(search, path) < 0))
        return -1;
    return exists && lists_images(path) ? add_listed_images(search, path) : 0;
}

/* A path starts a word or follows an equals sign (NAME=FILE), and ends the word or comes before a
 * colon (FILE:NAME). */
static int add_word(const struct search *search, const struct tool_word *word)
{
    for (const char *start = word->text; *start; start++) {
        if (start > word->text && start[-1] != '=')
            continue;
        for (size_t length = strlen(start); length > 0; length--) {
            if ((start[length] == '\0' || start[length] == ':') &&
                add_path(search, join(start, length, "").text, word->role) < 0)
                return -1;
        }
    }
    return 0;
}

int tool_inputs_find(const struct tool_words *tools, const struct plan *plan,
                     struct side_inputs *inputs, struct buffer *host_paths)
{
    struct search search = {
        .plan = plan,
        .inputs = inputs,
        .host_paths = host_paths,
        .has_own_folders =
            sent_files_count(&plan->sent_files) > 0 &&
            (!host_list_is_local(&plan->hosts) || !sent_files_are_in_place(&plan->sent_files)),
        .stage = tools->words,
        .end = tools->words + tools->count,
    };

    for (const struct tool_word *word = tools->words; word < search.end; word++) {
        if (word->role == WORD_SEARCH)
            side_inputs_set_unknown(inputs, "%s reads a tree or a list of files",
                                    search.stage->text);
        if (word->role == WORD_PROGRAM)
            search.stage = word;
        else if (word->role == WORD_OUTPUT && strcmp(word->text, "-") != 0)
            side_inputs_set_unknown(inputs, "the command writes %s", word->text);
        else if (word->role != WORD_PLAIN && add_word(&search, word) < 0)
            return -1;
    }
    return 0;
}
