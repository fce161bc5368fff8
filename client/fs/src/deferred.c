#include "deferred.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "content.h"
#include "lease.h"
#include "tree.h"

#define MOST_RUN_BYTES (4 << 20)
#define MOST_FILES 16

struct Deferred {
    Inode *inode; /* NULL in a free slot */
    double since;
    bool is_new;
    Node node; /* the name of a new one */
    off_t offset;
    char *bytes;
    size_t length;
};

static Deferred slots[MOST_FILES];

#define EACH(slot) for (Deferred *slot = slots; slot < slots + MOST_FILES; slot++)

static int start(Inode *inode) {
    Deferred *oldest = slots;

    EACH(slot) {
        if (slot->since < oldest->since)
            oldest = slot;
    }
    if (oldest->inode != NULL)
        TRY(deferred_store(oldest->inode));
    *oldest = (Deferred){.inode = inode, .since = lease_clock()};
    inode->deferred = oldest;
    return 0;
}

int deferred_create(Inode *inode, const Node *node) {
    TRY(start(inode));
    inode->deferred->is_new = true;
    inode->deferred->node = *node;
    return 0;
}

/* A new file's run starts at 0. */
static bool continues(const Deferred *run, off_t offset, size_t length) {
    if (run->length + length > MOST_RUN_BYTES)
        return false;
    if (offset == AT_THE_END)
        return run->offset == AT_THE_END || run->is_new;
    return run->offset != AT_THE_END && offset >= run->offset && offset <= run->offset + (off_t)run->length;
}

int deferred_write(Inode *inode, off_t offset, const char *bytes, size_t length) {
    struct stat *status = &inode->status;

    if (inode->deferred != NULL && !continues(inode->deferred, offset, length))
        TRY(deferred_store(inode));
    TRY(inode->error ?: inode_refresh(inode));
    off_t position = offset == AT_THE_END ? status->st_size : offset;
    if (position > MOST_FILE_BYTES - (off_t)length)
        return EFBIG;
    if (inode->deferred == NULL) {
        TRY(start(inode));
        inode->deferred->offset = offset;
    }

    Deferred *run = inode->deferred;
    size_t at = offset == AT_THE_END ? run->length : (size_t)(offset - run->offset);
    char *grown = realloc(run->bytes, MAX(run->length, at + length));
    if (grown == NULL)
        return ENOMEM;
    memcpy(grown + at, bytes, length);
    run->bytes = grown;
    run->length = MAX(run->length, at + length);
    status->st_size = MAX(status->st_size, position + (off_t)length);
    status->st_blocks = (status->st_size + 511) / 512;
    status->st_mtim = status->st_ctim = node_now();
    return 0;
}

bool deferred_is_new(const Inode *inode) {
    return inode->deferred != NULL && inode->deferred->is_new;
}

Inode *deferred_find(ino_t folder, const char *name) {
    EACH(slot) {
        if (slot->is_new && slot->node.folder == folder && strcmp(slot->node.name, name) == 0)
            return slot->inode;
    }
    return NULL;
}

static void release(Inode *inode) {
    free(inode->deferred->bytes);
    *inode->deferred = (Deferred){0};
    inode->deferred = NULL;
}

void deferred_discard(Inode *inode) {
    if (inode->deferred == NULL)
        return;
    fprintf(stderr, "blindfold-fs: a write to inode %ju could not be stored\n", (uintmax_t)inode->status.st_ino);
    release(inode);
    inode_doubt_all();
}

static int store_new(Deferred *run) {
    Inode *folder = inode_of(run->node.folder);

    run->node.status = run->inode->status;
    struct timespec time = node_now();
    TRY(tree_add(&run->node, run->bytes, run->length, time));
    if (folder != NULL)
        folder->status.st_mtim = folder->status.st_ctim = time;
    return 0;
}

int deferred_store(Inode *inode) {
    Deferred *run = inode->deferred;

    if (run == NULL)
        return 0;
    int error = run->is_new
                    ? store_new(run)
                    : content_write(inode->status.st_ino, run->offset, run->bytes, run->length, inode->status.st_mtim);
    if (error == EAGAIN)
        return error;
    inode_note_change();
    if (error == 0) {
        release(inode);
    } else {
        /* Another mount can have taken the name or the folder only after breaking the lease. */
        inode->error = error == EEXIST || error == ENOENT ? EIO : error;
        deferred_discard(inode);
    }
    return 0;
}

int deferred_store_all(void) {
    EACH(slot) {
        if (slot->inode != NULL)
            TRY(deferred_store(slot->inode));
    }
    return 0;
}

double deferred_since(void) {
    double since = 0;

    EACH(slot) {
        if (slot->inode != NULL && (since == 0 || slot->since < since))
            since = slot->since;
    }
    return since;
}
