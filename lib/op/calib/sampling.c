#include "op/calib/sampling.h"

#include "base/size.h"

struct time_span shared_span(const struct model *model, struct time_span span)
{
    double starts[2] = {INFINITY, INFINITY}; /* the first two */
    double ends[2] = {-INFINITY, -INFINITY}; /* the last two */

    for (size_t i = 0; i < model->camera_count; i++) {
        const struct model_camera *camera = &model->cameras[i];
        double start = model_rig_time(camera, camera->segments->first);
        double end = model_rig_time(camera, camera->segments->last);

        if (!camera->placed)
            continue;
        starts[1] = fmin(starts[1], fmax(starts[0], start));
        starts[0] = fmin(starts[0], start);
        ends[1] = fmax(ends[1], fmin(ends[0], end));
        ends[0] = fmax(ends[0], end);
    }
    return (struct time_span){fmax(span.from, starts[1]), fmin(span.to, ends[1])};
}

struct sampling sampling_of(const struct model *model, struct time_span span, double frames,
                            size_t most_blocks)
{
    struct time_span shared = shared_span(model, span);
    double step = frames * model_longest_period(model);
    size_t blocks = (size_t)fmax(0, ceil((shared.to - shared.from) / (BLOCK_INSTANTS * step)));
    size_t stride = size_max(1, size_div_up(blocks, most_blocks));

    return (struct sampling){shared.from, step, size_div_up(blocks, stride), stride};
}
