/* A few points of each camera's motion in recent frames, against which a rig is tested. */
#ifndef OP_SAMPLE_WINDOW_H
#define OP_SAMPLE_WINDOW_H

#include "camera/rig.h"
#include "op/sighting/patches.h"

enum {
    WINDOW_FRAMES = 96,
    MOST_SAMPLES = 24,               /* of one kind in one image */
    BODY_SAMPLES = 16 * MOST_SAMPLES /* fewer are of too few poses to say anything */
};

/* The centres of compact patches agree to a pixel. The pixels of bodies only cover the same
 * planes. */
enum sample_kind {
    SAMPLE_CENTERS,
    SAMPLE_BODIES,
    SAMPLE_KINDS
};

struct image_samples {
    size_t count;
    float pixels[MOST_SAMPLES][2];
};

struct camera_samples {
    const char *name;       /* borrowed; NULL if it has had no image */
    struct framing framing; /* of its last */
    struct image_samples images[SAMPLE_KINDS][WINDOW_FRAMES];
};

/* Samples of the frames in which anything moved. */
struct sample_window {
    const struct rig *rig;
    size_t frames;
    int64_t numbers[WINDOW_FRAMES]; /* ascending */
    struct camera_samples *cameras; /* as many as the rig has */
};

MUST_CHECK int sample_window_init(struct sample_window *window, const struct rig *rig);
void sample_window_clear(struct sample_window *window);
void sample_window_free(struct sample_window *window);

/* Samples one image of the next frame, for which there must be room. `noise` is its tag, or 0. */
void sample_window_add(struct sample_window *window, size_t camera, const struct spans *image,
                       const struct patches *patches, double noise);

/* Keeps that frame if it has samples, and returns whether the window is then full. */
bool sample_window_end_frame(struct sample_window *window, int64_t number);

/* Removes the centres that stay in one place, such as flickering lamps. A slight turn of a camera
 * could make two of them agree in every frame. */
void sample_window_drop_still(struct sample_window *window);

#endif
