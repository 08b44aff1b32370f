#include "device/select/failure.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/cache.h"
#include "device/select/profile.h"

enum {
    LONGEST_REASON = 160
};

struct file_name {
    char text[64];
};

static struct file_name name_for(const struct device *device)
{
    struct file_name name;

    snprintf(name.text, sizeof name.text, "failed-%s-%016" PRIx64, device->backend->name,
             card_fingerprint(device));
    return name;
}

void failure_remember(const struct device *device)
{
    struct error error = *error_last();
    char line[LONGEST_REASON + sizeof "\n"];

    snprintf(line, sizeof line, "%.*s\n", LONGEST_REASON, error.text);
    if (cache_write(name_for(device).text, line, strlen(line)) < 0)
        *error_last() = error;
}

bool failure_recall(struct device *device)
{
    struct device_facts *facts = &device->facts;
    struct file_name name = name_for(device);
    struct buffer reason = {0};
    struct buffer path = {0};
    bool has_failed = !*facts->obstacle && cache_read(name.text, LONGEST_REASON + 1, &reason) &&
                      cache_path(name.text, &path) == 0;

    if (has_failed) {
        const char *text = (const char *)reason.data;

        snprintf(facts->obstacle, sizeof facts->obstacle,
                 "it has failed before (%.*s); to try it again, remove %s",
                 (int)strcspn(text, "\n"), text, (const char *)path.data);
    }
    buffer_free(&reason);
    buffer_free(&path);
    return has_failed;
}
