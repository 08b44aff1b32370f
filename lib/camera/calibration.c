/* From a path to a rig: finds the files and tells their format. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/natural_order.h"
#include "base/size.h"
#include "camera/reader.h"
#include "camera/side_files.h"

#define LARGEST_MATRIX_FILE (16 * KIB)

/* The later, the less it asks of a file. */
static const struct rig_reader *const readers[] = {
    &rig_reader_native, &rig_reader_nerf,   &rig_reader_metadata,
    &rig_reader_kalibr, &rig_reader_opencv, &rig_reader_anipose,
    &rig_reader_dlt,    &rig_reader_colmap, &rig_reader_matrices,
};

struct folder {
    const char *path;
    const char *encoding;
    struct dirent **entries;
    size_t count;
};

static int read_recognised(struct rig *rig, const struct rig_file *file)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (!readers[i]->recognises(file))
            continue;
        if (readers[i]->read(file, rig) < 0)
            return -1;
        return rig->count > 0 ? 0 : fail("found no cameras");
    }

    /* What has JSON's keys has something before them, such as a comment. */
    if (!rig_json(file) && strstr(file->text, "\":"))
        return fail("line 1: found %s, expected the { or [ that JSON begins with",
                    text_quote(file->text, strcspn(file->text, "\n")).text);

    const char *first = file->text + strspn(file->text, " \t\n");
    struct buffer forms = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < COUNT_OF(readers); i++)
        status = buffer_print(&forms, "%s%s", i > 0 ? "; " : "", readers[i]->form);
    if (status == 0)
        error_set(ERROR_DATA, "found %s, expected a calibration: %s",
                  *first ? text_quote(first, strlen(first)).text : "an empty file",
                  (const char *)forms.data);
    buffer_free(&forms);
    return -1;
}

static int load_text(struct rig *rig, struct rig_file *file)
{
    if (rig_file_read(file) < 0 || rig_file_decode(file) < 0 || rig_file_parse(file) < 0)
        return -1;
    return read_recognised(rig, file);
}

static int load_file(struct rig *rig, const char *folder, const char *name, const char *encoding)
{
    struct rig_file file = {.encoding = encoding};
    int status = rig_file_locate(&file, folder, strlen(folder), name);

    if (status == 0 && (colmap_is_binary(file.path) ? colmap_read_binary(file.path, rig)
                                                    : load_text(rig, &file)) < 0)
        status = fail_at("%s", file.path);
    rig_file_free(&file);
    return status;
}

/* Leaves the bytes empty unless it is a regular file of at most that size. */
static int read_entry(const struct folder *folder, size_t index, uint64_t largest,
                      struct rig_file *file)
{
    struct stat about;

    if (rig_file_locate(file, folder->path, strlen(folder->path), folder->entries[index]->d_name) <
        0)
        return -1;
    if (stat(file->path, &about) < 0 || !S_ISREG(about.st_mode) ||
        (uint64_t)about.st_size > largest)
        return 0;
    return rig_file_read(file);
}

/* The numbers of a document could pass for rows of a matrix. */
static bool holds_matrices(const struct rig_file *file)
{
    static const char *const documents[] = {"yml", "yaml", "xml", NULL};

    return file->text && !path_has_extension(file->path, documents) &&
           !strstr(file->text, "opencv-matrix") && rig_reader_matrices.recognises(file);
}

/* Skips a file that holds no matrix. One that cannot be decoded may hold one, if it is a .txt. */
static int parse_matrix(struct rig *rig, struct rig_file *file)
{
    int status = rig_file_decode(file);

    if (holds_matrices(file))
        return status < 0 ? -1 : rig_reader_matrices.read(file, rig);
    if (status < 0 && strcasecmp(path_extension(file->path), "txt") == 0)
        warning("skipped %s", error_last()->text);
    return 0;
}

static int load_matrices(struct rig *rig, const struct folder *folder)
{
    int status = 0;

    for (size_t i = 0; status == 0 && i < folder->count; i++) {
        struct rig_file file = {.encoding = folder->encoding, .one_of_many = true};

        status = read_entry(folder, i, LARGEST_MATRIX_FILE, &file);
        if (status == 0 && file.bytes.size > 0 && parse_matrix(rig, &file) < 0)
            status = fail_at("%s", file.path);
        rig_file_free(&file);
    }
    return status;
}

/* Cameras put XML of their own beside their videos, so a file that is not OpenCV's is skipped.
 * Returns 1 if it is. */
static int load_document(const struct folder *folder, size_t index, struct rig_file *file)
{
    static const char *const extensions[] = {"yml", "yaml", "xml", "json", NULL};

    if (!path_has_extension(folder->entries[index]->d_name, extensions))
        return 0;
    if (read_entry(folder, index, UINT64_MAX, file) < 0)
        return -1;
    if (file->bytes.size == 0)
        return 0;
    if (rig_file_decode(file) == 0 && rig_file_parse(file) == 0)
        return rig_reader_opencv.recognises(file);
    if (error_last()->kind != ERROR_DATA)
        return -1;
    warning("skipped %s", error_last()->text);
    return 0;
}

static int load_documents(struct rig *rig, const struct folder *folder)
{
    struct rig_file *files = allocate(folder->count + 1, sizeof *files);
    size_t count = 0;
    int status = files ? 0 : -1;

    for (size_t i = 0; status >= 0 && i < folder->count; i++) {
        files[count] = (struct rig_file){.encoding = folder->encoding};
        status = load_document(folder, i, &files[count]);
        if (status > 0)
            count++;
        else
            rig_file_free(&files[count]);
    }
    if (status >= 0 && count > 0)
        status = opencv_read_files(files, count, rig);
    while (count > 0)
        rig_file_free(&files[--count]);
    free(files);
    return status;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return natural_compare((*a)->d_name, (*b)->d_name);
}

static int load_folder(struct rig *rig, const char *path, const char *encoding)
{
    struct folder folder = {path, encoding};
    int count = scandir(path, &folder.entries, is_visible, by_name);

    if (count < 0)
        return fail_errno("cannot list");
    folder.count = (size_t)count;

    int status = load_matrices(rig, &folder);
    if (status == 0 && rig->count == 0)
        status = load_documents(rig, &folder);
    if (status == 0 && rig->count == 0)
        status = fail("found a folder without a COLMAP model, transforms.json, metadata.json, "
                      "OpenCV's files, or files of projection matrices in UTF-8 or --encoding");
    for (size_t i = 0; i < folder.count; i++)
        free(folder.entries[i]);
    free(folder.entries);
    return status;
}

int rig_load(struct rig *rig, const char *path, const char *encoding)
{
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const char *const *usual = side_usual_names;

    if (folder < 0)
        return load_file(rig, "", path, encoding);
    while (*usual && faccessat(folder, *usual, F_OK, 0) < 0)
        usual++;
    close(folder);
    if (*usual)
        return load_file(rig, path, *usual, encoding);
    return load_folder(rig, path, encoding) < 0 ? fail_at("%s", path) : 0;
}

int rig_load_lenses(struct rig *rig, const char *path, const char *encoding)
{
    rig->lenses_only = true;
    return rig_load(rig, path, encoding);
}
