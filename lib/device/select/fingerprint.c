/* The fingerprints of a profile. */
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/hash.h"
#include "base/size.h"
#include "base/version.h"
#include "device/select/profile.h"

/* CUDA itself tells only the version of its interface. */
#define NVIDIA_VERSION "/proc/driver/nvidia/version"

static uint64_t hash_variable(uint64_t hash, const char *name)
{
    const char *value = getenv(name);

    return value ? hash_text(hash_text(hash, name), value) : hash;
}

/* For the short files of /proc and /sys. */
static uint64_t hash_contents(uint64_t hash, const char *path)
{
    char bytes[512];
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return hash;

    ssize_t size = read(fd, bytes, sizeof bytes);
    close(fd);
    return size > 0 ? hash_bytes(hash, bytes, (size_t)size) : hash;
}

static uint64_t hash_age(uint64_t hash, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? hash_number(hash, (uint64_t)status.st_mtime) : hash;
}

static uint64_t hash_each(uint64_t hash, const char *pattern,
                          uint64_t (*add)(uint64_t hash, const char *path))
{
    glob_t found = {0};

    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            hash = add(hash, found.gl_pathv[i]);
    }
    globfree(&found);
    return hash;
}

uint64_t processor_fingerprint(enum isa isa)
{
    uint64_t hash = hash_variable(hash_text(0, isa_name(isa)), "TENSORUTILS_OPENBLAS");

#if defined(__x86_64__)
    unsigned words[4] = {0};

    /* Leaf 1 begins with the family and model, and these three hold the name. */
    __get_cpuid(1, &words[0], &words[1], &words[2], &words[3]);
    hash = hash_number(hash, words[0]);
    for (unsigned leaf = 0x80000002; leaf <= 0x80000004; leaf++) {
        __cpuid(leaf, words[0], words[1], words[2], words[3]);
        hash = hash_bytes(hash, words, sizeof words);
    }
    return hash;
#else
    return hash_contents(hash, "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
#endif
}

uint64_t drivers_fingerprint(void)
{
    static const char *const variables[] = {
        "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",   "VK_ICD_FILENAMES",
        "VK_DRIVER_FILES",      "VK_ADD_DRIVER_FILES", "MESA_VK_DEVICE_SELECT",
        "TENSORUTILS_CUDA",     "TENSORUTILS_CUBLAS",  "TENSORUTILS_VULKAN",
    };
    uint64_t hash = hash_contents(0, NVIDIA_VERSION);

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        hash = hash_variable(hash, variables[i]);
    for (const struct backend *const *backend = backends; *backend; backend++)
        hash = hash_number(hash, backend_is_gpu(*backend) && (*backend)->why_absent());
    hash = hash_each(hash, "/sys/class/drm/renderD*/device/{vendor,device}", hash_contents);
    hash = hash_each(hash, "/dev/{nvidia[0-9]*,dri/renderD*}", hash_text);

    /* A new version of a Vulkan driver brings its manifest along. */
    return hash_each(hash, "/{etc,usr/share,usr/local/share}/vulkan/icd.d/*.json", hash_age);
}

/* The program comes first, and its notes hold the linker's hash of all its code. */
static int hash_notes(struct dl_phdr_info *program, size_t size, void *context)
{
    uint64_t *hash = context;

    (void)size;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &program->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers. */
        const void *notes = (const void *)(program->dlpi_addr + segment->p_vaddr);

        if (segment->p_type == PT_NOTE)
            *hash = hash_bytes(*hash, notes, segment->p_memsz);
    }
    return 1;
}

uint64_t card_fingerprint(const struct device *device)
{
    uint64_t hash = hash_number(hash_text(profile_device_of(device).identity, TENSORUTILS_VERSION),
                                device->twins);

    dl_iterate_phdr(hash_notes, &hash);
    return device->backend == &backend_cuda ? hash_contents(hash, NVIDIA_VERSION) : hash;
}
