#include "io/named_cameras.h"

#include <stdlib.h>
#include <string.h>

#include "io/folder.h"
#include "io/operand.h"

#define MOST_OFFSET 0x1p30

char *camera_option_split(const char *text, const char **value)
{
    size_t length = strcspn(text, "=");

    if (length == 0 || !text[length] || !text[length + 1]) {
        error_set(ERROR_USAGE, "found '%s', expected a camera's name, '=' and a value", text);
        return NULL;
    }
    *value = text + length + 1;

    char *name = duplicate(text);
    if (name)
        name[length] = '\0';
    return name;
}

static bool may_have_camera(const char *operand, const char *name)
{
    const struct format *format;

    if (operand_is_folder(operand))
        return strcmp(folder_name(operand).text, name) == 0;

    /* What is wrong with a file is reported when it is read. */
    struct input *input = operand_file_size(operand) > 0 ? input_open(operand) : NULL;
    bool is_video = input && format_detect(input, &format) == 0 && format->is_video;
    input_close(input);
    return !is_video || strcmp(path_stem(operand).text, name) == 0;
}

int fail_unknown_camera(const char *name)
{
    return fail("found no camera named %s, to which an option refers", name);
}

int named_cameras_require(const struct named_cameras *named, char *const *operands, size_t count,
                          const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (i < named->count ? strcmp(named->names[i], name) == 0
                             : may_have_camera(operands[i], name))
            return 0;
    }
    return count == 0 ? 0 : fail_unknown_camera(name);
}

static int resize_strings(char ***strings, size_t count)
{
    char **resized = reallocarray(*strings, count, sizeof *resized);

    if (!resized)
        return fail_memory();
    *strings = resized;
    return 0;
}

int named_cameras_add(struct named_cameras *named, const char *text)
{
    size_t place = named->count;
    const char *path;

    if (resize_strings(&named->names, named->count + 1) < 0 ||
        resize_strings(&named->paths, named->count + 1) < 0)
        return -1;

    char *name = camera_option_split(text, &path);
    if (!name)
        return -1;
    for (size_t i = 0; i < named->count; i++)
        place = strcmp(named->names[i], name) == 0 ? i + 1 : place;
    for (size_t i = named->count++; i > place; i--) {
        named->names[i] = named->names[i - 1];
        named->paths[i] = named->paths[i - 1];
    }
    named->names[place] = name;
    named->paths[place] = duplicate(path);
    return named->paths[place] ? 0 : -1;
}

static int parse_clock(const char *text, struct camera_clock *clock)
{
    char *number = duplicate(text);
    size_t last = strlen(text) - 1;
    double *value = text[last] == 's' ? &clock->seconds : &clock->frames;

    if (!number)
        return -1;
    if (text[last] == 's')
        number[last] = '\0';

    bool is_valid = text_to_double(number, value) && fabs(*value) <= MOST_OFFSET;
    free(number);
    return is_valid ? 0
                    : fail_usage("found '%s', expected frames such as 12, or seconds such as 0.25s",
                                 text);
}

int named_cameras_add_offset(struct named_cameras *named, const char *text)
{
    struct camera_offset *offsets =
        reallocarray(named->offsets, named->offset_count + 1, sizeof *offsets);
    size_t index = 0;

    if (!offsets)
        return fail_memory();
    named->offsets = offsets;

    char *name = camera_option_split(text, &text);
    if (!name)
        return -1;
    while (index < named->offset_count && strcmp(offsets[index].camera, name) != 0)
        index++;
    if (index < named->offset_count)
        free(offsets[index].camera);
    else
        named->offset_count++;
    offsets[index] = (struct camera_offset){name};
    return parse_clock(text, &offsets[index].clock);
}

int named_cameras_prepend(struct named_cameras *named, char ***operands, size_t *count)
{
    if (named->count > 0) {
        if (resize_strings(&named->paths, named->count + *count) < 0)
            return -1;
        for (size_t i = 0; i < *count; i++)
            named->paths[named->count + i] = (*operands)[i];
        *operands = named->paths;
        *count += named->count;
    }
    for (size_t i = 0; i < named->offset_count; i++) {
        if (named_cameras_require(named, *operands, *count, named->offsets[i].camera) < 0)
            return -1;
    }
    return 0;
}

const struct camera *named_cameras_in_rig(const struct named_cameras *named, const char *name)
{
    const struct rig *rig = named->rig;

    return rig && rig_find(rig, name) < rig->count ? rig_first(rig, rig_find(rig, name)) : NULL;
}

struct camera_clock named_cameras_clock(const struct named_cameras *named, const char *name)
{
    const struct camera *camera = named_cameras_in_rig(named, name);

    if (camera)
        return rig_clock_of(camera);
    for (size_t i = 0; i < named->offset_count; i++) {
        if (strcmp(named->offsets[i].camera, name) == 0)
            return named->offsets[i].clock;
    }
    return (struct camera_clock){0};
}

bool named_cameras_use_seconds(const struct named_cameras *named)
{
    for (size_t i = 0; i < named->offset_count; i++) {
        if (named->offsets[i].clock.seconds != 0)
            return true;
    }
    return named->rig != NULL;
}

int named_cameras_check_rate(const struct named_cameras *named, double rate)
{
    if (rate == 0 && !named->rig && named_cameras_use_seconds(named))
        return fail("found no camera with a frame rate, which an --offset in seconds needs: give "
                    "it in frames");
    return 0;
}

void named_cameras_free(struct named_cameras *named)
{
    for (size_t i = 0; i < named->count; i++) {
        free(named->names[i]);
        free(named->paths[i]);
    }
    for (size_t i = 0; i < named->offset_count; i++)
        free(named->offsets[i].camera);
    free(named->offsets);
    free(named->names);
    free(named->paths);
}
