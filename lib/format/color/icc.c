#include "format/color/icc.h"

#include <stdatomic.h>
#include <string.h>

#include "base/hash.h"
#include "format/image/bytes.h"

/* Offsets and sizes of ICC.1, section 7. */
enum {
    COLOR_SPACE_AT = 16,
    SIGNATURE_AT = 36,
    TAG_COUNT_AT = 128,
    TAG_TABLE_AT = 132,
    TAG_ENTRY_SIZE = 12,
};

static uint64_t number_at(const unsigned char *bytes)
{
    return load_big_endian(bytes, 4);
}

static bool is_sound(const unsigned char *profile, size_t size)
{
    if (size < TAG_TABLE_AT || memcmp(profile + SIGNATURE_AT, "acsp", 4) != 0)
        return false;

    uint64_t stated = number_at(profile);
    uint64_t table_end = TAG_TABLE_AT + number_at(profile + TAG_COUNT_AT) * TAG_ENTRY_SIZE;
    if (stated > size || table_end > stated)
        return false;
    for (size_t entry = TAG_TABLE_AT; entry < table_end; entry += TAG_ENTRY_SIZE) {
        if (number_at(profile + entry + 4) + number_at(profile + entry + 8) > stated)
            return false;
    }
    return true;
}

static bool is_linear_curve(const unsigned char *curve, size_t size)
{
    /* Without points; with a gamma of 8.8 bits; and as function 0, with one of 16.16 bits. */
    static const struct {
        const char *bytes;
        size_t size;
    } forms[] = {
        {"curv\0\0\0\0\0\0\0\0", 12},
        {"curv\0\0\0\0\0\0\0\1\1\0", 14},
        {"para\0\0\0\0\0\0\0\0\0\1\0\0", 16},
    };

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (size >= forms[i].size && memcmp(curve, forms[i].bytes, forms[i].size) == 0)
            return true;
    }
    return false;
}

bool icc_is_linear(const void *profile)
{
    const unsigned char *bytes = profile;
    bool has_curves = false;

    for (size_t i = 0; i < number_at(bytes + TAG_COUNT_AT); i++) {
        const unsigned char *entry = bytes + TAG_TABLE_AT + i * TAG_ENTRY_SIZE;
        bool is_curve = memcmp(entry + 1, "TRC", 3) == 0;

        /* A table takes the place of the curves. */
        if (memcmp(entry, "A2B", 3) == 0 ||
            (is_curve && !is_linear_curve(bytes + number_at(entry + 4), number_at(entry + 8))))
            return false;
        has_curves |= is_curve;
    }
    return has_curves;
}

void icc_ignore(const void *profile, size_t size, const char *reason)
{
    static _Atomic uint64_t last;
    uint64_t hash = hash_bytes(1, profile, size);

    if (atomic_exchange(&last, hash) != hash)
        warning("ignored an ICC profile that %s", reason);
}

bool icc_suits(const void *profile, size_t size, unsigned colors)
{
    const char *signature = colors == 1 ? "GRAY" : colors == 3 ? "RGB " : "CMYK";
    const char *mismatch = colors == 1   ? "is not for grey, in a grey image"
                           : colors == 3 ? "is not for RGB, in a colour image"
                                         : "is not for CMYK, in a CMYK image";

    if (!is_sound(profile, size))
        icc_ignore(profile, size, "is damaged");
    else if (memcmp((const char *)profile + COLOR_SPACE_AT, signature, 4) != 0)
        icc_ignore(profile, size, mismatch);
    else
        return true;
    return false;
}

#ifndef HAVE_LCMS2

static int fail_absent(void)
{
    return fail(
        "ICC profiles need lcms2, which this build lacks: install the package liblcms2-dev, "
        "and build again");
}

int icc_open(struct icc_link *link, struct srgb_tables *tables, const void *profile, size_t size,
             const struct icc_pixels *pixels)
{
    (void)link, (void)tables, (void)profile, (void)size, (void)pixels;
    return fail_absent();
}

void icc_convert(const struct icc_link *link, void *out, const void *in, size_t count)
{
    (void)link, (void)out, (void)in, (void)count;
}

void icc_close(const struct icc_link *link)
{
    (void)link;
}

int icc_create(struct tags *tags, const struct primaries *primaries, double gamma, bool is_gray)
{
    (void)tags, (void)primaries, (void)gamma, (void)is_gray;
    return fail_absent();
}

#endif
