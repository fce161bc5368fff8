#include "tree.h"

#include <errno.h>
#include <sys/param.h>

#include "schema.h"

#define NOW BIGINT(node_nanoseconds(node_now()))

/* Locks a folder whose entries change. If it is gone, the division fails, and with it all that was sent: ENOENT. */
static void touch_folder(ino_t id, struct timespec time) {
    SEND("WITH touched AS (UPDATE fs_node SET modified = $2, changed = $2 WHERE id = $1 AND links > 0 RETURNING id)"
         " SELECT 1 / count(*) FROM touched",
         BIGINT(id), BIGINT(node_nanoseconds(time)));
}

int tree_add(const Node *node, const char *content, size_t length, struct timespec time) {
    Entry entry;

    TRY(node_entry(node->folder, node->name, &entry));
    /* The folder comes last, so that it is not locked while the content travels. */
    node_insert(node, &entry, content, length);
    touch_folder(node->folder, time);
    return database_commit();
}

static int add_name(ino_t id, ino_t folder, const char *name, Node *node) {
    Node row = {.folder = folder};
    Entry entry;

    TRY(node_entry(folder, name, &entry));
    TRY(node_new_id(&row.status.st_ino));
    touch_folder(folder, node_now());
    TRY(node_lock(id, node));
    if (node->status.st_nlink++ == 0)
        return ENOENT;
    node->status.st_ctim = node_now();
    SEND("UPDATE fs_node SET links = links + 1, changed = $2 WHERE id = $1", BIGINT(id),
         BIGINT(node_nanoseconds(node->status.st_ctim)));
    node_insert(&row, &entry, "", 0);
    SEND("UPDATE fs_node SET target = $2 WHERE id = $1", BIGINT(row.status.st_ino), BIGINT(id));
    return 0;
}

int tree_link(ino_t id, ino_t folder, const char *name, Node *node) {
    return TRANSACT(add_name(id, folder, name, node));
}

static int drop_name(Node *node, bool is_folder) {
    ino_t id = node->status.st_ino;

    if (S_ISDIR(node->status.st_mode) != is_folder)
        return is_folder ? ENOTDIR : EISDIR;
    if (node->row == id)
        SEND("UPDATE fs_node SET folder = NULL, entry = NULL WHERE id = $1", BIGINT(id));
    else
        SEND("DELETE FROM fs_node WHERE id = $1", BIGINT(node->row));
    SEND("UPDATE fs_node SET links = links - 1, unlinked = CASE WHEN links = 1 THEN clock_timestamp() END, changed = $2"
         " WHERE id = $1",
         BIGINT(id), NOW);
    node->status.st_nlink--;
    if (!is_folder)
        return 0;
    /* Only now that the folder is locked can nothing more be added to it. */
    ROWS children = NULL;
    TRY(QUERY(&children, "SELECT id FROM fs_node WHERE folder = $1 LIMIT 1", BIGINT(id)));
    return PQntuples(children) > 0 ? ENOTEMPTY : 0;
}

static int remove_name(ino_t folder, const char *name, bool is_folder, Node *removed) {
    touch_folder(folder, node_now());
    TRY(node_find(folder, name, removed));
    return drop_name(removed, is_folder);
}

int tree_remove(ino_t folder, const char *name, bool is_folder, Node *removed) {
    return TRANSACT(remove_name(folder, name, is_folder, removed));
}

/* The kernel checks this too, but two mounts could each move a folder into the other's. So such moves take turns. */
static int check_outside(ino_t moved, ino_t destination) {
    Node above;

    SEND("SELECT pg_catalog.pg_advisory_xact_lock($1, $2)", INTEGER(schema_lock_key()), INTEGER(LOCK_MOVING_FOLDER));
    for (ino_t id = destination; id != ROOT_ID; id = above.folder) {
        if (id == moved)
            return EINVAL;
        TRY(node_get(id, &above));
    }
    return 0;
}

static int move_name(ino_t folder, const char *name, ino_t new_folder, const char *new_name, bool may_replace,
                     Node *removed) {
    Node node;
    Node other;
    Entry entry;

    TRY(node_entry(new_folder, new_name, &entry));
    touch_folder(MIN(folder, new_folder), node_now());
    if (new_folder != folder)
        touch_folder(MAX(folder, new_folder), node_now());
    TRY(node_find(folder, name, &node));
    bool is_folder = S_ISDIR(node.status.st_mode);
    if (is_folder && new_folder != folder)
        TRY(check_outside(node.status.st_ino, new_folder));

    int error = node_find(new_folder, new_name, &other);
    if (error == 0 && !may_replace)
        return EEXIST;
    if (error == 0 && other.status.st_ino == node.status.st_ino)
        return 0;
    if (error != ENOENT) {
        TRY(error ?: drop_name(&other, is_folder));
        *removed = other;
    }
    SEND("UPDATE fs_node SET folder = $2, entry = $3 WHERE id = $1", BIGINT(node.row), BIGINT(new_folder),
         BYTEA(entry.bytes, entry.length));
    SEND("UPDATE fs_node SET changed = $2 WHERE id = $1", BIGINT(node.status.st_ino), NOW);
    return 0;
}

int tree_rename(ino_t folder, const char *name, ino_t new_folder, const char *new_name, bool may_replace,
                Node *removed) {
    *removed = (Node){0};
    int error = TRANSACT(move_name(folder, name, new_folder, new_name, may_replace, removed));
    /* Another mount took the name meanwhile. */
    return error == EEXIST && may_replace ? EAGAIN : error;
}
