#include "orphans.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "inode.h"

static int64_t mount_id;

/*
 * Another mount's report counts if it came well after the name went, since an open follows its look-up. A mount that
 * has been silent for an hour is taken for dead.
 */
static int purge(void) {
    SEND("DELETE FROM fs_mount WHERE seen < now() - interval '1 hour'", NO_ARGUMENTS);
    SEND("DELETE FROM fs_node WHERE id IN (SELECT id FROM fs_node n WHERE unlinked IS NOT NULL AND NOT EXISTS ("
         "SELECT 1 FROM fs_mount m WHERE n.id = ANY (m.held)"
         " OR (m.id <> $1 AND m.seen < n.unlinked + interval '10 seconds')) FOR UPDATE SKIP LOCKED)",
         BIGINT(mount_id));
    return database_commit();
}

int orphans_collect(void) {
    if (mount_id == 0 && getrandom(&mount_id, sizeof mount_id, 0) < 0)
        return errno;
    char *held = inode_held();
    if (held == NULL)
        return ENOMEM;
    SEND("INSERT INTO fs_mount VALUES ($1, now(), $2::bigint[])"
         " ON CONFLICT (id) DO UPDATE SET seen = excluded.seen, held = excluded.held",
         BIGINT(mount_id), TEXT(held, strlen(held)));
    free(held);
    return purge();
}

int orphans_leave(void) {
    SEND("DELETE FROM fs_mount WHERE id = $1", BIGINT(mount_id));
    return purge();
}
