/* Decodes sound of any kind, places each sample by its time, and encodes the result. */
#ifndef FORMAT_FFMPEG_TRANSCODER_H
#define FORMAT_FFMPEG_TRANSCODER_H

#include "base/buffer.h"
#include "format/ffmpeg/ffmpeg_encoding.h"

/* Where the sound of one source lies in the output, in seconds. */
struct sound_span {
    double offset; /* is added to the times of its packets */
    double start;  /* what is outside these two is not played */
    double end;
};

struct transcoder_settings {
    const AVCodec *codec; /* it takes floats */
    const AVFormatContext *container;
    int sample_rate; /* these two are changed to what the codec has */
    int channels;
    double start;

    /* Gets packets whose times count samples. */
    packet_taker *take;
    void *context;
};

/* All zero is not open. Callers may read `encoder`. It must not move once it is open. */
struct transcoder {
    AVCodecContext *encoder;

    struct transcoder_settings settings;
    struct ffmpeg_log log;
    AVCodecContext *decoder;
    bool is_continuing; /* the decoder has given samples that were played */
    AVFrame *frame;
    struct SwrContext *resampler;
    int input_format; /* of the resampler */
    int input_rate;
    int input_channels;
    struct buffer resampled; /* both hold interleaved floats */
    struct buffer pending;
    int64_t position; /* of the first sample that is pending */
};

MUST_CHECK int transcoder_open(struct transcoder *transcoder,
                               const struct transcoder_settings *settings);

/* Prepares for the packets of another source. Sets *can_decode to whether there is a decoder that
 * accepts those parameters. */
MUST_CHECK int transcoder_change_source(struct transcoder *transcoder,
                                        const AVCodecParameters *parameters, AVRational time_base,
                                        bool *can_decode);

/* Sets *is_damaged if the packet cannot be decoded. Its time is then left silent. */
MUST_CHECK int transcoder_put(struct transcoder *transcoder, const AVPacket *packet,
                              struct sound_span span, bool *is_damaged);

/* Adds silence, unless the sound nearly reaches that time. */
MUST_CHECK int transcoder_fill_until(struct transcoder *transcoder, double time);

MUST_CHECK int transcoder_finish(struct transcoder *transcoder);
void transcoder_free(struct transcoder *transcoder);

#endif
