#ifndef FS_SCHEMA_H
#define FS_SCHEMA_H

#include <stdint.h>

/* Checks the tables' version and labels on a new connection. The first also creates or upgrades them. */
int schema_open(void);

/* Tells this file system's advisory locks from those of others in the database. The second key is one of these. */
int32_t schema_lock_key(void);

enum { LOCK_ACTIVE = 1, LOCK_LEASE, LOCK_MOVING_FOLDER };

#endif
