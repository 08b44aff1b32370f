#include "format/jpeg/segments.h"

static bool read_huffman_tables(struct jpeg_frame *frame, const unsigned char *data, size_t size)
{
    const size_t head = 1 + JPEG_LONGEST_CODE;

    while (size >= head) {
        unsigned class = data[0] >> 4;
        unsigned index = data[0] & 15U;
        size_t symbols = 0;

        for (size_t i = 1; i < head; i++)
            symbols += data[i];
        if (class > 1 || index >= JPEG_TABLES || symbols > size_min(size - head, 256))
            return false;

        struct huffman_spec *spec = class ? &frame->ac_specs[index] : &frame->dc_specs[index];
        memcpy(spec->counts, data + 1, sizeof spec->counts);
        memcpy(spec->symbols, data + head, symbols);
        data += head + symbols;
        size -= head + symbols;
    }
    return size == 0;
}

/* The components must be in the order of the frame. */
static bool read_scan_header(struct jpeg_frame *frame, const unsigned char *data, size_t size)
{
    struct jpeg_scan *scan = &frame->scan;
    unsigned index = 0;

    if (size == 0 || data[0] == 0 || size != 2U * data[0] + 4)
        return false;
    scan->count = *data++;
    for (unsigned i = 0; i < scan->count; i++, index++, data += 2) {
        while (index < frame->count && frame->components[index].id != data[0])
            index++;
        if (index == frame->count)
            return false;
        scan->components[i] = (struct scan_component){index, data[1] >> 4, data[1] & 15U};
    }
    scan->first = data[0];
    scan->last = data[1];
    scan->earlier_shift = data[2] >> 4;
    scan->shift = data[2] & 15U;
    return true;
}

bool jpeg_next_scan(struct jpeg_stream *stream, struct jpeg_frame *frame)
{
    const unsigned char *data;
    size_t size;
    unsigned marker;

    while (jpeg_stream_marker(stream, &marker) &&
           (marker == MARKER_SOS || marker == MARKER_DHT || marker == MARKER_DRI) &&
           jpeg_stream_segment(stream, &data, &size)) {
        if (marker == MARKER_SOS)
            return read_scan_header(frame, data, size);
        if (marker == MARKER_DHT ? !read_huffman_tables(frame, data, size) : size != 2)
            return false;
        if (marker == MARKER_DRI)
            frame->restart_interval = (unsigned)data[0] << 8 | data[1];
    }
    return false;
}
