/* The profile as lines of text, the last of which is a checksum of the others. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"
#include "base/version.h"
#include "device/select/profile.h"

#define FIRST_LINE "tensorutils " TENSORUTILS_VERSION " profile 1\n"
#define CHECK_FORMAT "check %08lx\n"

enum {
    CHECK_SIZE = sizeof "check 01234567\n" - 1,
    LONGEST_LINE = 127,
    MOST_WORDS = 6,
};

struct line {
    char text[LONGEST_LINE + 1];
    const char *words[MOST_WORDS];
    size_t count;
};

static unsigned long checksum(const void *text, size_t size)
{
    return crc32_z(0, text, size);
}

/* Reads the line at *cursor, and moves past it. */
static bool scan_line(const char **cursor, const char *end, struct line *line)
{
    const char *newline = memchr(*cursor, '\n', (size_t)(end - *cursor));
    size_t length = newline ? (size_t)(newline - *cursor) : SIZE_MAX;

    if (length > LONGEST_LINE || memchr(*cursor, '\0', length))
        return false;
    memcpy(line->text, *cursor, length);
    line->text[length] = '\0';
    *cursor = newline + 1;

    char *rest = line->text;
    for (line->count = 0; rest && line->count < MOST_WORDS; line->count++)
        line->words[line->count] = strsep(&rest, " ");
    return !rest;
}

static bool take_machine(struct profile *profile, const struct line *line)
{
    return line->count == 3 && strcmp(line->words[0], "machine") == 0 &&
           text_to_u64(line->words[1], &profile->processor) &&
           text_to_u64(line->words[2], &profile->drivers);
}

static bool read_below(const char *word, uint64_t limit, unsigned *number)
{
    uint64_t value;

    if (!text_to_u64(word, &value) || value >= limit)
        return false;
    *number = (unsigned)value;
    return true;
}

static bool take_device(struct profile *profile, const struct line *line)
{
    struct profile_device device = {backend_named(line->words[1], strlen(line->words[1]))};
    unsigned kind;

    if (!device.backend || profile->count == INVENTORY_MAX_ENTRIES)
        return false;

    bool is_gpu = backend_is_gpu(device.backend);
    if (!read_below(line->words[2], is_gpu ? BACKEND_MAX_DEVICES : 1, &device.index) ||
        !read_below(line->words[3], DEVICE_SOFTWARE + 1, &kind) ||
        (kind != DEVICE_HOST) != is_gpu ||
        !read_below(line->words[4], UINT32_MAX, &device.features) ||
        !text_to_u64(line->words[5], &device.identity))
        return false;
    for (size_t i = 0; i < profile->count; i++) {
        if (profile->devices[i].backend == device.backend &&
            profile->devices[i].index == device.index)
            return false;
    }
    device.kind = (enum device_kind)kind;
    profile->devices[profile->count++] = device;
    return true;
}

static bool take_rate(struct rates *rates, const struct line *line)
{
    unsigned rate = rate_named(line->words[0]);

    if (rate == RATE_COUNT || rates->measured[rate])
        return false;
    rates->measured[rate] = true;
    return text_to_double(line->words[1], &rates->of[rate]) && rate_is_plausible(rates->of[rate]);
}

static bool take_line(struct profile *profile, const struct line *line)
{
    if (line->count == MOST_WORDS && strcmp(line->words[0], "device") == 0)
        return take_device(profile, line);
    return line->count == 2 && profile->count > 0 &&
           take_rate(&profile->devices[profile->count - 1].rates, line);
}

int profile_parse(struct profile *profile, const char *text, size_t size)
{
    char check[CHECK_SIZE + 1];
    struct line line;

    if (size < sizeof FIRST_LINE + CHECK_SIZE)
        return fail("it is damaged: found only %zu bytes", size);

    const char *end = text + size - CHECK_SIZE;
    snprintf(check, sizeof check, CHECK_FORMAT, checksum(text, size - CHECK_SIZE));
    if (memcmp(end, check, CHECK_SIZE) != 0)
        return fail("it is damaged: its checksum is wrong");
    if (memcmp(text, FIRST_LINE, strlen(FIRST_LINE)) != 0)
        return fail("it is from another version of the tools");

    const char *cursor = text + strlen(FIRST_LINE);
    profile->knows_gpus = true;
    profile->count = 0;
    for (size_t number = 2; cursor < end; number++) {
        if (!scan_line(&cursor, end, &line) ||
            !(number == 2 ? take_machine : take_line)(profile, &line))
            return fail("it is damaged at line %zu", number);
    }
    return 0;
}

static int print_device(const struct profile_device *device, struct buffer *text)
{
    const struct rates *rates = &device->rates;

    if (buffer_print(text, "device %s %u %u %u %" PRIu64 "\n", device->backend->name, device->index,
                     device->kind, device->features, device->identity) < 0)
        return -1;
    for (unsigned rate = 0; rate < RATE_COUNT; rate++) {
        if (rates->measured[rate] && rate_is_plausible(rates->of[rate]) &&
            buffer_print(text, "%s %.6g\n", rate_name(rate), rates->of[rate]) < 0)
            return -1;
    }
    return 0;
}

int profile_print(const struct profile *profile, struct buffer *text)
{
    text->size = 0;
    if (buffer_print(text, FIRST_LINE "machine %" PRIu64 " %" PRIu64 "\n", profile->processor,
                     profile->drivers) < 0)
        return -1;
    for (size_t i = 0; i < profile->count; i++) {
        if (print_device(&profile->devices[i], text) < 0)
            return -1;
    }
    return buffer_print(text, CHECK_FORMAT, checksum(text->data, text->size));
}
