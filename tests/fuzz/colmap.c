/* COLMAP's binary model. The first byte is the size of cameras.bin, and images.bin is the rest. */
#include <fcntl.h>
#include <stdlib.h>

#include "camera/coverage.h"
#include "tests/fuzz/fuzz.h"

static struct phrase path_in(const char *folder, const char *name)
{
    struct phrase path;

    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static void write_file(struct phrase path, const uint8_t *data, size_t size)
{
    int fd = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    CHECK(fd >= 0 && io_write_at(fd, data, size, 0) == 0 && close(fd) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct rig rig;
    char folder[] = "/tmp/fuzz-colmap-XXXXXX";

    if (size == 0 || data[0] >= size)
        return 0;
    CHECK(mkdtemp(folder));

    struct phrase lenses = path_in(folder, "cameras.bin");
    struct phrase shots = path_in(folder, "images.bin");
    write_file(lenses, data + 1, data[0]);
    write_file(shots, data + 1 + data[0], size - 1 - data[0]);
    if (rig_load(&rig, folder, NULL) == 0)
        CHECK(isfinite(coverage_span(&rig)));
    rig_free(&rig);
    CHECK(unlink(lenses.text) == 0 && unlink(shots.text) == 0 && rmdir(folder) == 0);
    return 0;
}
