package dev.blindfold.replicas.state;

import dev.blindfold.replicas.setup.Membership;
import dev.blindfold.replicas.setup.ReplicaException;

/** The replica's tables. */
final class LedgerSchema {
    private static final int FORMAT = 1;

    /** An arbitrary key for the advisory lock that keeps a second replica out. */
    private static final long LOCK = 0x7265706c696361L;

    private static final String TABLES = """
            CREATE SCHEMA replica;
            CREATE TABLE replica.progress (
                format integer NOT NULL, holder text NOT NULL,
                height bigint NOT NULL, position bigint NOT NULL, time bigint NOT NULL);
            CREATE TABLE replica.clients (name text COLLATE "C" PRIMARY KEY, key bytea NOT NULL UNIQUE);
            CREATE TABLE replica.sessions (
                id bytea PRIMARY KEY, sequence bigint NOT NULL, issued bigint NOT NULL, height bigint NOT NULL,
                answer bytea NOT NULL, taken bytea NOT NULL);
            CREATE TABLE replica.types (name text COLLATE "C" PRIMARY KEY, definition bytea NOT NULL);
            CREATE TABLE replica.tuples (
                type text COLLATE "C", id bigint, entry bytea NOT NULL, PRIMARY KEY (type, id));
            CREATE TABLE replica.tokens (
                type text COLLATE "C", field integer, word boolean, token bytea, id bigint,
                PRIMARY KEY (type, field, word, token, id));
            CREATE INDEX ON replica.tokens (id, field)""";

    private LedgerSchema() {}

    /** Makes the tables if there are none, and refuses those of another replica. */
    static void claim(LedgerSql sql, Membership membership, int number) {
        String holder = "replica " + number + " of space " + membership.space();
        if (!isTrue(sql, "pg_catalog.pg_try_advisory_lock(" + LOCK + ")")) {
            throw new ReplicaException("another replica is using this database: each needs its own");
        }
        if (isTrue(sql, "pg_catalog.to_regnamespace('replica') IS NULL")) {
            sql.update(TABLES);
            sql.update("INSERT INTO replica.progress VALUES (?, ?, 0, 0, 0)", FORMAT, holder);
            new Clients(sql).admit(Clients.OWNER, membership.owner());
        }
        if (!isTrue(sql, "(SELECT format FROM replica.progress) = " + FORMAT)) {
            throw new ReplicaException("this database was written by a newer version of Blindfold");
        }
        String found = sql.first("SELECT holder FROM replica.progress", row -> row.getString(1))
                .orElseThrow();
        if (!found.equals(holder)) {
            throw new ReplicaException("this is " + holder + ", and the database belongs to " + found);
        }
        sql.commit();
    }

    private static boolean isTrue(LedgerSql sql, String condition) {
        return sql.first("SELECT " + condition, row -> row.getBoolean(1)).orElseThrow();
    }
}
