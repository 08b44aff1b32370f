#include "remote/result_file.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "io/outfile.h"

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const char *folder, const struct task *task)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/%s.shard", folder, digest_phrase(task->key).text);
    return path;
}

static int fail_folder(const char *folder)
{
    error_set_errno("cannot keep results there");
    return fail_at("%s", folder);
}

int result_folder_prepare(const char *folder, bool *has_results)
{
    struct path path;
    size_t length = strlen(folder);

    errno = ENAMETOOLONG;
    if (length + sizeof(struct phrase) > sizeof path.text)
        return fail_folder(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    snprintf(path.text, sizeof path.text, "%.*s", (int)length, folder);
    if (io_make_folders(path.text) < 0)
        return fail_at("%s", folder);
    if ((mkdir(folder, 0700) < 0 && errno != EEXIST) || access(folder, W_OK) < 0)
        return fail_folder(folder);

    DIR *directory = opendir(folder);
    if (!directory)
        return fail_folder(folder);
    *has_results = false;
    for (const struct dirent *entry; !*has_results && (entry = readdir(directory));)
        *has_results = strcmp(path_extension(entry->d_name), "shard") == 0;
    closedir(directory);
    return 0;
}

/* The digest covers the key too, so a file that has been renamed counts as damaged. */
static int digest_result(const struct task *task, const struct environment_list *origin,
                         struct digest *digest)
{
    *digest = task->key;
    digest_bytes(digest, origin, sizeof *origin);
    return digest_file(digest, task->result.fd, task->result.offset, task->result.size);
}

static int load(struct input *input, struct task *task, struct shard_store *store,
                struct environment_list *origin, bool *intact)
{
    unsigned char bytes[64 * KIB];
    struct digest stated;
    struct digest found;

    *intact = false;
    if (input->end <= sizeof *origin + sizeof stated)
        return 0;
    for (uint64_t left = input->end - sizeof *origin - sizeof stated, step; left > 0;
         left -= step) {
        step = size_min(left, sizeof bytes);
        if (input_read(input, bytes, step) < 0 ||
            stored_shard_append(&task->result, store, bytes, step) < 0)
            return -1;
    }
    stored_shard_complete(&task->result);
    if (input_read(input, origin, sizeof *origin) < 0 ||
        input_read(input, &stated, sizeof stated) < 0 || digest_result(task, origin, &found) < 0)
        return -1;
    *intact = digest_equal(stated, found) && origin->count <= RESULT_MAX_ENVIRONMENTS;
    return 0;
}

int result_file_read(const char *folder, struct task *task, struct shard_store *store,
                     struct environment_list *origin)
{
    struct path path = path_of(folder, task);
    bool intact;

    if (access(path.text, F_OK) < 0)
        return 0;

    struct input *input = input_open(path.text);
    int status = input ? load(input, task, store, origin, &intact) : -1;
    input_close(input);
    if (status < 0)
        return fail_at("%s", path.text);
    if (!intact) {
        warning("%s: it is damaged, so its shard is run again", path.text);
        stored_shard_free(&task->result);
    }
    return 0;
}

/* Others may be able to read the folder but not the final output. fchmod fails on a file system
 * without modes, which is ignored. */
static struct outfile *open_private(const char *path)
{
    struct outfile *file = outfile_open(path);

    if (file)
        fchmod(outfile_output(file)->fd, 0600);
    return file;
}

int result_file_write(const char *folder, const struct task *task,
                      const struct environment_list *origin)
{
    const struct stored_shard *result = &task->result;
    struct outfile *file = open_private(path_of(folder, task).text);
    struct input *input = file ? input_range(result->fd, result->offset, result->size, "") : NULL;
    struct digest digest;
    int status = -1;

    if (input && digest_result(task, origin, &digest) == 0 &&
        output_copy(outfile_output(file), input, result->size) == 0 &&
        output_write(outfile_output(file), origin, sizeof *origin) == 0 &&
        output_write(outfile_output(file), &digest, sizeof digest) == 0)
        status = outfile_commit(file);
    input_close(input);
    outfile_free(file);
    return status;
}
