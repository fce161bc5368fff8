#include "content.h"

#include <errno.h>
#include <sys/param.h>

#include "node.h"
#include "words.h"

#define MARK_STALE "stale_from = least(stale_from, $2), stale_to = greatest(stale_to, $3)"
#define STALE_BETWEEN(from, to) INTEGER(words_first_extent(from)), INTEGER(words_last_extent(to))

int content_read(ino_t id, off_t offset, size_t length, PGresult **rows) {
    TRY(QUERY(rows, "SELECT substring(content FROM $2 FOR $3) FROM fs_node WHERE id = $1", BIGINT(id),
              INTEGER(MIN(offset, MOST_FILE_BYTES) + 1), INTEGER(length)));
    return PQntuples(*rows) == 1 ? 0 : ESTALE;
}

int content_resize(ino_t id, off_t old_size, off_t size) {
    static char zeros[4 << 20];

    if (size > MOST_FILE_BYTES)
        return EFBIG;
    if (size < old_size)
        SEND("UPDATE fs_node SET " MARK_STALE ", content = substring(content FROM 1 FOR $4) WHERE id = $1", BIGINT(id),
             STALE_BETWEEN(size, old_size), INTEGER(size));
    /* Zeros at the end change no words. */
    for (off_t left = size - old_size; left > 0; left -= (off_t)sizeof zeros)
        TRY(QUERY(NULL, "UPDATE fs_node SET content = content || $2 WHERE id = $1", BIGINT(id),
                  BYTEA(zeros, MIN((size_t)left, sizeof zeros))));
    return 0;
}

static int place(ino_t id, off_t offset, const char *bytes, size_t length, struct timespec time) {
    Node node;

    TRY(node_lock(id, &node));
    off_t size = node.status.st_size;
    offset = offset == AT_THE_END ? size : offset;
    if (offset > MOST_FILE_BYTES - (off_t)length)
        return EFBIG;
    TRY(content_resize(id, size, MAX(size, offset)));
    SEND("UPDATE fs_node SET " MARK_STALE ", content = overlay(content PLACING $4 FROM $5), modified = $6,"
         " changed = $6 WHERE id = $1",
         BIGINT(id), STALE_BETWEEN(offset, offset + (off_t)length), BYTEA(bytes, length), INTEGER(offset + 1),
         BIGINT(node_nanoseconds(time)));
    return 0;
}

int content_write(ino_t id, off_t offset, const char *bytes, size_t length, struct timespec time) {
    return TRANSACT(place(id, offset, bytes, length, time));
}
