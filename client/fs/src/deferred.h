/*
 * What the holder of the lease has acknowledged and not yet stored: for each open file, its creation and one run of
 * written bytes. So a small new file costs one round trip, at its close.
 */
#ifndef FS_DEFERRED_H
#define FS_DEFERRED_H

#include "inode.h"

int deferred_create(Inode *inode, const Node *node);

/* The offset may be AT_THE_END. */
int deferred_write(Inode *inode, off_t offset, const char *bytes, size_t length);

/* Whether the file has no row yet, so that its status will be stored as it then is. */
bool deferred_is_new(const Inode *inode);

/* Such a file by its name, or NULL. */
Inode *deferred_find(ino_t folder, const char *name);

/* These two fail only with EAGAIN, and then keep everything. Any other failure becomes the inode's error. */
int deferred_store(Inode *inode);
int deferred_store_all(void);

void deferred_discard(Inode *inode);

/* On lease_clock, when the oldest was deferred; 0 if nothing is. */
double deferred_since(void);

#endif
