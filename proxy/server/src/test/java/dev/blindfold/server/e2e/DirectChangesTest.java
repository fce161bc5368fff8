package dev.blindfold.server.e2e;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** DDL that could take a column's protection or its rules away without anybody being told. */
class DirectChangesTest {
    @Test
    void aRuleAddedDirectlyStopsItsTableUntilItIsDropped() throws SQLException {
        try (SchemaScript script = new SchemaScript(Stack.shared())) {
            script.run("""
                    CREATE TABLE owners (code text PRIMARY KEY)
                    CREATE TABLE pets (id int, name text, owner text) PARTITION BY LIST (id)
                    CREATE TABLE cats PARTITION OF pets DEFAULT
                    label owners.code equality
                    label pets.name store
                    label pets.owner equality
                    """);
            for (List<String> change : List.of(
                    List.of(
                            "ALTER TABLE pets ADD CONSTRAINT k CHECK (name <> 'Rex')",
                            "ALTER TABLE pets DROP CONSTRAINT k"),
                    List.of(
                            "ALTER TABLE cats ADD CONSTRAINT k CHECK (cats::text <> '')",
                            "ALTER TABLE cats DROP CONSTRAINT k"),
                    List.of("ALTER TABLE cats ADD CONSTRAINT k UNIQUE (name)", "ALTER TABLE cats DROP CONSTRAINT k"),
                    List.of(
                            "ALTER TABLE cats ADD CONSTRAINT k EXCLUDE (name WITH =)",
                            "ALTER TABLE cats DROP CONSTRAINT k"),
                    List.of(
                            "ALTER TABLE pets ADD CONSTRAINT k FOREIGN KEY (owner) REFERENCES owners",
                            "ALTER TABLE pets DROP CONSTRAINT k"),
                    List.of("CREATE UNIQUE INDEX k ON cats (substr(owner, 1, 2))", "DROP INDEX k"),
                    List.of("CREATE UNIQUE INDEX k ON cats (id) WHERE owner = 'a'", "DROP INDEX k"),
                    List.of(
                            "ALTER TABLE cats ALTER name SET DEFAULT 'Rex'::bytea",
                            "ALTER TABLE cats ALTER name DROP DEFAULT"),
                    List.of(
                            "ALTER TABLE pets ADD k int GENERATED ALWAYS AS (length(name)) STORED",
                            "ALTER TABLE pets DROP k"),
                    List.of("CREATE POLICY k ON pets USING (owner = 'a')", "DROP POLICY k ON pets"))) {
                script.run("""
                        behind %s =>
                        RESET work_mem
                        !0A000 sees only the ciphertext | INSERT INTO pets VALUES (1, 'Hush', 'Hush')
                        behind %s =>
                        """.formatted(change.getFirst(), change.getLast()));
            }
            script.run("""
                    behind CREATE UNIQUE INDEX works ON cats (owner) WHERE name IS NOT NULL =>
                    RESET work_mem
                    INSERT INTO pets VALUES (1, 'Hush', 'Hush')
                    !23505 works | INSERT INTO pets VALUES (2, 'Hush', 'Hush')
                    DROP TABLE pets, owners
                    """);
        }
    }

    @Test
    void aColumnThatIsRenamedLeavesItsLabelToTheNextOfItsName() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE t (id int, a text)
                label t.a equality
                INSERT INTO t VALUES (1, 'Hush')
                ALTER TABLE t RENAME a TO b
                ALTER TABLE t RENAME b TO a
                ALTER TABLE t RENAME a TO a_old
                ALTER TABLE t ADD a varchar(80)
                UPDATE t SET a = a_old
                ALTER TABLE t DROP a_old
                INSERT INTO t VALUES (2, 'Hush')
                SELECT id FROM t WHERE a = 'Hush' ORDER BY id
                behind SELECT p.column_name, c.label FROM blindfold.placements p JOIN blindfold.columns c ON c.id = column_id WHERE schema_name = '@schema' => a,equality
                """);
    }

    @Test
    void aColumnThatIsDroppedAndAddedAgainKeepsItsLabel() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE t (id int, a text, b text, c text)
                INSERT INTO t (id) VALUES (1)
                label t.a equality
                label t.b like
                label t.c store
                ALTER TABLE t DROP a, ADD a varchar(80)
                UPDATE t SET a = 'Hush'
                SELECT id FROM t WHERE a = 'Hush'
                ALTER TABLE t DROP a, DROP b, DROP c
                ALTER TABLE t RENAME TO u
                ALTER TABLE u ADD b int, ADD later text
                ALTER TABLE u RENAME later TO a
                UPDATE u SET a = 'Hush', b = 7
                SELECT a, b FROM u
                behind SELECT p.column_name, c.label FROM blindfold.placements p JOIN blindfold.columns c ON c.id = column_id WHERE schema_name = '@schema' ORDER BY 1 => a,equality; b,store
                behind ALTER TABLE u ADD c text =>
                RESET work_mem
                !0A000 is back plain | UPDATE u SET c = 'Hush'
                label u.c equality
                label u.c NULL
                ALTER TABLE u ADD d int
                behind SELECT pg_typeof(c) FROM u => text
                ALTER TABLE u DROP a
                DROP TABLE u
                CREATE TABLE u AS SELECT 'open' AS a
                behind SELECT a FROM u => open
                CREATE TEMP TABLE brief (id int, a text)
                label brief.a store
                ALTER TABLE brief DROP a
                ALTER TABLE brief ADD a text
                INSERT INTO brief VALUES (1, 'Hush')
                """);
    }
}
