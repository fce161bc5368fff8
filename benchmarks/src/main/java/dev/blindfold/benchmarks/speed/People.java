package dev.blindfold.benchmarks.speed;

import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A table of invented people, with an indexed {@code equality} column and two {@code store} columns if it is labelled. */
record People(String table, int rows, AtomicInteger nextId) {
    private static final int PAGE = 100;

    /** The column that is searched holds digits, since pgbench can make no other text. */
    private static final long FIRST_PHONE = 4_400_000_000_000_000L;

    People(String table, int rows) {
        this(table, rows, new AtomicInteger(rows));
    }

    void create(Client client, boolean labels) throws SQLException {
        client.runUnprepared("CREATE TABLE " + table + " (id bigint PRIMARY KEY, phone text, name text, address text)");
        client.runUnprepared("CREATE INDEX ON " + table + " (phone)");
        if (labels) {
            for (String label : List.of("phone IS 'equality'", "name IS 'store'", "address IS 'store'")) {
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
                        "SELECT id, phone, name, address FROM " + table + " WHERE phone = ?",
                        phone(client.below(rows))));
    }

    void lookUpByLiteral(Client client) throws SQLException {
        expect(
                1,
                client.runUnprepared("SELECT id, phone, name, address FROM " + table + " WHERE phone = '"
                        + phone(client.below(rows)) + "'"));
    }

    void readPage(Client client) throws SQLException {
        int first = client.below(rows - PAGE);
        expect(
                PAGE,
                client.run(
                        "SELECT id, phone, name, address FROM " + table + " WHERE id >= ? AND id < ?",
                        first,
                        first + PAGE));
    }

    void insert(Client client) throws SQLException {
        client.run(insertion(), row(nextId.getAndIncrement()).toArray());
    }

    void readUpper(Client client) throws SQLException {
        expect(1, client.run("SELECT upper(name) FROM " + table + " WHERE id = ?", client.below(rows)));
    }

    List<Pgbench.Script> lookUpScript() {
        return Pgbench.Script.of("""
                \\set phone %d + random(0, %d)
                SELECT id, phone, name, address FROM %s WHERE phone = :phone;
                """.formatted(FIRST_PHONE, rows - 1, table));
    }

    List<Pgbench.Script> readPageScript() {
        return Pgbench.Script.of("""
                \\set first random(0, %d)
                \\set after :first + %d
                SELECT id, phone, name, address FROM %s WHERE id >= :first AND id < :after;
                """.formatted(rows - PAGE, PAGE, table));
    }

    List<Pgbench.Script> insertScript() {
        return Pgbench.Script.of("""
                \\set count :count + 1
                \\set id :turn * 10000000000 + :count * :clients + :client_id
                \\set phone %d + :id
                INSERT INTO %s (id, phone, name, address) VALUES (:id, :phone, :name, :address);
                """.formatted(FIRST_PHONE, table));
    }

    List<Pgbench.Script> readUpperScript() {
        return Pgbench.Script.of("""
                \\set id random(0, %d)
                SELECT upper(name) FROM %s WHERE id = :id;
                """.formatted(rows - 1, table));
    }

    private String insertion() {
        return "INSERT INTO " + table + " (id, phone, name, address) VALUES (?, ?, ?, ?)";
    }

    private static List<Object> row(int id) {
        return List.of(id, phone(id), "Person number " + id, id + " Invented Street, Nowhere");
    }

    private static String phone(int id) {
        return Long.toString(FIRST_PHONE + id);
    }

    private static void expect(int count, List<String> found) {
        if (found.size() != count) {
            throw new IllegalStateException("expected " + count + " rows and got " + found.size());
        }
    }
}
