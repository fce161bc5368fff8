/* What each call does, in the database or in what the lease allows to stand for it. All run after lease_enter. */
#ifndef FS_FILES_H
#define FS_FILES_H

#include <fuse_lowlevel.h>
#include <sys/statvfs.h>

#include "listing.h"

/* A function with a status to fill gives the kernel one more reference to that node, but for these two. */
int files_status(ino_t id, struct stat *status);
int files_set_status(ino_t id, const struct stat *wanted, int which, struct stat *status);

int files_find(ino_t folder, const char *name, struct stat *status);

/* The content is a link's target, or else empty. */
int files_make(const struct fuse_ctx *caller, ino_t folder, const char *name, mode_t mode, const char *content,
               struct stat *status);

/* As open with O_CREAT does. */
int files_create(const struct fuse_ctx *caller, ino_t folder, const char *name, mode_t mode, int flags,
                 struct stat *status);
int files_link(ino_t id, ino_t folder, const char *name, struct stat *status);
int files_remove(ino_t folder, const char *name, bool is_folder);
int files_rename(ino_t folder, const char *name, ino_t new_folder, const char *new_name, unsigned flags);

int files_read(ino_t id, off_t offset, size_t length, PGresult **rows);
int files_write(ino_t id, off_t offset, const char *bytes, size_t length);
int files_list(ino_t folder, Listing *listing);
int files_measure(struct statvfs *space);

#endif
