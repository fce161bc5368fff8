#include "inode.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lease.h"

static Inode root = {.status.st_ino = ROOT_ID};
static void *inodes;
static void *places;
static uint64_t doubts;
static uint64_t changes;

/* The kernel looks a name up just before it creates it. */
static struct {
    ino_t folder;
    char name[NAME_MAX + 1];
    uint64_t epoch;
} last_missing;

static int compare_ids(const void *left, const void *right) {
    ino_t a = ((const Inode *)left)->status.st_ino;
    ino_t b = ((const Inode *)right)->status.st_ino;
    return (a > b) - (a < b);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(left, right);
}

static int compare_places(const void *left, const void *right) {
    const Inode *a = left;
    const Inode *b = right;
    return a->folder != b->folder ? (a->folder > b->folder) - (a->folder < b->folder) : strcmp(a->name, b->name);
}

static void unplace(Inode *inode) {
    if (inode == NULL || inode->name == NULL)
        return;
    tdelete(inode, &places, compare_places);
    free(inode->name);
    inode->name = NULL;
}

static Inode *placed_at(ino_t folder, const char *name) {
    Inode **found = tfind(&(Inode){.folder = folder, .name = (char *)name}, &places, compare_places);
    return found == NULL ? NULL : *found;
}

/* Both counts only grow, so their sum changes whenever either does. */
static uint64_t under_lease(uint64_t count) {
    uint64_t epoch = lease_epoch();
    return epoch == 0 ? 0 : epoch + count;
}

uint64_t inode_moment(void) {
    return under_lease(changes);
}

void inode_note_change(void) {
    changes++;
}

void inode_doubt_all(void) {
    changes++;
    doubts++;
}

Inode *inode_of(ino_t id) {
    Inode **found = tfind(&(Inode){.status.st_ino = id}, &inodes, compare_ids);
    return id == ROOT_ID ? &root : found == NULL ? NULL : *found;
}

void inode_update(Inode *inode, const struct stat *status) {
    if (inode->deferred == NULL) {
        inode->status = *status;
        inode->seen = under_lease(doubts);
    }
}

Inode *inode_remember(const struct stat *status) {
    Inode *inode = inode_of(status->st_ino);

    if (inode == NULL) {
        if ((inode = calloc(1, sizeof *inode)) == NULL)
            return NULL;
        inode->status = *status;
        if (tsearch(inode, &inodes, compare_ids) == NULL) {
            free(inode);
            return NULL;
        }
    }
    inode->references++;
    inode_update(inode, status);
    return inode;
}

bool inode_forget(ino_t id, uint64_t references) {
    Inode *inode = inode_of(id);

    if (inode == NULL || inode == &root || (inode->references -= references) > 0)
        return false;
    bool removed = inode->removed;
    unplace(inode);
    tdelete(inode, &inodes, compare_ids);
    tdestroy(inode->names, free);
    free(inode);
    return removed;
}

int inode_refresh(Inode *inode) {
    Node node;

    if (inode->deferred != NULL || (inode->seen != 0 && inode->seen == under_lease(doubts)))
        return 0;
    int error = node_get(inode->status.st_ino, &node);
    if (error == ESTALE && inode != &root) {
        inode->status.st_nlink = 0;
        return 0;
    }
    TRY(error);
    inode_update(inode, &node.status);
    return 0;
}

bool inode_lacks(ino_t folder, const char *name) {
    const Inode *inode = inode_of(folder);
    uint64_t epoch = lease_epoch();

    if (epoch == 0 || inode == NULL)
        return false;
    if (last_missing.epoch == epoch && last_missing.folder == folder && strcmp(last_missing.name, name) == 0)
        return true;
    return inode->names_epoch == epoch && tfind(name, &inode->names, compare_names) == NULL;
}

void inode_note_empty(Inode *folder) {
    folder->names_epoch = lease_epoch();
}

void inode_note_missing(ino_t folder, const char *name) {
    last_missing.folder = folder;
    last_missing.epoch = lease_epoch();
    strncpy(last_missing.name, name, NAME_MAX);
}

void inode_note_name(ino_t folder, const char *name) {
    Inode *inode = inode_of(folder);

    last_missing.epoch = 0;
    if (inode == NULL || inode->names_epoch == 0 || tfind(name, &inode->names, compare_names) != NULL)
        return;
    char *copy = inode->names_epoch == lease_epoch() ? strdup(name) : NULL;
    if (copy == NULL || tsearch(copy, &inode->names, compare_names) == NULL) {
        free(copy);
        inode->names_epoch = 0;
    }
}

Inode *inode_folder_at(ino_t folder, const char *name) {
    Inode *inode = placed_at(folder, name);
    return inode != NULL && inode->placed != 0 && inode->placed == under_lease(doubts) ? inode : NULL;
}

void inode_note_place(const Node *node) {
    Inode *inode = inode_of(node->status.st_ino);

    if (inode == NULL || !S_ISDIR(node->status.st_mode))
        return;
    unplace(inode);
    unplace(placed_at(node->folder, node->name));
    inode->folder = node->folder;
    inode->placed = under_lease(doubts);
    if ((inode->name = strdup(node->name)) != NULL && tsearch(inode, &places, compare_places) == NULL)
        unplace(inode);
}

/* One that this mount removed may be about to be opened, by a call that found its name just before. */
static void list_if_held(const void *branch, VISIT visit, void *text) {
    const Inode *inode = *(Inode *const *)branch;

    if ((visit == postorder || visit == leaf) && (inode->handles > 0 || inode->removed))
        fprintf(text, ",%ju", (uintmax_t)inode->status.st_ino);
}

char *inode_held(void) {
    char *array = NULL;
    size_t length;
    FILE *text = open_memstream(&array, &length);

    if (text == NULL)
        return NULL;
    fprintf(text, "{%d", ROOT_ID);
    twalk_r(inodes, list_if_held, text);
    fputc('}', text);
    if (fclose(text) == 0)
        return array;
    free(array);
    return NULL;
}
