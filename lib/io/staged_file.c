#include "io/staged_file.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/charconv.h"

#define HIDDEN_PREFIX ".tensorutils-"

enum {
    MAX_NAME_ATTEMPTS = 100
};

/* There is one for each file that a pattern replaces, so the hidden path is not stored. */
struct staged_file {
    LIST_ENTRY(staged_file) link; /* among all */
    struct staged_file *next;     /* in its struct staged_files */
    unsigned serial;              /* in its hidden name */
    char target[];
};

struct hidden_path {
    char text[PATH_MAX + sizeof HIDDEN_PREFIX + (size_t)2 * CHARCONV_LONGEST];
};

/* A signal handler may take the lock, as no thread holds it unless it has blocked all signals. */
static LIST_HEAD(, staged_file) all_files;
static pthread_mutex_t all_files_lock = PTHREAD_MUTEX_INITIALIZER;

/* Without printf, for signal handlers. */
static struct hidden_path hidden_path(const struct staged_file *file)
{
    struct hidden_path path;
    char *end = mempcpy(path.text, file->target, (size_t)(basename(file->target) - file->target));

    end = charconv_print_i64(stpcpy(end, HIDDEN_PREFIX), getpid());
    *charconv_print_u64(stpcpy(end, "-"), file->serial) = '\0';
    return path;
}

static void lock(sigset_t *before)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, before);
    pthread_mutex_lock(&all_files_lock);
}

static void unlock(const sigset_t *before)
{
    pthread_mutex_unlock(&all_files_lock);
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

/* The lock is kept, or another thread could make more before the process has died. */
void staged_file_remove_all(void)
{
    lock(NULL);
    for (const struct staged_file *file = LIST_FIRST(&all_files); file;
         file = LIST_NEXT(file, link))
        unlink(hidden_path(file).text);
}

/* Tries names until `create` gets one. Returns 0 or an errno. */
static int take_hidden_name(struct staged_file *file, staged_file_creator *create, void *context)
{
    static unsigned serial;
    sigset_t before;
    int error = EEXIST;

    lock(&before);
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS && error == EEXIST; attempt++) {
        file->serial = serial++;
        error = create(hidden_path(file).text, context) < 0 ? errno : 0;
    }
    if (!error)
        LIST_INSERT_HEAD(&all_files, file, link);
    unlock(&before);
    return error;
}

struct staged_file *staged_file_new(const char *target, staged_file_creator *create, void *context)
{
    size_t size = strlen(target) + 1;
    struct staged_file *file = calloc(1, sizeof *file + size);

    if (!file)
        return NULL;
    memcpy(file->target, target, size);

    int error = size > PATH_MAX ? ENAMETOOLONG : take_hidden_name(file, create, context);
    if (!error)
        return file;
    free(file);
    errno = error;
    return NULL;
}

void staged_file_free(struct staged_file *file)
{
    sigset_t before;

    if (!file)
        return;
    lock(&before);
    unlink(hidden_path(file).text);
    LIST_REMOVE(file, link);
    unlock(&before);
    free(file);
}

void staged_files_add(struct staged_files *files, struct staged_file *file)
{
    sigset_t before;

    lock(&before);
    file->next = files->first;
    files->first = file;
    unlock(&before);
}

int staged_files_rename(struct staged_files *files)
{
    sigset_t before;
    int status = 0;

    if (!files->first)
        return 0;
    lock(&before);
    for (struct staged_file *file; (file = files->first); free(file)) {
        files->first = file->next;
        LIST_REMOVE(file, link);
        if (rename(hidden_path(file).text, file->target) == 0)
            continue;
        error_set_errno("cannot write");
        status = fail_at("%s", file->target);
        unlink(hidden_path(file).text);
    }
    unlock(&before);
    return status;
}

void staged_files_free(struct staged_files *files)
{
    for (struct staged_file *file; (file = files->first); staged_file_free(file))
        files->first = file->next;
}
