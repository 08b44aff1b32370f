/* Reads the members of one entry of a document, and remembers which to blame for an error. */
#ifndef CAMERA_FIELDS_H
#define CAMERA_FIELDS_H

#include "camera/reader.h"

struct fields {
    const struct document *document;
    const json_t *entry;
    const json_t *defaults; /* if set, stands in for what the entry lacks */
    const json_t *last;     /* the member that was last read, if the entry has it */
};

/* A member that is null counts as absent. Errors name the key. */

bool fields_has(const struct fields *fields, const char *key);

/* Exactly `count` numbers, as one number, a list, a list of rows, or OpenCV's table with `data`. */
MUST_CHECK int fields_numbers(struct fields *fields, const char *key, double *values, size_t count);

/* How many elements such a value has, whether or not they are numbers. */
size_t fields_count(const json_t *value);

/* Up to `most`; none if the member is absent. */
MUST_CHECK int fields_some_numbers(struct fields *fields, const char *key, double *values,
                                   size_t most, size_t *count);

/* These leave the value as it is if the member is absent. But a number that is null was most likely
 * a NaN, and is an error. */
MUST_CHECK int fields_number(struct fields *fields, const char *key, double *value);
MUST_CHECK int fields_flag(struct fields *fields, const char *key, bool *value);
MUST_CHECK int fields_text(struct fields *fields, const char *key, const char **value);

/* To pass over a misspelt key for distortion would bend every result. Fails if `key` is absent and
 * another looks like it. */
MUST_CHECK int fields_check_distortion(struct fields *fields, const char *key);

/* Sets *fisheye if the key names that model, and fails if it names one that is not OpenCV's. The
 * second tries all the usual keys. */
MUST_CHECK int fields_lens_model(struct fields *fields, const char *key, bool *fisheye);
MUST_CHECK int fields_lens_models(struct fields *fields, bool *fisheye);

/* Fails if a key that names lens terms, such as k3, xi or thin_prism, has a number that is neither
 * 0 nor among those that were read. */
MUST_CHECK int fields_check_terms(struct fields *fields, const double *known, size_t count);

/* For an entry that lacks the camera matrix `key`: fails if another key has numbers that seem to
 * describe the lens. */
MUST_CHECK int fields_check_no_lens(struct fields *fields, const char *key);

/* As rig_add. A failure is blamed on the whole entry. */
MUST_CHECK int fields_add(struct fields *fields, struct rig *rig, const char *name, int64_t frame,
                          struct camera camera);

/* Puts the line, and the camera if it is not NULL, before the last error. Returns -1. */
int fields_blame(const struct fields *fields, const char *camera);

#endif
