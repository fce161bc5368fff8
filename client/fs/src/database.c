#include "database.h"

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#define MOST_ARGUMENTS 16
#define MOST_STATEMENTS 64
#define BINARY 1

/*
 * The database ends a transaction that a paused or cut-off mount has left open, and so frees its rows. Nobody waits
 * for a row for ever.
 */
#define SETTINGS                                                                                                       \
    "SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '30s';"                                       \
    "SET default_transaction_isolation = 'read committed';"                                                            \
    "SELECT pg_catalog.set_config('synchronous_commit', 'on', false)"                                                  \
    " WHERE pg_catalog.current_setting('synchronous_commit') = 'off'"

typedef struct {
    const char *sql;
    bool prepared;
    int awaited; /* the place of its preparation among the awaited results, from 1; otherwise 0 */
} Statement;

static PGconn *connection;
static int (*check_session)(void);
static bool checked;
static uint64_t session;
static Statement statements[MOST_STATEMENTS];
static int awaited;
static bool ended_before_sending;

/* A message may quote a name or a word, so only its SQLSTATE is shown. */
static int errno_of(const PGresult *result) {
    static const struct {
        const char *state;
        int error;
    } EXPECTED[] = {{"23505", EEXIST}, {"22012", ENOENT}, {"40P01", EAGAIN}, {"40001", EAGAIN}, {"25P03", EAGAIN}};
    ExecStatusType status = PQresultStatus(result);

    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK)
        return 0;
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (state == NULL || strncmp(state, "08", 2) == 0 || strncmp(state, "57P", 3) == 0) {
        fprintf(stderr, "blindfold-fs: the connection was lost\n");
        checked = false;
        return ENOTCONN;
    }
    for (size_t i = 0; i < sizeof EXPECTED / sizeof *EXPECTED; i++)
        if (strcmp(state, EXPECTED[i].state) == 0)
            return EXPECTED[i].error;
    fprintf(stderr, "blindfold-fs: a statement failed with SQLSTATE %s\n", state);
    if (strcmp(state, "53100") == 0)
        return ENOSPC;
    if (strcmp(state, "25006") == 0)
        return EROFS;
    return strcmp(state, "42501") == 0 ? EACCES : EIO;
}

static bool has_ended(void) {
    struct pollfd socket = {.fd = PQsocket(connection), .events = POLLRDHUP};
    return !checked || PQstatus(connection) != CONNECTION_OK || poll(&socket, 1, 0) > 0;
}

static int open_session(void) {
    if (PQstatus(connection) != CONNECTION_OK) {
        fprintf(stderr, "blindfold-fs: %s", PQerrorMessage(connection));
        return EIO;
    }
    /* Sent straight to PostgreSQL, every name and word would be in the clear. */
    ROWS setting = PQexec(connection, "SHOW blindfold.finish");
    if (PQresultStatus(setting) != PGRES_TUPLES_OK) {
        fprintf(stderr, "blindfold-fs: the server is not a Blindfold proxy\n");
        return EIO;
    }
    TRY(database_script(NULL, SETTINGS));
    return check_session();
}

static int start_session(void) {
    memset(statements, 0, sizeof statements);
    session++;
    checked = true; /* for the check's own statements */
    checked = open_session() == 0;
    return checked ? 0 : EIO;
}

int database_connect(const char *uri, int (*check)(void)) {
    /* The URI comes after the settings that it may override. With these, a dead peer gives EIO within a minute. */
    const char *names[] = {"fallback_application_name", "connect_timeout", "keepalives_idle", "keepalives_interval",
                           "tcp_user_timeout",          "dbname",          "client_encoding", NULL};
    const char *values[] = {"blindfold-fs", "10", "20", "5", "40000", uri, "UTF8", NULL};

    check_session = check;
    connection = PQconnectdbParams(names, values, 1);
    return start_session();
}

void database_disconnect(void) {
    PQfinish(connection);
}

int database_revive(void) {
    if (!has_ended())
        return 0;
    PQreset(connection);
    return start_session();
}

uint64_t database_session(void) {
    return session;
}

void database_send(const char *sql, const Argument *arguments) {
    Oid types[MOST_ARGUMENTS];
    uint64_t numbers[MOST_ARGUMENTS];
    const char *values[MOST_ARGUMENTS];
    int lengths[MOST_ARGUMENTS];
    int formats[MOST_ARGUMENTS];
    int count = 0;

    if (awaited == 0 && (ended_before_sending || has_ended() || !PQenterPipelineMode(connection))) {
        ended_before_sending = true;
        return;
    }
    for (; arguments[count].type != 0; count++) {
        assert(count < MOST_ARGUMENTS);
        const Argument *argument = &arguments[count];
        types[count] = argument->type;
        formats[count] = BINARY;
        if (argument->type == TYPE_BYTEA || argument->type == TYPE_TEXT) {
            values[count] = argument->length > 0 ? argument->bytes : "";
            lengths[count] = (int)argument->length;
        } else {
            numbers[count] = htobe64((uint64_t)argument->number);
            lengths[count] = argument->type == TYPE_BIGINT ? 8 : 4;
            values[count] = (const char *)&numbers[count] + 8 - lengths[count];
        }
    }

    int slot = 0;
    while (statements[slot].sql != NULL && statements[slot].sql != sql)
        slot++;
    assert(slot < MOST_STATEMENTS - 1);
    char name[16];
    snprintf(name, sizeof name, "fs%d", slot);
    if (!statements[slot].prepared) {
        statements[slot] = (Statement){sql, true, ++awaited};
        checked = checked && PQsendPrepare(connection, name, sql, count, types);
    }
    awaited++;
    checked = checked && PQsendQueryPrepared(connection, name, count, values, lengths, formats, BINARY);
}

/* Reads every awaited result. ENOTCONN leaves open what became of the statements. */
static int collect(PGresult **rows) {
    int count = awaited;
    int error = 0;
    int succeeded = 0;
    ROWS last = NULL;

    awaited = 0;
    if (ended_before_sending) {
        ended_before_sending = checked = false;
        return EAGAIN;
    }
    if (count == 0)
        return 0;
    checked = checked && PQpipelineSync(connection);
    for (int i = 0; i < count && checked; i++) {
        PQclear(last);
        last = PQgetResult(connection);
        error = error ?: errno_of(last);
        succeeded += error == 0;
        PQclear(PQgetResult(connection));
    }
    /* A transaction with no COMMIT of its own can still fail here. */
    for (bool synced = false; checked && !synced;) {
        ROWS end = PQgetResult(connection);
        synced = PQresultStatus(end) == PGRES_PIPELINE_SYNC;
        if (!synced) {
            error = error ?: errno_of(end);
            checked = checked && end != NULL;
            PQclear(PQgetResult(connection));
        }
    }
    checked = checked && PQexitPipelineMode(connection);

    for (Statement *statement = statements; statement->sql != NULL; statement++) {
        statement->prepared &= statement->awaited <= succeeded;
        statement->awaited = 0;
    }
    TRY(error ?: checked ? 0 : ENOTCONN);
    if (rows != NULL) {
        *rows = last;
        last = NULL;
    }
    return 0;
}

int database_wait(PGresult **rows) {
    int error = collect(rows);
    return error == ENOTCONN ? EAGAIN : error;
}

int database_commit(void) {
    int error = collect(NULL);
    return error == ENOTCONN ? EIO : error;
}

int database_script(PGresult **rows, const char *sql) {
    PGresult *result = PQexec(connection, sql);
    int error = errno_of(result);

    if (error == 0 && rows != NULL)
        *rows = result;
    else
        PQclear(result);
    return error == ENOTCONN ? EIO : error;
}

void database_free(PGresult **rows) {
    PQclear(*rows);
}

void database_begin(void) {
    SEND("BEGIN", NO_ARGUMENTS);
}

int database_end(int error) {
    if (error == 0) {
        SEND("COMMIT", NO_ARGUMENTS);
        error = database_commit();
    } else {
        collect(NULL);
    }
    if (!has_ended() && PQtransactionStatus(connection) != PQTRANS_IDLE && database_script(NULL, "ROLLBACK") != 0)
        checked = false;
    return error;
}

int64_t database_number(const PGresult *rows, int row, int column) {
    const unsigned char *bytes = (const unsigned char *)PQgetvalue(rows, row, column);
    uint64_t number = 0;

    for (int i = 0; i < PQgetlength(rows, row, column); i++)
        number = number << 8 | bytes[i];
    return PQgetlength(rows, row, column) == 4 ? (int32_t)number : (int64_t)number;
}
