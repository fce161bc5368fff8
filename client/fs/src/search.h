/*
 * Every folder has SEARCH_FOLDER, and none lists it. In it are word_KEYWORD, date_YYYYMMDD and date_YYYYMMDD_YYYYMMDD,
 * whose entries are the matching files at any depth below that folder, each named by its path with "%2F" for "/".
 */
#ifndef FS_SEARCH_H
#define FS_SEARCH_H

#include "listing.h"

#define SEARCH_FOLDER ".blindfold-search"

typedef struct Search Search;

/* A folder's SEARCH_FOLDER. The kernel now holds one more reference to it, as to any folder that search_find gives. */
int search_open(ino_t folder, Node *node);
void search_forget(ino_t id, uint64_t references);

/* NULL unless the inode is a search folder. */
const Search *search_of(ino_t id);

int search_node(const Search *search, Node *node);

int search_list(const Search *search, Listing *listing);
int search_find(const Search *search, const char *name, Node *node);

#endif
