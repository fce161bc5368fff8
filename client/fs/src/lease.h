/*
 * A mount that is the only one in use holds the lease, and may then cache and defer. Another that comes into use waits
 * for it to write everything out and for its caches to expire. While several are in use, none caches or defers.
 */
#ifndef FS_LEASE_H
#define FS_LEASE_H

#include <stdbool.h>
#include <stdint.h>

/* Seconds on a clock that also runs while the machine sleeps. */
double lease_clock(void);

/* Before any use of the file system. Settling must store all that was deferred. */
int lease_enter(int (*settle)(void));

/* Renews or gives up the lease between requests. Says whether it must be called again soon. */
bool lease_maintain(int (*settle)(void));

/* 0 without the lease. While it stays the same, no other mount has changed anything. */
uint64_t lease_epoch(void);

/* How long the kernel may keep what it is told now. */
double lease_seconds_left(void);

#endif
