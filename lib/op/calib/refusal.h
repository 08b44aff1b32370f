/* Why footage does not fix a camera, and what to film instead. */
#ifndef OP_CALIB_REFUSAL_H
#define OP_CALIB_REFUSAL_H

/* Of the causes that one camera has with several others, the latest says the most. */
enum refusal {
    REFUSAL_NONE,
    REFUSAL_NO_MOTION,
    REFUSAL_STRAIGHT,
    REFUSAL_UNRELATED,
    REFUSAL_AMBIGUOUS,
    REFUSAL_PLANAR,
    REFUSAL_NO_THIRD,
    REFUSAL_INCONSISTENT,
    REFUSAL_NOT_AS_GIVEN
};

/* Sets the error and returns -1. The causes from REFUSAL_UNRELATED on concern another camera. */
int refuse(enum refusal cause, const char *camera, const char *other);

#define FILMING_ADVICE                                                                           \
    "an object that moves in curves through the whole space: left and right, up and down, near " \
    "and far"

#endif
