#include "format/video/clip.h"

#include <stdio.h>

enum {
    DEFAULT_RATE = 25
};

struct ratio ratio_of(uint64_t numerator, uint64_t denominator)
{
    uint64_t divisor = numerator;

    if (numerator == 0 || denominator == 0)
        return (struct ratio){0, 0};
    for (uint64_t rest = denominator; rest > 0;) {
        uint64_t next = divisor % rest;

        divisor = rest;
        rest = next;
    }
    if (size_max(numerator, denominator) / divisor > INT32_MAX)
        return (struct ratio){0, 0};
    return (struct ratio){(int32_t)(numerator / divisor), (int32_t)(denominator / divisor)};
}

double ratio_value(struct ratio ratio)
{
    return (double)ratio.numerator / ratio.denominator;
}

bool ratio_scan(const char **cursor, char separator, struct ratio *ratio)
{
    uint64_t numerator;
    uint64_t denominator;

    if (!text_scan_u64(cursor, &numerator) || **cursor != separator)
        return false;
    ++*cursor;
    if (!text_scan_u64(cursor, &denominator))
        return false;
    *ratio = ratio_of(numerator, denominator);
    return true;
}

int ratio_parse_rate(const char *text, struct ratio *rate)
{
    const char *end = text;
    double value;

    if (!ratio_scan(&end, '/', rate) || *end) {
        bool fits = text_to_double(text, &value) && value > 0 && value < 1e6;

        *rate = ratio_of(fits ? (uint64_t)(value * 1000 + 0.5) : 0, 1000);
    }
    if (rate->numerator == 0)
        return fail_usage("found '%s', expected frames a second, such as 30 or 30000/1001", text);
    return 0;
}

static int tag_ratio(struct tags *tags, const char *key, struct ratio ratio)
{
    const int64_t terms[] = {ratio.numerator, ratio.denominator};

    return ratio.numerator ? tags_set(tags, key, TAG_INTEGERS, terms, sizeof terms) : 0;
}

static struct ratio tagged_ratio(const struct tags *tags, const char *key)
{
    int64_t terms[2] = {0, 0};

    tags_integers(tags, key, terms, COUNT_OF(terms));
    return ratio_of(terms[0] > 0 ? (uint64_t)terms[0] : 0, terms[1] > 0 ? (uint64_t)terms[1] : 0);
}

static int tag_time(struct tags *tags, int64_t ticks, struct ratio tick)
{
    __int128 twice = (__int128)ticks * tick.numerator * 2 * NANOSECONDS / tick.denominator;
    __int128 time = (twice + (twice < 0 ? -1 : 1)) / 2;

    if (time > INT64_MAX || time < INT64_MIN)
        return fail("found a frame at %g s, expected a time within 292 years", (double)time / 1e9);
    return tags_set_integer(tags, "time", (int64_t)time);
}

int clip_to_record(const struct clip *clip, int64_t number, int64_t ticks, struct ratio tick,
                   struct record *record)
{
    struct tags *tags = &record->tags;

    if (image_to_record(&clip->image, record) < 0 || tags_set_integer(tags, "frame", number) < 0 ||
        tag_ratio(tags, "rate", clip->rate) < 0 || tag_ratio(tags, "aspect", clip->aspect) < 0)
        return -1;
    return tick.numerator ? tag_time(tags, ticks, tick) : 0;
}

static struct phrase image_phrase(const struct image *image)
{
    struct phrase phrase;

    snprintf(phrase.text, sizeof phrase.text, "%zux%zu %s %s", image->width, image->height,
             dtype_name(image->dtype), image->pixfmt->name);
    return phrase;
}

static int require_alike(const struct image *image, const struct image *first)
{
    if (image->width != first->width || image->height != first->height ||
        image->dtype != first->dtype || image->pixfmt != first->pixfmt)
        return fail("found %s after %s, but the frames of a video are alike: use iscale --fill or "
                    "icolor, or put {name} in the output's name",
                    image_phrase(image).text, image_phrase(first).text);
    if (image->pixfmt->planes > 1 && (image_matrix(image) != image_matrix(first) ||
                                      (image->range == RANGE_FULL) != (first->range == RANGE_FULL)))
        return fail("found frames that differ in colour matrix or range, but a video has one of "
                    "each: use icolor, or put {name} in the output's name");
    return 0;
}

int clip_accept(struct clip *clip, const struct record *record, const struct write_options *options)
{
    struct image image;

    if (record->open)
        return fail("found %s, expected a frame of known height", record_phrase(record).text);
    if (image_from_record(record, &image) < 0)
        return -1;
    if (clip->image.pixfmt)
        return require_alike(&image, &clip->image);
    if (image.dtype != DTYPE_U8 && image.dtype != DTYPE_U16)
        return fail("found %s, expected u8 or u16 for video: use tcat --dtype u8",
                    record_phrase(record).text);
    clip->image = image;
    clip->aspect = tagged_ratio(&record->tags, "aspect");
    clip->rate = options->rate.numerator ? options->rate : tagged_ratio(&record->tags, "rate");
    if (clip->rate.numerator == 0)
        clip->rate = (struct ratio){DEFAULT_RATE, 1};
    return 0;
}

int clip_require_frames(const struct clip *clip)
{
    return clip->image.pixfmt ? 0 : fail("found no frame to write, but a video must have a size");
}
