#include "format/ffmpeg/ffmpeg_sound.h"

#include <stdlib.h>
#include <string.h>

/* The integers of the tag `packet-coding`. */
enum {
    CODING_CHANNEL_MASK,
    CODING_BIT_RATE,
    CODING_BLOCK_SIZE,
    CODING_BLOCK_SAMPLES,
    CODING_CODED_BITS,
    CODING_RAW_BITS,
    CODING_PRIMING,
    CODING_SEEK_PREROLL,
    CODING_FIELDS,
};

static int set_pair(struct tags *tags, const char *key, int64_t first, int64_t second)
{
    const int64_t pair[] = {first, second};

    return tags_set(tags, key, TAG_INTEGERS, pair, sizeof pair);
}

static int describe_stream(const AVStream *stream, struct tags *tags)
{
    const AVCodecParameters *codec = stream->codecpar;
    const AVChannelLayout *layout = &codec->ch_layout;
    const AVDictionaryEntry *language = ffmpeg.av_dict_get(stream->metadata, "language", NULL, 0);
    const int64_t coding[CODING_FIELDS] = {
        [CODING_CHANNEL_MASK] =
            layout->order == AV_CHANNEL_ORDER_NATIVE ? (int64_t)layout->u.mask : 0,
        [CODING_BIT_RATE] = codec->bit_rate,
        [CODING_BLOCK_SIZE] = codec->block_align,
        [CODING_BLOCK_SAMPLES] = codec->frame_size,
        [CODING_CODED_BITS] = codec->bits_per_coded_sample,
        [CODING_RAW_BITS] = codec->bits_per_raw_sample,
        [CODING_PRIMING] = codec->initial_padding,
        [CODING_SEEK_PREROLL] = codec->seek_preroll,
    };

    if (tags_set_text(tags, "encoded-as", ffmpeg.avcodec_get_name(codec->codec_id)) < 0 ||
        tags_set_integer(tags, "packet-track", stream->index) < 0 ||
        set_pair(tags, "packet-timebase", stream->time_base.num, stream->time_base.den) < 0 ||
        set_pair(tags, "packet-sampling", codec->sample_rate, layout->nb_channels) < 0 ||
        tags_set(tags, "packet-coding", TAG_INTEGERS, coding, sizeof coding) < 0)
        return -1;
    if (language && strcmp(language->value, "und") != 0 &&
        tags_set_text(tags, "packet-language", language->value) < 0)
        return -1;
    if (codec->extradata_size <= 0)
        return 0;
    return tags_set(tags, "packet-setup", TAG_BYTES, codec->extradata,
                    (size_t)codec->extradata_size);
}

/* A broadcast may list a track and send nothing for it. */
static bool is_sound(const AVStream *stream)
{
    const AVCodecParameters *codec = stream->codecpar;

    return codec->codec_type == AVMEDIA_TYPE_AUDIO && codec->sample_rate > 0 &&
           codec->ch_layout.nb_channels > 0 && stream->time_base.num > 0 &&
           stream->time_base.den > 0;
}

int sound_add_streams(struct sound *sound, struct demuxer *demuxer)
{
    int status = 0;

    for (unsigned i = 0; status == 0 && i < demuxer->format->nb_streams; i++) {
        AVStream *stream = demuxer->format->streams[i];
        struct tags tags = {0};

        if (!is_sound(stream))
            continue;
        stream->discard = AVDISCARD_DEFAULT;
        if (describe_stream(stream, &tags) < 0 || sound_find_track(sound, &tags) < 0)
            status = -1;
        tags_free(&tags);
    }
    return status;
}

/* Some containers tell of padding after the last sample apart from the packet's duration. */
static int64_t played_duration(const struct sound_track *track, const AVPacket *packet)
{
    size_t size;
    const uint8_t *skip = ffmpeg.av_packet_get_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES, &size);
    int64_t sampling[2];
    uint32_t padding = 0;

    if (skip && size >= 2 * sizeof padding)
        memcpy(&padding, skip + sizeof padding, sizeof padding);
    if (padding == 0 || !tags_integers(&track->tags, "packet-sampling", sampling, 2))
        return packet->duration;

    /* Others have shortened the packet already, and then it is shorter than the one before. */
    int64_t whole =
        track->last_duration > packet->duration ? track->last_duration : packet->duration;
    int64_t played =
        whole - ffmpeg.av_rescale(padding, track->timebase[1], sampling[0] * track->timebase[0]);
    return played > 0 && played < packet->duration ? played : packet->duration;
}

int sound_add_demuxed(struct sound *sound, const AVPacket *packet)
{
    for (size_t i = 0; i < sound->count; i++) {
        struct sound_track *track = &sound->tracks[i];
        int64_t number = -1;

        tags_integers(&track->tags, "packet-track", &number, 1);
        if (number != packet->stream_index)
            continue;

        struct sound_packet entry = {
            .size = packet->size,
            .pts = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts,
            .dts = packet->dts,
            .duration = played_duration(track, packet),
            .flags = (packet->flags & AV_PKT_FLAG_KEY ? SOUND_KEY : 0) |
                     (packet->flags & AV_PKT_FLAG_DISCARD ? SOUND_DISCARD : 0),
        };
        return sound_add_packet(track, entry, packet->data);
    }
    return 0;
}

static bool all_within(const int64_t *values, size_t count, int64_t least)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i] < least || values[i] > INT_MAX)
            return false;
    }
    return true;
}

int codec_copy_setup(const struct tags *tags, AVCodecParameters *parameters)
{
    struct tag setup;

    if (!tags_find(tags, "packet-setup", &setup) || setup.size == 0)
        return 0;
    parameters->extradata = ffmpeg.av_mallocz(setup.size + AV_INPUT_BUFFER_PADDING_SIZE);
    if (!parameters->extradata)
        return fail_memory();
    memcpy(parameters->extradata, setup.value, setup.size);
    parameters->extradata_size = (int)setup.size;
    return 0;
}

int sound_track_parameters(const struct sound_track *track, AVCodecParameters *parameters,
                           AVRational *time_base)
{
    const AVCodecDescriptor *codec =
        ffmpeg.avcodec_descriptor_get_by_name(tags_text(&track->tags, "encoded-as"));
    int64_t sampling[2] = {0};
    int64_t coding[CODING_FIELDS] = {0};

    tags_integers(&track->tags, "packet-sampling", sampling, COUNT_OF(sampling));
    tags_integers(&track->tags, "packet-coding", coding, COUNT_OF(coding));
    if (!all_within(sampling, COUNT_OF(sampling), 1) ||
        !all_within(track->timebase, COUNT_OF(track->timebase), 1) ||
        !all_within(coding + CODING_BIT_RATE, CODING_FIELDS - CODING_BIT_RATE, 0))
        return fail("found a sound track with an impossible rate, time base or coding");

    uint64_t mask = (uint64_t)coding[CODING_CHANNEL_MASK];
    bool has_mask = __builtin_popcountll(mask) == sampling[1];
    *time_base = (AVRational){(int)track->timebase[0], (int)track->timebase[1]};
    parameters->codec_type = AVMEDIA_TYPE_AUDIO;
    parameters->codec_id =
        codec && codec->type == AVMEDIA_TYPE_AUDIO ? codec->id : AV_CODEC_ID_NONE;
    parameters->sample_rate = (int)sampling[0];
    parameters->ch_layout = (AVChannelLayout){
        .order = has_mask ? AV_CHANNEL_ORDER_NATIVE : AV_CHANNEL_ORDER_UNSPEC,
        .nb_channels = (int)sampling[1],
        .u.mask = has_mask ? mask : 0,
    };
    parameters->bit_rate = coding[CODING_BIT_RATE];
    parameters->block_align = (int)coding[CODING_BLOCK_SIZE];
    parameters->frame_size = (int)coding[CODING_BLOCK_SAMPLES];
    parameters->bits_per_coded_sample = (int)coding[CODING_CODED_BITS];
    parameters->bits_per_raw_sample = (int)coding[CODING_RAW_BITS];
    parameters->initial_padding = (int)coding[CODING_PRIMING];
    parameters->seek_preroll = (int)coding[CODING_SEEK_PREROLL];
    return codec_copy_setup(&track->tags, parameters);
}

static int open_tracks(struct sound_file *file, const char *path)
{
    file->input = input_open(path);
    file->demuxer = file->input ? demuxer_open_sound(file->input) : NULL;
    if (!file->demuxer || sound_add_streams(&file->sound, file->demuxer) < 0)
        return -1;
    if (file->sound.count == 0)
        return fail("found no sound in it");
    file->packet = ffmpeg.av_packet_alloc();
    return file->packet ? 0 : fail_memory();
}

struct sound_file *sound_file_open(const char *path)
{
    struct sound_file *file = allocate(1, sizeof *file);

    if (!file || open_tracks(file, path) == 0)
        return file;
    error_locate("%s", path);
    sound_file_close(file);
    return NULL;
}

int sound_file_read(struct sound_file *file)
{
    int status = demuxer_read(file->demuxer, file->packet);

    if (status > 0 && sound_add_demuxed(&file->sound, file->packet) < 0)
        status = -1;
    ffmpeg.av_packet_unref(file->packet);
    return status < 0 ? fail_at("%s", file->input->name) : status;
}

void sound_file_close(struct sound_file *file)
{
    if (!file)
        return;
    if (file->packet)
        ffmpeg.av_packet_free(&file->packet);
    demuxer_close(file->demuxer);
    input_close(file->input);
    sound_free(&file->sound);
    free(file);
}
