#include "format/ffmpeg/ffmpeg_hdr.h"

#include <libavutil/mastering_display_metadata.h>
#include <math.h>

#include "format/ffmpeg/ffmpeg_properties.h"

/* Those of SMPTE ST 2086, in 1. */
enum {
    CHROMATICITY_UNITS = 50000,
    LUMINANCE_UNITS = 10000
};

static AVRational in_units(double value, int units, int most)
{
    return (AVRational){(int)fmin(fmax(round(value * units), 0), most), units};
}

static bool read_display(const struct tags *tags, AVMasteringDisplayMetadata *display)
{
    double values[10];

    if (!tags_reals(tags, "mastering-display", values, COUNT_OF(values)))
        return false;
    *display = (AVMasteringDisplayMetadata){
        .min_luminance = in_units(values[8], LUMINANCE_UNITS, INT32_MAX),
        .max_luminance = in_units(values[9], LUMINANCE_UNITS, INT32_MAX),
        .has_primaries = 1,
        .has_luminance = 1,
    };
    for (size_t i = 0; i < 8; i++) {
        AVRational *point = i < 6 ? display->display_primaries[i / 2] : display->white_point;

        point[i % 2] = in_units(values[i], CHROMATICITY_UNITS, CHROMATICITY_UNITS);
    }
    return true;
}

static bool read_light(const struct tags *tags, AVContentLightMetadata *light)
{
    int64_t levels[2];

    if (!tags_integers(tags, "content-light", levels, COUNT_OF(levels)))
        return false;
    light->MaxCLL = (unsigned)in_units((double)levels[0], 1, UINT16_MAX).num;
    light->MaxFALL = (unsigned)in_units((double)levels[1], 1, UINT16_MAX).num;
    return true;
}

int hdr_describe_stream(const struct tags *tags, AVStream *stream)
{
    AVMasteringDisplayMetadata display;
    AVContentLightMetadata light;

    if (read_display(tags, &display) &&
        properties_add_to_track(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, &display,
                                sizeof display) < 0)
        return -1;
    if (!read_light(tags, &light))
        return 0;
    return properties_add_to_track(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, &light, sizeof light);
}

int hdr_print_parameters(const struct tags *tags, const char *display_key, const char *light_key,
                         struct buffer *parameters)
{
    AVMasteringDisplayMetadata display;
    AVContentLightMetadata light;

    if (read_display(tags, &display) && display.max_luminance.num > display.min_luminance.num) {
        const AVRational *red = display.display_primaries[0];
        const AVRational *green = display.display_primaries[1];
        const AVRational *blue = display.display_primaries[2];

        if (buffer_print(parameters, ":%s=G(%d,%d)B(%d,%d)R(%d,%d)WP(%d,%d)L(%d,%d)", display_key,
                         green[0].num, green[1].num, blue[0].num, blue[1].num, red[0].num,
                         red[1].num, display.white_point[0].num, display.white_point[1].num,
                         display.max_luminance.num, display.min_luminance.num) < 0)
            return -1;
    }
    if (!read_light(tags, &light))
        return 0;
    return buffer_print(parameters, ":%s=%u,%u", light_key, light.MaxCLL, light.MaxFALL);
}
