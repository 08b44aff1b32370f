/* The pages of a TIFF file. They come from libtiff itself and not through libvips, which refuses
 * samples of 64 bits, goes through all pages to reach each one, and drops pages that are cut off.
 */
#include <stdlib.h>
#include <string.h>

#include "format/image/decoded.h"
#include "format/tiff/tiff_page.h"

/* Bits of the subfile type. */
enum {
    REDUCED_COPY = 1,
    MASK = 4
};

#define CR2_MARK "CR\2\0"
#define CR2_MARK_OFFSET 8
#define TIFFFILE_MARK "\"truncated\": true"
#define IMAGEJ_PREFIX "ImageJ="
#define IMAGEJ_COUNT "\nimages="

struct reader {
    struct pages pages;
    struct tiff_file file;
    struct tiff_page page;
};

static bool is_auxiliary(const struct tiff_file *file)
{
    return tiff_long(file, TIFF_SUBFILE_TYPE, 0) & (REDUCED_COPY | MASK);
}

static bool has_subdirectories(const struct tiff_file *file)
{
    uint16_t count;
    const uint64_t *offsets;

    return libtiff.GetField(file->tiff, TIFF_SUBDIRECTORIES, &count, &offsets);
}

/* ImageJ, above 4 GiB, and tifffile can store a stack behind the directory of its first page. */
static bool has_unlisted_pages(const struct tiff_file *file)
{
    const char *text;

    if (!libtiff.LastDirectory(file->tiff) ||
        !libtiff.GetField(file->tiff, TIFF_DESCRIPTION, &text))
        return false;
    if (strncmp(text, IMAGEJ_PREFIX, strlen(IMAGEJ_PREFIX)) != 0)
        return strstr(text, TIFFFILE_MARK) != NULL;
    text = strstr(text, IMAGEJ_COUNT);
    return text && strtoul(text + strlen(IMAGEJ_COUNT), NULL, 10) > 1;
}

/* Refuses files whose pages are not what they hold. */
static int check_first_page(const struct tiff_file *file)
{
    unsigned char mark[sizeof CR2_MARK - 1] = "";

    input_seek(file->input, file->origin + CR2_MARK_OFFSET);
    if (input_read(file->input, mark, sizeof mark) < 0)
        return -1;
    if ((is_auxiliary(file) && has_subdirectories(file)) || !memcmp(mark, CR2_MARK, sizeof mark))
        return fail("found a camera's raw file, of which only the preview could be read: "
                    "develop it first");
    if (has_unlisted_pages(file))
        return fail("found a stack that lists only its first page: save it as BigTIFF");
    return 0;
}

/* A TIFF does not state its length, so it is taken to end with the last byte that it refers to. */
static void move_behind_file(struct tiff_file *file)
{
    uint64_t exif;

    if (has_subdirectories(file))
        file->extent = file->size;
    else if (libtiff.GetField(file->tiff, TIFF_EXIF_DIRECTORY, &exif))
        libtiff.ReadEXIFDirectory(file->tiff, exif);
    input_seek(file->input, file->origin + file->extent);
}

/* Passes over the thumbnails, masks and lower levels of a pyramid. */
static int find_next_page(struct reader *reader)
{
    struct tiff_file *file = &reader->file;

    reader->pages.has_more = false;
    while (!reader->pages.has_more && !libtiff.LastDirectory(file->tiff)) {
        if (tiff_file_check(file, libtiff.ReadDirectory(file->tiff)) < 0)
            return -1;
        reader->pages.has_more = !is_auxiliary(file);
        if (!reader->pages.has_more && tiff_claim_blocks(file) < 0)
            return -1;
    }
    if (!reader->pages.has_more)
        move_behind_file(file);
    return 0;
}

static int read_next(struct pages *pages, struct bitmap *bitmap)
{
    struct reader *reader = (struct reader *)pages;
    struct tiff_file *file = &reader->file;
    uint16_t orientation = tiff_short(file, TIFF_ORIENTATION, 1);
    float across = 0;
    float down = 0;

    libtiff.GetField(file->tiff, TIFF_RESOLUTION_X, &across);
    libtiff.GetField(file->tiff, TIFF_RESOLUTION_Y, &down);
    if (tiff_read_samples(&reader->page, bitmap) < 0 ||
        tiff_interpret_samples(&reader->page, bitmap) < 0 ||
        bitmap_set_upright(bitmap, orientation) < 0 ||
        decoded_set_density(bitmap, across, down, orientation) < 0)
        return -1;
    return find_next_page(reader);
}

static int count_pages(struct pages *pages, uint64_t *count)
{
    struct reader *reader = (struct reader *)pages;

    for (*count = 0; *count == 0 || pages->has_more; ++*count) {
        if (tiff_claim_blocks(&reader->file) < 0 || find_next_page(reader) < 0)
            return -1;
    }
    return 0;
}

static void free_reader(struct pages *pages)
{
    tiff_file_close(&((struct reader *)pages)->file);
    free(pages);
}

struct pages *tiff_open_pages(struct input *input, const struct read_options *options)
{
    static const struct pages_ops ops = {read_next, count_pages, free_reader};
    struct reader *reader = allocate(1, sizeof *reader);

    (void)options;
    if (!reader)
        return NULL;
    reader->pages.ops = &ops;
    reader->page.file = &reader->file;
    if (tiff_file_open(&reader->file, input) == 0 && check_first_page(&reader->file) == 0)
        return &reader->pages;
    free_reader(&reader->pages);
    return NULL;
}
