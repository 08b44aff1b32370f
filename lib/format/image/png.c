/* PNG, by libpng's classic interface, which gives the stored values and applies no gamma. */
#include "format/image/still.h"

#define MAGIC "\x89PNG\r\n\x1a\n"

#ifdef HAVE_LIBPNG

#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "format/image/png_metadata.h"
#include "kernels/array/convert.h"
#include "kernels/image/paeth.h"

/* Deflate compresses at most 1032 to 1, and a pixel may be one bit. */
#define MOST_PIXELS_PER_BYTE ((uint64_t)1032 * 8)

/* libdeflate's fastest level that compresses. */
#define FAST_LEVEL 1

/* The format limits a chunk to 2 GiB, and some readers hold a whole chunk in memory. */
#define IDAT_SIZE MIB

/* zlib's levels above this take several times as long on photos, and gain a few percent. */
#define SMALL_LEVEL 7

static void on_error(png_structp png, png_const_charp message)
{
    error_set(ERROR_DATA, "%s: %s", (const char *)png_get_error_ptr(png), message);
    png_longjmp(png, 1);
}

/* These are about chunks that libpng passes over, as viewers do. */
static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

/* When an allocation fails, libpng silently drops the orientation or reports a damaged file. */
static png_voidp allocate_noting_failure(png_structp png, png_alloc_size_t size)
{
    bool *out_of_memory = png_get_mem_ptr(png);
    void *memory = malloc(size);

    *out_of_memory |= !memory;
    return memory;
}

static void read_bytes(png_structp png, png_bytep data, size_t size)
{
    if (input_read(png_get_io_ptr(png), data, size) < 0)
        png_longjmp(png, 1);
}

/* Returns 1 to skip the chunk, and 0 to make libpng reject it. */
static int on_other_chunk(png_structp png, png_unknown_chunkp chunk)
{
    const struct input *input = png_get_io_ptr(png);

    if (memcmp(chunk->name, "acTL", 4) == 0)
        warning("%s: found an animated PNG, of which only the first image is read", input->name);
    if (png_metadata_keep(png_get_user_chunk_ptr(png), (const char *)chunk->name, chunk->data,
                          chunk->size) < 0)
        png_longjmp(png, 1);
    return chunk->name[0] >= 'a';
}

static void set_up_reading(png_structp png, struct input *input, struct png_metadata *metadata)
{
    png_set_read_fn(png, input, read_bytes);
    png_set_user_limits(png, IMAGE_MAX_SIDE, IMAGE_MAX_SIDE);
    /* Text is not decompressed, and libpng does not reconcile the chunks on colour: it would drop a
     * profile that viewers accept. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_read_user_chunk_fn(png, metadata, on_other_chunk);
    /* The chunks' CRCs cover the same bytes. */
    png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
}

static int read_image(png_structp png, png_infop info, struct bitmap *bitmap)
{
    png_read_info(png, info);

    unsigned type = png_get_color_type(png, info);
    bool has_alpha = (type & PNG_COLOR_MASK_ALPHA) || png_get_valid(png, info, PNG_INFO_tRNS);
    size_t height = png_get_image_height(png, info);
    if (bitmap_prepare(bitmap, png_get_io_ptr(png), png_get_image_width(png, info), height,
                       (type & PNG_COLOR_MASK_COLOR ? 3U : 1U) + has_alpha,
                       png_get_bit_depth(png, info) == 16 ? DTYPE_U16 : DTYPE_U8,
                       MOST_PIXELS_PER_BYTE) < 0)
        return -1;

    size_t row_size = bitmap->pixels.size / height;
    png_set_expand(png);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != row_size)
        png_error(png, "its transparency does not fit its pixels");
    while (passes-- > 0) {
        for (size_t y = 0; y < height; y++)
            png_read_row(png, bitmap->pixels.data + y * row_size, NULL);
    }
    png_read_end(png, info);
    return 0;
}

static int read_file(struct input *input, struct bitmap *bitmap, struct png_metadata *metadata)
{
    static char context[] = "found a damaged PNG";
    bool out_of_memory = false;
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, context, on_error, on_warning,
                                               &out_of_memory, allocate_noting_failure, NULL);
    png_infop info = png_create_info_struct(png);
    volatile int status = -1;

    if (!info) {
        error_set_memory();
    } else if (setjmp(png_jmpbuf(png)) == 0) {
        set_up_reading(png, input, metadata);
        status = read_image(png, info, bitmap);
    }
    png_destroy_read_struct(&png, &info, NULL);
    return out_of_memory ? fail_memory() : status;
}

static int decode(struct input *input, const struct read_options *options, struct bitmap *bitmap)
{
    struct png_metadata metadata = {0};
    int status = read_file(input, bitmap, &metadata) < 0
                     ? -1
                     : png_metadata_apply(&metadata, bitmap, input->name);

    (void)options;
    png_metadata_free(&metadata);
    return status;
}

static void write_bytes(png_structp png, png_bytep data, size_t size)
{
    if (output_write(png_get_io_ptr(png), data, size) < 0)
        png_longjmp(png, 1);
}

static void do_not_flush(png_structp png)
{
    (void)png;
}

static void write_chunk(void *png, const char *name, const unsigned char *data, size_t size)
{
    png_write_chunk(png, (png_const_bytep)name, data, size);
}

/* Each row becomes its filter's number and the filtered bytes. `zeros` is the row above the top. */
static void filter_rows(unsigned char *to, const struct bitmap *bitmap, size_t row_size,
                        const unsigned char *zeros)
{
    for (size_t y = 0; y < bitmap->image.height; y++, to += row_size + 1) {
        const unsigned char *row = bitmap->pixels.data + y * row_size;

        to[0] = PNG_FILTER_VALUE_PAETH;
        paeth_filter(to + 1, row, y > 0 ? row - row_size : zeros, row_size,
                     bitmap_pixel_size(bitmap));
    }
}

/* Compresses with libdeflate instead of libpng's zlib, and so writes the chunks itself. */
static int write_fast(png_structp png, struct bitmap *bitmap, size_t row_size)
{
    size_t filtered_size = bitmap->pixels.size + bitmap->image.height;
    size_t bound = libdeflate_zlib_compress_bound(NULL, filtered_size);

    if (buffer_prepare(&bitmap->scratch, filtered_size + bound, 1) < 0)
        return -1;

    unsigned char *filtered = bitmap->scratch.data;
    unsigned char *compressed = filtered + filtered_size;
    filter_rows(filtered, bitmap, row_size, memset(compressed, 0, row_size));

    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FAST_LEVEL);
    if (!compressor)
        return fail_memory();

    size_t size = libdeflate_zlib_compress(compressor, filtered, filtered_size, compressed, bound);
    libdeflate_free_compressor(compressor);
    for (size_t at = 0; at < size; at += IDAT_SIZE)
        write_chunk(png, "IDAT", compressed + at, size_min(size - at, IDAT_SIZE));
    write_chunk(png, "IEND", NULL, 0);
    return 0;
}

static int write_image(png_structp png, png_infop info, struct bitmap *bitmap, bool small)
{
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    const struct image *image = &bitmap->image;
    size_t row_size = bitmap->pixels.size / image->height;

    if (image->dtype == DTYPE_U16)
        swap_bytes(bitmap->pixels.data, bitmap->pixels.size / 2, 2);
    png_set_user_limits(png, IMAGE_MAX_SIDE, IMAGE_MAX_SIDE);
    png_set_IHDR(png, info, (png_uint_32)image->width, (png_uint_32)image->height,
                 image->dtype == DTYPE_U16 ? 16 : 8, types[image->pixfmt->channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    if (png_metadata_write(bitmap, write_chunk, png) < 0)
        return -1;
    if (!small)
        return write_fast(png, bitmap, row_size);

    png_set_compression_level(png, SMALL_LEVEL);
    for (size_t y = 0; y < image->height; y++)
        png_write_row(png, bitmap->pixels.data + y * row_size);
    png_write_end(png, NULL);
    return 0;
}

static int encode(struct bitmap *bitmap, const struct write_options *options, struct output *output)
{
    static char context[] = "cannot write a PNG";
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, context, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    volatile int status = -1;

    if (!info) {
        error_set_memory();
    } else if (setjmp(png_jmpbuf(png)) == 0) {
        png_set_write_fn(png, output, write_bytes, do_not_flush);
        status = write_image(png, info, bitmap, options->small);
    }
    png_destroy_write_struct(&png, &info);
    return status;
}

static const struct codec codec = {
    .holds_alpha = true,
    .holds_u16 = true,
    .holds_icc = true,
    .holds_cicp = true,
    .allows_trailer = true,
    .decode = decode,
    .encode = encode,
};

#endif

static enum sniff sniff(const unsigned char *head, size_t size)
{
    return format_sniff_magic(head, size, MAGIC, sizeof MAGIC - 1);
}

const struct format format_png = {
    .name = "png",
    .settings = SETTING_SMALL,
    .sniff = sniff,
    .reader = still_reader,
    .writer = &still_writer,
#ifdef HAVE_LIBPNG
    .codec = &codec,
#else
    .missing_library = "libpng",
#endif
};
