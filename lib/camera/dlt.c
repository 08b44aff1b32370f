/* The DLT coefficients of DLTdv, easyWand and Argus: a projection matrix whose last element is 1.
 *
 * They do not say which side of a camera is in front, nor whether y runs up or down the image. The
 * first follows from where the cameras look, and the second then from the handedness of the world.
 */
#include <stdlib.h>
#include <string.h>

#include "camera/dlt_profile.h"
#include "camera/number_table.h"
#include "camera/side_files.h"

/* The mean angle, in radians, by which axes must converge to show which way the cameras look.
 * Cameras that were set up in parallel stay well below it. */
#define CLEAR_CONVERGENCE 0.2

enum {
    PLANAR_COEFFICIENTS = 8,
    COEFFICIENTS = 11,
    MOST_COEFFICIENTS = 16 /* those after the 11th are for distortion */
};

struct reading {
    struct number_table table;
    bool by_rows; /* a camera is a row, and not a column */
    size_t count;
    struct camera *cameras;
};

struct pixel_origin {
    bool is_at_bottom;
    double first_center; /* the coordinates of the corner pixel's centre */
};

static int read_matrix(const struct reading *reading, size_t index, double matrix[12])
{
    const struct number_table *table = &reading->table;
    size_t count = reading->by_rows ? table->columns : table->rows;

    if (count == PLANAR_COEFFICIENTS)
        return fail(
            "found 8 DLT coefficients for each camera, which describe a plane, expected 11");
    for (size_t i = 0; i < count; i++) {
        size_t row = reading->by_rows ? index : i;
        double value;

        if (number_table_get(table, row, reading->by_rows ? i : index, &value) < 0)
            return -1;
        if (i < COEFFICIENTS)
            matrix[i] = value;
        else if (value != 0 && !(value == 1 && count == COEFFICIENTS + 1))
            return fail("line %zu: found %g as DLT coefficient %zu, a kind of distortion that is "
                        "not read: calibrate with 11 coefficients and a profile of the lenses",
                        number_table_line(table, row), value, i + 1);
    }
    matrix[COEFFICIENTS] = 1;
    return 0;
}

/* Roughly: one field of interlaced video passes. Numbers in the wrong order are unlikely to. */
static int require_square_pixels(const struct lens *lens)
{
    if (fabs(log2(lens->focal[0] / lens->focal[1])) > 1.1 || fabs(lens->skew) > lens->focal[0] / 4)
        return fail("found focal lengths of %g and %g and a skew of %g, which no real camera has: "
                    "expected the DLT coefficients L1 to L11 in order",
                    lens->focal[0], lens->focal[1], lens->skew);
    return 0;
}

static int read_camera(const struct reading *reading, size_t index, struct camera *camera)
{
    double matrix[12] = {0};

    *camera = (struct camera){.pixels = PIXELS_UNKNOWN};
    if (read_matrix(reading, index, matrix) < 0)
        return -1;
    if (camera_set_projection(camera, matrix) < 0 || require_square_pixels(&camera->lens) < 0)
        return fail_within("camera %zu", index + 1);
    return 0;
}

static bool is_plausible(const struct reading *reading)
{
    struct camera camera;

    for (size_t i = 0; i < reading->count; i++) {
        if (read_camera(reading, i, &camera) < 0)
            return false;
    }
    return true;
}

/* Rows of 12 or 16 are whole matrices, unless a header calls them L1 and so on. */
static bool choose_layout(struct reading *reading)
{
    struct number_table *table = &reading->table;

    number_table_drop_counters(table);
    if (table->rows == 0 || table->columns == 0)
        return false;

    bool fits_columns = table->rows == PLANAR_COEFFICIENTS ||
                        (table->rows >= COEFFICIENTS && table->rows <= MOST_COEFFICIENTS);
    bool is_headed = strcmp(words_folded(number_table_column_name(table, 0)).text, "l1") == 0;
    bool fits_rows = table->columns == COEFFICIENTS || (is_headed && table->columns > COEFFICIENTS);
    reading->count = table->columns;
    reading->by_rows = fits_rows && !(fits_columns && is_plausible(reading));
    if (reading->by_rows)
        reading->count = table->rows;
    return fits_rows || fits_columns;
}

/* A table that is nothing else is taken too, so that the error can say what is wrong with it. */
static bool recognises(const struct rig_file *file)
{
    struct reading reading = {0};
    const struct number_table *table = &reading.table;
    bool found = false;

    if (!rig_json(file) && !strstr(file->text, "\":") &&
        number_table_split(&reading.table, file->text) == 0) {
        bool fits = choose_layout(&reading);
        bool is_headed = reading.by_rows && table->columns > COEFFICIENTS;

        found = (fits && (is_headed || is_plausible(&reading))) ||
                ((fits || table->rows > COEFFICIENTS / 2) &&
                 !rig_reader_matrices.recognises(file) && !rig_reader_colmap.recognises(file));
    }
    number_table_free(&reading.table);
    return found;
}

static double mean_convergence(const struct camera *cameras, size_t count)
{
    double sum = 0;

    for (size_t a = 0; a < count; a++) {
        for (size_t b = 0; b < a; b++) {
            struct vector baseline =
                vector_minus(camera_position(&cameras[b]), camera_position(&cameras[a]));
            struct vector turn = vector_minus(vector_of(cameras[a].pose.rotation[2]),
                                              vector_of(cameras[b].pose.rotation[2]));

            sum += vector_length(baseline) > 0 ? vector_dot(turn, vector_unit(baseline)) : 0;
        }
    }
    return count > 1 ? 2 * sum / (double)(count * (count - 1)) : 0;
}

/* Each camera was decomposed with a true rotation. If the pixels and the world differ in
 * handedness, that has made every one of them look backwards. */
static int find_if_backwards(const struct camera *cameras, size_t count, bool *backwards)
{
    double convergence = mean_convergence(cameras, count);
    size_t facing_origin = 0;

    for (size_t i = 0; i < count; i++)
        facing_origin += cameras[i].pose.translation[2] > 0;
    if (fabs(convergence) >= CLEAR_CONVERGENCE)
        *backwards = convergence < 0;
    else if (facing_origin == 0 || facing_origin == count)
        *backwards = facing_origin == 0;
    else
        return fail("found cameras that neither converge nor all face the origin, so their "
                    "coefficients do not show which way they look");
    return 0;
}

static void negate_axis(struct pose *pose, size_t axis)
{
    for (size_t column = 0; column < 3; column++)
        pose->rotation[axis][column] = -pose->rotation[axis][column];
    pose->translation[axis] = -pose->translation[axis];
}

/* Makes it look forwards, with y down and pixel centres on integers from 0. */
static void convert(struct camera *camera, bool backwards, struct pixel_origin origin)
{
    struct lens *lens = &camera->lens;

    for (size_t axis = 0; backwards && axis < 3; axis++)
        negate_axis(&camera->pose, axis);
    camera->affine_pose |= backwards != origin.is_at_bottom;
    lens->center[0] -= origin.first_center;
    lens->center[1] -= origin.first_center;
    if (!origin.is_at_bottom)
        return;
    negate_axis(&camera->pose, 1);
    lens->skew = -lens->skew;
    lens->tangential[0] = -lens->tangential[0];
    camera->center_from_bottom = camera->size_unknown;
    if (!camera->size_unknown)
        lens->center[1] = (double)camera->height - 1 - lens->center[1];
}

static bool has_beside(const struct rig_file *file, enum dlt_side_file which)
{
    return rig_file_is_beside(file->path, side_of_dlt(file->path, which).text);
}

static bool is_from_argus(const struct rig_file *file)
{
    return strstr(basename(file->path), "-dlt-coefficients") ||
           has_beside(file, DLT_ARGUS_PROFILE) || has_beside(file, DLT_ARGUS_SBA_PROFILE);
}

/* Argus counts from the lower left corner, and leaves its world left-handed. MATLAB counts from 1.
 */
static struct pixel_origin find_origin(const struct rig_file *file, bool backwards)
{
    bool says_lower = strcasestr(file->text, "lower left") || strcasestr(file->text, "bottom left");
    bool says_upper = strcasestr(file->text, "upper left") || strcasestr(file->text, "top left");
    bool is_stated = says_lower != says_upper;
    struct pixel_origin origin = {is_stated ? says_lower : backwards || is_from_argus(file)};

    if (strcasestr(file->text, "1-based") || has_beside(file, DLT_EASYWAND_DATA))
        origin.first_center = 1;
    else if (origin.is_at_bottom)
        origin.first_center = 0.5;
    if (backwards && !is_stated && !is_from_argus(file))
        warning("%s: its pixels are taken to count from the lower left, as in DLTdv 7 and earlier; "
                "to confirm that, add the line \"# lower left\", or if the world is left-handed, "
                "\"# upper left\"",
                file->path);
    return origin;
}

static int read_cameras(struct reading *reading, const struct rig_file *file, struct rig *rig)
{
    bool backwards;

    for (size_t i = 0; i < reading->count; i++) {
        if (read_camera(reading, i, &reading->cameras[i]) < 0)
            return -1;
    }
    if (find_if_backwards(reading->cameras, reading->count, &backwards) < 0)
        return -1;

    int has_profile = dlt_profile_apply(file, reading->cameras, reading->count);
    if (has_profile < 0)
        return -1;
    if (!has_profile && is_from_argus(file))
        warning("%s: found no %s beside it, so the footage must be free of lens distortion",
                file->path, side_of_dlt(file->path, DLT_ARGUS_PROFILE).text);

    struct pixel_origin origin = find_origin(file, backwards);
    for (size_t i = 0; i < reading->count; i++) {
        struct words given = reading->by_rows ? number_table_row_name(&reading->table, i)
                                              : number_table_column_name(&reading->table, i);
        struct phrase name = words_length(given) > 0 ? words_copy(given) : rig_unnamed(rig);

        convert(&reading->cameras[i], backwards, origin);
        if (rig_add(rig, name.text, RIG_EVERY_FRAME, reading->cameras[i]) < 0)
            return fail_within("camera %s", name.text);
    }
    return 0;
}

static int read_coefficients(const struct rig_file *file, struct rig *rig)
{
    struct reading reading = {0};
    int status = number_table_split(&reading.table, file->text);

    if (status == 0 && !choose_layout(&reading))
        status =
            fail("line %zu: found %zu rows of %zu numbers from here, expected a calibration: "
                 "11 DLT coefficients in each column or row, or 3x4 matrices",
                 number_table_line(&reading.table, 0), reading.table.rows, reading.table.columns);
    if (status == 0 && reading.count > RIG_MAX_CAMERAS)
        status = fail("found more than %d cameras", RIG_MAX_CAMERAS);
    if (status == 0) {
        reading.cameras = allocate(reading.count, sizeof *reading.cameras);
        status = reading.cameras ? read_cameras(&reading, file, rig) : -1;
    }
    free(reading.cameras);
    number_table_free(&reading.table);
    return status;
}

const struct rig_reader rig_reader_dlt = {"11 DLT coefficients for each camera", recognises,
                                          read_coefficients};
