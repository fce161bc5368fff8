package dev.blindfold.server.e2e;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class ViewMigrationTest {
    /** No fixture has an expanded view, so the stub is put behind the proxy's back in the first release's form. */
    @Test
    void anOldStubLendsItsOwnersRightsAfterTheNextStart() throws SQLException {
        try (Stack stack = Stack.start()) {
            String schema;
            try (SchemaScript script = new SchemaScript(stack)) {
                schema = script.schema();
                script.run("""
                        GRANT USAGE ON SCHEMA @schema TO PUBLIC
                        CREATE TABLE t (word text)
                        label t.word store
                        INSERT INTO t VALUES ('Hush')
                        CREATE VIEW loud AS SELECT word || '!' AS word FROM t
                        GRANT SELECT ON loud TO PUBLIC
                        behind DROP VIEW loud =>
                        behind CREATE VIEW loud AS SELECT NULL::text AS word WHERE concat('only through Blindfold')::boolean AND EXISTS (SELECT word FROM t) =>
                        behind GRANT SELECT ON loud TO PUBLIC =>
                        """);
            }
            stack.proxy().restart();
            try (SchemaScript script = new SchemaScript(stack)) {
                script.run("SET ROLE pg_signal_backend\nTABLE " + schema + ".loud");
            }
        }
    }
}
