package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

/** Whose code the trusted side runs, and users' types as drivers see them. */
class UserCodeTest {
    private final Stack stack = Stack.shared();

    @Test
    void codeThatIsChangedDirectlyStopsUntilItIsAccepted() throws SQLException {
        try (Twins twins = withSecret()) {
            String define = "CREATE OR REPLACE FUNCTION " + twins.schema()
                    + ".cut(t text) RETURNS text LANGUAGE sql AS 'SELECT left(t, %d)'";
            stack.behind().execute(define.formatted(1));
            assertThat(twins.throughProxy("SELECT cut(a) FROM t").state()).isEqualTo("0A000");
            twins.label("t.a", "equality");
            assertThat(twins.throughProxy("SELECT cut(a) FROM t").rows()).containsExactly(List.of("Z"));

            stack.behind().execute(define.formatted(2));
            // Neither a label nor DDL that only touches it makes the change legitimate.
            twins.label("t.a", "store");
            assertThat(twins.throughProxy("ALTER FUNCTION cut IMMUTABLE").state())
                    .isEmpty();
            assertThat(twins.throughProxy("SELECT cut(a) FROM t").state()).isEqualTo("0A000");

            assertThat(stack.proxy()
                            .run(
                                    "",
                                    "catalog",
                                    "accept",
                                    "--database",
                                    stack.behind().name())
                            .output())
                    .contains("cut(pg_catalog.text)");
            // This has the proxy read the catalog anew.
            twins.label("t.a", "equality");
            assertThat(twins.throughProxy("SELECT cut(a) FROM t").rows()).containsExactly(List.of("Ze"));
        }
    }

    @Test
    void aRoleCannotCallWhatItMayNot() throws SQLException {
        try (Twins twins = withSecret()) {
            twins.same("CREATE FUNCTION guarded(text) RETURNS text LANGUAGE sql RETURN $1");
            twins.same("CREATE FUNCTION caller(text) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN guarded($1); END'");
            twins.same("REVOKE ALL ON FUNCTION guarded FROM PUBLIC");
            twins.same("SELECT caller(a) FROM t");
            twins.same("SET ROLE pg_read_all_data");
            assertThat(twins.throughProxy("SELECT guarded(a) FROM t").state()).isIn("42501", "0A000");
            assertThat(twins.throughProxy("SELECT caller(a) FROM t").state()).isIn("42501", "0A000");
        }
    }

    @Test
    void anAggregateWhoseResultMayDependOnThePlanIsRefused() throws SQLException {
        try (Twins twins = withSecret()) {
            twins.same(
                    "CREATE FUNCTION joined(text, text) RETURNS text LANGUAGE sql PARALLEL SAFE RETURN $1 || '|' || $2");
            String define = "CREATE OR REPLACE AGGREGATE chain(text) (sfunc = textcat, stype = text, initcond = '',"
                    + " combinefunc = joined, parallel = %s)";
            twins.same(define.formatted("safe"));
            assertThat(twins.throughProxy("SELECT chain(a) FROM t").state()).isEqualTo("0A000");
            twins.same(define.formatted("restricted"));
            twins.same("SELECT chain(a) FROM t");
        }
    }

    @Test
    void aStableRoutineDoesNotSeeHalfOfAnotherTransaction() throws Exception {
        try (Twins twins = withSecret();
                Connection writer = stack.behind().connect("currentSchema=" + twins.schema());
                Statement write = writer.createStatement()) {
            twins.same("CREATE TABLE purse AS SELECT 5 AS coins");
            twins.same("CREATE TABLE till AS SELECT 5 AS coins");
            twins.same("""
                    CREATE FUNCTION worth() RETURNS int LANGUAGE plpgsql STABLE AS $$ DECLARE n int; BEGIN
                    SELECT coins + length(a) INTO n FROM purse, t; RETURN n + (SELECT coins FROM till); END $$""");
            twins.same("SELECT worth()");
            writer.setAutoCommit(false);
            write.execute("LOCK till; UPDATE purse SET coins = 0; UPDATE till SET coins = 10");
            CompletableFuture<Answer> call = CompletableFuture.supplyAsync(() -> twins.throughProxy("SELECT worth()"));
            String waits = "SELECT FROM pg_locks WHERE relation = 'till'::regclass AND NOT granted";
            while (!call.isDone() && !write.executeQuery(waits).next()) {
                Thread.sleep(20);
            }
            writer.commit();
            assertThat(call.get().rows()).containsExactly(List.of("15"));
        }
    }

    @Test
    void binaryArraysAndRowsCarryTheDatabasesOids() throws SQLException {
        try (Twins twins = withSecret()) {
            twins.same("CREATE TYPE e AS ENUM ('x')");
            twins.same("CREATE TYPE pair AS (n integer, es e[])");
            String query = "SELECT ARRAY[ROW(%s, '{x}')::pair], ROW('x'::e, %<s) FROM t";
            assertThat(binary(twins, query.formatted("length(a)"))).isEqualTo(binary(twins, query.formatted("5")));
        }
    }

    private static byte[] binary(Twins twins, String query) throws SQLException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try {
            twins.proxied()
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyOut("COPY (" + query + ") TO STDOUT (FORMAT binary)", out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return out.toByteArray();
    }

    private Twins withSecret() throws SQLException {
        Twins twins = new Twins(stack);
        twins.same("CREATE TABLE t (a text)");
        twins.label("t.a", "store");
        twins.same("INSERT INTO t VALUES ('Zebu7')");
        return twins;
    }
}
