#include "camera/side_files.h"

#include <stdio.h>
#include <string.h>

#include "base/size.h"

const char *const side_usual_names[] = {
    "cameras.txt",        "sparse/cameras.txt",   "sparse/0/cameras.txt",
    "transforms.json",    "metadata.json",        "cameras.bin",
    "sparse/cameras.bin", "sparse/0/cameras.bin", NULL,
};

struct phrase side_counterpart(const char *path)
{
    static const char *const pairs[] = {"intr", "extr", "Intr",  "Extr", "INTR",
                                        "EXTR", "left", "right", "Left", "Right"};
    const char *name = basename(path);
    struct phrase other = {""};

    for (size_t i = 0; !*other.text && i < COUNT_OF(pairs); i++) {
        const char *at = strstr(name, pairs[i]);

        if (at)
            snprintf(other.text, sizeof other.text, "%.*s%s%s", (int)(at - name), name,
                     pairs[i ^ 1], at + strlen(pairs[i]));
    }
    return other;
}

struct phrase side_of_dlt(const char *path, enum dlt_side_file which)
{
    static const char *const endings[DLT_SIDE_FILES] = {
        [DLT_ARGUS_PROFILE] = "-clicker_profile.txt",
        [DLT_ARGUS_SBA_PROFILE] = "-sba-profile.txt",
        [DLT_PROFILE] = "_profile.txt",
        [DLT_EASYWAND_TRANSFORM] = "_cam1Tforms.mat",
        [DLT_EASYWAND_DATA] = "_easyWandData.mat",
    };
    const struct phrase stem = path_stem(path);
    size_t length = strlen(stem.text);
    struct phrase name;

    for (const char *at = stem.text; (at = strcasestr(at, "dlt")); at++)
        length = (size_t)(at - stem.text);
    length -= length > 0 && strchr("-_", stem.text[length - 1]);
    snprintf(name.text, sizeof name.text, "%.*s%s", (int)length, stem.text,
             endings[which] + (length == 0));
    return name;
}

size_t side_files(const char *path, struct phrase names[SIDE_MOST_FILES])
{
    static const struct phrase of_colmap[] = {
        {"cameras.txt"}, {"images.txt"}, {"cameras.bin"}, {"images.bin"}};
    size_t count = COUNT_OF(of_colmap);

    memcpy(names, of_colmap, sizeof of_colmap);
    for (enum dlt_side_file which = 0; which < DLT_SIDE_FILES; which++)
        names[count++] = side_of_dlt(path, which);
    names[count] = side_counterpart(path);
    return count + (*names[count].text != '\0');
}
