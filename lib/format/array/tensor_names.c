#include "format/array/tensor_names.h"

#include "base/text.h"

int tensor_names_reserve(struct tensor_names *names, const char *name)
{
    bool added;

    return set_add(&names->taken, name, &added);
}

int tensor_names_choose(struct tensor_names *names, const struct tags *tags, const char *fallback,
                        size_t number)
{
    const char *name = tags_text(tags, "name");
    const char *path = tags_text(tags, "source");
    struct phrase stem = path_stem(path ? path : fallback);

    names->last.size = 0;
    if (buffer_print(&names->last, "%s", name ? name : stem.text) < 0)
        return -1;
    while (set_has(&names->taken, (const char *)names->last.data)) {
        if (buffer_print(&names->last, ".%zu", number) < 0)
            return -1;
    }
    return tensor_names_reserve(names, (const char *)names->last.data);
}

void tensor_names_free(struct tensor_names *names)
{
    set_free(&names->taken);
    buffer_free(&names->last);
}
