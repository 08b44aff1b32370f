#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/natural_order.h"
#include "io/file_kind.h"

struct tally {
    size_t count;
    struct buffer first; /* the path that sorts first, for messages */
};

struct walk {
    struct folder *folder;
    struct folder_options options;
    bool skip_bad;
    bool quiet;
    struct buffer path; /* of the current folder, ending in a slash, and then a name in it */
    size_t root_length; /* of the operand in that, with its slash */
    bool has_subfolders;
    struct tally found[FILE_OTHER];
};

/* A folder that is being walked. */
struct ancestor {
    const struct ancestor *parent;
    dev_t device;
    ino_t inode;
};

static const char *path_of(const struct walk *walk)
{
    return (const char *)walk->path.data;
}

static const char *separator_after(const char *folder)
{
    return *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
}

/* Replaces what follows the first `length` bytes of the path. */
static int set_name(struct walk *walk, size_t length, const char *name, const char *suffix)
{
    walk->path.size = length;
    return buffer_print(&walk->path, "%s%s", name, suffix);
}

static int count_file(struct tally *tally, const char *path)
{
    if (tally->count++ > 0 && strcmp(path, (const char *)tally->first.data) >= 0)
        return 0;
    tally->first.size = 0;
    return buffer_print(&tally->first, "%s", path);
}

/* The type of what a link leads to. A dangling link counts as a file, so that it is reported if it
 * has the name of an image. */
static unsigned type_of(DIR *directory, const struct dirent *entry)
{
    struct stat status;

    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type;
    return fstatat(dirfd(directory), entry->d_name, &status, 0) < 0 ? DT_REG
                                                                    : IFTODT(status.st_mode);
}

/* `name` is the end of the current path. */
static int add_file(struct walk *walk, const char *name)
{
    struct folder *folder = walk->folder;
    enum file_kind kind;

    if (file_kind_find(path_of(walk), &kind) < 0 ||
        (kind != FILE_OTHER && count_file(&walk->found[kind], path_of(walk)) < 0))
        return -1;
    if (kind != (folder->has_videos ? FILE_VIDEO : FILE_IMAGE))
        return 0;
    folder->count++;
    return name_list_add(&folder->entries, name, strlen(name));
}

static int read_entries(struct walk *walk, DIR *directory, struct name_list *subfolders)
{
    size_t length = walk->path.size;
    const struct dirent *entry;

    while (errno = 0, (entry = readdir(directory))) {
        const char *name = entry->d_name;
        unsigned type = *name == '.' ? DT_UNKNOWN : type_of(directory, entry);

        walk->has_subfolders |= type == DT_DIR;
        if (type == DT_DIR && walk->options.recursive &&
            name_list_add(subfolders, name, strlen(name)) < 0)
            return -1;
        if (type == DT_REG && (set_name(walk, length, name, "") < 0 || add_file(walk, name) < 0))
            return -1;
    }
    return errno == 0 ? 0 : fail_errno("cannot read");
}

/* Adds the files of the current folder. It is closed before its subfolders are opened, so depth
 * costs no descriptors. */
static int list_files(struct walk *walk, struct name_list *subfolders)
{
    struct name_list *entries = &walk->folder->entries;
    size_t relative = walk->path.size - walk->root_length;

    if (relative > 0 && name_list_add(entries, path_of(walk) + walk->root_length, relative) < 0)
        return -1;

    DIR *directory = opendir(path_of(walk));
    if (!directory)
        return fail_errno("cannot open");

    size_t first = entries->count;
    int status = read_entries(walk, directory, subfolders);
    closedir(directory);
    if (entries->count > first)
        natural_sort(entries->names + first, entries->count - first);
    return status;
}

/* Whether the current path is a link to a folder above the operand. */
static bool leads_above(const struct walk *walk)
{
    char *target = realpath(path_of(walk), NULL);
    char *root = realpath(walk->folder->path, NULL);
    bool above = target && root && path_below(target, root);

    free(target);
    free(root);
    return above;
}

static bool is_loop(const struct walk *walk, const struct ancestor *self)
{
    for (const struct ancestor *above = self->parent; above; above = above->parent) {
        if (above->device == self->device && above->inode == self->inode)
            return true;
    }
    return self->parent && leads_above(walk);
}

/* For the subfolder whose path, with its slash, has this length. */
static int skip_bad_subfolder(const struct walk *walk, size_t length)
{
    error_locate("%.*s", (int)length - 1, path_of(walk));
    if (!walk->skip_bad || error_last()->kind != ERROR_DATA)
        return -1;
    if (!walk->quiet)
        warning("%s; skipped", error_last()->text);
    return 0;
}

static int walk_folder(struct walk *walk, const struct ancestor *parent)
{
    size_t length = walk->path.size;
    struct name_list subfolders = {0};
    struct stat found;

    if (stat(path_of(walk), &found) < 0)
        return fail_errno("cannot open");

    const struct ancestor self = {parent, found.st_dev, found.st_ino};
    if (is_loop(walk, &self)) {
        if (!walk->quiet)
            warning("%.*s: leads back to a folder that contains it; skipped", (int)length - 1,
                    path_of(walk));
        return 0;
    }

    int status = list_files(walk, &subfolders);
    if (subfolders.count > 0)
        natural_sort(subfolders.names, subfolders.count);
    for (size_t i = 0; status == 0 && i < subfolders.count; i++) {
        status = set_name(walk, length, subfolders.names[i], "/");

        size_t longer = walk->path.size;
        if (status == 0 && walk_folder(walk, &self) < 0)
            status = skip_bad_subfolder(walk, longer);
    }
    name_list_free(&subfolders);
    return status;
}

static int walk_from_start(struct walk *walk, bool for_videos)
{
    struct folder *folder = walk->folder;

    name_list_free(&folder->entries);
    folder->count = 0;
    folder->has_videos = for_videos;
    for (size_t i = 0; i < COUNT_OF(walk->found); i++)
        walk->found[i].count = 0;
    if (set_name(walk, 0, folder->path, separator_after(folder->path)) < 0)
        return -1;
    walk->root_length = walk->path.size;
    return walk_folder(walk, NULL);
}

/* Lists the kind of file that is preferred, or the other if there is none. */
static int walk_for_files(struct walk *walk)
{
    bool for_videos = walk->options.allows_videos && walk->options.prefers_videos;

    if (walk_from_start(walk, for_videos) < 0)
        return -1;
    if (walk->folder->count > 0 || !walk->options.allows_videos ||
        walk->found[for_videos ? FILE_IMAGE : FILE_VIDEO].count == 0)
        return 0;
    walk->quiet = true;
    return walk_from_start(walk, !for_videos);
}

static void walk_free(struct walk *walk)
{
    buffer_free(&walk->path);
    for (size_t i = 0; i < COUNT_OF(walk->found); i++)
        buffer_free(&walk->found[i].first);
}

static void warn_left_out(const struct tally *tally, const char *reason)
{
    const char *first = (const char *)tally->first.data;

    if (tally->count == 1)
        warning("left out %s: %s", first, reason);
    else if (tally->count > 1)
        warning("left out %s and %zu more: %s", first, tally->count - 1, reason);
}

static int fail_empty(const struct walk *walk)
{
    const struct tally *unread = &walk->found[FILE_UNREAD_IMAGE];

    if (walk->has_subfolders && !walk->options.recursive)
        return fail("found a folder with no PNG, JPEG or other image; -r reads its subfolders");
    if (unread->count > 0)
        return fail("found no image with the extension of a format that is read, only such as %s",
                    (const char *)unread->first.data);
    return fail("found a folder with no PNG, JPEG or other image; other files must be named");
}

static int report(const struct walk *walk)
{
    if (walk->folder->count == 0)
        return fail_empty(walk);
    if (walk->folder->has_videos)
        warn_left_out(&walk->found[FILE_IMAGE], "only the folder's videos are read");
    else
        warn_left_out(&walk->found[FILE_VIDEO],
                      "only the folder's images are read, not its videos");
    warn_left_out(&walk->found[FILE_UNREAD_IMAGE],
                  "an image without the extension of a format that is read");
    return 0;
}

int folder_list(struct folder *folder, const char *path, const struct read_options *options)
{
    struct walk walk = {folder, folder_options_of(options), .skip_bad = options->skip_bad};

    folder->path = path;

    int status = walk_for_files(&walk) < 0 ? -1 : report(&walk);
    walk_free(&walk);
    return status;
}

int folder_survey(struct folder *folder, const char *path, const struct folder_options *options)
{
    struct walk walk = {folder, *options, .skip_bad = true, .quiet = true};

    folder->path = path;

    int status = walk_for_files(&walk);
    walk_free(&walk);
    return status;
}

void folder_free(struct folder *folder)
{
    name_list_free(&folder->entries);
}

int folder_next(const struct folder *folder, struct folder_cursor *cursor, struct buffer *path)
{
    const char *name;

    while (strchr(name = folder->entries.names[cursor->entry++], '/'))
        cursor->subfolder = name;
    path->size = 0;
    return buffer_print(path, "%s%s%s%s", folder->path, separator_after(folder->path),
                        cursor->subfolder ? cursor->subfolder : "", name);
}

uint64_t folder_size(const char *path, const struct folder_options *options)
{
    struct folder folder = {0};
    struct folder_cursor cursor = {0};
    struct buffer file = {0};
    struct stat status;
    uint64_t size = 0;
    size_t count = folder_survey(&folder, path, options) == 0 ? folder.count : 0;

    for (size_t i = 0; i < count && folder_next(&folder, &cursor, &file) == 0; i++) {
        if (stat((const char *)file.data, &status) == 0)
            size += (uint64_t)status.st_size;
    }
    buffer_free(&file);
    folder_free(&folder);
    return size;
}

static struct phrase last_part(const char *path)
{
    size_t end = strlen(path);
    struct phrase part;

    while (end > 0 && path[end - 1] == '/')
        end--;

    const char *slash = memrchr(path, '/', end);
    const char *start = slash ? slash + 1 : path;
    snprintf(part.text, sizeof part.text, "%.*s", (int)(path + end - start), start);
    return part;
}

struct phrase folder_name(const char *path)
{
    struct phrase name = last_part(path);
    char real[PATH_MAX];

    if ((strcmp(name.text, ".") == 0 || strcmp(name.text, "..") == 0) && realpath(path, real))
        return last_part(real);
    return name;
}
