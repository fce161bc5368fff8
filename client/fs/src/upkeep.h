/* The work that no request asks for: the lease, deferred writes, nameless nodes and the index of words. */
#ifndef FS_UPKEEP_H
#define FS_UPKEEP_H

#include <stdbool.h>

int upkeep_start(void);
void upkeep_stop(void);

/* A standby, or a role that may only read, keeps nothing up. */
bool upkeep_is_read_only(void);

/* Does what is due, and returns how many milliseconds may pass before the next call. */
int upkeep_run(void);

void upkeep_note_request(void);

/* This mount has let go of a node that it removed. */
void upkeep_note_orphan(void);

#endif
