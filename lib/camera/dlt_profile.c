#include "camera/dlt_profile.h"

#include "camera/number_table.h"
#include "camera/side_files.h"

/* How far the focal length and the principal point of the coefficients may be from the profile's,
 * in focal lengths. A wand calibration that refines them moves them by a few hundredths. */
#define LARGEST_MISMATCH 0.2

enum {
    PLAIN_COLUMNS = 7,    /* camera, f, width, height, cx, cy, aspect */
    PROFILE_COLUMNS = 12, /* those, and k1, k2, p1, p2, k3 */
    SBA_COLUMNS = 17      /* f, cx, cy, aspect, skew, k1, k2, p1, p2, k3, and a pose */
};

/* The lens distorts about the profile's matrix, which is not quite the one that the coefficients
 * hold. The difference goes into the pose, so that undistorted pixels stay as they are. */
static int replace_matrix(struct camera *camera, double focal, double aspect,
                          const double center[2])
{
    const struct lens *lens = &camera->lens;
    struct pose *pose = &camera->pose;
    const double focals[] = {focal, focal * aspect};

    for (size_t row = 0; row < 2; row++) {
        double scale = lens->focal[row] / focals[row];
        double shear = row == 0 ? lens->skew / focal : 0;
        double shift = (lens->center[row] - center[row]) / focals[row];

        if (!(fabs(scale - 1) <= LARGEST_MISMATCH && fabs(shift) <= LARGEST_MISMATCH))
            return fail("found a focal length of %g and the principal point (%g, %g), but the "
                        "coefficients have %g and (%g, %g)",
                        focal, center[0], center[1], lens->focal[0], lens->center[0],
                        lens->center[1]);
        for (size_t column = 0; column < 3; column++)
            pose->rotation[row][column] = scale * pose->rotation[row][column] +
                                          shear * pose->rotation[1][column] +
                                          shift * pose->rotation[2][column];
        pose->translation[row] = scale * pose->translation[row] + shear * pose->translation[1] +
                                 shift * pose->translation[2];
    }
    camera->affine_pose = true;
    return camera_set_matrix(
        camera, (const double[]){focals[0], 0, center[0], 0, focals[1], center[1], 0, 0, 1});
}

static int apply_row(const double *row, bool is_sba, struct camera *camera)
{
    const double *center = row + (is_sba ? 1 : 4);
    const double *terms = row + (is_sba ? 5 : 7);
    bool distorts = false;

    for (size_t i = 0; i < 5; i++)
        distorts |= terms[i] != 0;
    if (distorts && (replace_matrix(camera, row[is_sba ? 0 : 1], center[2], center) < 0 ||
                     camera_set_distortion(camera, terms, 5, false) < 0))
        return -1;
    camera->size_unknown = is_sba;
    return is_sba ? 0 : camera_set_size(camera, row[2], row[3]);
}

static int apply_table(const struct number_table *table, struct camera *cameras, size_t count)
{
    if (table->rows != count ||
        (table->columns != PLAIN_COLUMNS && table->columns != PROFILE_COLUMNS &&
         table->columns != SBA_COLUMNS))
        return fail("found a profile of %zu rows of %zu numbers, expected %zu rows of camera, f, "
                    "width, height, cx, cy, aspect, k1, k2, p1, p2, k3: omnidirectional lenses "
                    "are not read",
                    table->rows, table->columns, count);
    for (size_t i = 0; i < count; i++) {
        double row[SBA_COLUMNS] = {0};

        for (size_t column = 0; column < table->columns; column++) {
            if (number_table_get(table, i, column, &row[column]) < 0)
                return -1;
        }
        if (apply_row(row, table->columns == SBA_COLUMNS, &cameras[i]) < 0)
            return fail_within("line %zu", number_table_line(table, i));
    }
    return 0;
}

static int apply_file(const struct rig_file *file, const char *name, struct camera *cameras,
                      size_t count)
{
    struct rig_file profile = {.encoding = file->encoding};
    struct number_table table = {0};
    int status = rig_file_locate_beside(&profile, file->path, name);

    if (status == 0 &&
        (rig_file_read(&profile) < 0 || rig_file_decode(&profile) < 0 ||
         number_table_split(&table, profile.text) < 0 || apply_table(&table, cameras, count) < 0))
        status = fail_at("%s", profile.path);
    number_table_free(&table);
    rig_file_free(&profile);
    return status;
}

int dlt_profile_apply(const struct rig_file *file, struct camera *cameras, size_t count)
{
    const struct phrase transform = side_of_dlt(file->path, DLT_EASYWAND_TRANSFORM);

    for (enum dlt_side_file which = DLT_ARGUS_PROFILE; which <= DLT_PROFILE; which++) {
        const struct phrase name = side_of_dlt(file->path, which);

        if (rig_file_is_beside(file->path, name.text))
            return apply_file(file, name.text, cameras, count) < 0 ? -1 : 1;
    }
    if (rig_file_is_beside(file->path, transform.text))
        return fail("found lens distortion in %s, which is not read: save easyWand's camera "
                    "profiles as %s, or move it away if the footage is undistorted",
                    transform.text, side_of_dlt(file->path, DLT_PROFILE).text);
    return 0;
}
