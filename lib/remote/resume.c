#include "remote/resume.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "stream/outfile.h"

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const char *folder, const struct task *task)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/%s.shard", folder, digest_phrase(task->key).text);
    return path;
}

int resume_prepare(const char *folder)
{
    struct path path;

    errno = ENAMETOOLONG;
    if (strlen(folder) + sizeof(struct phrase) <= sizeof path.text) {
        snprintf(path.text, sizeof path.text, "%s/", folder);
        if (io_make_folders(path.text) < 0)
            return -1;
        if (access(*folder ? path.text : "", W_OK | X_OK) == 0)
            return 0;
    }
    error_set_errno("cannot keep results there");
    return fail_at("%s", folder);
}

/* It covers the key too, so a file under another's name is damaged. */
static int digest_result(const struct task *task, struct digest *digest)
{
    *digest = task->key;
    return digest_file(digest, task->result.fd, task->result.offset, task->result.size);
}

static int load(struct input *input, struct task *task, struct store *store, bool *intact)
{
    unsigned char bytes[64 * KIB];
    struct digest stated;
    struct digest found;

    *intact = false;
    if (input->end <= sizeof stated)
        return 0;
    for (uint64_t left = input->end - sizeof stated, step; left > 0; left -= step) {
        step = size_min(left, sizeof bytes);
        if (input_read(input, bytes, step) < 0 ||
            parcel_append(&task->result, store, bytes, step) < 0)
            return -1;
    }
    parcel_complete(&task->result);
    if (input_read(input, &stated, sizeof stated) < 0 || digest_result(task, &found) < 0)
        return -1;
    *intact = stated.low == found.low && stated.high == found.high;
    return 0;
}

int resume_recall(const char *folder, struct task *task, struct store *store)
{
    struct path path = path_of(folder, task);
    bool intact;

    if (access(path.text, F_OK) < 0)
        return 0;

    struct input *input = input_open(path.text);
    int status = input ? load(input, task, store, &intact) : -1;
    input_close(input);
    if (status < 0)
        return fail_at("%s", path.text);
    if (!intact) {
        warning("%s: it is damaged, so its shard is run again", path.text);
        parcel_free(&task->result);
    }
    return 0;
}

int resume_keep(const char *folder, const struct task *task)
{
    const struct parcel *result = &task->result;
    struct outfile *file = outfile_open(path_of(folder, task).text);
    struct input *input = file ? input_range(result->fd, result->offset, result->size, "") : NULL;
    struct digest digest;
    int status = -1;

    if (input && digest_result(task, &digest) == 0 &&
        output_copy(outfile_output(file), input, result->size) == 0 &&
        output_write(outfile_output(file), &digest, sizeof digest) == 0)
        status = outfile_commit(file);
    input_close(input);
    outfile_free(file);
    return status;
}
