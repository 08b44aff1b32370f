#include "camera/opencv_keys.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "camera/fields.h"
#include "camera/words.h"

#define SEPARATORS "_-. "

enum {
    DEEPEST_TABLE = 3 /* as in cameras: left: intrinsics */
};

/* In any case, and with any separators between their letters. */
static const char *const spellings[OPENCV_ROLES] = {
    [OPENCV_MATRIX] = ("cameramatrix cameramat cammatrix cammtx cameraintrinsics intrinsicmatrix "
                       "intrinsics intrinsic mtx cm k m"),
    [OPENCV_DISTORTION] = ("distortioncoefficients distortioncoefficient distortioncoeffs "
                           "distortioncoeff distcoefficients distcoeffs distcoeff distcoefs "
                           "distcoef distortionparameters distortionparams distortions distortion "
                           "dist kc dc d"),
    [OPENCV_ROTATION] = "rotationmatrix rotationvector rotation rvecs rvec rmat rot r",
    [OPENCV_TRANSLATION] = "translationmatrix translationvector translation tvecs tvec trans t",
    [OPENCV_RECTIFICATION] = "rectificationmatrix",
    [OPENCV_PROJECTION] = "projectionmatrix p",
    [OPENCV_SIZE] = "imagesize imgsize framesize cameraresolution resolution size s",
    [OPENCV_WIDTH] = "imagewidth imgwidth framewidth width w",
    [OPENCV_HEIGHT] = "imageheight imgheight frameheight height h",
    [OPENCV_MODEL] = "cameramodel distortionmodel distortiontype lensmodel modeltype model",
    [OPENCV_FISHEYE] = "fisheyemodel isfisheye usefisheye fisheye",
};

struct walk {
    int (*visit)(void *context, const struct opencv_key *key);
    void *context;
};

/* Where the spelling ends if the text begins with it, or else NULL. */
static const char *past_spelling(const char *text, struct words spelling)
{
    for (const char *letter = spelling.begin; letter < spelling.end; letter++, text++) {
        text += letter > spelling.begin ? strspn(text, SEPARATORS) : 0;
        if (tolower((unsigned char)*text) != *letter)
            return NULL;
    }
    return text;
}

static struct words without_separators(struct words words)
{
    while (words.begin < words.end && strchr(SEPARATORS, *words.begin))
        words.begin++;
    while (words.begin < words.end && strchr(SEPARATORS, words.end[-1]))
        words.end--;
    return words;
}

/* Whether what is left of a key can name a camera. Only a number or a side needs no separator. */
static bool read_camera(struct words rest, struct phrase *camera)
{
    struct words bare = without_separators(rest);
    const char *name = camera->text;

    *camera = words_copy(bare);
    if (strcasecmp(name, "l") == 0 || strcasecmp(name, "left") == 0)
        *camera = (struct phrase){"left"};
    else if (strcasecmp(name, "r") == 0 || strcasecmp(name, "right") == 0)
        *camera = (struct phrase){"right"};
    else if (strcasecmp(name, "stereo") == 0)
        *camera = (struct phrase){""};
    else if (words_length(bare) == words_length(rest) && name[strspn(name, "0123456789")])
        return false;
    return !strcasestr(name, "std"); /* the deviations of a camera's numbers are no camera */
}

/* The camera follows the spelling, or else comes before it. */
static bool is_spelt(const char *key, struct words spelling, struct phrase *camera)
{
    const char *end = past_spelling(key, spelling);

    if (end && read_camera(words_of(end), camera))
        return true;
    for (const char *start = key; *start; start++) {
        end = past_spelling(start, spelling);
        if (end && !*end)
            return read_camera((struct words){key, start}, camera);
    }
    return false;
}

/* This tells K1 from the coefficient k1, and from a projection that is called M1. */
static bool suits(enum opencv_role role, const json_t *value)
{
    size_t count = fields_count(value);

    if (role == OPENCV_MODEL)
        return json_is_string(value);
    if (role == OPENCV_WIDTH || role == OPENCV_HEIGHT || role == OPENCV_FISHEYE)
        return count == 1;
    if (role == OPENCV_SIZE)
        return count == 2;
    return count > 0 && (json_is_array(value) || json_is_object(value)) &&
           (role != OPENCV_MATRIX || count != 12);
}

/* The longest spelling wins, and of equals the one that the key begins with: K_r is a matrix. */
static bool find_role(struct opencv_key *key, const json_t *value, struct phrase *camera)
{
    size_t best = 0;

    if (strlen(key->text) >= sizeof camera->text)
        return false;
    for (enum opencv_role role = 0; role < OPENCV_ROLES; role++) {
        struct words rest = words_of(spellings[role]);

        for (struct words spelling; words_next(&rest, " ", &spelling);) {
            size_t rank = 2 * words_length(spelling) + (past_spelling(key->text, spelling) != NULL);
            struct phrase found;

            if (rank > best && is_spelt(key->text, spelling, &found)) {
                best = rank;
                key->role = role;
                *camera = found;
            }
        }
    }
    return best > 0 && suits(key->role, value);
}

/* The camera that a file or a table is named after: cam1 for intrinsics_cam1 and extri_cam1. */
static struct phrase camera_in(const char *name)
{
    const char *word =
        strcasestr(name, "intr") ? strcasestr(name, "intr") : strcasestr(name, "extr");
    struct phrase rest;

    if (!word || (word > name && !strchr(SEPARATORS, word[-1])))
        return words_copy(words_of(name));

    const char *end = word + strcspn(word, SEPARATORS "0123456789");
    snprintf(rest.text, sizeof rest.text, "%.*s%s", (int)(word - name), name,
             end + strspn(end, SEPARATORS));
    return words_copy(without_separators(words_of(rest.text)));
}

static int walk_table(const struct walk *walk, struct opencv_key place, unsigned depth);

static int walk_child(const struct walk *walk, struct opencv_key place, const json_t *table,
                      const char *key, unsigned depth)
{
    const char *name = json_string_value(json_object_get(table, "name"));
    struct phrase camera = name ? words_copy(words_of(name)) : camera_in(key);

    if (depth == DEEPEST_TABLE)
        return 0;
    place.table = table;
    if (*camera.text && !(place.may_be_common && strcasecmp(key, "stereo") == 0)) {
        place.camera = camera;
        place.may_be_common = false;
    }
    return walk_table(walk, place, depth + 1);
}

static int walk_member(const struct walk *walk, struct opencv_key key, const json_t *value,
                       unsigned depth)
{
    struct phrase camera;
    int status = 0;

    if (json_is_object(value) && !json_object_get(value, "data"))
        return walk_child(walk, key, value, key.text, depth);
    if (strcmp(key.text, "cameras") == 0) {
        for (size_t i = 0; status == 0 && i < json_array_size(value); i++) {
            snprintf(camera.text, sizeof camera.text, "#%zu", i + 1);
            status = walk_child(walk, key, json_array_get(value, i), camera.text, depth);
        }
        return status;
    }
    if (!find_role(&key, value, &camera))
        return 0;
    if (*camera.text) {
        key.camera = camera;
        key.may_be_common = false;
    }
    return walk->visit(walk->context, &key);
}

static int walk_table(const struct walk *walk, struct opencv_key place, unsigned depth)
{
    json_t *table = (json_t *)place.table; /* Jansson's iterators change nothing */
    json_t *value;

    json_object_foreach (table, place.text, value) {
        int status = walk_member(walk, place, value, depth);

        if (status != 0)
            return status;
    }
    return 0;
}

int opencv_visit_keys(const struct rig_file *file,
                      int (*visit)(void *context, const struct opencv_key *key), void *context)
{
    const struct walk walk = {visit, context};
    const struct opencv_key top = {.file = file,
                                   .table = rig_json(file),
                                   .camera = camera_in(path_stem(file->path).text),
                                   .may_be_common = true};

    return walk_table(&walk, top, 0);
}
