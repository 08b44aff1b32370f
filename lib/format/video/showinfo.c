#include "format/video/showinfo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of these ffmpeg picks the one that loses least, which is nearly always the file's own. */
static const struct layout {
    const char *theirs;
    const char *ours;
    enum dtype dtype;
} layouts[] = {
#define DEEP(name)                 \
    {                              \
        name "le", name, DTYPE_U16 \
    }
#define ALL_DEPTHS(name) DEEP(name "9"), DEEP(name "10"), DEEP(name "12"), DEEP(name "14")
    {"yuv420p", "yuv420p", DTYPE_U8},
    {"yuv422p", "yuv422p", DTYPE_U8},
    {"yuv444p", "yuv444p", DTYPE_U8},
    {"yuvj420p", "yuv420p", DTYPE_U8},
    {"yuvj422p", "yuv422p", DTYPE_U8},
    {"yuvj444p", "yuv444p", DTYPE_U8},
    {"gray", "gray", DTYPE_U8},
    {"ya8", "graya", DTYPE_U8},
    {"rgb24", "rgb", DTYPE_U8},
    {"rgba", "rgba", DTYPE_U8},
    {"gray16le", "gray", DTYPE_U16},
    {"ya16le", "graya", DTYPE_U16},
    {"rgb48le", "rgb", DTYPE_U16},
    {"rgba64le", "rgba", DTYPE_U16},
    ALL_DEPTHS("gray"),
    ALL_DEPTHS("yuv420p"),
    ALL_DEPTHS("yuv422p"),
    ALL_DEPTHS("yuv444p"),
    DEEP("yuv420p16"),
    DEEP("yuv422p16"),
    DEEP("yuv444p16"),
};

/* A word of the log, and the member of an enum that it stands for. Tables end with a NULL word. */
struct meaning {
    const char *word;
    unsigned value;
};

static const struct meaning ranges[] = {{"tv", RANGE_LIMITED}, {"pc", RANGE_FULL}, {NULL, 0}};
static const struct meaning matrices[] = {
    {"bt709", MATRIX_709},
    {"bt470bg", MATRIX_601},
    {"smpte170m", MATRIX_601},
    {"bt2020nc", MATRIX_2020},
    {NULL, 0},
};
static const char *const other_matrices[] = {
    "fcc",   "smpte240m", "ycgco", "bt2020c", "smpte2085", "chroma-derived-nc", "chroma-derived-c",
    "ictcp",
};
static const struct meaning sitings[] = {
    {"center)", SITING_CENTER},
    {"topleft)", SITING_TOP_LEFT},
    {"left)", SITING_LEFT},
    {NULL, 0},
};

/* ffmpeg logs these for a file that ends too soon, and then ends as if all were well. */
static const char *const signs_of_cut[] = {"partial file", "File ended prematurely"};

int showinfo_list_formats(struct buffer *list)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (buffer_print(list, "%s%s", i ? "|" : "", layouts[i].theirs) < 0)
            return -1;
    }
    return 0;
}

/* What follows `key` and any blanks, or "". */
static const char *after(const char *line, const char *key)
{
    const char *found = strstr(line, key);

    return found ? found + strlen(key) + strspn(found + strlen(key), " ") : "";
}

static bool starts_with_word(const char *text, const char *word)
{
    size_t length = strcspn(text, " [");

    return length == strlen(word) && strncmp(text, word, length) == 0;
}

static unsigned look_up(const struct meaning *meanings, const char *text)
{
    while (meanings->word && !starts_with_word(text, meanings->word))
        meanings++;
    return meanings->value;
}

/* Until the filter is set up, the lines describe the file. */
static void take_preamble(struct showinfo *info, const char *line)
{
    const char *duration = after(line, "[info]   Duration:");

    if (*duration && info->duration == 0) {
        for (uint64_t part; text_scan_u64(&duration, &part); duration += *duration == ':')
            info->duration = info->duration * 60 + (double)part;
    }
    if (info->has_stream || !strstr(line, "Stream #0:") || !strstr(line, ": Video: ") ||
        strstr(line, "(attached pic)"))
        return;

    const struct meaning *siting = sitings;
    while (siting->word && !strstr(line, siting->word))
        siting++;
    info->siting = (enum chroma_siting)siting->value;
    info->has_stream = true;
}

static int take_configuration(struct showinfo *info, const char *line)
{
    const char *tick = after(line, "time_base:");
    const char *rate = after(line, "frame_rate:");

    info->configured = true;
    return ratio_scan(&tick, '/', &info->tick) && ratio_scan(&rate, '/', &info->clip.rate) ? 0 : -1;
}

static int take_frame(struct showinfo *info, const char *line)
{
    struct image *image = &info->clip.image;
    const char *format = after(line, " fmt:");
    const char *size = after(line, " s:");
    const char *aspect = after(line, " sar:");
    const char *ticks = after(line, " pts:");
    const struct layout *layout = layouts;
    uint64_t width;
    uint64_t height;
    char *end;

    while (layout < layouts + COUNT_OF(layouts) && !starts_with_word(format, layout->theirs))
        layout++;
    if (layout == layouts + COUNT_OF(layouts) || !ratio_scan(&aspect, '/', &info->clip.aspect) ||
        !text_scan_u64(&size, &width) || *size++ != 'x' || !text_scan_u64(&size, &height) ||
        size_min(width, height) < 1 || size_max(width, height) > IMAGE_MAX_SIDE)
        return -1;
    *image = (struct image){pixfmt_named(layout->ours), layout->dtype, width, height};
    image->siting = image->pixfmt->shift_x ? info->siting : SITING_UNTAGGED;
    info->is_full_range = strchr(layout->theirs, 'j') != NULL;
    info->ticks = strtoll(ticks, &end, 10);
    info->has_time = end != ticks;
    info->in_frame = true;
    return 0;
}

static void take_matrix(struct showinfo *info, const char *word)
{
    info->clip.image.matrix = look_up(matrices, word);
    for (size_t i = 0; i < COUNT_OF(other_matrices); i++) {
        if (starts_with_word(word, other_matrices[i]))
            info->other_matrix = other_matrices[i];
    }
}

/* This line is the last of a frame. */
static void take_colors(struct showinfo *info, const char *line)
{
    struct image *image = &info->clip.image;

    if (image->pixfmt->channels == 1)
        image->range = info->is_full_range ? RANGE_FULL : look_up(ranges, after(line, "_range:"));
    if (image->pixfmt->planes > 1)
        take_matrix(info, after(line, "color_space:"));
    info->in_frame = false;
    info->frames++;
}

/* Lines of a frame are not matched by the filter's name, which ffmpeg leaves out if another of its
 * threads is in the middle of a line. */
int showinfo_take(struct showinfo *info, const char *line)
{
    int status = 0;

    for (size_t i = 0; i < COUNT_OF(signs_of_cut); i++)
        info->cut_off |= strstr(line, signs_of_cut[i]) && !strstr(line, "[info]");
    /* With several threads, H.264 may say that it conceals errors and yet not mark the frame. */
    info->damaged |= (strstr(line, "corrupt decoded frame") && !strstr(line, "[info]")) ||
                     (strstr(line, "] concealing ") && strstr(line, " MV errors in "));
    if (strstr(line, "config in time_base:") && strstr(line, info->name))
        status = take_configuration(info, line);
    else if (!info->configured)
        take_preamble(info, line);
    else if (strstr(line, " pts_time:") && strstr(line, " fmt:"))
        status = take_frame(info, line);
    else if (info->in_frame && strstr(line, "color_range:"))
        take_colors(info, line);
    if (status < 0)
        return fail("cannot follow what ffmpeg says of a frame: %s",
                    text_quote(line, strlen(line)).text);
    return 0;
}
