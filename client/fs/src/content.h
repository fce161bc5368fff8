/* A file's bytes, in a column labelled splice. Each change marks the extents whose words must be indexed again. */
#ifndef FS_CONTENT_H
#define FS_CONTENT_H

#include <sys/stat.h>

#include "database.h"

/* The proxy's limit on one value. */
#define MOST_FILE_BYTES 1000000000

/* As an offset: wherever the file ends when the bytes are stored. */
#define AT_THE_END ((off_t)-1)

/* The bytes are the one value of the rows. There are fewer at the end of the file. */
int content_read(ino_t id, off_t offset, size_t length, PGresult **rows);

/* A transaction of its own. A gap is filled with zeros. */
int content_write(ino_t id, off_t offset, const char *bytes, size_t length, struct timespec time);

/* Inside a transaction that has locked the node. */
int content_resize(ino_t id, off_t old_size, off_t size);

#endif
