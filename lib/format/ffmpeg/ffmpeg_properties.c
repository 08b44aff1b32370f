#include "format/ffmpeg/ffmpeg_properties.h"

#include <libavutil/mastering_display_metadata.h>
#include <math.h>
#include <string.h>

/* FFmpeg 6.1 moved these. */
#if !FFMPEG_HAS_CODED_SIDE_DATA
#define TRACK_SIDE_DATA(stream) ((stream)->side_data)
#define TRACK_SIDE_DATA_COUNT(stream) ((stream)->nb_side_data)
#define IS_INTERLACED(frame) ((frame)->interlaced_frame)
#define IS_TOP_FIRST(frame) ((frame)->top_field_first)
#else
#define TRACK_SIDE_DATA(stream) ((stream)->codecpar->coded_side_data)
#define TRACK_SIDE_DATA_COUNT(stream) ((stream)->codecpar->nb_coded_side_data)
#define IS_INTERLACED(frame) ((frame)->flags & AV_FRAME_FLAG_INTERLACED)
#define IS_TOP_FIRST(frame) ((frame)->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST)
#endif

/* With SOUND_TAG_LIMIT, this leaves a frame's tags within TAGS_MAX_SIZE. */
#define MAX_PROFILE_SIZE (3 * MIB)

/* The tangent of one degree. */
#define ANGLE_TOLERANCE 0.0175

struct side_data properties_of_track(const AVStream *stream, enum AVPacketSideDataType type)
{
    for (int i = 0; i < TRACK_SIDE_DATA_COUNT(stream); i++) {
        const AVPacketSideData *each = &TRACK_SIDE_DATA(stream)[i];

        if (each->type == type)
            return (struct side_data){each->data, each->size};
    }
    return (struct side_data){0};
}

int properties_add_to_track(AVStream *stream, enum AVPacketSideDataType type, const void *value,
                            size_t size)
{
#if !FFMPEG_HAS_CODED_SIDE_DATA
    uint8_t *data = ffmpeg.av_stream_new_side_data(stream, type, size);
#else
    AVPacketSideData *side = ffmpeg.av_packet_side_data_new(
        &stream->codecpar->coded_side_data, &stream->codecpar->nb_coded_side_data, type, size, 0);
    uint8_t *data = side ? side->data : NULL;
#endif

    if (!data)
        return fail_memory();
    memcpy(data, value, size);
    return 0;
}

static struct side_data find_side_data(const AVFrame *frame, enum AVFrameSideDataType frame_type,
                                       const AVStream *stream, enum AVPacketSideDataType track_type)
{
    const AVFrameSideData *own = ffmpeg.av_frame_get_side_data(frame, frame_type);

    return own ? (struct side_data){own->data, own->size} : properties_of_track(stream, track_type);
}

static int apply_crop(AVFrame *frame, const AVStream *stream)
{
#if FFMPEG_HAS_FRAME_CROPPING
    struct side_data crop = properties_of_track(stream, AV_PKT_DATA_FRAME_CROPPING);
    uint32_t margins[4];

    if (crop.size < sizeof margins)
        return 0;
    memcpy(margins, crop.data, sizeof margins);
    frame->crop_top = margins[0];
    frame->crop_bottom = margins[1];
    frame->crop_left = margins[2];
    frame->crop_right = margins[3];
    return ffmpeg_check(ffmpeg.av_frame_apply_cropping(frame, AV_FRAME_CROP_UNALIGNED),
                        "cannot crop as the file says");
#else
    (void)frame;
    (void)stream;
    return 0;
#endif
}

int properties_complete(AVFrame *frame, const AVStream *stream)
{
    const AVCodecParameters *track = stream->codecpar;

    if (frame->colorspace == AVCOL_SPC_UNSPECIFIED)
        frame->colorspace = track->color_space;
    if (frame->color_primaries == AVCOL_PRI_UNSPECIFIED)
        frame->color_primaries = track->color_primaries;
    if (frame->color_trc == AVCOL_TRC_UNSPECIFIED)
        frame->color_trc = track->color_trc;
    if (frame->chroma_location == AVCHROMA_LOC_UNSPECIFIED)
        frame->chroma_location = track->chroma_location;
    if (frame->color_range == AVCOL_RANGE_UNSPECIFIED)
        frame->color_range = track->color_range;
    if (strncmp(ffmpeg.av_get_pix_fmt_name(frame->format), "yuvj", 4) == 0)
        frame->color_range = AVCOL_RANGE_JPEG;
    return apply_crop(frame, stream);
}

struct orientation properties_orientation(const AVFrame *frame, const AVStream *stream,
                                          bool *is_exact)
{
    struct side_data found =
        find_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX, stream, AV_PKT_DATA_DISPLAYMATRIX);
    int32_t matrix[3][3] = {{1, 0}, {0, 1}};

    if (found.size >= sizeof matrix)
        memcpy(matrix, found.data, sizeof matrix);

    /* The point (x,y) is shown at x * matrix[0] + y * matrix[1]. */
    double straight = fabs((double)matrix[0][0]);
    double across = fabs((double)matrix[0][1]);
    bool transposes = across > straight;
    *is_exact = fmin(straight, across) <= ANGLE_TOLERANCE * fmax(straight, across);
    return (struct orientation){matrix[0][transposes] < 0, matrix[1][!transposes] < 0, transposes};
}

static double real_of(AVRational ratio)
{
    return ratio.den != 0 ? av_q2d(ratio) : 0;
}

static int tag_mastering(struct side_data found, struct tags *tags)
{
    const AVMasteringDisplayMetadata *display = found.data;
    double values[10] = {0};

    if (found.size < sizeof *display || !(display->has_primaries || display->has_luminance))
        return 0;
    for (size_t axis = 0; axis < 2 && display->has_primaries; axis++) {
        for (size_t color = 0; color < 3; color++)
            values[2 * color + axis] = real_of(display->display_primaries[color][axis]);
        values[6 + axis] = real_of(display->white_point[axis]);
    }
    if (display->has_luminance) {
        values[8] = real_of(display->min_luminance);
        values[9] = real_of(display->max_luminance);
    }
    return tags_set(tags, "mastering-display", TAG_REALS, values, sizeof values);
}

static int tag_light(struct side_data found, struct tags *tags)
{
    const AVContentLightMetadata *light = found.data;

    if (found.size < sizeof *light)
        return 0;

    const int64_t values[] = {light->MaxCLL, light->MaxFALL};
    return tags_set(tags, "content-light", TAG_INTEGERS, values, sizeof values);
}

int properties_update_lasting(const AVFrame *frame, const AVStream *stream, struct tags *tags)
{
    struct side_data profile =
        find_side_data(frame, AV_FRAME_DATA_ICC_PROFILE, stream, AV_PKT_DATA_ICC_PROFILE);
    struct side_data display = find_side_data(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA,
                                              stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
    struct side_data light = find_side_data(frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, stream,
                                            AV_PKT_DATA_CONTENT_LIGHT_LEVEL);

    if (profile.size > MAX_PROFILE_SIZE)
        return fail("found an ICC profile of %zu bytes, expected at most %zu MiB", profile.size,
                    MAX_PROFILE_SIZE / MIB);
    if (profile.size > 0 && tags_set(tags, "icc", TAG_BYTES, profile.data, profile.size) < 0)
        return -1;
    return tag_mastering(display, tags) < 0 ? -1 : tag_light(light, tags);
}

static int tag_name(struct tags *tags, const char *key, const char *name)
{
    bool is_stated = name && strcmp(name, "unknown") != 0 && strcmp(name, "reserved") != 0;

    return is_stated ? tags_set_text(tags, key, name) : 0;
}

static const char *field_order(const AVFrame *frame, const AVCodecParameters *track,
                               struct orientation orientation)
{
    /* These say of each frame whether it is interlaced, and the track has only the first one's. */
    bool is_by_frame =
        track->codec_id == AV_CODEC_ID_H264 || track->codec_id == AV_CODEC_ID_MPEG2VIDEO;
    bool is_top_first = IS_TOP_FIRST(frame);

    if (!IS_INTERLACED(frame)) {
        if (is_by_frame || track->field_order <= AV_FIELD_PROGRESSIVE)
            return NULL;
        is_top_first = track->field_order == AV_FIELD_TT || track->field_order == AV_FIELD_TB;
    }
    if (orientation.transposes)
        return NULL;
    if (orientation.from_bottom && frame->height % 2 == 0)
        is_top_first = !is_top_first;
    return is_top_first ? "top" : "bottom";
}

int properties_tag(const AVFrame *frame, const AVStream *stream, struct orientation orientation,
                   struct tags *tags)
{
    const int64_t undone[] = {orientation.from_right, orientation.from_bottom,
                              orientation.transposes, 1};

    if ((undone[0] || undone[1] || undone[2]) &&
        tags_set(tags, "orientation", TAG_INTEGERS, undone, sizeof undone) < 0)
        return -1;
    if (tag_name(tags, "primaries", ffmpeg.av_color_primaries_name(frame->color_primaries)) < 0 ||
        tag_name(tags, "transfer", ffmpeg.av_color_transfer_name(frame->color_trc)) < 0)
        return -1;
    return tag_name(tags, "field-order", field_order(frame, stream->codecpar, orientation));
}
