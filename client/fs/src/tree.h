/*
 * Changes to the names, each one transaction. It locks the rows of the folders that it changes, so mounts wait for one
 * another only in the same folder.
 */
#ifndef FS_TREE_H
#define FS_TREE_H

#include "node.h"

/* Stores a new node under its name, in one round trip. The time is its folder's new one. */
int tree_add(const Node *node, const char *content, size_t length, struct timespec time);

/* Gives the node as it is afterwards. */
int tree_link(ino_t id, ino_t folder, const char *name, Node *node);

/* These two give the node that lost its name, or one with the id 0. Its row stays, for whoever has it open. */
int tree_remove(ino_t folder, const char *name, bool is_folder, Node *removed);
int tree_rename(ino_t folder, const char *name, ino_t new_folder, const char *new_name, bool may_replace,
                Node *removed);

#endif
