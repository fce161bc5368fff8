#include "files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "content.h"
#include "deferred.h"
#include "lease.h"
#include "search.h"
#include "tree.h"
#include "upkeep.h"

#define BLOCK_BYTES 4096

/* SQL cannot ask how much room the database's disk has, so a terabyte is said to be free. */
#define FREE_BLOCKS (((fsblkcnt_t)1 << 40) / BLOCK_BYTES)

static int remember(struct stat *status) {
    const Inode *inode = inode_remember(status);

    if (inode == NULL)
        return ENOMEM;
    *status = inode->status;
    return 0;
}

int files_status(ino_t id, struct stat *status) {
    const Search *search = search_of(id);
    Node node;

    TRY(search != NULL ? search_node(search, &node) : inode_refresh(inode_of(id)));
    *status = search != NULL ? node.status : inode_of(id)->status;
    return 0;
}

static void apply(const struct stat *wanted, int which, struct stat *status) {
    struct timespec now = node_now();

    if (which & FUSE_SET_ATTR_SIZE) {
        status->st_size = wanted->st_size;
        status->st_blocks = (status->st_size + 511) / 512;
        status->st_mtim = now;
    }
    if (which & FUSE_SET_ATTR_MODE)
        status->st_mode = (status->st_mode & S_IFMT) | (wanted->st_mode & ~(mode_t)S_IFMT);
    if (which & FUSE_SET_ATTR_UID)
        status->st_uid = wanted->st_uid;
    if (which & FUSE_SET_ATTR_GID)
        status->st_gid = wanted->st_gid;
    if (which & FUSE_SET_ATTR_ATIME)
        status->st_atim = which & FUSE_SET_ATTR_ATIME_NOW ? now : wanted->st_atim;
    if (which & FUSE_SET_ATTR_MTIME)
        status->st_mtim = which & FUSE_SET_ATTR_MTIME_NOW ? now : wanted->st_mtim;
    status->st_ctim = now;
}

static int store_status(ino_t id, const struct stat *wanted, int which, struct stat *status) {
    Node node;

    TRY(node_lock(id, &node));
    if (which & FUSE_SET_ATTR_SIZE)
        TRY(content_resize(id, node.status.st_size, wanted->st_size));
    *status = node.status;
    apply(wanted, which, status);
    node_save(status);
    return 0;
}

int files_set_status(ino_t id, const struct stat *wanted, int which, struct stat *status) {
    Inode *inode = inode_of(id);

    if (inode == NULL)
        return EPERM;
    inode_note_change();
    if (!deferred_is_new(inode) || ((which & FUSE_SET_ATTR_SIZE) && wanted->st_size != inode->status.st_size)) {
        /* Storing a new file sets its folder's time. */
        TRY(S_ISDIR(inode->status.st_mode) ? deferred_store_all() : deferred_store(inode));
        inode->seen = 0;
        int error = TRANSACT(store_status(id, wanted, which, status));
        if (error == 0)
            inode_update(inode, status);
        if (error != ESTALE || S_ISREG(inode->status.st_mode))
            return error;
        inode->status.st_nlink = 0;
    }
    /* It has no row, yet or any more. */
    apply(wanted, which, &inode->status);
    *status = inode->status;
    return 0;
}

static int find_stored(ino_t folder, const char *name, Node *node) {
    if (strlen(name) > NAME_MAX)
        return ENAMETOOLONG;
    int error = inode_lacks(folder, name) ? ENOENT : node_find(folder, name, node);
    if (error == ENOENT)
        inode_note_missing(folder, name);
    return error == ENOENT && strcmp(name, SEARCH_FOLDER) == 0 ? search_open(folder, node) : error;
}

int files_find(ino_t folder, const char *name, struct stat *status) {
    const Search *search = search_of(folder);
    Inode *known = deferred_find(folder, name) ?: inode_folder_at(folder, name);
    Node node;

    if (known != NULL) {
        TRY(inode_refresh(known));
        *status = known->status;
        return remember(status);
    }
    TRY(search != NULL ? deferred_store_all() ?: search_find(search, name, &node) : find_stored(folder, name, &node));
    *status = node.status;
    if (search_of(status->st_ino) != NULL)
        return 0;
    TRY(remember(status));
    inode_note_place(&node);
    return 0;
}

static int check_new_name(ino_t folder, const char *name) {
    if (strlen(name) > NAME_MAX)
        return ENAMETOOLONG;
    return search_of(folder) != NULL || strcmp(name, SEARCH_FOLDER) == 0 ? EPERM : 0;
}

/* The kernel has just read the folder's status, to check the caller's rights. */
static int describe(const struct fuse_ctx *caller, ino_t folder, const char *name, mode_t mode, Node *node) {
    TRY(check_new_name(folder, name));
    const struct stat *parent = &inode_of(folder)->status;
    bool inherits = parent->st_mode & S_ISGID;
    struct timespec now = node_now();

    *node = (Node){.folder = folder,
                   .status = {.st_mode = mode | (inherits && S_ISDIR(mode) ? S_ISGID : 0),
                              .st_nlink = 1,
                              .st_uid = caller->uid,
                              .st_gid = inherits ? parent->st_gid : caller->gid,
                              .st_atim = now,
                              .st_mtim = now,
                              .st_ctim = now,
                              .st_blksize = PREFERRED_IO_BYTES}};
    strcpy(node->name, name);
    return node_new_id(&node->status.st_ino);
}

static void note_added(const Node *node) {
    struct stat *parent = &inode_of(node->folder)->status;

    parent->st_mtim = parent->st_ctim = node->status.st_ctim;
    inode_note_name(node->folder, node->name);
    inode_note_change();
}

int files_make(const struct fuse_ctx *caller, ino_t folder, const char *name, mode_t mode, const char *content,
               struct stat *status) {
    Node node;

    if (S_ISBLK(mode) || S_ISCHR(mode))
        return EPERM;
    TRY(describe(caller, folder, name, mode, &node));
    node.status.st_size = (off_t)strlen(content);
    /* Even a failure may have stored it. */
    note_added(&node);
    int error = tree_add(&node, content, strlen(content), node.status.st_ctim);
    if (error != 0) {
        inode_doubt_all();
        return error;
    }
    *status = node.status;
    TRY(remember(status));
    inode_note_place(&node);
    if (S_ISDIR(mode))
        inode_note_empty(inode_of(status->st_ino));
    return 0;
}

/*
 * Another mount took the name after the kernel's look-up. The kernel checks no rights on a file that it believes new,
 * so unless they are plain, ESTALE has it start again.
 */
static int open_existing(const struct fuse_ctx *caller, ino_t folder, const char *name, int flags,
                         struct stat *status) {
    Node node;
    int error = node_find(folder, name, &node);

    TRY(error == ENOENT ? EAGAIN : error);
    *status = node.status;
    if (!S_ISREG(status->st_mode) || status->st_uid != caller->uid || (status->st_mode & 06600) != 0600)
        return ESTALE;
    if (flags & O_TRUNC)
        TRY(TRANSACT(store_status(node.status.st_ino, &(struct stat){0}, FUSE_SET_ATTR_SIZE, status)));
    return remember(status);
}

int files_create(const struct fuse_ctx *caller, ino_t folder, const char *name, mode_t mode, int flags,
                 struct stat *status) {
    Node node;

    if (!inode_lacks(folder, name)) {
        int error = files_make(caller, folder, name, mode, "", status);
        return error == EEXIST && !(flags & O_EXCL) ? open_existing(caller, folder, name, flags, status) : error;
    }
    TRY(describe(caller, folder, name, mode, &node));
    TRY(inode_refresh(inode_of(folder)));
    if (inode_of(folder)->status.st_nlink == 0)
        return ENOENT;
    *status = node.status;
    TRY(remember(status));
    int error = deferred_create(inode_of(status->st_ino), &node);
    if (error != 0)
        inode_forget(status->st_ino, 1);
    else
        note_added(&node);
    return error;
}

/* Before a change of names that goes to the database, and whose effects are read back from there. */
static int settle(void) {
    TRY(deferred_store_all());
    inode_doubt_all();
    return 0;
}

int files_link(ino_t id, ino_t folder, const char *name, struct stat *status) {
    Node node;

    TRY(check_new_name(folder, name) ?: settle());
    inode_note_name(folder, name);
    TRY(tree_link(id, folder, name, &node));
    *status = node.status;
    return remember(status);
}

static void note_removed(const Node *node) {
    Inode *inode = inode_of(node->status.st_ino);

    if (inode != NULL && node->status.st_nlink == 0)
        inode->removed = true;
}

int files_remove(ino_t folder, const char *name, bool is_folder) {
    Node removed;

    TRY(search_of(folder) != NULL ? EPERM : settle());
    TRY(tree_remove(folder, name, is_folder, &removed));
    note_removed(&removed);
    return 0;
}

int files_rename(ino_t folder, const char *name, ino_t new_folder, const char *new_name, unsigned flags) {
    Node removed;

    if (flags & ~(unsigned)RENAME_NOREPLACE)
        return EINVAL;
    TRY(search_of(folder) != NULL ? EPERM : check_new_name(new_folder, new_name) ?: settle());
    inode_note_name(new_folder, new_name);
    TRY(tree_rename(folder, name, new_folder, new_name, flags == 0, &removed));
    note_removed(&removed);
    return 0;
}

int files_read(ino_t id, off_t offset, size_t length, PGresult **rows) {
    TRY(deferred_store(inode_of(id)));
    return content_read(id, offset, length, rows);
}

int files_write(ino_t id, off_t offset, const char *bytes, size_t length) {
    Inode *inode = inode_of(id);

    inode_note_change();
    /* A write that is sure to fail does so at once, since a shell ignores what close says. */
    if (lease_epoch() != 0 && !upkeep_is_read_only())
        return deferred_write(inode, offset, bytes, length);
    TRY(deferred_store(inode) ?: inode->error);
    return content_write(id, offset, bytes, length, node_now());
}

int files_list(ino_t folder, Listing *listing) {
    const Search *search = search_of(folder);
    Node node = {0};

    listing_clear(listing);
    TRY(deferred_store_all());
    listing->moment = search != NULL ? 0 : inode_moment();
    int error = search != NULL ? search_node(search, &node) : node_get(folder, &node);
    if (error == ESTALE)
        return 0;
    TRY(error ?: listing_add(listing, ".", &node.status));
    TRY(listing_add(listing, "..",
                    &(struct stat){.st_ino = node.folder != 0 ? node.folder : folder, .st_mode = S_IFDIR}));
    return search != NULL ? search_list(search, listing) : listing_add_children(listing, folder);
}

int files_measure(struct statvfs *space) {
    ROWS rows = NULL;

    TRY(QUERY(&rows,
              "SELECT pg_catalog.pg_database_size(pg_catalog.current_database()), greatest(reltuples, 1)::bigint"
              " FROM pg_catalog.pg_class WHERE oid = 'fs_node'::regclass",
              NO_ARGUMENTS));
    *space = (struct statvfs){.f_bsize = BLOCK_BYTES,
                              .f_frsize = BLOCK_BYTES,
                              .f_blocks = (fsblkcnt_t)database_number(rows, 0, 0) / BLOCK_BYTES + FREE_BLOCKS,
                              .f_bfree = FREE_BLOCKS,
                              .f_bavail = FREE_BLOCKS,
                              .f_files = (fsfilcnt_t)database_number(rows, 0, 1) + FREE_BLOCKS,
                              .f_ffree = FREE_BLOCKS,
                              .f_namemax = NAME_MAX};
    return 0;
}
