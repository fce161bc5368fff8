#include "index.h"

#include <errno.h>
#include <sys/param.h>

#include "content.h"
#include "words.h"

/* Few, because requests wait for the step that is running. */
#define EXTENTS_PER_STEP 16

#define SELECT_STALE "SELECT id, stale_from, stale_to, mode, length(content) FROM fs_node WHERE stale_from IS NOT NULL"

static int add_words(ino_t id, off_t first, off_t last) {
    off_t base = MAX(first * EXTENT_BYTES - WORDS_BEFORE, 0);
    ROWS rows = NULL;

    TRY(content_read(id, base, (size_t)((last + 1) * EXTENT_BYTES + WORDS_AFTER - base), &rows));
    for (off_t extent = first; extent <= last; extent++) {
        char terms[TERM_BYTES(EXTENT_BYTES + WORDS_AFTER)];
        size_t start = (size_t)(extent * EXTENT_BYTES - base);
        size_t count =
            words_extract(PQgetvalue(rows, 0, 0), (size_t)PQgetlength(rows, 0, 0), start, start + EXTENT_BYTES, terms);
        if (count > 0)
            SEND("INSERT INTO fs_words (node, extent, words) VALUES ($1, $2, $3)", BIGINT(id), INTEGER(extent),
                 TEXT(terms, count));
    }
    return 0;
}

/* Indexes the first stale extents of the file that the statement just sent locks. */
static int advance(bool *finished) {
    ROWS rows = NULL;

    TRY(database_wait(&rows));
    if (PQntuples(rows) == 0)
        return ENOENT;
    ino_t id = (ino_t)database_number(rows, 0, 0);
    off_t first = database_number(rows, 0, 1);
    off_t stale_to = database_number(rows, 0, 2);
    off_t end = MIN(stale_to, database_number(rows, 0, 4) / EXTENT_BYTES);
    off_t last = MIN(end, first + EXTENTS_PER_STEP - 1);

    *finished = last == end;
    SEND("DELETE FROM fs_words WHERE node = $1 AND extent BETWEEN $2 AND $3", BIGINT(id), INTEGER(first),
         INTEGER(*finished ? stale_to : last));
    if (S_ISREG(database_number(rows, 0, 3)) && first <= last)
        TRY(add_words(id, first, last));
    if (*finished)
        SEND("UPDATE fs_node SET stale_from = NULL, stale_to = NULL WHERE id = $1", BIGINT(id));
    else
        SEND("UPDATE fs_node SET stale_from = $2 WHERE id = $1", BIGINT(id), INTEGER(last + 1));
    return 0;
}

int index_step(void) {
    bool finished;

    database_begin();
    SEND(SELECT_STALE " AND links > 0 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED", NO_ARGUMENTS);
    return database_end(advance(&finished));
}

int index_file(ino_t id) {
    ROWS rows = NULL;
    int error = 0;

    /* With no lock at first, which a role that only reads cannot take. */
    TRY(QUERY(&rows, SELECT_STALE " AND id = $1", BIGINT(id)));
    for (bool finished = PQntuples(rows) == 0; error == 0 && !finished;) {
        database_begin();
        SEND(SELECT_STALE " AND id = $1 FOR UPDATE", BIGINT(id));
        error = database_end(advance(&finished));
    }
    return error == ENOENT ? 0 : error;
}

int index_catch_up(void) {
    ROWS rows = NULL;

    TRY(QUERY(&rows, "SELECT id FROM fs_node WHERE stale_from IS NOT NULL AND links > 0", NO_ARGUMENTS));
    for (int row = 0; row < PQntuples(rows); row++)
        TRY(index_file((ino_t)database_number(rows, row, 0)));
    return 0;
}
