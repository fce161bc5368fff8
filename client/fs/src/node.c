#include "node.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <time.h>

#include "words.h"

#define NANOSECONDS 1000000000
#define SECONDS_PER_DAY 86400
#define DAYS_BEFORE_2000 10957
#define ID_BYTES 8

/* Entries are padded with zeros to a multiple of this, to blur the lengths of names. */
#define ENTRY_STEP 64

#define IDS_AT_ONCE 128

int node_entry(ino_t folder, const char *name, Entry *entry) {
    size_t length = strlen(name);
    uint64_t id = htobe64(folder);

    if (length > NAME_MAX)
        return ENAMETOOLONG;
    *entry = (Entry){.length = (ID_BYTES + length + ENTRY_STEP - 1) / ENTRY_STEP * ENTRY_STEP};
    memcpy(entry->bytes, &id, ID_BYTES);
    memcpy(entry->bytes + ID_BYTES, name, length);
    return 0;
}

static struct timespec time_of(int64_t nanoseconds) {
    int64_t rest = nanoseconds % NANOSECONDS;
    return (struct timespec){nanoseconds / NANOSECONDS - (rest < 0), rest < 0 ? rest + NANOSECONDS : rest};
}

int64_t node_nanoseconds(struct timespec time) {
    const int64_t most = INT64_MAX / NANOSECONDS - 1;
    int64_t seconds = time.tv_sec > most ? most : time.tv_sec < -most ? -most : time.tv_sec;
    return seconds * NANOSECONDS + time.tv_nsec;
}

struct timespec node_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now;
}

int32_t node_day(struct tm date) {
    struct tm midnight = {.tm_year = date.tm_year, .tm_mon = date.tm_mon, .tm_mday = date.tm_mday};
    return (int32_t)(timegm(&midnight) / SECONDS_PER_DAY - DAYS_BEFORE_2000);
}

static int32_t today(void) {
    time_t now = time(NULL);
    struct tm local;
    return node_day(*localtime_r(&now, &local));
}

void node_from_row(const PGresult *rows, int row, Node *node) {
    *node = (Node){.folder = (ino_t)database_number(rows, row, 1), .row = (ino_t)database_number(rows, row, 11)};
    node->status = (struct stat){
        .st_ino = (ino_t)database_number(rows, row, 0),
        .st_mode = (mode_t)database_number(rows, row, 3),
        .st_uid = (uid_t)database_number(rows, row, 4),
        .st_gid = (gid_t)database_number(rows, row, 5),
        .st_atim = time_of(database_number(rows, row, 6)),
        .st_mtim = time_of(database_number(rows, row, 7)),
        .st_ctim = time_of(database_number(rows, row, 8)),
        .st_size = database_number(rows, row, 9),
        .st_nlink = (nlink_t)database_number(rows, row, 10),
        .st_blksize = PREFERRED_IO_BYTES,
    };
    node->status.st_blocks = (node->status.st_size + 511) / 512;
    /* libpq ends every value with a zero. */
    if (PQgetlength(rows, row, 2) > ID_BYTES)
        strncpy(node->name, PQgetvalue(rows, row, 2) + ID_BYTES, NAME_MAX);
}

static int only_node(const PGresult *rows, int if_missing, Node *node) {
    if (PQntuples(rows) == 0)
        return if_missing;
    node_from_row(rows, 0, node);
    return 0;
}

int node_get(ino_t id, Node *node) {
    ROWS rows = NULL;
    TRY(QUERY(&rows, "SELECT " NODE_COLUMNS("n") " FROM fs_node n WHERE id = $1", BIGINT(id)));
    return only_node(rows, ESTALE, node);
}

int node_lock(ino_t id, Node *node) {
    ROWS rows = NULL;
    TRY(QUERY(&rows, "SELECT " NODE_COLUMNS("n") " FROM fs_node n WHERE id = $1 FOR UPDATE", BIGINT(id)));
    return only_node(rows, ESTALE, node);
}

int node_find(ino_t folder, const char *name, Node *node) {
    Entry entry;
    ROWS rows = NULL;

    TRY(node_entry(folder, name, &entry));
    TRY(QUERY(&rows, SELECT_NAMES " WHERE e.entry = $1", BYTEA(entry.bytes, entry.length)));
    return only_node(rows, ENOENT, node);
}

int node_new_id(ino_t *id) {
    static PGresult *ids;
    static int used;
    /* Another connection may lead to a database that was restored, with its sequence. */
    static uint64_t session;

    if (used == PQntuples(ids) || session != database_session()) {
        PQclear(ids);
        ids = NULL;
        used = 0;
        session = database_session();
        TRY(QUERY(
            &ids,
            "SELECT pg_catalog.nextval(name::regclass) FROM pg_catalog.pg_get_serial_sequence('fs_node', 'id') name,"
            " pg_catalog.generate_series(1, $1)",
            INTEGER(IDS_AT_ONCE)));
    }
    *id = (ino_t)database_number(ids, used++, 0);
    return 0;
}

void node_insert(const Node *node, const Entry *entry, const char *content, size_t length) {
    const struct stat *status = &node->status;
    bool has_words = S_ISREG(status->st_mode) && length > 0;

    SEND("INSERT INTO fs_node (id, folder, entry, mode, owner_id, group_id, created, accessed, modified, changed,"
         " content, stale_from, stale_to) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, nullif($12, -1),"
         " nullif($13, -1))",
         BIGINT(status->st_ino), BIGINT(node->folder), BYTEA(entry->bytes, entry->length), INTEGER(status->st_mode),
         BIGINT(status->st_uid), BIGINT(status->st_gid), DATE(today()), BIGINT(node_nanoseconds(status->st_atim)),
         BIGINT(node_nanoseconds(status->st_mtim)), BIGINT(node_nanoseconds(status->st_ctim)), BYTEA(content, length),
         INTEGER(has_words ? 0 : -1), INTEGER(has_words ? words_last_extent((off_t)length) : -1));
}

void node_save(const struct stat *status) {
    SEND("UPDATE fs_node SET mode = $2, owner_id = $3, group_id = $4, accessed = $5, modified = $6, changed = $7"
         " WHERE id = $1",
         BIGINT(status->st_ino), INTEGER(status->st_mode), BIGINT(status->st_uid), BIGINT(status->st_gid),
         BIGINT(node_nanoseconds(status->st_atim)), BIGINT(node_nanoseconds(status->st_mtim)),
         BIGINT(node_nanoseconds(status->st_ctim)));
}
