#include "io/claims.h"

#include <limits.h>
#include <string.h>

#include "base/hash.h"

#define MOST_RECENT (256 * KIB)

/* It is followed by the source, without a NUL. */
struct entry {
    uint64_t path_hash;
    uint64_t source_length;
};

static int spill_recent(struct claims *claims)
{
    struct spill_range range;

    if (spill_begin(&claims->spill, &range) < 0 ||
        output_write(&claims->spill.output, claims->recent.data, claims->recent.size) < 0)
        return -1;
    claims->recent.size = 0;
    return spill_end(&claims->spill, &range);
}

static int add_entry(struct claims *claims, const char *path, const char *source)
{
    const struct entry entry = {hash_text(0, path), strnlen(source, PATH_MAX - 1)};

    if (buffer_append(&claims->recent, &entry, sizeof entry) < 0 ||
        buffer_append(&claims->recent, source, entry.source_length) < 0)
        return -1;
    return claims->recent.size < MOST_RECENT ? 0 : spill_recent(claims);
}

/* For a path that has an entry. */
static int find_source(struct claims *claims, const char *path, char source[PATH_MAX])
{
    if (spill_recent(claims) < 0)
        return -1;

    const struct output *file = &claims->spill.output;
    struct input *input =
        spill_read(&claims->spill, (struct spill_range){0, file->size}, file->name);
    uint64_t hash = hash_text(0, path);
    struct entry entry = {.path_hash = ~hash};
    int status = input ? 0 : -1;

    while (status == 0 && entry.path_hash != hash) {
        if (input_read(input, &entry, sizeof entry) < 0 ||
            input_read(input, source, entry.source_length) < 0)
            status = -1;
        source[entry.source_length] = '\0';
    }
    input_close(input);
    return status;
}

static int fail_taken(struct claims *claims, const char *path, const char *source)
{
    char first[PATH_MAX] = "";

    if (find_source(claims, path, first) < 0)
        return fail_within("would write %s a second time", path);
    if (!*source || !*first || strcmp(first, source) == 0)
        return fail("would write %s a second time; %%d in the name keeps files apart", path);
    return fail(
        "would write %s a second time: it is the name for both %s and %s; %s", path, first, source,
        strcmp(basename(first), basename(source)) == 0 ? "{dir} or %d in it keeps them apart"
                                                       : "rename one, or put %d in the name");
}

int claims_add(struct claims *claims, const char *path, const char *source)
{
    bool is_new;

    if (set_add(&claims->paths, path, &is_new) < 0)
        return -1;
    return (is_new ? add_entry : fail_taken)(claims, path, source ? source : "");
}

void claims_free(struct claims *claims)
{
    set_free(&claims->paths);
    buffer_free(&claims->recent);
    spill_free(&claims->spill);
}
