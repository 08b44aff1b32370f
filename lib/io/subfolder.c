#include "io/subfolder.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

const char *subfolder_relative_name(const char *path)
{
    const char *start = path;

    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        size_t length = (size_t)(slash - path);
        bool is_dots = length <= 2 && strspn(path, ".") == length;

        if (is_dots && (length == 2 || path == start))
            start = slash + 1;
    }
    return start;
}

int subfolder_set(struct tags *tags, const char *relative)
{
    const char *slash = strrchr(relative, '/');
    char subfolder[PATH_MAX];

    if (!slash)
        return 0;
    snprintf(subfolder, sizeof subfolder, "%.*s", (int)(slash - relative), relative);
    return tags_set_text(tags, "subfolder", subfolder);
}

const char *subfolder_relative_source(const struct tags *tags)
{
    const char *source = tags_text(tags, "source");
    const char *subfolder = tags_text(tags, "subfolder");
    const char *name = source ? basename(source) : NULL;

    if (!name || !subfolder)
        return name;

    size_t length = strlen(subfolder) + 1;
    bool agree = length <= (size_t)(name - source) && path_below(subfolder, name - length);
    return agree ? name - length : NULL;
}
