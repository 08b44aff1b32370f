/* Gives a new file the permissions of the one that it will replace. */
#ifndef IO_PERMISSIONS_H
#define IO_PERMISSIONS_H

#include <sys/stat.h>

#include "base/error.h"

/* Copies the owner, the group, the mode, the ACL and other extended attributes from the file at
 * `path`, whose status is `old`. Where this user may not keep the group, nobody gains access, and a
 * warning is printed if somebody loses access. Fails with errno set, and no error. */
MUST_CHECK int permissions_copy(int fd, const char *path, const struct stat *old);

#endif
