#include "format/tensor_choice.h"

#include <stdio.h>
#include <string.h>

static bool is_full(const struct phrase *phrase)
{
    return strlen(phrase->text) == sizeof phrase->text - 1;
}

bool tensor_choice_includes(struct tensor_choice *choice, const char *name)
{
    char *names = choice->names.text;
    size_t length = strlen(names);

    if (!choice->wanted || strcmp(name, choice->wanted) == 0) {
        choice->chosen++;
        return true;
    }
    snprintf(names + length, sizeof choice->names.text - length, "%s%s", length ? ", " : "", name);
    return false;
}

int tensor_choice_skip(struct tensor_choice *choice, const char *name)
{
    error_prefix("tensor '%.80s'", name);
    if (choice->unreadable++ == 0)
        snprintf(choice->cause.text, sizeof choice->cause.text, "%.255s", error_last()->text);
    return choice->wanted ? -1 : 0;
}

int tensor_choice_finish(const struct tensor_choice *choice, const char *file)
{
    const struct phrase *names = &choice->names;

    if (choice->wanted && choice->chosen == 0)
        return fail("found no tensor '%s'; it has %s%s", choice->wanted,
                    *names->text ? names->text : "no names, and numbers start at 0",
                    is_full(names) ? "..." : "");
    if (choice->unreadable == 0)
        return 0;
    if (choice->unreadable == choice->chosen)
        return fail("%s", choice->cause.text);
    warning("%s: skipped %zu of %zu tensors%s %s", file, choice->unreadable, choice->chosen,
            choice->unreadable > 1 ? ", such as" : ":", choice->cause.text);
    return 0;
}
