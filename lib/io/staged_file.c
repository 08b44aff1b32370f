#include "io/staged_file.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/charconv.h"
#include "base/text.h"

#define HIDDEN_PREFIX ".tensorutils-"

enum {
    MAX_NAME_ATTEMPTS = 100
};

struct staged_file {
    LIST_ENTRY(staged_file) link; /* among all */
    unsigned serial;              /* in its hidden name */
    char target[];
};

struct hidden_path {
    char text[PATH_MAX + sizeof HIDDEN_PREFIX + (size_t)2 * CHARCONV_LONGEST];
};

/* A signal handler may take the lock, as no thread holds it unless it has blocked all signals. */
static LIST_HEAD(, staged_file) all_files;
static LIST_HEAD(, staged_files) all_lists;
static pthread_mutex_t all_files_lock = PTHREAD_MUTEX_INITIALIZER;

/* Without printf, for signal handlers. */
static struct hidden_path hidden_path(const char *target, uint64_t serial)
{
    struct hidden_path path;
    char *end = mempcpy(path.text, target, (size_t)(basename(target) - target));

    end = charconv_print_i64(stpcpy(end, HIDDEN_PREFIX), getpid());
    *charconv_print_u64(stpcpy(end, "-"), serial) = '\0';
    return path;
}

/* A pattern may replace a million files, so each is only an entry of text: its serial number, a
 * blank, and its target. */
static struct hidden_path parse_entry(const char *entry, const char **target)
{
    uint64_t serial = 0;

    text_scan_u64(&entry, &serial);
    *target = entry + 1;
    return hidden_path(*target, serial);
}

static void remove_entries(const struct staged_files *files)
{
    const char *target;

    for (size_t i = 0; i < files->entries.count; i++)
        unlink(parse_entry(files->entries.names[i], &target).text);
}

static int rename_or_remove(const char *hidden, const char *target)
{
    if (rename(hidden, target) == 0)
        return 0;
    error_set_errno("cannot write");
    unlink(hidden);
    return fail_at("%s", target);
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
        unlink(hidden_path(file->target, file->serial).text);
    for (const struct staged_files *files = LIST_FIRST(&all_lists); files;
         files = LIST_NEXT(files, link))
        remove_entries(files);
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
        error = create(hidden_path(file->target, file->serial).text, context) < 0 ? errno : 0;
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
    unlink(hidden_path(file->target, file->serial).text);
    LIST_REMOVE(file, link);
    unlock(&before);
    free(file);
}

int staged_file_rename(struct staged_file *file)
{
    sigset_t before;

    lock(&before);
    int status = rename_or_remove(hidden_path(file->target, file->serial).text, file->target);
    LIST_REMOVE(file, link);
    unlock(&before);
    free(file);
    return status;
}

int staged_files_add(struct staged_files *files, struct staged_file *file)
{
    char entry[CHARCONV_LONGEST + 1 + PATH_MAX];
    int length = snprintf(entry, sizeof entry, "%u %s", file->serial, file->target);
    sigset_t before;

    lock(&before);
    int status = name_list_add(&files->entries, entry, (size_t)length);
    if (status < 0)
        unlink(hidden_path(file->target, file->serial).text);
    else if (files->entries.count == 1)
        LIST_INSERT_HEAD(&all_lists, files, link);
    LIST_REMOVE(file, link);
    unlock(&before);
    free(file);
    return status;
}

/* Called with the lock held. */
static void forget_entries(struct staged_files *files)
{
    if (files->entries.count > 0)
        LIST_REMOVE(files, link);
    name_list_free(&files->entries);
}

int staged_files_rename(struct staged_files *files)
{
    sigset_t before;
    int status = 0;

    lock(&before);
    for (size_t i = 0; i < files->entries.count; i++) {
        const char *target;
        struct hidden_path hidden = parse_entry(files->entries.names[i], &target);

        if (rename_or_remove(hidden.text, target) < 0)
            status = -1;
    }
    forget_entries(files);
    unlock(&before);
    return status;
}

void staged_files_free(struct staged_files *files)
{
    sigset_t before;

    lock(&before);
    remove_entries(files);
    forget_entries(files);
    unlock(&before);
}
