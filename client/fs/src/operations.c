/* The kernel's requests and their replies. */
#include "operations.h"

#include <errno.h>
#include <stdlib.h>

#include "content.h"
#include "deferred.h"
#include "files.h"
#include "lease.h"
#include "search.h"
#include "upkeep.h"

#define MOST_TRIES 10

/* Runs a step under the rules of the lease, and again after a deadlock or a lost connection that left no trace. */
#define SERVE(step)                                                                                                    \
    ({                                                                                                                 \
        int outcome = EAGAIN;                                                                                          \
        just_found.id = 0;                                                                                             \
        for (int tries = 0; outcome == EAGAIN && tries < MOST_TRIES; tries++)                                          \
            outcome = lease_enter(deferred_store_all) ?: (step);                                                       \
        outcome == EAGAIN ? EIO : outcome;                                                                             \
    })

/* With nothing cached, the kernel follows each look-up of a path's folders by asking for the same status. */
static struct {
    ino_t id;
    pid_t thread;
    double until;
} just_found;

#define SAME_WALK_SECONDS 0.002

static struct fuse_entry_param entry_for(ino_t folder, const struct stat *status) {
    double seconds = lease_seconds_left();
    /* What a search holds changes with no word to the kernel. */
    return (struct fuse_entry_param){.ino = status->st_ino,
                                     .attr = *status,
                                     .attr_timeout = seconds,
                                     .entry_timeout = search_of(folder) != NULL ? 0 : seconds};
}

static void forget(ino_t id, uint64_t references) {
    search_forget(id, references);
    if (inode_forget(id, references))
        upkeep_note_orphan();
}

static void reply_entry(fuse_req_t request, int error, ino_t folder, const struct stat *status) {
    if (error != 0) {
        fuse_reply_err(request, error);
        return;
    }
    struct fuse_entry_param entry = entry_for(folder, status);
    if (fuse_reply_entry(request, &entry) != 0)
        forget(status->st_ino, 1);
}

static void reply_status(fuse_req_t request, int error, const struct stat *status) {
    if (error != 0)
        fuse_reply_err(request, error);
    else
        fuse_reply_attr(request, status, lease_seconds_left());
}

static void on_init(void *data, struct fuse_conn_info *connection) {
    /* The kernel then truncates and clears set-user-ID bits through setattr. */
    connection->want &= ~(unsigned)(FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_HANDLE_KILLPRIV | FUSE_CAP_READDIRPLUS_AUTO);
}

static void on_lookup(fuse_req_t request, fuse_ino_t folder, const char *name) {
    struct stat status;
    int error = SERVE(files_find(folder, name, &status));

    if (error == 0 && S_ISDIR(status.st_mode) && search_of(status.st_ino) == NULL) {
        just_found.id = status.st_ino;
        just_found.thread = fuse_req_ctx(request)->pid;
        just_found.until = lease_clock() + SAME_WALK_SECONDS;
    }
    reply_entry(request, error, folder, &status);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t references) {
    forget(id, references);
    fuse_reply_none(request);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    struct stat status;

    if (just_found.id == id && just_found.thread == fuse_req_ctx(request)->pid && lease_clock() < just_found.until) {
        just_found.id = 0;
        fuse_reply_attr(request, &inode_of(id)->status, 0);
    } else {
        reply_status(request, SERVE(files_status(id, &status)), &status);
    }
}

static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int which, struct fuse_file_info *file) {
    struct stat status;
    reply_status(request, SERVE(files_set_status(id, wanted, which, &status)), &status);
}

static void make(fuse_req_t request, ino_t folder, const char *name, mode_t mode, const char *content) {
    struct stat status;
    reply_entry(request, SERVE(files_make(fuse_req_ctx(request), folder, name, mode, content, &status)), folder,
                &status);
}

static void on_mknod(fuse_req_t request, fuse_ino_t folder, const char *name, mode_t mode, dev_t device) {
    make(request, folder, name, mode, "");
}

static void on_mkdir(fuse_req_t request, fuse_ino_t folder, const char *name, mode_t mode) {
    make(request, folder, name, S_IFDIR | mode, "");
}

static void on_symlink(fuse_req_t request, const char *target, fuse_ino_t folder, const char *name) {
    make(request, folder, name, S_IFLNK | 0777, target);
}

static void on_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t folder, const char *name) {
    struct stat status;
    reply_entry(request, SERVE(files_link(id, folder, name, &status)), folder, &status);
}

/* A handle is 1 if it can change the file, and otherwise 0. */
static void open_handle(ino_t id, struct fuse_file_info *file) {
    Inode *inode = inode_of(id);

    file->fh = (file->flags & O_ACCMODE) != O_RDONLY || (file->flags & O_CREAT);
    inode->handles++;
    inode->writers += file->fh != 0;
    /* The page cache would split an append, and keep it at the end that this machine last saw. */
    file->direct_io = (file->flags & O_APPEND) != 0;
}

static int store(Inode *inode) {
    return (inode->deferred != NULL ? SERVE(deferred_store(inode)) : 0) ?: inode->error;
}

static void close_handle(ino_t id, const struct fuse_file_info *file) {
    Inode *inode = inode_of(id);

    inode->handles--;
    if (file->fh == 0 || --inode->writers > 0)
        return;
    /* A mapping is written after the close. What cannot be stored now must not land on later work. */
    store(inode);
    deferred_discard(inode);
    inode->error = 0;
}

static void on_create(fuse_req_t request, fuse_ino_t folder, const char *name, mode_t mode,
                      struct fuse_file_info *file) {
    struct stat status;
    int error = SERVE(files_create(fuse_req_ctx(request), folder, name, mode, file->flags, &status));

    if (error != 0) {
        fuse_reply_err(request, error);
        return;
    }
    struct fuse_entry_param entry = entry_for(folder, &status);
    open_handle(status.st_ino, file);
    if (fuse_reply_create(request, &entry, file) != 0) {
        close_handle(status.st_ino, file);
        forget(status.st_ino, 1);
    }
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    open_handle(id, file);
    if (fuse_reply_open(request, file) != 0)
        close_handle(id, file);
}

/* Each close. */
static void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    fuse_reply_err(request, file->fh ? store(inode_of(id)) : 0);
}

static void on_fsync(fuse_req_t request, fuse_ino_t id, int data_only, struct fuse_file_info *file) {
    fuse_reply_err(request, store(inode_of(id)));
    inode_of(id)->error = 0;
}

static void on_fsyncdir(fuse_req_t request, fuse_ino_t id, int data_only, struct fuse_file_info *folder) {
    fuse_reply_err(request, SERVE(deferred_store_all()));
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    close_handle(id, file);
    fuse_reply_err(request, 0);
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t length, off_t offset, struct fuse_file_info *file) {
    ROWS rows = NULL;
    int error = SERVE(files_read(id, offset, length, &rows));

    if (error != 0)
        fuse_reply_err(request, error);
    else
        fuse_reply_buf(request, PQgetvalue(rows, 0, 0), (size_t)PQgetlength(rows, 0, 0));
}

static void on_readlink(fuse_req_t request, fuse_ino_t id) {
    on_read(request, id, PATH_MAX - 1, 0, NULL);
}

static void on_write(fuse_req_t request, fuse_ino_t id, const char *bytes, size_t length, off_t offset,
                     struct fuse_file_info *file) {
    bool appends = (file->flags & O_APPEND) && !file->writepage;
    int error = SERVE(files_write(id, appends ? AT_THE_END : offset, bytes, length));

    if (error == 0 && (file->flags & O_DSYNC))
        error = store(inode_of(id));
    if (error != 0)
        fuse_reply_err(request, error);
    else
        fuse_reply_write(request, length);
}

static void on_unlink(fuse_req_t request, fuse_ino_t folder, const char *name) {
    fuse_reply_err(request, SERVE(files_remove(folder, name, false)));
}

static void on_rmdir(fuse_req_t request, fuse_ino_t folder, const char *name) {
    fuse_reply_err(request, SERVE(files_remove(folder, name, true)));
}

static void on_rename(fuse_req_t request, fuse_ino_t folder, const char *name, fuse_ino_t new_folder,
                      const char *new_name, unsigned flags) {
    fuse_reply_err(request, SERVE(files_rename(folder, name, new_folder, new_name, flags)));
}

static void on_statfs(fuse_req_t request, fuse_ino_t id) {
    struct statvfs space;
    int error = SERVE(files_measure(&space));

    if (error != 0)
        fuse_reply_err(request, error);
    else
        fuse_reply_statfs(request, &space);
}

static Listing *listing_of(const struct fuse_file_info *folder) {
    return (Listing *)(uintptr_t)folder->fh;
}

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *folder) {
    folder->fh = (uintptr_t)calloc(1, sizeof(Listing));
    if (folder->fh == 0)
        fuse_reply_err(request, ENOMEM);
    else if (fuse_reply_open(request, folder) != 0)
        free(listing_of(folder));
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t room, off_t offset,
                           struct fuse_file_info *folder) {
    const size_t dots = 2;
    Listing *listing = listing_of(folder);
    char buffer[32 * 1024];
    size_t used = 0;
    int error = SERVE(offset == 0 || listing->count == 0 ? files_list(id, listing) : 0);

    if (error != 0) {
        listing_clear(listing);
        fuse_reply_err(request, error);
        return;
    }
    room = room < sizeof buffer ? room : sizeof buffer;
    bool fresh = listing->moment != 0 && listing->moment == inode_moment();
    for (size_t i = (size_t)offset; i < listing->count; i++) {
        const Listed *listed = &listing->entries[i];
        struct fuse_entry_param entry = entry_for(id, &listed->status);
        if (fuse_add_direntry_plus(request, NULL, 0, listed->name, &entry, 0) > room - used)
            break;
        /* With no inode, the kernel lists the name and keeps nothing. */
        if (!fresh || i < dots || inode_remember(&listed->status) == NULL)
            entry.ino = 0;
        used += fuse_add_direntry_plus(request, buffer + used, room - used, listed->name, &entry, (off_t)i + 1);
    }
    fuse_reply_buf(request, buffer, used);
}

static void on_releasedir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *folder) {
    listing_clear(listing_of(folder));
    free(listing_of(folder));
    fuse_reply_err(request, 0);
}

const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .mknod = on_mknod,
    .mkdir = on_mkdir,
    .symlink = on_symlink,
    .link = on_link,
    .create = on_create,
    .open = on_open,
    .flush = on_flush,
    .release = on_release,
    .read = on_read,
    .readlink = on_readlink,
    .write = on_write,
    .fsync = on_fsync,
    .fsyncdir = on_fsyncdir,
    .unlink = on_unlink,
    .rmdir = on_rmdir,
    .rename = on_rename,
    .statfs = on_statfs,
    .opendir = on_opendir,
    .readdirplus = on_readdirplus,
    .releasedir = on_releasedir,
};
