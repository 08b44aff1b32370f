/* From the name of a calibration to its bytes, its text and its document. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/io.h"
#include "base/size.h"
#include "base/utf8.h"
#include "camera/reader.h"

/* A video that is named by mistake must not be read whole. */
#define LARGEST_FILE (256 * MIB)

#define BLANKS " \t\n"

int rig_file_locate(struct rig_file *file, const char *folder, size_t length, const char *name)
{
    const char *slash = length > 0 && folder[length - 1] != '/' ? "/" : "";

    if (asprintf(&file->path, "%.*s%s%s", (int)length, folder, slash, name) >= 0)
        return 0;
    file->path = NULL;
    return fail_memory();
}

int rig_file_locate_beside(struct rig_file *file, const char *other, const char *name)
{
    return rig_file_locate(file, other, (size_t)(basename(other) - other), name);
}

bool rig_file_is_beside(const char *other, const char *name)
{
    char path[PATH_MAX];
    int size = snprintf(path, sizeof path, "%.*s%s", (int)(basename(other) - other), other, name);

    return *name && (size_t)size < sizeof path && access(path, F_OK) == 0;
}

int rig_file_read(struct rig_file *file)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    int status = fd < 0 ? fail_errno("cannot open") : io_read_all(fd, LARGEST_FILE, &file->bytes);

    if (fd >= 0)
        close(fd);
    return status < 0 ? fail_at("%s", file->path) : 0;
}

/* UTF-8's byte order mark overrides the encoding. Text that is not UTF-8 is still set. */
static int decode(struct rig_file *file)
{
    if (file->encoding && utf8_mark_size(file->bytes.data, file->bytes.size) == 0 &&
        encoding_convert(file->encoding, &file->bytes) < 0)
        return -1;

    char *text = (char *)file->bytes.data;
    size_t mark = utf8_mark_size(text, file->bytes.size);
    if (memchr(text, '\0', file->bytes.size))
        return fail("found binary data, expected a calibration in UTF-8; " ENCODING_ADVICE);
    for (char *at = strchr(text, '\r'); at; at = strchr(at + 1, '\r'))
        *at = at[1] == '\n' ? ' ' : '\n';
    file->text = text + mark;
    file->size = file->bytes.size - mark;
    if (!utf8_is_valid(file->text, file->size))
        return fail("found text that is not UTF-8; " ENCODING_ADVICE);
    return 0;
}

int rig_file_decode(struct rig_file *file)
{
    return decode(file) < 0 ? fail_at("%s", file->path) : 0;
}

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The first character that is no blank of the next line that has one. */
static char *next_line(char *at)
{
    at += strcspn(at, "\n");
    return at + strspn(at, BLANKS);
}

/* A label before a matrix looks like a key, so only keys that calibrations have count. */
static bool is_yaml(const struct rig_file *file, char *first)
{
    static const char *const extensions[] = {"yml", "yaml", NULL};
    static const char *const marks[] = {"%YAML",
                                        "camera_matrix:", "distortion_model:", "intrinsics:"};

    for (char *line = first; *line; line = next_line(line)) {
        for (size_t i = 0; i < COUNT_OF(marks); i++) {
            if (begins(line, marks[i]))
                return true;
        }
    }
    return path_has_extension(file->path, extensions) || strstr(first, "!!opencv-matrix");
}

/* Blanks what OpenCV writes and YAML forbids: the line %YAML:1.0, and in its JSON, comments. */
static int parse_as_yaml(struct rig_file *file, char *first)
{
    for (char *line = first; *line; line = next_line(line)) {
        if (begins(line, "%YAML") || begins(line, "//"))
            memset(line, ' ', strcspn(line, "\n"));
    }
    return document_parse_yaml(&file->document, file->text, file->size);
}

static int parse(struct rig_file *file)
{
    char *first = file->text + strspn(file->text, BLANKS);
    bool in_list = *first == '[';
    char mark = first[in_list ? 1 + strspn(first + 1, BLANKS) : 0];

    if (*first == '<')
        return document_parse_xml(&file->document, first, strlen(first));
    if (mark != '{' && !(in_list && mark == '['))
        return is_yaml(file, first) ? parse_as_yaml(file, first) : 0;
    if (document_parse_json(&file->document, file->text, file->size) == 0)
        return 0;
    document_free(&file->document);
    if (error_last()->kind == ERROR_RESOURCE)
        return -1;

    /* OpenCV's JSON has comments, and numbers such as 1. and .Nan. YAML allows those numbers. */
    if (*first == '{' && strstr(first, "\"opencv-matrix\""))
        return parse_as_yaml(file, first);

    /* Two brackets may also begin TOML, or a matrix as NumPy prints it. */
    return mark == '{' ? -1 : 0;
}

int rig_file_parse(struct rig_file *file)
{
    return parse(file) < 0 ? fail_at("%s", file->path) : 0;
}

void rig_file_free(struct rig_file *file)
{
    free(file->path);
    document_free(&file->document);
    buffer_free(&file->bytes);
}
