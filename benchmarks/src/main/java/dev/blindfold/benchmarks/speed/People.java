package dev.blindfold.benchmarks.speed;

import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A table of invented people, with an indexed {@code equality} column and two {@code store} columns if it is labelled. */
record People(String table, int rows, AtomicInteger nextId) {
    private static final int PAGE = 100;

    People(String table, int rows) {
        this(table, rows, new AtomicInteger(rows));
    }

    void create(Client client, boolean labels) throws SQLException {
        client.runUnprepared(
                "CREATE TABLE " + table + " (id integer PRIMARY KEY, email text, name text, address text)");
        client.runUnprepared("CREATE INDEX ON " + table + " (email)");
        if (labels) {
            for (String label : List.of("email IS 'equality'", "name IS 'store'", "address IS 'store'")) {
                client.runUnprepared("SECURITY LABEL FOR blindfold ON COLUMN " + table + "." + label);
            }
        }
    }

    /** Gives the table a BEFORE INSERT trigger that runs one PL/pgSQL statement. */
    void addTrigger(Client client, String statement) throws SQLException {
        client.runUnprepared("CREATE FUNCTION %s_tidy() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN %s; RETURN NEW; END'"
                .formatted(table, statement));
        client.runUnprepared(
                "CREATE TRIGGER tidy BEFORE INSERT ON %1$s FOR EACH ROW EXECUTE FUNCTION %1$s_tidy()".formatted(table));
    }

    void load(Client client) throws SQLException {
        client.load(insertion(), rows, People::row);
    }

    void lookUp(Client client) throws SQLException {
        expect(
                1,
                client.run(
                        "SELECT id, email, name, address FROM " + table + " WHERE email = ?",
                        email(client.below(rows))));
    }

    void lookUpByLiteral(Client client) throws SQLException {
        expect(
                1,
                client.runUnprepared("SELECT id, email, name, address FROM " + table + " WHERE email = '"
                        + email(client.below(rows)) + "'"));
    }

    void readPage(Client client) throws SQLException {
        int first = client.below(rows - PAGE);
        expect(
                PAGE,
                client.run(
                        "SELECT id, email, name, address FROM " + table + " WHERE id >= ? AND id < ?",
                        first,
                        first + PAGE));
    }

    void insert(Client client) throws SQLException {
        client.run(insertion(), row(nextId.getAndIncrement()).toArray());
    }

    private String insertion() {
        return "INSERT INTO " + table + " (id, email, name, address) VALUES (?, ?, ?, ?)";
    }

    private static List<Object> row(int id) {
        return List.of(id, email(id), "Person number " + id, id + " Invented Street, Nowhere");
    }

    private static String email(int id) {
        return "person" + id + "@example.test";
    }

    private static void expect(int count, List<String> found) {
        if (found.size() != count) {
            throw new IllegalStateException("expected " + count + " rows and got " + found.size());
        }
    }
}
