/* The work that no request asks for: the lease, deferred writes, nameless nodes and the index of words. */
#ifndef FS_UPKEEP_H
#define FS_UPKEEP_H

int upkeep_start(void);
void upkeep_stop(void);

/* Does what is due, and returns how many milliseconds may pass before the next call. */
int upkeep_run(void);

void upkeep_note_request(void);

/* This mount has let go of a node that it removed. */
void upkeep_note_orphan(void);

#endif
