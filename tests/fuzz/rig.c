/* Calibration files, and the geometry that is done with whatever they hold. */
#include "camera/coverage.h"
#include "tests/fuzz/fuzz.h"
#include "tests/lib/rig_bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct box box = {{{-1, -1, -1}}, {{1, 1, 1}}};
    static const struct framing framing = {32, 24, {64, 48}, {0, 0}, {2, 2}, {0, 1, 1, 0}};
    static struct rig rig;

    if (rig_load_bytes(&rig, data, size) == 0) {
        struct camera camera = *rig_first(&rig, 0);
        struct vector direction;
        struct phrase doubt;

        CHECK(isfinite(coverage_span(&rig)));
        coverage_reaches(&rig, 0, box);
        if (camera_fit(&camera, &framing, &doubt) == 0 &&
            camera_ray(&camera, (const double[]){3, 4}, &direction))
            CHECK(fabs(vector_length(direction) - 1) < 1e-9);
    }
    rig_free(&rig);
    return 0;
}
