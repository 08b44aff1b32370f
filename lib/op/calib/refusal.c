#include "op/calib/refusal.h"

#include "base/error.h"

int refuse(enum refusal cause, const char *camera, const char *other)
{
    switch (cause) {
    case REFUSAL_NONE:
    case REFUSAL_NO_MOTION:
        return fail("%s: found nothing that moves far enough to follow. Film " FILMING_ADVICE,
                    camera);
    case REFUSAL_STRAIGHT:
        return fail("%s: the path is nearly a straight line, which does not fix a pose. "
                    "Film " FILMING_ADVICE,
                    camera);
    case REFUSAL_UNRELATED:
        return fail("%s: found no moving object in common with %s, at any offset of the clocks, "
                    "or too little to be sure. Keep the cameras still, and film with them at the "
                    "same time, for 20 s or more, " FILMING_ADVICE,
                    camera, other);
    case REFUSAL_AMBIGUOUS:
        return fail("%s: its motion fits that of %s at several offsets of the clocks, so it "
                    "repeats. Film, without repeating, " FILMING_ADVICE,
                    camera, other);
    case REFUSAL_PLANAR:
        return fail("%s: the path that it shares with %s lies nearly in a plane, or the cameras "
                    "stand in one place, which does not fix a pose. Film " FILMING_ADVICE,
                    camera, other);
    case REFUSAL_NO_THIRD:
        return fail("%s: its distance from %s is unknown, because no third camera sees an object "
                    "together with them. Film some seconds in which three do",
                    camera, other);
    case REFUSAL_NOT_AS_GIVEN:
        return fail("%s: found no moving object in common with %s near their poses in the rig, or "
                    "too little to be sure. Check which source is which camera, and film for 10 s "
                    "or more a small object that both see",
                    camera, other);
    case REFUSAL_INCONSISTENT:
        break;
    }
    return fail("%s: it fits %s but not the other cameras. Check its lens, keep it still, and film "
                "with three cameras at the same time " FILMING_ADVICE,
                camera, other);
}
