/*
 * The one connection to the proxy. Here and throughout, a function that returns int gives 0 or an errno. EAGAIN means
 * that nothing was changed, and that the work may be tried again from its start.
 */
#ifndef FS_DATABASE_H
#define FS_DATABASE_H

#include <libpq-fe.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    Oid type;
    int64_t number;
    const void *bytes;
    size_t length;
} Argument;

enum { TYPE_BYTEA = 17, TYPE_BIGINT = 20, TYPE_INTEGER = 23, TYPE_TEXT = 25, TYPE_DATE = 1082 };

#define BIGINT(value) ((Argument){.type = TYPE_BIGINT, .number = (int64_t)(value)})
#define INTEGER(value) ((Argument){.type = TYPE_INTEGER, .number = (int64_t)(value)})
#define DATE(days_from_2000) ((Argument){.type = TYPE_DATE, .number = (days_from_2000)})
#define BYTEA(start, count) ((Argument){.type = TYPE_BYTEA, .bytes = (start), .length = (count)})
#define TEXT(start, count) ((Argument){.type = TYPE_TEXT, .bytes = (start), .length = (count)})

/*
 * The SQL is a literal: it is prepared once, and known again by its address. SEND does not wait: its error comes with
 * the next QUERY or commit. QUERY is a round trip, whose rows the caller frees.
 */
#define SEND(sql, ...) database_send("" sql, (Argument[]){__VA_ARGS__, {0}})
#define QUERY(rows, sql, ...) (SEND(sql, __VA_ARGS__), database_wait(rows))
#define NO_ARGUMENTS ((Argument){0})

/* The BEGIN travels with the step's first statements, and the COMMIT with its last. */
#define TRANSACT(step) (database_begin(), database_end(step))

/* Returns from the calling function unless a step succeeds. */
#define TRY(step)                                                                                                      \
    do {                                                                                                               \
        int failure = (step);                                                                                          \
        if (failure != 0)                                                                                              \
            return failure;                                                                                            \
    } while (0)

/* Rows that are freed when they go out of scope. */
#define ROWS __attribute__((cleanup(database_free))) PGresult *

/* No statement but the check's own runs on a connection, new or renewed, until the check has passed. */
int database_connect(const char *uri, int (*check)(void));
void database_disconnect(void);

/* Connects again if the connection has ended. Nothing else does, so no transaction spans two connections. */
int database_revive(void);

/* Counts the connections. */
uint64_t database_session(void);

/* The arguments end with one of type 0. */
void database_send(const char *sql, const Argument *arguments);

/* Gives the first error of what was sent, or else the last statement's rows, in binary. */
int database_wait(PGresult **rows);

/* Commits what was sent outside TRANSACT, as one transaction. */
int database_commit(void);

/* Runs statements that have no arguments, when nothing is waiting. The rows are text. */
int database_script(PGresult **rows, const char *sql);
void database_free(PGresult **rows);

void database_begin(void);

/* Commits if there was no error, and otherwise rolls back. Returns the first error. */
int database_end(int error);

/* A boolean, an integer or a bigint; 0 for NULL. */
int64_t database_number(const PGresult *rows, int row, int column);

#endif
