/*
 * The index of words, in fs_words. A write only marks its extents as stale, in its own transaction. Any mount indexes
 * them when it is idle, and a search does so first.
 */
#ifndef FS_INDEX_H
#define FS_INDEX_H

#include <sys/types.h>

/* Indexes a little. ENOENT if nothing is stale. */
int index_step(void);

int index_file(ino_t id);

/* Indexes every file that is stale now. */
int index_catch_up(void);

#endif
