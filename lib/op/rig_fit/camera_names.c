#include "op/rig_fit/camera_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* The last number in a name, or -1. */
static int64_t number_in(const char *name)
{
    int64_t number = -1;

    while (*(name += strcspn(name, "0123456789"))) {
        number = strtoll(name, NULL, 10);
        name += strspn(name, "0123456789");
    }
    return number;
}

bool camera_names_pair_by_number(const struct rig *rig, const char *const *names, size_t *members)
{
    bool taken[RIG_MAX_CAMERAS] = {false};
    int64_t lowest_name = INT64_MAX;
    int64_t lowest_member = INT64_MAX;
    int64_t highest_name = 0;

    for (size_t i = 0; i < rig->count; i++) {
        int64_t name = number_in(names[i]);
        int64_t member = number_in(rig->members[i].name);

        if (name < 0 || member < 0)
            return false;
        lowest_name = name < lowest_name ? name : lowest_name;
        highest_name = name > highest_name ? name : highest_name;
        lowest_member = member < lowest_member ? member : lowest_member;
    }
    /* A count of cameras starts at 0 or 1. The numbers in IMG_0412 and IMG_0413 are of files. */
    if (lowest_name != lowest_member &&
        (lowest_name > 1 || highest_name - lowest_name >= (int64_t)rig->count))
        return false;
    for (size_t i = 0; i < rig->count; i++) {
        size_t member = 0;

        while (member < rig->count && number_in(rig->members[member].name) - lowest_member !=
                                          number_in(names[i]) - lowest_name)
            member++;
        if (member == rig->count || taken[member])
            return false;
        taken[member] = true;
        members[i] = member;
    }
    return true;
}

static void add_name(struct phrase *list, const char *name)
{
    static const char more[] = "...";
    size_t length = strlen(list->text);
    size_t room = sizeof list->text - length;

    if ((size_t)snprintf(list->text + length, room, "%s%s", length ? ", " : "", name) >= room)
        memcpy(list->text + sizeof list->text - sizeof more, more, sizeof more);
}

int camera_names_refuse(const struct rig *rig, const char *const *names, size_t count,
                        const char *tool)
{
    struct phrase unknown = {""};
    struct phrase members = {""};
    size_t unknown_count = 0;

    for (size_t i = 0; i < count; i++) {
        if (rig_find(rig, names[i]) == rig->count) {
            add_name(&unknown, names[i]);
            unknown_count++;
        }
    }
    for (size_t i = 0; i < rig->count; i++)
        add_name(&members, rig->members[i].name);
    return fail("found %zu camera%s that the rig does not name (%s), expected its %zu (%s): name "
                "them with %s --camera NAME=PATH",
                unknown_count, unknown_count == 1 ? "" : "s", unknown.text, rig->count,
                members.text, tool);
}

int camera_names_print(struct buffer *text, const struct rig *rig, const char *const *names,
                       const size_t *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (buffer_print(text, "%s%s is %s", i > 0 ? ", " : "", names[i],
                         rig->members[members[i]].name) < 0)
            return -1;
    }
    return 0;
}
