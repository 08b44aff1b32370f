#include "format/unsupported.h"

#include "format/signature.h"

#define IMAGE(name) "an image in " name ", which is not read: convert it to TIFF or PNG"
#define FILE_IN(name, advice) "a file in the " name " format, which is not read: " advice
#define ARRAYS(name) FILE_IN(name, "save its arrays as npy or safetensors")
#define TABLE(name) FILE_IN(name, "export it as CSV")
#define COMPRESSED(name, program) FILE_IN(name, "pipe it through " program)
#define GRID(name) FILE_IN(name, "keep grids as tsr")

/* CR3 would otherwise pass for video, of which FFmpeg decodes only the preview. No
 * pattern may match the start of a CSV table. */
static const struct signature kinds[] = {
    {PATTERN("\0\0??ftypcrx "), IMAGE("CR3")},
    {PATTERN("v/1\1"), IMAGE("OpenEXR")},
    {PATTERN("\x1f\x8b"), COMPRESSED("gzip", "zcat")},
    {PATTERN("\x28\xb5\x2f\xfd"), COMPRESSED("Zstandard", "zstdcat")},
    {PATTERN("\3757zXZ"), COMPRESSED("xz", "xzcat")},
    {PATTERN("BZh?1AY&SY"), COMPRESSED("bzip2", "bzcat")},
    {PATTERN("\x80\2"), ARRAYS("pickle")},
    {PATTERN("\x80\3"), ARRAYS("pickle")},
    {PATTERN("\x80\4"), ARRAYS("pickle")},
    {PATTERN("\x80\5"), ARRAYS("pickle")},
    {PATTERN("MATLAB ?.? MAT-file"), ARRAYS("MATLAB")},
    {PATTERN("GGUF?\0"), ARRAYS("GGUF")},
    {PATTERN("SIMPLE  =   "), ARRAYS("FITS")},
    {PATTERN("PAR1\x15"), TABLE("Parquet")},
    {PATTERN("ARROW1\0"), TABLE("Arrow")},
    {PATTERN("NRRD000?\n"), GRID("NRRD")},
    {PATTERN("ply\nformat binary"), GRID("PLY")},
};

static enum sniff sniff(const unsigned char *head, size_t size)
{
    const char *message;

    return signature_find(head, size, kinds, COUNT_OF(kinds), &message);
}

/* The bytes by which it was detected are still in the input's buffer. */
static struct source *refuse(struct input *input, const struct read_options *options)
{
    const unsigned char *head;
    size_t size;
    const char *message;

    (void)options;
    if (input_peek(input, 1, &head, &size) == 0) {
        if (signature_find(head, size, kinds, COUNT_OF(kinds), &message) == SNIFF_YES)
            error_set(ERROR_DATA, "found %s", message);
        else
            error_set(ERROR_DATA, "cut off after %zu bytes, expected more", size);
    }
    input_close(input);
    return NULL;
}

const struct format format_unsupported = {.name = "unsupported", .sniff = sniff, .reader = refuse};
