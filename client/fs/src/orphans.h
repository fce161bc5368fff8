/*
 * Deletes the nodes that have no name, once no mount can have them open. Each mount reports in fs_mount what it holds,
 * so an open costs nothing and a lost connection loses nothing.
 */
#ifndef FS_ORPHANS_H
#define FS_ORPHANS_H

/* Reports what this mount holds, and deletes what none does. */
int orphans_collect(void);

/* At the unmount. */
int orphans_leave(void);

#endif
