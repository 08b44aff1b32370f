/* From a path to a rig: finds the file and tells its format. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/io.h"
#include "base/natural_order.h"
#include "base/size.h"
#include "base/text.h"
#include "base/utf8.h"
#include "camera/reader.h"

/* A video that is named by mistake must not be read whole. */
#define LARGEST_FILE (256 * MIB)
#define LARGEST_MATRIX_FILE (16 * KIB)

/* The later, the less it asks of a file. */
static const struct rig_reader *const readers[] = {
    &rig_reader_native,  &rig_reader_nerf,   &rig_reader_metadata,
    &rig_reader_anipose, &rig_reader_colmap, &rig_reader_matrices,
};

/* Where a folder may keep its calibration. */
static const char *const usual_names[] = {
    "cameras.txt", "sparse/cameras.txt", "sparse/0/cameras.txt", "transforms.json", "metadata.json",
};

static int require_utf8(const struct rig_file *file)
{
    if (memchr(file->text, '\0', file->size))
        return fail("found binary data, expected a calibration in UTF-8; " ENCODING_ADVICE
                    " (for COLMAP's .bin files, see its model_converter)");
    if (!utf8_is_valid(file->text, file->size))
        return fail("found text that is not UTF-8; " ENCODING_ADVICE);
    return 0;
}

/* Converts the bytes, which a NUL follows, and their line ends. UTF-8's byte order mark overrides
 * the encoding. */
static int prepare_text(struct rig_file *file)
{
    if (file->encoding && utf8_mark_size(file->bytes.data, file->bytes.size) == 0 &&
        encoding_convert(file->encoding, &file->bytes) < 0)
        return -1;

    char *text = (char *)file->bytes.data;
    size_t mark = utf8_mark_size(text, file->bytes.size);
    for (char *at = strchr(text, '\r'); at; at = strchr(at + 1, '\r'))
        *at = at[1] == '\n' ? ' ' : '\n';
    file->text = text + mark;
    file->size = file->bytes.size - mark;
    return 0;
}

static int set_path(struct rig_file *file, const char *folder, size_t length, const char *name)
{
    const char *slash = length > 0 && folder[length - 1] != '/' ? "/" : "";

    if (asprintf(&file->path, "%.*s%s%s", (int)length, folder, slash, name) >= 0)
        return 0;
    file->path = NULL;
    return fail_memory();
}

static int read_bytes(struct rig_file *file)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    int status = fd < 0 ? fail_errno("cannot open") : io_read_all(fd, LARGEST_FILE, &file->bytes);

    if (fd >= 0)
        close(fd);
    return status < 0 ? fail_at("%s", file->path) : 0;
}

int rig_file_load(struct rig_file *file, const char *folder, size_t length, const char *name)
{
    if (set_path(file, folder, length, name) < 0 || read_bytes(file) < 0)
        return -1;
    if (prepare_text(file) < 0 || require_utf8(file) < 0)
        return fail_at("%s", file->path);
    return 0;
}

void rig_file_free(struct rig_file *file)
{
    free(file->path);
    buffer_free(&file->bytes);
}

/* The files of OpenCV, ROS and Kalibr, whose numbers would pass for broken matrices. */
static bool is_yaml_or_xml(const char *text)
{
    return strncmp(text, "%YAML", strlen("%YAML")) == 0 ||
           strncmp(text, "<?xml", strlen("<?xml")) == 0 || strstr(text, "distortion_model:");
}

static int read_recognised(struct rig *rig, const struct rig_file *file)
{
    if (!file->document && is_yaml_or_xml(file->text))
        return fail("found YAML or XML, which is not read: put its K, dist, R and t into the JSON "
                    "that tensorutils-cameras(7) shows");
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (!readers[i]->recognises(file))
            continue;
        if (readers[i]->read(file, rig) < 0)
            return -1;
        return rig->count > 0 ? 0 : fail("found no cameras");
    }

    /* What has JSON's keys has something before them, such as a comment. */
    if (!file->document && strstr(file->text, "\":"))
        return fail("line 1: found %s, expected the { or [ that JSON begins with",
                    text_quote(file->text, strcspn(file->text, "\n")).text);

    struct buffer forms = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < COUNT_OF(readers); i++)
        status = buffer_print(&forms, "%s%s", i > 0 ? "; " : "", readers[i]->form);
    if (status == 0)
        error_set(ERROR_DATA, "found %s, expected a calibration: %s",
                  file->size > 0 ? text_quote(file->text, file->size).text : "an empty file",
                  (const char *)forms.data);
    buffer_free(&forms);
    return -1;
}

/* The first character after any blanks, or if that opens a list the one after it. */
static char first_mark(const char *text, bool *in_list)
{
    static const char blanks[] = " \t\n";

    text += strspn(text, blanks);
    *in_list = *text == '[';
    return text[*in_list ? 1 + strspn(text + 1, blanks) : 0];
}

/* Two brackets may also begin TOML, or a matrix as NumPy prints it. */
static int parse_text(struct rig *rig, struct rig_file file)
{
    struct document document = {0};
    bool in_list;
    char mark = first_mark(file.text, &in_list);
    int status = 0;

    if (mark == '{' || (in_list && mark == '[')) {
        if (document_parse_json(&document, file.text, file.size) == 0)
            file.document = &document;
        else if (mark == '{' || error_last()->kind == ERROR_RESOURCE)
            status = -1;
    }
    if (status == 0)
        status = read_recognised(rig, &file);
    document_free(&document);
    return status < 0 ? fail_at("%s", file.path) : 0;
}

static int load_file(struct rig *rig, const char *folder, const char *name, const char *encoding)
{
    struct rig_file file = {.encoding = encoding};
    int status = rig_file_load(&file, folder, strlen(folder), name);

    if (status == 0)
        status = parse_text(rig, file);
    rig_file_free(&file);
    return status;
}

/* Skips a file that holds no matrix. One that cannot be decoded may hold one, if it is a .txt. */
static int parse_matrix(struct rig *rig, struct rig_file *file)
{
    bool is_decoded = prepare_text(file) == 0;

    if (is_decoded && !memchr(file->text, '\0', file->size) && rig_reader_matrices.recognises(file))
        return require_utf8(file) < 0 ? -1 : rig_reader_matrices.read(file, rig);
    if ((!is_decoded || require_utf8(file) < 0) &&
        strcasecmp(path_extension(file->path), "txt") == 0)
        warning("%s: skipped: %s", file->path, error_last()->text);
    return 0;
}

static int load_matrix(struct rig *rig, const char *folder, const char *name, const char *encoding)
{
    struct rig_file file = {.encoding = encoding, .one_of_many = true};
    struct stat about;
    int status = set_path(&file, folder, strlen(folder), name);

    if (status == 0 && stat(file.path, &about) == 0 && S_ISREG(about.st_mode) &&
        (uint64_t)about.st_size <= LARGEST_MATRIX_FILE)
        status = read_bytes(&file);
    if (status == 0 && file.bytes.size > 0 && parse_matrix(rig, &file) < 0)
        status = fail_at("%s", file.path);
    rig_file_free(&file);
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

static int load_matrices(struct rig *rig, const char *folder, const char *encoding)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, by_name);
    int status = 0;

    if (count < 0)
        return fail_errno("cannot list");
    for (int i = 0; i < count; i++) {
        if (status == 0)
            status = load_matrix(rig, folder, entries[i]->d_name, encoding);
        free(entries[i]);
    }
    free(entries);
    if (status == 0 && rig->count == 0)
        return fail(
            "found a folder without cameras.txt, transforms.json, metadata.json or files of "
            "projection matrices in UTF-8 or --encoding (for COLMAP's .bin files, see its "
            "model_converter)");
    return status;
}

int rig_load(struct rig *rig, const char *path, const char *encoding)
{
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    size_t found = 0;

    if (folder < 0)
        return load_file(rig, "", path, encoding);
    while (found < COUNT_OF(usual_names) && faccessat(folder, usual_names[found], F_OK, 0) < 0)
        found++;
    close(folder);
    if (found < COUNT_OF(usual_names))
        return load_file(rig, path, usual_names[found], encoding);
    return load_matrices(rig, path, encoding) < 0 ? fail_at("%s", path) : 0;
}
