/* The pixels of decoded frames as the payloads of records: upright, in a pixel format of tsr(5),
 * and all like those of the first frame. */
#ifndef FORMAT_FFMPEG_PIXELS_H
#define FORMAT_FFMPEG_PIXELS_H

#include "format/ffmpeg/ffmpeg_api.h"
#include "stream/image.h"
#include "stream/piece.h"

/* Which of the stored axes run backwards, and whether they are then swapped. */
struct orientation {
    bool from_right;
    bool from_bottom;
    bool transposes;
};

/* All zero is ready for pixel_reader_configure. Callers may read the first three fields. */
struct pixel_reader {
    struct image stored; /* the layout of every frame before it is turned */
    enum AVPixelFormat format;
    struct orientation orientation;
    bool ignores_chroma; /* as in struct read_options */

    enum AVColorSpace first_matrix;
    enum AVColorRange first_range;
    struct SwsContext *scaler;
    struct scaler_input {
        int width;
        int height;
        enum AVPixelFormat format;
        enum AVColorSpace matrix;
        enum AVColorRange range;
    } scaler_input;
    AVFrame *converted;

    const AVFrame *frame; /* that is being read */
    unsigned plane;
    size_t row;
    struct buffer band;
};

/* FFmpeg's name for the layout of an image. BGR is taken for RGB. */
enum AVPixelFormat pixel_format_of(const struct image *image);

/* Chooses the layout that loses least of the first frame. */
MUST_CHECK int pixel_reader_configure(struct pixel_reader *reader, const AVFrame *first,
                                      struct orientation orientation);

/* Whether a frame has another pixel format than the one that the layout was chosen for. */
bool pixel_reader_changes_format(const struct pixel_reader *reader, const AVFrame *frame);

/* Starts on a frame, which must last until it has been read, and describes what is read. */
MUST_CHECK int pixel_reader_begin(struct pixel_reader *reader, const AVFrame *frame,
                                  struct image *image);

/* As the `piece` of a source. Where it can, this points into the frame. */
MUST_CHECK int pixel_reader_piece(struct pixel_reader *reader, struct piece *piece);

void pixel_reader_free(struct pixel_reader *reader);

#endif
