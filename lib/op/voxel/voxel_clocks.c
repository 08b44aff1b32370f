#include "op/voxel/voxel_clocks.h"

#include "op/motion/camera_name.h"
#include "op/rig_fit/camera_names.h"

int voxel_clocks_start(struct voxel_clocks *clocks, const struct rig *rig, struct engine *engine)
{
    if (!rig_has_clocks(rig))
        return 0;
    clocks->cameras.rig = rig;
    clocks->retimer = motion_new(
        engine, &(struct motion_options){.cameras = &clocks->cameras, .only_retimes = true});
    return clocks->retimer ? 0 : -1;
}

int voxel_clocks_check(struct voxel_clocks *clocks, const struct source *in)
{
    const struct tags *tags = &in->record.tags;
    int64_t clock = 0;
    struct phrase stem;

    if (!clocks->retimer)
        return 0;

    const char *name = camera_name_of(tags, &stem);
    const struct camera *camera = named_cameras_in_rig(&clocks->cameras, name);
    bool has_own_time = !tags_integers(tags, "clock", &clock, 1);
    bool by_offsets = !has_own_time && clock == CLOCK_OF_OFFSETS;
    if (clocks->has_begun && has_own_time != clocks->is_retiming)
        return fail("camera %s: found both images with their own times and synchronised ones: give "
                    "all cameras to one vmotion",
                    name);
    if (has_own_time && in->in_shard)
        return fail(
            "found shards, which cannot be put on the rig's clock: run tshard after vmotion "
            "--cameras");
    if (by_offsets && !clocks->has_begun)
        warning("the rig's clocks are not used, because vmotion --offset has synchronised the "
                "images");
    clocks->has_begun = true;
    clocks->is_retiming = has_own_time;
    if (by_offsets)
        return 0;
    if (!camera)
        return camera_names_refuse(clocks->cameras.rig, &name, 1, "vmotion");
    return rig_clock_check_tag(camera, tags) < 0 ? fail_within("camera %s", name) : 0;
}

void voxel_clocks_free(struct voxel_clocks *clocks)
{
    motion_free(clocks->retimer);
}
