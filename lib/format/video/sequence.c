#include "format/video/sequence.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "format/color/color_space.h"
#include "format/video/sound.h"
#include "stream/content.h"

static bool have_one_color_space(const struct image *image, const struct tags *a,
                                 const struct tags *b)
{
    if (tags_agree(a, b, "primaries") && tags_agree(a, b, "transfer"))
        return true;

    struct color_space spaces[] = {color_space_of(image, a), color_space_of(image, b)};
    return spaces[0].primaries == spaces[1].primaries && spaces[0].transfer == spaces[1].transfer;
}

static double pixel_aspect(const struct tags *tags)
{
    int64_t terms[2] = {0, 0};

    tags_integers(tags, "aspect", terms, COUNT_OF(terms));
    return terms[0] > 0 && terms[1] > 0 ? (double)terms[0] / (double)terms[1] : 1;
}

static int compare_with_first(struct sequence *sequence, const struct tags *tags)
{
    const struct tags *first = &sequence->tags;
    const char *difference = pixel_aspect(tags) != pixel_aspect(first) ? "pixel aspect"
                             : !tags_agree(tags, first, "field-order") ? "field order"
                                                                       : NULL;

    if (!have_one_color_space(&sequence->clip.image, tags, first))
        return fail("found frames that differ in primaries or transfer, but a video has one of "
                    "each: use icolor --srgb, or put {name} in the output's name");
    if (difference && !sequence->warned_of_difference) {
        warning("%s: the frames differ in %s, and all get that of the first", sequence->output_name,
                difference);
        sequence->warned_of_difference = true;
    }
    return 0;
}

static int start(struct sequence *sequence, const struct tags *tags)
{
    sequence->timeline = (struct timeline){
        .rate = sequence->clip.rate,
        .is_constant = sequence->options->rate.numerator != 0,
        .has_sound = sequence->holds_sound && sequence_keeps_sound(sequence),
    };
    return tags_copy(&sequence->tags, tags);
}

int sequence_add(struct sequence *sequence, const struct record *record, bool *is_frame,
                 struct frame_timing *timing)
{
    const struct tags *tags = &record->tags;

    *is_frame = !record_is_sound(record);

    bool has_sound = !*is_frame || tags_has(tags, SOUND_TAG);
    if (!sequence->holds_sound &&
        (sequence_sound_file(sequence) || (has_sound && sequence_keeps_sound(sequence))))
        sequence_drop_sound(sequence, "%s holds none", sequence->format_name);
    if (!*is_frame)
        return 0;
    if (content_require(record, CONTENT_PLAIN) < 0 ||
        clip_accept(&sequence->clip, record, sequence->options) < 0 ||
        (sequence->frames++ == 0 ? start : compare_with_first)(sequence, tags) < 0)
        return -1;
    return timeline_add(&sequence->timeline, tags, timing);
}

bool sequence_keeps_sound(const struct sequence *sequence)
{
    return !sequence->options->audio;
}

const char *sequence_sound_file(const struct sequence *sequence)
{
    const char *audio = sequence->options->audio;

    return audio && strcmp(audio, "none") != 0 ? audio : NULL;
}

void sequence_drop_sound(struct sequence *sequence, const char *reason, ...)
{
    char text[ERROR_TEXT_SIZE];
    va_list arguments;

    if (sequence->warned_of_sound)
        return;
    sequence->warned_of_sound = true;
    va_start(arguments, reason);
    vsnprintf(text, sizeof text, reason, arguments);
    va_end(arguments);
    warning("%s: sound is dropped: %s (--audio none drops it silently)", sequence->output_name,
            text);
}

void sequence_free(struct sequence *sequence)
{
    tags_free(&sequence->tags);
    timeline_free(&sequence->timeline);
}
