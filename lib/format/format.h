/* File formats: each is one `struct format`, and one row of the table in format.c. */
#ifndef FORMAT_FORMAT_H
#define FORMAT_FORMAT_H

#include "format/image/background.h"
#include "format/table/csv_options.h"
#include "stream/output.h"
#include "stream/sink.h"

/* All zero is the default. Options outlive the readers and writers that are given them. */
struct read_options {
    const char *raw;     /* DTYPE:SHAPE: the input has no header, and is not sniffed */
    const char *from;    /* the extension of an input that has none: see array/by_name.h */
    const char *columns; /* the columns to take from CSV */
    const char *wanted;  /* the NAME of FILE:NAME: other tensors will be skipped unread */
    const char *images;  /* the folder of the images that a metadata.json lists */
    struct table_options table;
    enum dtype table_dtype; /* if i64 or u64, a table is read exactly as that; else as f64 */
    unsigned accepted;      /* a set of enum content, besides plain records */
    bool skip_bad;
    bool ignores_sound; /* it could not reach the output, so a video's sound is left out */
    bool
        ignores_chroma; /* a video's planes of chroma may come as zeros, which saves copying them */
    bool images_only;   /* the file is one of a folder or a batch of images */
    bool in_image_list; /* the file is named by a metadata.json */
    unsigned threads;
    const struct folder_options *folders; /* which files to read: see io/folder_options.h */
    const struct frame_selection *frames; /* lets video seek: see video/frame_selection.h */
    const struct shrink_request *shrink;  /* lets JPEG be decoded smaller: see image/shrink.h */
    struct row_labels *labels;            /* if set, is given tokens: see stream/row_labels.h */
    struct deferral *deferral;            /* leaves decoding for later: see deferral.h */
    _Atomic uint64_t *meter;              /* if set, counts the bytes read */
};

/* In lowest terms, and positive; or both 0 for one that is not known. */
struct ratio {
    int32_t numerator;
    int32_t denominator;
};

struct write_options {
    unsigned threads;
    struct ratio rate; /* of video, in frames a second, whatever the tags say */
    unsigned quality;  /* of JPEG, 1 to 100 */
    bool small;        /* spend time to make stills smaller */
    const char *codec; /* the name of one of ffmpeg's encoders */
    bool has_crf;
    double crf;        /* that encoder's constant rate factor */
    const char *audio; /* a file whose sound replaces the video's own, or "none" */
    struct background background;
    bool update; /* a source whose output is newer is skipped */
};

/* Which of those options a writer uses. */
enum {
    SETTING_RATE = 1,
    SETTING_QUALITY = 2,
    SETTING_SMALL = 4,
    SETTING_ENCODER = 8,
    SETTING_AUDIO = 16,
};

enum sniff {
    SNIFF_NO,
    SNIFF_MORE, /* so far it fits, but more bytes are needed */
    SNIFF_YES,
};

struct format;

/* How a format is written: the methods and the size of its sink. */
struct writer_ops {
    struct sink_ops sink;
    size_t size;

    /* If set, prepares the new sink, which is all zero. If it fails, the sink is released. */
    int (*open)(struct sink *sink, const struct format *format,
                const struct write_options *options);

    /* If set, makes the sink instead, for a format that uses a writer from elsewhere. */
    struct sink *(*create)(struct output *output, const struct write_options *options);
};

struct format {
    const char *name;
    const char *extensions[8]; /* in lower case */
    bool is_text;              /* may go to a terminal */
    bool can_append;           /* other programs read two outputs in one file as one */
    bool is_video;             /* a file is the frames of one camera */
    bool picks_tensors; /* the reader gives only what FILE:NAME wants, and fails without it */
    unsigned settings;
    const char *missing_library; /* if set, the format is detected but refused */

    /* Tests the first bytes, of which there is at least one. NULL if the format has no
     * signature. */
    enum sniff (*sniff)(const unsigned char *head, size_t size);

    /* Owns `input`, even on failure. NULL if the format cannot be read. */
    struct source *(*reader)(struct input *input, const struct read_options *options);

    const struct writer_ops *writer; /* NULL if the format cannot be written */

    /* For a format of stills whose codec has no `decode`: see image/pages.h. Borrows `input`. */
    struct pages *(*open_pages)(struct input *input, const struct read_options *options);
    bool reads_by_seeking; /* so a pipe is first copied to a temporary file */

    /* If set, whether the writer does more with a record than the codec's `encode` could. */
    bool (*needs_writer)(const struct record *record);

    /* For a format of stills that also holds pages or an animation: takes several records. */
    const struct writer_ops *sequence_writer;

    /* For formats that share a writer. */
    const struct codec *codec; /* of stills: see image/bitmap.h */
    const struct muxer *muxer; /* of what ffmpeg writes */
};

extern const struct format format_tsr;
extern const struct format format_npy;
extern const struct format format_safetensors;
extern const struct format format_safetensors_index;
extern const struct format format_npz;
extern const struct format format_hdf5;
extern const struct format format_vecs; /* these three are detected by array/by_name.h */
extern const struct format format_fbin;
extern const struct format format_word_vectors;
extern const struct format format_csv;
extern const struct format format_tsv;
extern const struct format format_png;
extern const struct format format_jpeg;
extern const struct format format_pnm;
extern const struct format format_pam;
extern const struct format format_bmp;
extern const struct format format_tiff;
extern const struct format format_webp;
extern const struct format format_heic;
extern const struct format format_avif;
extern const struct format format_jxl;
extern const struct format format_still_gif;
extern const struct format format_y4m;
extern const struct format format_video; /* all that ffmpeg reads */
extern const struct format format_mp4;
extern const struct format format_mov;
extern const struct format format_mkv;
extern const struct format format_webm;
extern const struct format format_avi;
extern const struct format format_gif; /* animated; the table has format_still_gif, which uses it */
extern const struct format format_ply;
extern const struct format format_nrrd;
extern const struct format format_voxelbin;
extern const struct format format_raw;
extern const struct format format_metadata; /* read by io/image_list.h */

/* A format that can be written, by its name or an extension, in either case; or NULL. */
const struct format *format_named(const char *name);

/* The names of those formats, for messages. */
struct phrase format_names(void);

/* Makes a sink with one of the format's writers. It borrows `output`, and need not flush it. */
MUST_CHECK struct sink *writer_new(const struct writer_ops *ops, const struct format *format,
                                   struct output *output, const struct write_options *options);

/* Whether the extension is that of a format of stills. Such a file may still hold several pages, or
 * an animation. */
bool path_suggests_still(const char *path);

/* Detects the format by content, and consumes nothing. Input without a signature is CSV, or an
 * error if its name has an image's extension. */
MUST_CHECK int format_detect(struct input *input, const struct format **format);

/* The same without that error, for what follows an image. */
MUST_CHECK int format_detect_content(struct input *input, const struct format **format);

/* The same, but *format is NULL for all that is not a still image. */
MUST_CHECK int format_detect_still(struct input *input, const struct format **format);

/* Fails if the format needs a library that this build lacks. */
MUST_CHECK int format_require_built(const struct format *format);

/* For `sniff`, in a format that begins with fixed bytes. */
enum sniff format_sniff_magic(const unsigned char *head, size_t size, const char *magic,
                              size_t magic_size);

#endif
