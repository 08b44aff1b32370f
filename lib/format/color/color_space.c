#include "format/color/color_space.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "format/color/icc.h"

#define D65            \
    {                  \
        0.3127, 0.3290 \
    }
#define ILLUMINANT_C \
    {                \
        0.310, 0.316 \
    }

/* In cd/m^2: what is usual for HDR that does not say, and the most that PQ can hold. */
#define USUAL_PEAK 1000.0
#define HIGHEST_PEAK 10000.0

const struct primaries srgb_primaries = {{{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}, D65}};
const struct primaries bt2020_primaries = {{{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, D65}};
static const struct primaries display_p3 = {{{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, D65}};
static const struct primaries dci_p3 = {
    {{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, {0.314, 0.351}}};
static const struct primaries ntsc_1953 = {
    {{0.67, 0.33}, {0.21, 0.71}, {0.14, 0.08}, ILLUMINANT_C}};
static const struct primaries film = {
    {{0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}, ILLUMINANT_C}};
static const struct primaries cie_xyz = {{{1, 0}, {0, 1}, {0, 0}, {1.0 / 3, 1.0 / 3}}};

/* ITU-T H.273, by FFmpeg's names. The primaries of standard definition are close to those of sRGB,
 * and are taken for them. */
static const struct {
    const char *name;
    const struct primaries *primaries;
} named_primaries[] = {
    {"bt709", &srgb_primaries},
    {"bt470bg", &srgb_primaries},
    {"smpte170m", &srgb_primaries},
    {"smpte240m", &srgb_primaries},
    {"ebu3213", &srgb_primaries},
    {"jedec-p22", &srgb_primaries},
    {"bt2020", &bt2020_primaries},
    {"smpte432", &display_p3},
    {"smpte431", &dci_p3},
    {"bt470m", &ntsc_1953},
    {"film", &film},
    {"smpte428", &cie_xyz},
};

static const struct {
    const char *name;
    enum transfer transfer;
} named_transfers[] = {
    {"iec61966-2-1", TRANSFER_SRGB}, {"iec61966-2-4", TRANSFER_SRGB}, {"bt709", TRANSFER_SRGB},
    {"bt470m", TRANSFER_SRGB},       {"bt470bg", TRANSFER_SRGB},      {"smpte170m", TRANSFER_SRGB},
    {"smpte240m", TRANSFER_SRGB},    {"bt1361e", TRANSFER_SRGB},      {"bt2020-10", TRANSFER_SRGB},
    {"bt2020-12", TRANSFER_SRGB},    {"linear", TRANSFER_LINEAR},     {"log100", TRANSFER_LOG100},
    {"log316", TRANSFER_LOG316},     {"smpte428", TRANSFER_CINEMA},   {"smpte2084", TRANSFER_PQ},
    {"arib-std-b67", TRANSFER_HLG},
};

static void read_primaries(struct color_space *space, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(named_primaries); i++) {
        if (strcmp(name, named_primaries[i].name) == 0) {
            space->primaries = named_primaries[i].primaries;
            return;
        }
    }
    space->unknown = name;
}

static void read_transfer(struct color_space *space, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(named_transfers); i++) {
        if (strcmp(name, named_transfers[i].name) == 0) {
            space->transfer = named_transfers[i].transfer;
            return;
        }
    }
    space->unknown = name;
}

/* MaxCLL, or else the mastering display's peak, or else `otherwise`. */
static double read_peak(const struct tags *tags, double otherwise)
{
    int64_t light[2];
    double display[10];

    if (tags_integers(tags, "content-light", light, COUNT_OF(light)) && light[0] > 0)
        return fmin((double)light[0], HIGHEST_PEAK);
    if (tags_reals(tags, "mastering-display", display, COUNT_OF(display)) && display[9] >= 1)
        return fmin(display[9], HIGHEST_PEAK);
    return otherwise;
}

struct color_space color_space_of(const struct image *image, const struct tags *tags)
{
    struct color_space space = {.primaries = &srgb_primaries};
    bool is_gray = image_is_gray(image);
    const char *primaries = tags_text(tags, "primaries");
    const char *transfer = tags_text(tags, "transfer");
    struct tag icc;

    if (tags_find(tags, "icc", &icc) && icc_suits(icc.value, icc.size, is_gray ? 1 : 3)) {
        space.icc = icc.value;
        space.icc_size = icc.size;
        space.transfer = icc_is_linear(icc.value) ? TRANSFER_LINEAR : TRANSFER_SRGB;
        return space;
    }
    if (transfer)
        read_transfer(&space, transfer);
    if (space.transfer == TRANSFER_PQ)
        space.peak = read_peak(tags, USUAL_PEAK);
    else if (space.transfer == TRANSFER_HLG)
        space.peak = USUAL_PEAK; /* the display for which BT.2408 gives its levels */
    else if (space.transfer == TRANSFER_LINEAR && dtype_is_float(image->dtype))
        space.peak = read_peak(tags, 0);

    if (!is_gray && primaries)
        read_primaries(&space, primaries);
    else if (!is_gray && color_space_is_hdr(&space))
        space.primaries = &bt2020_primaries;
    return space;
}

bool color_space_is_srgb(const struct color_space *space)
{
    return !space->icc && !space->unknown && space->primaries == &srgb_primaries &&
           space->transfer == TRANSFER_SRGB;
}

bool color_space_is_hdr(const struct color_space *space)
{
    return space->transfer == TRANSFER_PQ || space->transfer == TRANSFER_HLG;
}

bool color_tags_are_hdr(const struct tags *tags)
{
    struct color_space space = {0};

    if (tags_has(tags, "transfer") && !tags_has(tags, "icc"))
        read_transfer(&space, tags_text(tags, "transfer"));
    return color_space_is_hdr(&space);
}

uint64_t color_space_hash(const struct color_space *space)
{
    if (space->icc)
        return hash_bytes(0, space->icc, space->icc_size);

    uint64_t hash = hash_bytes(space->transfer, space->primaries, sizeof *space->primaries);
    hash = hash_bytes(hash, &space->peak, sizeof space->peak);
    return space->unknown ? hash_text(hash, space->unknown) : hash;
}

/* ITU-R BT.2100, tables 4 and 5. */
#define PQ_M1 (2610.0 / 16384)
#define PQ_M2 (2523.0 / 32)
#define PQ_C1 (3424.0 / 4096)
#define PQ_C2 (2413.0 / 128)
#define PQ_C3 (2392.0 / 128)
#define HLG_A 0.17883277
#define HLG_B 0.28466892
#define HLG_C 0.55991073

/* SMPTE ST 428-1: the light of the greatest value, where white is 1. */
#define CINEMA_PEAK (52.37 / 48)

double transfer_decode(enum transfer transfer, double value)
{
    switch (transfer) {
    case TRANSFER_SRGB:
        return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
    case TRANSFER_LOG100:
        return value > 0 ? pow(10, 2 * (value - 1)) : 0;
    case TRANSFER_LOG316:
        return value > 0 ? pow(10, 2.5 * (value - 1)) : 0;
    case TRANSFER_CINEMA:
        return CINEMA_PEAK * pow(value, 2.6);
    case TRANSFER_PQ:
        value = pow(value, 1 / PQ_M2);
        return pow(fmax(value - PQ_C1, 0) / (PQ_C2 - PQ_C3 * value), 1 / PQ_M1);
    case TRANSFER_HLG:
        return value <= 0.5 ? value * value / 3 : (exp((value - HLG_C) / HLG_A) + HLG_B) / 12;
    default:
        return value;
    }
}

double transfer_encode(enum transfer transfer, double light)
{
    switch (transfer) {
    case TRANSFER_SRGB:
        return light <= 0.0031308 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
    case TRANSFER_LOG100:
        return fmax(1 + log10(light) / 2, 0);
    case TRANSFER_LOG316:
        return fmax(1 + log10(light) / 2.5, 0);
    case TRANSFER_CINEMA:
        return pow(light / CINEMA_PEAK, 1 / 2.6);
    case TRANSFER_PQ:
        light = pow(light, PQ_M1);
        return pow((PQ_C1 + PQ_C2 * light) / (1 + PQ_C3 * light), PQ_M2);
    case TRANSFER_HLG:
        return light <= 1.0 / 12 ? sqrt(3 * light) : HLG_A * log(12 * light - HLG_B) + HLG_C;
    default:
        return light;
    }
}
