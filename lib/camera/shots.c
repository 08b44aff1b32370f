#include "camera/shots.h"

#include <string.h>

/* The last two parts of a path, which may have been written on Windows. */
static void split(struct words path, struct words *folder, struct words *file)
{
    *folder = *file = (struct words){path.begin, path.begin};
    for (struct words part; words_next(&path, "/\\", &part); *file = part)
        *folder = *file;
}

struct phrase shots_name(struct words path, bool by_folder)
{
    struct words folder;
    struct words file;

    split(path, &folder, &file);
    return by_folder ? words_copy(folder) : path_stem(words_copy(file).text);
}

bool shots_have_own_folders(const struct words *paths, size_t count)
{
    for (size_t later = 0; later < count; later++) {
        struct phrase folder = shots_name(paths[later], true);

        if (strspn(folder.text, ".") == strlen(folder.text))
            return false;
        for (size_t earlier = 0; earlier < later; earlier++) {
            if (strcmp(folder.text, shots_name(paths[earlier], true).text) == 0)
                return false;
        }
    }
    return count > 1;
}
