/* What is read about the machine. Any text is a list of control groups, and a profile: as it is,
 * and with the checksum that lets the reader go on. */
#include <string.h>
#include <zlib.h>

#include "base/cgroup.h"
#include "base/version.h"
#include "device/select/profile.h"
#include "tests/fuzz/fuzz.h"

/* What has been read prints as a text that reads back, and then prints alike. */
static void read_profile(const void *text, size_t size)
{
    static struct profile profile;
    struct buffer printed[2] = {0};

    if (profile_parse(&profile, text, size) < 0)
        return;
    CHECK(profile_print(&profile, &printed[0]) == 0);
    CHECK(profile_parse(&profile, (const char *)printed[0].data, printed[0].size) == 0);
    CHECK(profile_print(&profile, &printed[1]) == 0);
    CHECK(strcmp((const char *)printed[0].data, (const char *)printed[1].data) == 0);
    buffer_free(&printed[0]);
    buffer_free(&printed[1]);
}

static void read_groups(const uint8_t *data, size_t size)
{
    struct input *list = fuzz_input(data, size);

    CHECK(cgroup_cpus(fuzz_path(list).text, "/dev/null") == UINT64_MAX);
    input_close(list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer text = {0};

    read_groups(data, size);
    read_profile(data, size);
    CHECK(buffer_print(&text, "tensorutils %s profile 1\n", TENSORUTILS_VERSION) == 0);
    CHECK(buffer_append(&text, data, size) == 0);
    CHECK(buffer_print(&text, "check %08lx\n", crc32_z(0, text.data, text.size)) == 0);
    read_profile(text.data, text.size);
    buffer_free(&text);
    return 0;
}
