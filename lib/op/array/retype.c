#include "op/array/retype.h"

#include "kernels/array/convert.h"
#include "kernels/array/convert_check.h"
#include "op/array/meaning.h"

enum {
    STEP = 2048 /* converted and then checked within the level 1 cache */
};

/* A frame number alone does not make an image: --unstack gives one to any row. Floats have often
 * lost their tags earlier in a pipeline, so for them it is enough that the new type is one for
 * pixels. */
static bool holds_pixels(const struct record *record, enum dtype to)
{
    const struct tags *tags = &record->tags;

    if (tags_has(tags, "columns"))
        return false;
    if (dtype_is_float(record->dtype) && (to == DTYPE_U8 || to == DTYPE_U16))
        return true;
    return tags_has(tags, "pixfmt") ||
           (meaning_image(record).y < MAX_RANK &&
            (meaning_axis(record, "y") < MAX_RANK || tags_has(tags, "view")));
}

void retyping_start(struct retyping *retyping, struct record *record, const char *name)
{
    retyping->from = record->dtype;
    retyping->has_pixels = holds_pixels(record, retyping->to);
    retyping->name = name;
    meaning_retype(record, retyping->to);
}

static size_t convert_checked(struct retyping *retyping, void *out, const void *in, size_t count)
{
    bool lost_nan = convert(retyping->isa, retyping->to, out, retyping->from, in, count);

    if (retyping->saturate || dtype_is_float(retyping->to))
        return count;
    if (!retyping->has_pixels)
        return convert_find_out_of_range(retyping->isa, retyping->to, retyping->from, in, count);
    if (lost_nan && !atomic_exchange(&retyping->warned, true))
        warning("%s: NaN becomes 0 in %s", retyping->name, dtype_name(retyping->to));
    return count;
}

size_t retyping_convert(struct retyping *retyping, void *out, const void *in, size_t count)
{
    for (size_t at = 0; at < count; at += STEP) {
        size_t length = size_min(count - at, STEP);
        size_t fitting =
            convert_checked(retyping, (char *)out + at * dtype_size(retyping->to),
                            (const char *)in + at * dtype_size(retyping->from), length);

        if (fitting < length)
            return at + fitting;
    }
    return count;
}

int retyping_fail(const struct retyping *retyping, struct phrase element)
{
    return fail("found %s, which does not fit %s: use another type, or --saturate", element.text,
                dtype_name(retyping->to));
}
