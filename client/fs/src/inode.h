/* The nodes that the kernel refers to, and what this mount knows of them. */
#ifndef FS_INODE_H
#define FS_INODE_H

#include "node.h"

typedef struct Deferred Deferred;

typedef struct {
    struct stat status; /* as last seen, which is what remains of a node whose row is gone */
    uint64_t seen;      /* the generation in which that is still true */
    uint64_t references;
    int handles;
    int writers;  /* among the handles */
    bool removed; /* by this mount */

    /* Of a folder made during this epoch of the lease: every name that it has had. */
    void *names;
    uint64_t names_epoch;

    /* Of a folder: where it was, in this generation. */
    ino_t folder;
    char *name;
    uint64_t placed;

    Deferred *deferred; /* while there is one, the status is ahead of the row */
    int error;          /* of a deferred write, until an fsync reports it or the last writer closes */
} Inode;

/* NULL if the kernel does not refer to it. */
Inode *inode_of(ino_t id);

/* Counts one more reference. The status was just read or stored. */
Inode *inode_remember(const struct stat *status);

/* Says whether that was the last reference to a node that this mount removed. */
bool inode_forget(ino_t id, uint64_t references);

/* Asks the database, unless the status is known to be true. */
int inode_refresh(Inode *inode);
void inode_update(Inode *inode, const struct stat *status);

/* After a change by this mount. The first keeps the statuses, which the caller has updated; the second does not. */
void inode_note_change(void);
void inode_doubt_all(void);

/* 0 without the lease. While it stays the same, nothing has changed. */
uint64_t inode_moment(void);

/* Whether a name is known to be free, under the lease. The others tell it so. */
bool inode_lacks(ino_t folder, const char *name);
void inode_note_empty(Inode *folder);
void inode_note_missing(ino_t folder, const char *name);
void inode_note_name(ino_t folder, const char *name);

/* The kernel asks again for each folder of a path whenever the lease is renewed. NULL unless it is known to be there.
 */
Inode *inode_folder_at(ino_t folder, const char *name);
void inode_note_place(const Node *node);

/* The ids whose rows must stay even with no name, as the text of an array, which the caller frees. */
char *inode_held(void);

#endif
