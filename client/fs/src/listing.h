/* A folder's entries as they were at one moment, which the kernel reads in parts. */
#ifndef FS_LISTING_H
#define FS_LISTING_H

#include "node.h"

typedef struct {
    char *name;
    struct stat status;
} Listed;

typedef struct {
    Listed *entries;
    size_t count;
    size_t capacity;
    uint64_t moment; /* inode_moment() when it was read */
} Listing;

/* Adds what a real folder holds. */
int listing_add_children(Listing *listing, ino_t folder);

int listing_add(Listing *listing, const char *name, const struct stat *status);
void listing_clear(Listing *listing);

#endif
