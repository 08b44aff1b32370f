#include "format/libjpeg/libjpeg_source.h"

#include <inttypes.h>

#include <jerror.h>

#include "format/jpeg/frame.h"

/* How far behind the last scan the end marker is looked for. */
#define LONGEST_SEARCH (16 * MIB)

enum {
    MARKER_SIZE = 2,
    /* These last bytes that libjpeg has read stay in the input: 8 that it may have read past the
     * end of a scan, and as many of the scan. */
    KEPT = 16
};

static struct libjpeg_source *source_of(j_decompress_ptr jpeg)
{
    return (struct libjpeg_source *)jpeg->src;
}

int libjpeg_fail_cut_off(const struct libjpeg_source *source)
{
    return fail("cut off after %" PRIu64 " bytes, expected the rest of a JPEG",
                source->input->position + source->exposed);
}

static void warn_of_extra_bytes(struct libjpeg_source *source, size_t count)
{
    if (source->warned || count <= JPEG_HARMLESS_EXTRA_BYTES)
        return;
    warning("%s: found %zu bytes too many in a JPEG, which may be damaged", source->input->name,
            count);
    source->warned = true;
}

/* libjpeg only warns of damage, and invents the missing pixels. Treats that as an error. */
static void on_message(j_common_ptr common, int level)
{
    j_decompress_ptr jpeg = (j_decompress_ptr)common;
    int code = jpeg->err->msg_code;

    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
        code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_ICC)
        return;
    if (code != JWRN_EXTRANEOUS_DATA)
        jpeg->err->error_exit(common);
    if (jpeg->input_scan_number > 0 && !source_of(jpeg)->ran_out)
        warn_of_extra_bytes(source_of(jpeg), (size_t)jpeg->err->msg_parm.i[0]);
}

static void do_nothing(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

/* libjpeg reads ahead, so at the end of the input it needs a marker to finish a whole scan. It then
 * warns if it lacks any bits, except in arithmetic coding, where they stand for zeros. */
static boolean fill_input(j_decompress_ptr jpeg)
{
    static const unsigned char end_marker[] = {MARKER_PREFIX, MARKER_EOI};
    struct libjpeg_source *source = source_of(jpeg);
    size_t kept = size_min(source->exposed, KEPT);
    const unsigned char *data;

    input_consume(source->input, source->exposed - kept);
    if (input_peek(source->input, kept + 1, &data, &source->exposed) < 0)
        libjpeg_escape(jpeg->err);
    jpeg->src->next_input_byte = data + kept;
    jpeg->src->bytes_in_buffer = source->exposed - kept;
    if (source->exposed > kept)
        return TRUE;
    if (source->ran_out || jpeg->input_scan_number == 0 || jpeg->arith_code) {
        libjpeg_fail_cut_off(source);
        libjpeg_escape(jpeg->err);
    }
    source->ran_out = true;
    jpeg->src->next_input_byte = end_marker;
    jpeg->src->bytes_in_buffer = sizeof end_marker;
    return TRUE;
}

static void skip_bytes(j_decompress_ptr jpeg, long count)
{
    size_t rest = count > 0 ? (size_t)count : 0;

    while (rest > jpeg->src->bytes_in_buffer) {
        rest -= jpeg->src->bytes_in_buffer;
        fill_input(jpeg);
    }
    jpeg->src->next_input_byte += rest;
    jpeg->src->bytes_in_buffer -= rest;
}

void libjpeg_source_attach(struct libjpeg_source *source, j_decompress_ptr jpeg,
                           struct input *input)
{
    *source = (struct libjpeg_source){
        .manager.init_source = do_nothing,
        .manager.fill_input_buffer = fill_input,
        .manager.skip_input_data = skip_bytes,
        .manager.resync_to_restart = jpeg_resync_to_restart,
        .manager.term_source = do_nothing,
        .input = input,
    };
    jpeg->src = &source->manager;
    jpeg->err->emit_message = on_message;
}

/* Of the input's buffer. */
static size_t bytes_read(const struct libjpeg_source *source)
{
    return source->exposed - (source->ran_out ? 0 : source->manager.bytes_in_buffer);
}

void libjpeg_source_sync(j_decompress_ptr jpeg)
{
    struct libjpeg_source *source = source_of(jpeg);

    input_consume(source->input, bytes_read(source));
    source->exposed = jpeg->src->bytes_in_buffer = 0;
}

/* Moves *at to the next marker in the input's buffer, and gives it, or 0 if there is none. */
static int find_marker(struct input *input, size_t *at, unsigned *marker)
{
    const unsigned char *data = NULL;

    *marker = 0;
    for (size_t size = 0; *at < LONGEST_SEARCH; ++*at) {
        if (*at + MARKER_SIZE > size && input_peek(input, *at + MARKER_SIZE, &data, &size) < 0)
            return -1;
        if (*at + MARKER_SIZE > size)
            break;
        if (data[*at] == MARKER_PREFIX && data[*at + 1] != 0 && data[*at + 1] != MARKER_PREFIX) {
            *marker = data[*at + 1];
            break;
        }
    }
    return 0;
}

static bool is_restart(unsigned marker)
{
    return marker >= MARKER_RST0 && marker < MARKER_RST0 + JPEG_RESTART_MARKERS;
}

/* Tables, the number of lines, comments and the data of applications. */
static bool may_follow_scans(unsigned marker)
{
    return marker == MARKER_DHT || (marker > MARKER_SOS && marker <= MARKER_COM);
}

/* Looks from `at` for an end marker that belongs to this image, and consumes it if it is `found`.
 */
static int find_end_marker(struct libjpeg_source *source, size_t at, bool *found)
{
    const unsigned char *data;
    size_t size;
    size_t extra = 0;
    unsigned marker;

    do {
        size_t from = at;

        if (find_marker(source->input, &at, &marker) < 0)
            return -1;
        extra += at - from;
        at += MARKER_SIZE;
        if (may_follow_scans(marker)) {
            if (input_peek(source->input, at + 2, &data, &size) < 0)
                return -1;
            at += size < at + 2 ? 0 : (size_t)data[at] << 8 | data[at + 1];
        }
    } while (is_restart(marker) || may_follow_scans(marker));
    *found = marker == MARKER_EOI;
    if (*found) {
        warn_of_extra_bytes(source, extra);
        input_consume(source->input, at);
    }
    return 0;
}

static bool are_zeros(const unsigned char *bytes, size_t count)
{
    while (count > 0 && bytes[count - 1] == 0)
        count--;
    return count == 0;
}

int libjpeg_source_finish(j_decompress_ptr jpeg)
{
    struct libjpeg_source *source = source_of(jpeg);
    size_t end = bytes_read(source) - (jpeg->unread_marker && !source->ran_out ? MARKER_SIZE : 0);
    size_t kept = size_min(end, KEPT);
    const unsigned char *data;
    size_t size;
    bool found;

    if (find_end_marker(source, end, &found) < 0)
        return -1;
    if (found)
        return 0;
    if (input_peek(source->input, end + MARKER_SIZE, &data, &size) < 0)
        return -1;

    bool ends_here =
        size < end + MARKER_SIZE || (data[end] == MARKER_PREFIX && data[end + 1] == MARKER_SOI);

    /* An unfinished download may be filled up with zeros, which are valid codes. */
    if (jpeg->arith_code || (!ends_here && kept == KEPT && are_zeros(data + end - kept, kept)))
        return fail("cut off: found other data where the rest of a JPEG was expected");

    /* What libjpeg has read ahead may be the signature of another file, which must be noticed. */
    input_consume(source->input, ends_here ? end : end - kept);
    return 0;
}
