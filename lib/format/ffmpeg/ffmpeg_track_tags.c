#include "format/ffmpeg/ffmpeg_track_tags.h"

#include <string.h>

#include "format/deferral.h"
#include "format/ffmpeg/ffmpeg_properties.h"

/* The integers of the tag `packet-video`. */
enum {
    VIDEO_WIDTH,
    VIDEO_HEIGHT,
    VIDEO_FIRST_WIDTH,
    VIDEO_FIRST_HEIGHT,
    VIDEO_ASPECT,
    VIDEO_CONTAINER_ASPECT = VIDEO_ASPECT + 2,
    VIDEO_FOURCC = VIDEO_CONTAINER_ASPECT + 2,
    VIDEO_CODED_BITS, /* this and all that follow are below 256 */
    VIDEO_RAW_BITS,
    VIDEO_DELAY,
    VIDEO_FIELD_ORDER,
    VIDEO_RANGE,
    VIDEO_PRIMARIES,
    VIDEO_TRANSFER,
    VIDEO_MATRIX,
    VIDEO_SITING,
    VIDEO_FIRST_RANGE,
    VIDEO_FIRST_MATRIX,
    VIDEO_FIELDS,
};

/* What a container may state for a whole track. The tag `packet-side-data` has indices into this,
 * because FFmpeg's own numbers may change with its version. */
static const enum AVPacketSideDataType side_data_types[] = {
    AV_PKT_DATA_DISPLAYMATRIX,
    AV_PKT_DATA_ICC_PROFILE,
    AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
    AV_PKT_DATA_CONTENT_LIGHT_LEVEL,
#if FFMPEG_HAS_FRAME_CROPPING
    AV_PKT_DATA_FRAME_CROPPING,
#endif
};

struct side_data_head {
    uint32_t kind;
    uint32_t size;
};

/* As properties_update_lasting sets them. */
static const char *const lasting_keys[] = {"content-light", "icc", "mastering-display"};

static int describe_side_data(const AVStream *stream, struct tags *tags)
{
    struct buffer list = {0};
    int status = 0;

    for (uint32_t kind = 0; status == 0 && kind < COUNT_OF(side_data_types); kind++) {
        struct side_data found = properties_of_track(stream, side_data_types[kind]);
        const struct side_data_head head = {kind, (uint32_t)found.size};

        if (found.size > 0 && (buffer_append(&list, &head, sizeof head) < 0 ||
                               buffer_append(&list, found.data, found.size) < 0))
            status = -1;
    }
    if (status == 0 && list.size > 0)
        status = tags_set(tags, "packet-side-data", TAG_BYTES, list.data, list.size);
    buffer_free(&list);
    return status;
}

static int describe_pixel_formats(int of_track, int of_first, struct tags *tags)
{
    const char *name = ffmpeg.av_get_pix_fmt_name(of_track);
    struct phrase names;
    int size = snprintf(names.text, sizeof names.text, "%s%c%s", name ? name : "", '\0',
                        ffmpeg.av_get_pix_fmt_name(of_first));

    return tags_set(tags, "packet-pixels", TAG_TEXTS, names.text, (size_t)size + 1);
}

static int describe_numbers(const AVStream *stream, const AVFrame *first, struct tags *tags)
{
    const AVCodecParameters *codec = stream->codecpar;
    const int64_t timebase[] = {stream->time_base.num, stream->time_base.den};
    const int64_t numbers[VIDEO_FIELDS] = {
        [VIDEO_WIDTH] = codec->width,
        [VIDEO_HEIGHT] = codec->height,
        [VIDEO_FIRST_WIDTH] = first->width,
        [VIDEO_FIRST_HEIGHT] = first->height,
        [VIDEO_ASPECT] = FFMAX(codec->sample_aspect_ratio.num, 0),
        [VIDEO_ASPECT + 1] = FFMAX(codec->sample_aspect_ratio.den, 0),
        [VIDEO_CONTAINER_ASPECT] = FFMAX(stream->sample_aspect_ratio.num, 0),
        [VIDEO_CONTAINER_ASPECT + 1] = FFMAX(stream->sample_aspect_ratio.den, 0),
        [VIDEO_FOURCC] = codec->codec_tag,
        [VIDEO_CODED_BITS] = (uint8_t)codec->bits_per_coded_sample,
        [VIDEO_RAW_BITS] = (uint8_t)codec->bits_per_raw_sample,
        [VIDEO_DELAY] = codec->video_delay,
        [VIDEO_FIELD_ORDER] = codec->field_order,
        [VIDEO_RANGE] = codec->color_range,
        [VIDEO_PRIMARIES] = codec->color_primaries,
        [VIDEO_TRANSFER] = codec->color_trc,
        [VIDEO_MATRIX] = codec->color_space,
        [VIDEO_SITING] = codec->chroma_location,
        [VIDEO_FIRST_RANGE] = first->color_range,
        [VIDEO_FIRST_MATRIX] = first->colorspace,
    };

    if (tags_set(tags, "packet-timebase", TAG_INTEGERS, timebase, sizeof timebase) < 0)
        return -1;
    return tags_set(tags, "packet-video", TAG_INTEGERS, numbers, sizeof numbers);
}

int track_tags_describe(const struct frame_converter *converter, const AVFrame *first,
                        struct tags *tags)
{
    const AVStream *stream = converter->decoder->packets.stream;
    const AVCodecParameters *codec = stream->codecpar;
    const struct orientation *turn = &converter->pixels.orientation;
    const int64_t orientation[] = {turn->from_right, turn->from_bottom, turn->transposes, 1};

    if (tags_copy(tags, &converter->lasting) < 0 ||
        tags_set_text(tags, "encoded-as", ffmpeg.avcodec_get_name(codec->codec_id)) < 0 ||
        tags_set_integer(tags, DEFERRED_TAG, DEFERRED_REQUIRED) < 0 ||
        describe_numbers(stream, first, tags) < 0 ||
        describe_pixel_formats(codec->format, first->format, tags) < 0 ||
        describe_side_data(stream, tags) < 0)
        return -1;
    if ((turn->from_right || turn->from_bottom || turn->transposes) &&
        tags_set(tags, "orientation", TAG_INTEGERS, orientation, sizeof orientation) < 0)
        return -1;
    if (codec->extradata_size <= 0)
        return 0;
    return tags_set(tags, "packet-setup", TAG_BYTES, codec->extradata,
                    (size_t)codec->extradata_size);
}

static int restore_side_data(const struct tags *tags, AVStream *stream)
{
    struct side_data_head head;
    struct tag list;

    if (!tags_find(tags, "packet-side-data", &list))
        return 0;
    for (size_t at = 0; at < list.size; at += head.size) {
        const char *bytes = list.value;

        head = (struct side_data_head){0};
        if (list.size - at > sizeof head)
            memcpy(&head, bytes + at, sizeof head);
        at += sizeof head;
        if (head.size == 0 || head.size > list.size - at)
            return fail("found an entry that is empty or cut off in tag \"packet-side-data\"");
        if (head.kind >= COUNT_OF(side_data_types))
            return fail("found side data that this build of FFmpeg does not know");
        if (properties_add_to_track(stream, side_data_types[head.kind], bytes + at, head.size) < 0)
            return -1;
    }
    return 0;
}

static bool are_in_range(const int64_t numbers[VIDEO_FIELDS], int64_t max_pixels)
{
    for (size_t i = 0; i < VIDEO_FIELDS; i++) {
        int64_t most = i < VIDEO_FOURCC ? INT_MAX : i == VIDEO_FOURCC ? UINT32_MAX : UINT8_MAX;

        if (numbers[i] < 0 || numbers[i] > most)
            return false;
    }

    int64_t pixels = numbers[VIDEO_FIRST_WIDTH] * numbers[VIDEO_FIRST_HEIGHT];
    return pixels > 0 && pixels <= max_pixels;
}

static AVRational ratio_at(const int64_t *terms)
{
    return (AVRational){(int)terms[0], (int)terms[1]};
}

static void restore_numbers(const int64_t numbers[VIDEO_FIELDS], AVStream *stream)
{
    AVCodecParameters *codec = stream->codecpar;

    codec->width = (int)numbers[VIDEO_WIDTH];
    codec->height = (int)numbers[VIDEO_HEIGHT];
    codec->sample_aspect_ratio = ratio_at(numbers + VIDEO_ASPECT);
    stream->sample_aspect_ratio = ratio_at(numbers + VIDEO_CONTAINER_ASPECT);
    codec->codec_tag = (uint32_t)numbers[VIDEO_FOURCC];
    codec->bits_per_coded_sample = (int)numbers[VIDEO_CODED_BITS];
    codec->bits_per_raw_sample = (int)numbers[VIDEO_RAW_BITS];
    codec->video_delay = (int)numbers[VIDEO_DELAY];
    codec->field_order = (enum AVFieldOrder)numbers[VIDEO_FIELD_ORDER];
    codec->color_range = (enum AVColorRange)numbers[VIDEO_RANGE];
    codec->color_primaries = (enum AVColorPrimaries)numbers[VIDEO_PRIMARIES];
    codec->color_trc = (enum AVColorTransferCharacteristic)numbers[VIDEO_TRANSFER];
    codec->color_space = (enum AVColorSpace)numbers[VIDEO_MATRIX];
    codec->chroma_location = (enum AVChromaLocation)numbers[VIDEO_SITING];
}

static int restore_converter(const struct tags *tags, const int64_t numbers[VIDEO_FIELDS],
                             const char *pixel_format, struct frame_converter *converter)
{
    const AVFrame first = {
        .format = ffmpeg.av_get_pix_fmt(pixel_format),
        .width = (int)numbers[VIDEO_FIRST_WIDTH],
        .height = (int)numbers[VIDEO_FIRST_HEIGHT],
        .color_range = (enum AVColorRange)numbers[VIDEO_FIRST_RANGE],
        .colorspace = (enum AVColorSpace)numbers[VIDEO_FIRST_MATRIX],
    };
    const AVPixFmtDescriptor *layout = ffmpeg.av_pix_fmt_desc_get(first.format);
    int64_t turn[4] = {0};

    if (!layout || layout->flags & (AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_HWACCEL))
        return fail("found the pixel format %s, expected one of FFmpeg's without a palette",
                    text_quote(pixel_format, strlen(pixel_format)).text);
    for (size_t i = 0; i < COUNT_OF(lasting_keys); i++) {
        if (tags_adopt(&converter->lasting, tags, lasting_keys[i]) < 0)
            return -1;
    }
    tags_integers(tags, "orientation", turn, COUNT_OF(turn));
    return pixel_reader_configure(&converter->pixels, &first,
                                  (struct orientation){turn[0] != 0, turn[1] != 0, turn[2] != 0});
}

enum AVCodecID video_codec_named(const char *name)
{
    const AVCodecDescriptor *codec = ffmpeg.avcodec_descriptor_get_by_name(name);

    return codec && codec->type == AVMEDIA_TYPE_VIDEO ? codec->id : AV_CODEC_ID_NONE;
}

int track_tags_restore(const struct tags *tags, int64_t max_pixels, AVStream *stream,
                       struct frame_converter *converter)
{
    const char *name = tags_text(tags, "encoded-as");
    const char *formats = tags_text(tags, "packet-pixels");
    AVCodecParameters *codec = stream->codecpar;
    int64_t numbers[VIDEO_FIELDS];
    int64_t timebase[2] = {0};

    tags_integers(tags, "packet-timebase", timebase, COUNT_OF(timebase));
    if (!formats || !tags_integers(tags, "packet-video", numbers, VIDEO_FIELDS) ||
        !are_in_range(numbers, max_pixels) || timebase[0] > INT_MAX || timebase[1] > INT_MAX)
        return fail("found a video track with a missing or impossible size, time base or coding");
    codec->codec_type = AVMEDIA_TYPE_VIDEO;
    codec->codec_id = video_codec_named(name);
    if (codec->codec_id == AV_CODEC_ID_NONE)
        return fail("found video coded as %s, which this build of FFmpeg does not know",
                    text_quote(name, strlen(name)).text);
    codec->format = ffmpeg.av_get_pix_fmt(formats);
    stream->time_base = ratio_at(timebase);
    restore_numbers(numbers, stream);
    if (codec_copy_setup(tags, codec) < 0 || restore_side_data(tags, stream) < 0)
        return -1;
    return restore_converter(tags, numbers, formats + strlen(formats) + 1, converter);
}
