/* The names of lens models and lens terms in documents, so that none is passed over. */
#include <string.h>

#include "base/size.h"
#include "camera/fields.h"
#include "camera/words.h"

/* All lists are as words_folded gives them. */

static const char *const pinholes[] = {
    "",
    "brown",
    "brownconrady",
    "fullopencv",
    "none",
    "opencv",
    "perspective",
    "pinhole",
    "pinholeradtan",
    "plumbbob",
    "radial",
    "radialtangential",
    "radtan",
    "rationalpolynomial",
    "simplepinhole",
    "simpleradial",
    NULL,
};

static const char *const fisheyes[] = {
    "equi",        "equidistant",   "fisheye",       "kannalabrandt",       "kb4", "opencvfisheye",
    "pinholeequi", "radialfisheye", "simplefisheye", "simpleradialfisheye", NULL,
};

/* The key "model" may also hold the make of a camera, so there only these are refused. */
static const char *const other_models[] = {
    "division",
    "doublesphere",
    "ds",
    "equirectangular",
    "eucm",
    "fisheye62",
    "fisheye624",
    "fov",
    "inversebrownconrady",
    "mei",
    "modifiedbrownconrady",
    "ocam",
    "omni",
    "omnidir",
    "omnidirectional",
    "radtanthinprismfisheye",
    "scaramuzza",
    "simpledivision",
    "spherical",
    "thinprismfisheye",
    "ucm",
    NULL,
};

static bool is_among(const char *name, const char *const *list)
{
    while (*list && strcmp(name, *list) != 0)
        list++;
    return *list != NULL;
}

static bool contains_any(const char *name, const char *const *list)
{
    while (*list && !strstr(name, *list))
        list++;
    return *list != NULL;
}

int fields_lens_model(struct fields *fields, const char *key, bool *fisheye)
{
    bool may_be_make = strcmp(key, "model") == 0;
    const char *given = "";

    if (fields_text(fields, key, &given) < 0)
        return may_be_make ? 0 : -1;

    struct phrase name = words_folded(words_of(given));
    bool is_fisheye = is_among(name.text, fisheyes);
    if (may_be_make ? is_among(name.text, other_models)
                    : !is_fisheye && !is_among(name.text, pinholes))
        return fail("found the model %s, expected OpenCV's pinhole (radtan, plumb_bob) or its "
                    "fisheye (equidistant)",
                    words_quote(words_of(given)).text);
    *fisheye |= is_fisheye || strstr(name.text, "fisheye");
    return 0;
}

int fields_lens_models(struct fields *fields, bool *fisheye)
{
    static const char *const keys[] = {"model",      "camera_model",    "distortion_model",
                                       "lens_model", "distortion_type", "model_type"};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (fields_lens_model(fields, keys[i], fisheye) < 0)
            return -1;
    }
    return 0;
}

static bool names_terms(const char *key, const json_t *value)
{
    static const char *const numbers[] = {
        "k1", "k2", "k3", "k4",  "k5",  "k6",   "p1",   "p2",    "s1",    "s2",        "s3",
        "s4", "b1", "b2", "sx1", "sy1", "taux", "tauy", "tiltx", "tilty", "linedelay", NULL};
    static const char *const lists[] = {"d", "tau", "tilt", NULL};
    static const char *const parts[] = {"distortion", "radial", "tangential", "prism", NULL};
    static const char *const others[] = {"distance", "error", "std", "undist", NULL};
    static const char *const settings[] = {"count", "fix", "flag", "model", "num",
                                           "type",  "use", "zero", NULL};
    const struct phrase folded = words_folded(words_of(key));
    const char *name = folded.text;

    if (contains_any(name, others) || (json_is_number(value) && contains_any(name, settings)))
        return false;
    if (contains_any(name, parts) ||
        (strncmp(name, "xi", 2) == 0 && !name[2 + strspn(name + 2, "0123456789")]))
        return true;
    return json_is_number(value)
               ? is_among(name, numbers)
               : is_among(name, lists) || strstr(name, "dist") || strstr(name, "coef");
}

/* The first number in a value that is neither 0 nor known; or 0. */
static double find_unknown(json_t *value, const double *known, size_t count)
{
    json_t *data = json_object_get(value, "data");
    double found = json_number_value(value);

    if (data)
        return find_unknown(data, known, count);
    for (size_t i = 0; found != 0 && i < count; i++)
        found = found == known[i] ? 0 : found;
    for (size_t i = 0; found == 0 && i < json_array_size(value); i++)
        found = find_unknown(json_array_get(value, i), known, count);
    for (void *at = json_object_iter(value); found == 0 && at;
         at = json_object_iter_next(value, at))
        found = find_unknown(json_object_iter_value(at), known, count);
    return found;
}

static int check_table(struct fields *fields, json_t *table, const double *known, size_t count)
{
    const char *key;
    json_t *value;

    json_object_foreach (table, key, value) {
        bool is_overridden = table != fields->entry && json_object_get(fields->entry, key);
        double term =
            !is_overridden && names_terms(key, value) ? find_unknown(value, known, count) : 0;

        if (term != 0) {
            fields->last = value;
            return fail("found %g in %s, a term of the lens that is not read from there: "
                        "tensorutils-cameras(7) lists those that are",
                        term, words_quote(words_of(key)).text);
        }
    }
    return 0;
}

int fields_check_terms(struct fields *fields, const double *known, size_t count)
{
    /* Jansson's iterators change nothing. */
    if (check_table(fields, (json_t *)fields->entry, known, count) < 0)
        return -1;
    return check_table(fields, (json_t *)fields->defaults, known, count);
}

int fields_check_no_lens(struct fields *fields, const char *key)
{
    static const char *const names[] = {"f", "fx", "fy", "flx", "fly", "k", "m", NULL};
    static const char *const parts[] = {"focal", "fov", "intrinsic", "matrix", "mtx", NULL};
    json_t *table = (json_t *)fields->entry; /* Jansson's iterators change nothing */
    const char *other;
    json_t *value;

    json_object_foreach (table, other, value) {
        const struct phrase name = words_folded(words_of(other));

        if ((is_among(name.text, names) || contains_any(name.text, parts) ||
             names_terms(other, value)) &&
            find_unknown(value, NULL, 0) != 0) {
            fields->last = value;
            return fail("found %s but no \"%s\", expected that, or only the size",
                        words_quote(words_of(other)).text, key);
        }
    }
    return 0;
}
