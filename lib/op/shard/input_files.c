#include "op/shard/input_files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"
#include "format/array/safetensors_index.h"
#include "io/folder.h"
#include "io/operand.h"

/* 512 KiB in all: a second of seeking on a hard disk. */
enum {
    SAMPLES = 128,
    SAMPLE_SIZE = 4096,
    LEAST_SAMPLES = 2 /* of a file that is sampled at all: its start and its end */
};

/* What is hashed of a file. Each is summed over the files, so their order does not matter. */
struct file_hashes {
    uint64_t samples;
    uint64_t path; /* on this machine since it started: other hosts have other files there */
    uint64_t inode;
    uint64_t metadata; /* all that moves the change time and leaves the contents alone */
    uint64_t modified;
    uint64_t changed;
};

/* *fd is -1 for what is no readable file. A lack of descriptors or memory says nothing about the
 * file, so that is an error. */
static int open_regular(const char *path, int *fd)
{
    struct stat status;

    *fd = -1;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    *fd = open(path, O_RDONLY | O_CLOEXEC);
    if (*fd >= 0)
        return 0;
    error_set_errno("cannot open");
    return error_last()->kind == ERROR_RESOURCE ? -1 : 0;
}

/* A container counts as a machine of its own, since it has other files at the same paths. */
static int hash_machine(uint64_t *hash)
{
    static const char boot_path[] = "/proc/sys/kernel/random/boot_id";
    char name[HOST_NAME_MAX + 1] = "";
    struct buffer boot = {0};
    struct stat mounts;
    int fd;
    int status = open_regular(boot_path, &fd);

    if (fd >= 0) {
        status = io_read_all(fd, MIB, &boot);
        close(fd);
    }
    gethostname(name, sizeof name - 1);
    *hash = stat("/proc/self/ns/mnt", &mounts) == 0 ? mounts.st_ino : 0;
    *hash = hash_text(hash_text(*hash, name), status == 0 && boot.data ? (char *)boot.data : "");
    buffer_free(&boot);
    return status < 0 ? fail_at("%s", boot_path) : 0;
}

static uint64_t hash_time(uint64_t hash, struct statx_timestamp time)
{
    return hash_number(hash_number(hash, (uint64_t)time.tv_sec), time.tv_nsec);
}

/* Evenly, from the first bytes to the last. A small file is hashed whole. */
static int hash_samples(int fd, uint64_t size, uint64_t samples, uint64_t *hash)
{
    unsigned char block[SAMPLE_SIZE];
    size_t block_size = size_min(size, sizeof block);
    uint64_t last = size - block_size;
    uint64_t count = size_min(samples, size_div_up(size, sizeof block));
    uint64_t step = count > 1 ? size_div_up(last, count - 1) : 0;

    for (uint64_t i = 0; i < count; i++) {
        if (io_read_at(fd, block, block_size, size_min(i * step, last)) < 0)
            return -1;
        *hash = hash_bytes(*hash, block, block_size);
    }
    return 0;
}

/* `key` identifies the file within the input, and is the same for every copy of the input. */
static int add_file(struct file_hashes *sum, int fd, uint64_t key, uint64_t machine,
                    uint64_t samples)
{
    struct statx status;
    char path[PATH_MAX];

    if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) < 0)
        return fail_errno("cannot read");

    uint64_t content = hash_number(key, status.stx_size);
    if (hash_samples(fd, status.stx_size, samples, &content) < 0)
        return -1;

    /* With its birth time, an inode is recognised after a restart, and on a shared disk. */
    const uint64_t device[] = {machine, status.stx_dev_major, status.stx_dev_minor};
    uint64_t inode = status.stx_mask & STATX_BTIME && status.stx_btime.tv_sec != 0
                         ? hash_time(key, status.stx_btime)
                         : hash_bytes(key, device, sizeof device);
    const uint64_t metadata[] = {status.stx_mode, status.stx_nlink, status.stx_uid, status.stx_gid};
    io_descriptor_path(fd, path);
    sum->samples += content;
    sum->path += hash_text(hash_number(key, machine), path);
    sum->inode += hash_number(inode, status.stx_ino);
    sum->metadata += hash_bytes(hash_text(key, path), metadata, sizeof metadata);
    sum->modified += hash_time(key, status.stx_mtime);
    sum->changed += hash_time(key, status.stx_ctime);
    return 0;
}

/* The samples that one of `count` files gets, out of `samples`. Where there are too few for all,
 * they go to the files whose `number` is a multiple of some step. */
static uint64_t share_of(uint64_t samples, uint64_t count, uint64_t number)
{
    if (samples / count >= LEAST_SAMPLES)
        return samples / count;
    return samples > 0 && number % size_div_up(count * LEAST_SAMPLES, samples) == 0 ? LEAST_SAMPLES
                                                                                    : 0;
}

/* Returns whether there is a readable file at the path, or -1. */
static int add_path(struct file_hashes *sum, const char *path, uint64_t key, uint64_t machine,
                    uint64_t samples)
{
    int fd;

    if (open_regular(path, &fd) < 0)
        return -1;
    if (fd < 0)
        return 0;

    int status = add_file(sum, fd, key, machine, samples);
    close(fd);
    return status < 0 ? -1 : 1;
}

static int add_folder(struct file_hashes *sum, const char *path,
                      const struct folder_options *options, uint64_t key, uint64_t machine,
                      uint64_t samples)
{
    struct folder folder = {0};
    struct folder_cursor cursor = {0};
    struct buffer file = {0};
    int status = folder_survey(&folder, path, options);

    for (size_t i = 0; status >= 0 && i < folder.count; i++) {
        status = folder_next(&folder, &cursor, &file);
        if (status < 0)
            break;

        const char *name = (const char *)file.data;
        uint64_t file_key = hash_text(key, path_below(path, name));
        status = add_path(sum, name, file_key, machine, share_of(samples, folder.count, file_key));
    }
    buffer_free(&file);
    folder_free(&folder);
    return status;
}

/* The files that the index of a sharded model names; any other file has none. */
static int add_model_files(struct file_hashes *sum, const char *path, uint64_t key,
                           uint64_t machine, uint64_t samples)
{
    struct name_list files = {0};
    int status = safetensors_index_files(path, &files);

    for (size_t i = 0; status >= 0 && i < files.count; i++) {
        status = add_path(sum, files.names[i], hash_number(key, i), machine,
                          share_of(samples, files.count, i));
    }
    name_list_free(&files);
    return status;
}

/* Returns whether the operand is a file or a folder, or -1. */
static int add_operand(struct file_hashes *sum, const char *operand,
                       const struct folder_options *folders, uint64_t key, uint64_t machine,
                       uint64_t samples)
{
    char path[PATH_MAX];
    struct stat status;
    int result;

    operand_path(operand, path);
    if (strcmp(path, "-") == 0) {
        if (fstat(STDIN_FILENO, &status) < 0 || !S_ISREG(status.st_mode))
            return 0;
        return add_file(sum, STDIN_FILENO, key, machine, samples) < 0 ? fail_at("standard input")
                                                                      : 1;
    }
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return 0;

    if (operand_is_folder(operand) && access(path, R_OK) == 0) {
        result = add_folder(sum, path, folders, key, machine, samples);
    } else {
        result = add_path(sum, path, key, machine, samples);
        if (result > 0)
            result = add_model_files(sum, path, key, machine, samples);
    }
    return result < 0 ? fail_at("%s", path) : 1;
}

static int examine(struct input_files *files, char *const *operands, size_t count,
                   const struct read_options *options, uint64_t samples)
{
    struct folder_options folders = folder_options_of(options);
    uint64_t machine;
    struct file_hashes sum = {0};

    *files = (struct input_files){0};
    if (hash_machine(&machine) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        int is_stored =
            add_operand(&sum, operands[i], &folders, i, machine, share_of(samples, count, i));

        if (is_stored < 0)
            return -1;
        files->has_pipe |= !is_stored;
    }

    /* A file that is replaced keeps its path, and one that is moved its inode. */
    const uint64_t state[SHARD_INPUT_PAIRS][2] = {
        {sum.path | 1, sum.modified},
        {sum.inode | 1, sum.modified},
        {hash_number(sum.inode, sum.metadata) | 1, sum.changed},
    };
    files->samples = sum.samples;
    memcpy(files->state, state, sizeof state);
    return 0;
}

int input_files_examine(struct input_files *files, char *const *operands, size_t count,
                        const struct read_options *options)
{
    return examine(files, operands, count, options, SAMPLES);
}

int input_files_examine_state(struct input_files *files, char *const *operands, size_t count,
                              const struct read_options *options)
{
    return examine(files, operands, count, options, 0);
}
