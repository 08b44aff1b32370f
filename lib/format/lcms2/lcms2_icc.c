/* The functions of icc.h that need lcms2. */
#include <math.h>
#include <string.h>

#include "format/color/colorimetry.h"
#include "format/color/icc.h"
#include "format/lcms2/lcms2_api.h"

enum {
    SAMPLES = CURVE_STEPS + 1,
    DATE_AT = 24, /* in a profile's header */
};

/* Closes `to`. Without its cache, a transform may be shared by threads. */
static cmsHTRANSFORM create_transform(cmsHPROFILE from, uint32_t in, cmsHPROFILE to, uint32_t out,
                                      uint32_t flags)
{
    if (!to)
        return NULL;

    cmsHTRANSFORM transform =
        lcms2.cmsCreateTransform(from, in, to, out, INTENT_PERCEPTUAL,
                                 flags | cmsFLAGS_NOCACHE | cmsFLAGS_BLACKPOINTCOMPENSATION);
    lcms2.cmsCloseProfile(to);
    return transform;
}

/* Finds the curve and the colorant of one channel from the XYZ of its ramp. */
static bool sample_channel(cmsHTRANSFORM to_xyz, size_t colors, size_t channel, struct curve *curve,
                           struct matrix3 *colorants)
{
    float ramp[SAMPLES * 3] = {0};
    float xyz[SAMPLES][3];

    for (size_t i = 0; i < SAMPLES; i++)
        ramp[i * colors + channel] = (float)i / CURVE_STEPS;
    lcms2.cmsDoTransform(to_xyz, ramp, xyz, SAMPLES);

    const float *full = xyz[CURVE_STEPS];
    for (size_t i = 0; i < COUNT_OF(curve->at); i++) {
        const float *own = xyz[size_min(i, CURVE_STEPS)];

        curve->at[i] = (own[0] * full[0] + own[1] * full[1] + own[2] * full[2]) /
                       (full[0] * full[0] + full[1] * full[1] + full[2] * full[2]);
        if (!isfinite(curve->at[i]))
            return false;
    }
    for (size_t i = 0; i < 3; i++)
        colorants->at[i][channel] = full[i];
    return true;
}

/* Our own kernel is several times as fast as lcms2, and as exact for 16 bits as for 8. */
static bool fill_tables(struct srgb_tables *tables, cmsHPROFILE profile, size_t colors)
{
    cmsHTRANSFORM to_xyz = create_transform(profile, colors == 1 ? TYPE_GRAY_FLT : TYPE_RGB_FLT,
                                            lcms2.cmsCreateXYZProfile(), TYPE_XYZ_FLT, 0);
    struct matrix3 colorants = {0};
    bool sound = to_xyz != NULL;

    for (size_t channel = 0; sound && channel < colors; channel++)
        sound = sample_channel(to_xyz, colors, channel, &tables->decode[channel], &colorants);
    if (to_xyz)
        lcms2.cmsDeleteTransform(to_xyz);
    colorimetry_fill_profile(tables, &colorants);
    return sound;
}

static uint32_t format_of(const struct icc_pixels *pixels, bool is_cmyk)
{
    uint32_t sample = (uint32_t)(BYTES_SH(dtype_size(pixels->dtype)) |
                                 FLOAT_SH(pixels->dtype == DTYPE_F32 ? 1U : 0U));

    if (is_cmyk)
        return sample | COLORSPACE_SH(PT_CMYK) | CHANNELS_SH(4) |
               FLAVOR_SH(pixels->is_inverted ? 1U : 0U);
    return sample | COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3) |
           EXTRA_SH(pixels->channels - pixels->colors);
}

int icc_open(struct icc_link *link, struct srgb_tables *tables, const void *profile, size_t size,
             const struct icc_pixels *pixels)
{
    if (lcms2_load() < 0)
        return -1;

    cmsHPROFILE opened = lcms2.cmsOpenProfileFromMem(profile, (uint32_t)size);
    bool is_cmyk = pixels->colors == 4;
    *link = (struct icc_link){ICC_DAMAGED};
    if (!opened)
        return 0;
    if (is_cmyk ||
        (pixels->colors == 3 && lcms2.cmsIsCLUT(opened, INTENT_PERCEPTUAL, LCMS_USED_AS_INPUT))) {
        link->transform =
            create_transform(opened, format_of(pixels, is_cmyk), lcms2.cmsCreate_sRGBProfile(),
                             format_of(pixels, false), cmsFLAGS_COPY_ALPHA);
        link->kind = link->transform ? ICC_LOOKUP : ICC_DAMAGED;
    } else if (fill_tables(tables, opened, pixels->colors)) {
        link->kind = ICC_TABLES;
    }
    lcms2.cmsCloseProfile(opened);
    return 0;
}

void icc_convert(const struct icc_link *link, void *out, const void *in, size_t count)
{
    lcms2.cmsDoTransform(link->transform, in, out, (uint32_t)count);
}

void icc_close(const struct icc_link *link)
{
    lcms2.cmsDeleteTransform(link->transform);
}

static cmsHPROFILE create_profile(const struct primaries *primaries, double gamma, bool is_gray)
{
    /* The parameters of ICC's function type 3, which lcms2 calls 4. */
    static const double srgb[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    const double(*xy)[2] = primaries->xy;
    const cmsCIExyY white = {xy[3][0], xy[3][1], 1};
    const cmsCIExyYTRIPLE corners = {
        {xy[0][0], xy[0][1], 1}, {xy[1][0], xy[1][1], 1}, {xy[2][0], xy[2][1], 1}};
    cmsToneCurve *curve = gamma > 0 ? lcms2.cmsBuildParametricToneCurve(NULL, 1, &gamma)
                                    : lcms2.cmsBuildParametricToneCurve(NULL, 4, srgb);

    if (!curve)
        return NULL;

    cmsHPROFILE profile =
        is_gray
            ? lcms2.cmsCreateGrayProfile(&white, curve)
            : lcms2.cmsCreateRGBProfile(&white, &corners, (cmsToneCurve *[]){curve, curve, curve});
    lcms2.cmsFreeToneCurve(curve);
    return profile;
}

static int save_profile(struct buffer *bytes, cmsHPROFILE profile)
{
    /* 2000-01-01, so that the same image always gives the same file. */
    static const unsigned char date[12] = {2000 / 256, 2000 % 256, 0, 1, 0, 1};
    uint32_t size = 0;

    if (!lcms2.cmsSaveProfileToMem(profile, NULL, &size) || buffer_prepare(bytes, size, 1) < 0 ||
        !lcms2.cmsSaveProfileToMem(profile, bytes->data, &size))
        return fail_memory();
    memcpy(bytes->data + DATE_AT, date, sizeof date);
    return 0;
}

int icc_create(struct tags *tags, const struct primaries *primaries, double gamma, bool is_gray)
{
    struct buffer bytes = {0};

    if (lcms2_load() < 0)
        return -1;

    cmsHPROFILE profile = create_profile(primaries, gamma, is_gray);
    if (!profile)
        return fail("found primaries or a gamma that no ICC profile can hold");

    int status = save_profile(&bytes, profile);
    if (status == 0)
        status = tags_set(tags, "icc", TAG_BYTES, bytes.data, bytes.size);
    buffer_free(&bytes);
    lcms2.cmsCloseProfile(profile);
    return status;
}
