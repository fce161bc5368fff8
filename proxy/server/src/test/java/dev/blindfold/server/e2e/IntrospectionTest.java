package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import liquibase.database.DatabaseFactory;
import liquibase.database.jvm.JdbcConnection;
import liquibase.snapshot.DatabaseSnapshot;
import liquibase.snapshot.SnapshotControl;
import liquibase.snapshot.SnapshotGeneratorFactory;
import liquibase.structure.core.Column;
import liquibase.structure.core.ForeignKey;
import liquibase.structure.core.Index;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What tools say of the same invented schema, labelled behind the proxy and plain beside it. */
class IntrospectionTest {
    private static final Stack STACK = Stack.start();

    private static final String SCHEMA = """
            CREATE TABLE teams (code varchar(8) PRIMARY KEY, motto text COLLATE "C");
            CREATE TABLE staff (
                id serial PRIMARY KEY,
                email varchar(80) NOT NULL UNIQUE,
                "Full name" text DEFAULT 'no value' CHECK ("Full name" <> 'value'),
                salary numeric(10, 2) DEFAULT 0 CONSTRAINT paid CHECK (salary >= 0),
                hired date DEFAULT CURRENT_DATE,
                team varchar(8) REFERENCES teams,
                desk integer DEFAULT 1 CHECK (desk > 0));
            CREATE INDEX ON staff (hired);
            CREATE UNIQUE INDEX staff_lower ON staff (lower(email));
            COMMENT ON COLUMN staff.salary IS 'a year';
            CREATE TABLE visits (day integer, guest text DEFAULT 'x' CHECK (guest <> '')) PARTITION BY RANGE (day);
            CREATE TABLE visits_early PARTITION OF visits FOR VALUES FROM (0) TO (100);
            CREATE VIEW pay AS SELECT email, salary FROM staff;
            INSERT INTO teams VALUES ('red', 'Onward');
            INSERT INTO staff (email, "Full name", salary, hired, team) VALUES ('ida@example.org', E'Ida\\tQuill', 1200.50, '2020-02-03', 'red');
            INSERT INTO visits VALUES (1, 'Otto');
            """;

    private static final String LABELS = """
            SECURITY LABEL FOR blindfold ON COLUMN teams.code IS 'equality';
            SECURITY LABEL FOR blindfold ON COLUMN teams.motto IS 'order';
            SECURITY LABEL FOR blindfold ON COLUMN staff.email IS 'equality, nocase';
            SECURITY LABEL FOR blindfold ON COLUMN staff."Full name" IS 'search, like';
            SECURITY LABEL FOR blindfold ON COLUMN staff.salary IS 'order, sum';
            SECURITY LABEL FOR blindfold ON COLUMN staff.hired IS 'order';
            SECURITY LABEL FOR blindfold ON COLUMN visits.guest IS 'search';
            """;

    private interface Question {
        List<String> ask(Connection connection) throws Exception;
    }

    @BeforeAll
    static void create() {
        Tools.psql(STACK.plain(), SCHEMA);
        Tools.psql(STACK.proxied(), SCHEMA + LABELS);
    }

    @AfterAll
    static void close() {
        STACK.close();
    }

    @Test
    void jdbcMetadata() throws Exception {
        assertSame(connection -> {
            DatabaseMetaData data = connection.getMetaData();
            List<String> rows = new ArrayList<>();
            for (ResultSet result : List.of(
                    data.getSchemas(),
                    data.getTables(null, null, "%", new String[] {
                        "TABLE", "PARTITIONED TABLE", "VIEW", "INDEX", "SEQUENCE", "TYPE"
                    }),
                    data.getColumns(null, "public", "%", "%"),
                    data.getPrimaryKeys(null, "public", "teams"),
                    data.getImportedKeys(null, "public", "staff"),
                    data.getColumnPrivileges(null, "public", "staff", "%"),
                    data.getBestRowIdentifier(null, "public", "teams", 0, true),
                    data.getUDTs(null, null, "%", null),
                    data.getFunctions(null, "blindfold", "%"))) {
                rows.addAll(Tools.rows(result));
            }
            // The sizes of indexes differ.
            Tools.rows(data.getIndexInfo(null, "public", "staff", false, true))
                    .forEach(row ->
                            rows.add(String.join("|", List.of(row.split("\\|")).subList(0, 10))));
            return rows;
        });
    }

    @Test
    void resultSetMetadata() throws Exception {
        assertSame(connection -> {
            try (Statement statement = connection.createStatement();
                    ResultSet result = statement.executeQuery("SELECT * FROM staff")) {
                ResultSetMetaData data = result.getMetaData();
                List<String> columns = new ArrayList<>();
                for (int i = 1; i <= data.getColumnCount(); i++) {
                    columns.add(List.of(
                                    data.getTableName(i),
                                    data.getColumnName(i),
                                    data.getColumnTypeName(i),
                                    data.getPrecision(i),
                                    data.getScale(i),
                                    data.isNullable(i),
                                    data.isAutoIncrement(i))
                            .toString());
                }
                return columns;
            }
        });
    }

    @Test
    void informationSchema() throws Exception {
        for (String query : List.of(
                "* FROM information_schema.columns WHERE table_schema NOT IN ('pg_catalog', 'information_schema')",
                "* FROM information_schema.tables",
                "schema_name FROM information_schema.schemata WHERE schema_name !~ 'temp'",
                "* FROM information_schema.domains",
                "* FROM information_schema.key_column_usage WHERE table_schema = 'public'",
                "* FROM information_schema.table_constraints WHERE table_schema = 'public' AND constraint_name !~ 'not_null'",
                "* FROM information_schema.check_constraints WHERE constraint_schema = 'public' AND constraint_name !~ 'not_null'",
                "* FROM information_schema.column_privileges WHERE table_schema = 'public'",
                "* FROM pg_indexes WHERE schemaname <> 'pg_catalog'",
                "pg_catalog.pg_namespace.nspname FROM pg_catalog.pg_namespace WHERE nspname !~ 'temp'",
                "c.relname, count(*) FROM pg_class c JOIN pg_index i ON i.indrelid = c.oid WHERE c.relkind = 'r' GROUP BY c.oid",
                "extname FROM (TABLE pg_extension) e")) {
            assertSame(connection ->
                    Tools.rows(connection, "SELECT " + query).stream().sorted().toList());
        }
    }

    @Test
    void everySystemViewWorksForAnOrdinaryRoleAndHidesTheProxy() throws SQLException {
        try (Connection connection = STACK.proxied().connect();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE ROLE onlooker; SET ROLE onlooker; SET jit = off");
            List<String> views = Tools.rows(connection, """
                    SELECT oid::regclass FROM pg_class WHERE relkind = 'v' AND has_table_privilege(oid, 'SELECT')
                    AND (relnamespace = 'information_schema'::regnamespace OR relname ~ '^pg_.*(tables|views|indexes)$')
                    AND relname !~ 'publication|sys_'""");
            assertThat(views).hasSizeGreaterThan(60);
            for (String view : views) {
                assertThat(Tools.rows(connection, "SELECT * FROM " + view))
                        .as(view)
                        .noneMatch(row -> row.contains("blindfold") || row.contains("bf$"));
            }
        }
    }

    @Test
    void psqlDescriptions() {
        String script = """
                \\d staff
                \\d+ teams
                \\d+ staff
                \\d+ visits
                \\d visits_early
                \\d pay
                \\d staff_email_key
                \\d
                \\dt
                \\di
                \\dn
                \\dx
                \\dD
                \\dT
                \\df blindfold.*
                \\dp staff
                """;
        assertThat(Tools.psql(STACK.proxied(), script)).isEqualTo(Tools.psql(STACK.plain(), script));
    }

    @Test
    void everyWayToNameACatalog() {
        String script = """
                \\d staff_lower
                SELECT atttypid::regtype FROM ONLY pg_attribute WHERE attrelid = 'teams'::regclass AND attnum > 0 ORDER BY attnum;
                SELECT count(*) FROM (TABLE ONLY (pg_catalog.pg_extension)) e;
                COPY pg_extension (extname, extversion) TO STDOUT;
                CREATE TEMP TABLE copied AS SELECT data_type FROM information_schema.columns WHERE table_name = 'teams' ORDER BY 1;
                TABLE copied;
                SET search_path = information_schema;
                SELECT data_type FROM columns WHERE table_name = 'teams' ORDER BY 1;
                """;
        assertThat(Tools.psql(STACK.proxied(), script)).isEqualTo(Tools.psql(STACK.plain(), script));
        assertThatThrownBy(() -> Tools.rows(STACK.proxied(), "SELECT code, atttypid FROM teams, pg_attribute"))
                .hasMessageContaining("both an encrypted table and pg_attribute");
    }

    @Test
    void anErrorPointsAtWhatTheClientWrote() throws Exception {
        assertSame(connection ->
                List.of(catchThrowable(() -> Tools.rows(connection, "SELECT 'é' FROM pg_class, pg_index WHERE nothing"))
                        .getMessage()));
    }

    @Test
    void ciphertextHasNoStatistics() throws SQLException {
        STACK.proxied().execute("ANALYZE staff");
        assertThat(Tools.rows(STACK.proxied(), "SELECT attname FROM pg_stats WHERE tablename = 'staff'"))
                .containsExactlyInAnyOrder("id", "desk");
    }

    @Test
    void liquibaseSnapshot() throws Exception {
        assertSame(connection -> {
            var database =
                    DatabaseFactory.getInstance().findCorrectDatabaseImplementation(new JdbcConnection(connection));
            DatabaseSnapshot snapshot = SnapshotGeneratorFactory.getInstance()
                    .createSnapshot(database.getDefaultSchema(), database, new SnapshotControl(database));
            return Stream.of(
                            snapshot.get(Column.class).stream()
                                    .map(column -> "%s %s %s %s"
                                            .formatted(
                                                    column,
                                                    column.getType(),
                                                    column.getDefaultValue(),
                                                    column.isNullable())),
                            snapshot.get(Index.class).stream().map(Index::toString),
                            snapshot.get(ForeignKey.class).stream().map(ForeignKey::toString))
                    .flatMap(Function.identity())
                    .sorted()
                    .toList();
        });
    }

    @Test
    void flywayFindsASchemaEmptyAndCleansIt() throws SQLException {
        Database database = STACK.proxied();
        Flyway flyway = Flyway.configure()
                .dataSource(database.jdbcUrl(), database.user(), database.password())
                .schemas("flown")
                .locations("classpath:introspection")
                .cleanDisabled(false)
                .load();
        assertThat(flyway.migrate().migrationsExecuted).isOne();
        assertThat(Tools.rows(database, "SELECT name FROM flown.pilots")).containsExactly("Ida");
        assertThat(Tools.rows(STACK.behind(), "SELECT name FROM flown.pilots"))
                .singleElement()
                .asString()
                .startsWith("\\x");
        flyway.clean();
        assertThat(Tools.rows(database, "SELECT FROM pg_namespace WHERE nspname = 'flown'"))
                .isEmpty();
        assertThat(STACK.proxy().run("", "catalog", "status").status()).isZero();
    }

    @Test
    void aDumpIsAPlainOneWithLabelsAndRestoresEncrypted() throws SQLException {
        String dump = Tools.run("pg_dump", STACK.proxied(), "");
        assertThat(dump).contains("SECURITY LABEL FOR blindfold ON COLUMN public.staff.salary IS 'order, sum';");
        assertThat(statements(dump.replaceAll("(?m)^SECURITY LABEL.*", "")))
                .isEqualTo(statements(Tools.run("pg_dump", STACK.plain(), "")));
        try (Stack restored = Stack.start()) {
            Tools.psql(restored.proxied(), dump);
            assertThat(restored.tap().drain().contains("ida@example.org")).isFalse();
            assertThat(Tools.rows(restored.proxied(), "SELECT * FROM pay WHERE salary > 1000"))
                    .containsExactly("ida@example.org|1200.50");
            assertThat(statements(Tools.run("pg_dump", restored.proxied(), ""))).isEqualTo(statements(dump));
        }
    }

    @Test
    void aColumnDroppedAfterTheCompanionsLeavesNoGap() throws SQLException {
        STACK.proxied().execute("""
                CREATE TABLE memos (body text);
                SECURITY LABEL FOR blindfold ON COLUMN memos.body IS 'like';
                ALTER TABLE memos ADD draft boolean;
                ALTER TABLE memos DROP draft""");
        try {
            assertThat(Tools.run("pg_dump", STACK.proxied(), "", "--table=memos"))
                    .contains("body text");
        } finally {
            STACK.proxied().execute("DROP TABLE memos");
        }
    }

    /** Without comments, the dump's random key, and the view's text, which PostgreSQL lays out afresh. */
    private static List<String> statements(String dump) {
        return dump.replaceAll("(?s)(CREATE VIEW \\S+).*?;", "$1")
                .lines()
                .filter(line -> !line.isBlank() && !line.startsWith("--") && !line.matches("\\\\(un)?restrict .*"))
                .toList();
    }

    private static void assertSame(Question question) throws Exception {
        assertThat(answer(question, STACK.proxied()))
                .isNotEmpty()
                .containsExactlyElementsOf(answer(question, STACK.plain()));
    }

    private static List<String> answer(Question question, Database database) throws Exception {
        try (Connection connection = database.connect()) {
            return question.ask(connection).stream()
                    .map(row -> row.replace(database.name(), "database"))
                    .toList();
        }
    }
}
