/* The functions of Little CMS, loaded on first use. Call them as lcms2.cmsDoTransform(...). */
#ifndef FORMAT_LCMS2_API_H
#define FORMAT_LCMS2_API_H

#include <lcms2.h>

#include "base/library.h"

#define LCMS2_FUNCTIONS(X)         \
    X(cmsBuildParametricToneCurve) \
    X(cmsCloseProfile)             \
    X(cmsCreateGrayProfile)        \
    X(cmsCreateRGBProfile)         \
    X(cmsCreateTransform)          \
    X(cmsCreateXYZProfile)         \
    X(cmsCreate_sRGBProfile)       \
    X(cmsDeleteTransform)          \
    X(cmsDoTransform)              \
    X(cmsFreeToneCurve)            \
    X(cmsIsCLUT)                   \
    X(cmsOpenProfileFromMem)       \
    X(cmsSaveProfileToMem)

/* Filled in by lcms2_load. */
extern struct lcms2_api {
    LCMS2_FUNCTIONS(LIBRARY_POINTER)
} lcms2;

/* May be called again, from any thread. Its error names the package to install. */
MUST_CHECK int lcms2_load(void);

#endif
