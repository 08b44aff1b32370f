#include "io/output_names.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file_state.h"
#include "format/format.h"
#include "io/claims.h"
#include "io/file_kind.h"
#include "io/subfolder.h"

struct output_names {
    const struct pattern *pattern;
    bool update;
    struct output_folders folders;
    char *real_top; /* of those, if it may hold sources */

    pthread_mutex_t lock; /* guards all below */
    struct claims claims;
    bool has_left_out;
    struct buffer path;

    /* The top of the last source's tree, and the path from there to `real_top`: NULL if that lies
     * outside, and "" if they are the same. */
    char root[PATH_MAX];
    const char *below_root;
};

struct output_names *output_names_new(const struct pattern *pattern, bool update, bool reads_tree)
{
    struct output_names *names = allocate(1, sizeof *names);

    if (!names)
        return NULL;
    names->pattern = pattern;
    names->update = update;
    pthread_mutex_init(&names->lock, NULL);
    /* A folder that does not exist yet holds no output of an earlier run. */
    if ((reads_tree || pattern->has_dir) && pattern_output_folders(pattern, &names->folders))
        names->real_top = realpath(names->folders.top, NULL);
    return names;
}

void output_names_free(struct output_names *names)
{
    if (!names)
        return;
    pthread_mutex_destroy(&names->lock);
    claims_free(&names->claims);
    buffer_free(&names->path);
    free(names->real_top);
    free(names);
}

bool output_names_are_numbered(const struct output_names *names)
{
    return names->pattern->numbered;
}

int output_names_claim(struct output_names *names, const char *path, const struct tags *tags)
{
    pthread_mutex_lock(&names->lock);
    int status = claims_add(&names->claims, path, tags_text(tags, "source"));
    pthread_mutex_unlock(&names->lock);
    return status;
}

bool output_names_is_up_to_date(const struct output_names *names, const char *path,
                                const struct tags *tags)
{
    const char *source = tags_text(tags, "source");

    return names->update && source && file_is_newer(path, source);
}

/* `root` has `length` bytes, and is empty or ends in a slash. */
static void move_to_root(struct output_names *names, const char *root, size_t length)
{
    char text[PATH_MAX];
    char real[PATH_MAX];

    snprintf(text, sizeof text, "%.*s.", (int)length, root);
    if (strcmp(text, names->root) == 0)
        return;
    memcpy(names->root, text, sizeof text);
    names->below_root = realpath(text, real) ? path_below(real, names->real_top) : NULL;
}

static bool has_folder_named(const char *path, const char *name)
{
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        if (path_below(name, path))
            return true;
    }
    return false;
}

static bool is_output(struct output_names *names, const char *source, const char *relative)
{
    move_to_root(names, source, (size_t)(relative - source));
    if (!names->below_root)
        return false;
    if (*names->below_root)
        return path_below(names->below_root, relative) != NULL;
    return *names->folders.in_each && has_folder_named(relative, names->folders.in_each);
}

bool output_names_is_output(struct output_names *names, const struct tags *tags)
{
    const char *relative = names->real_top ? subfolder_relative_source(tags) : NULL;

    if (!relative)
        return false;
    pthread_mutex_lock(&names->lock);
    bool result = is_output(names, tags_text(tags, "source"), relative);
    pthread_mutex_unlock(&names->lock);
    return result;
}

bool output_names_leaves_out(struct output_names *names, const struct tags *tags)
{
    if (!output_names_is_output(names, tags))
        return false;
    pthread_mutex_lock(&names->lock);
    if (!names->has_left_out)
        warning("left out %s and all else in the output folder", tags_text(tags, "source"));
    names->has_left_out = true;
    pthread_mutex_unlock(&names->lock);
    return true;
}

/* A stream or a list of images may hold the records of other sources. */
static bool is_its_own_source(const char *path)
{
    const struct format *format = format_named(path_extension(path));

    return path_suggests_still(path) || path_suggests_video(path) ||
           (format && format != &format_tsr);
}

bool output_names_skips(struct output_names *names, const struct tags *tags)
{
    const char *source = tags_text(tags, "source");

    if (!names->update || !is_its_own_source(source))
        return false;
    pthread_mutex_lock(&names->lock);
    bool skips = pattern_expand(names->pattern, 0, tags, &names->path) == 0 &&
                 file_is_newer((const char *)names->path.data, source) &&
                 claims_add(&names->claims, (const char *)names->path.data, source) == 0;
    pthread_mutex_unlock(&names->lock);
    return skips;
}

int output_names_finish(const struct output_names *names)
{
    if (names->has_left_out && names->claims.paths.count == 0)
        return fail("found no input outside the output folder of %s: write to another folder",
                    names->pattern->text);
    return 0;
}
