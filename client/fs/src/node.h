/*
 * Files, folders and symbolic links, as rows of fs_node. A node's id is its inode number. Its row holds its first name,
 * and each further hard link is a row whose target is that id.
 */
#ifndef FS_NODE_H
#define FS_NODE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <time.h>

#include "database.h"

#define ROOT_ID 1

/* Large, so that programs read and write in few, large pieces. */
#define PREFERRED_IO_BYTES (128 * 1024)

/* What node_from_row reads, of a node n under the name in row e. */
#define NODE_COLUMNS(e)                                                                                                \
    "n.id, " e ".folder, " e ".entry, n.mode, n.owner_id, n.group_id, n.accessed, n.modified, n.changed,"              \
    " length(n.content), n.links, " e ".id"

/* A row for each name. */
#define SELECT_NAMES "SELECT " NODE_COLUMNS("e") " FROM fs_node e JOIN fs_node n ON n.id = coalesce(e.target, e.id)"

typedef struct {
    struct stat status;
    ino_t folder; /* 0 for the root, and once the name is gone */
    char name[NAME_MAX + 1];
    ino_t row; /* that holds the name */
} Node;

/* A folder's id and a name, as they are stored. */
typedef struct {
    char bytes[sizeof(uint64_t) + NAME_MAX + 64];
    size_t length;
} Entry;

int node_entry(ino_t folder, const char *name, Entry *entry);

void node_from_row(const PGresult *rows, int row, Node *node);
struct timespec node_now(void);
int64_t node_nanoseconds(struct timespec time);

/* A day of the calendar, counted from 1 January 2000 as PostgreSQL does. */
int32_t node_day(struct tm date);

/* These give ESTALE for an id, and ENOENT for a name, that is not there. */
int node_get(ino_t id, Node *node);
int node_find(ino_t folder, const char *name, Node *node);

/* Like node_get, and keeps others from changing the node until the transaction ends. */
int node_lock(ino_t id, Node *node);

/* An id that no node has had. */
int node_new_id(ino_t *id);

/* These two only send. The content is a file's first bytes, or a link's target. */
void node_insert(const Node *node, const Entry *entry, const char *content, size_t length);
void node_save(const struct stat *status);

#endif
