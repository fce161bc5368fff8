package dev.blindfold.server.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.pgwire.upstream.JdbcSource;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings the schema {@code blindfold}, and the extension if there is one, up to this build's version. */
public final class Migrations {
    private static final Logger LOG = LoggerFactory.getLogger(Migrations.class);
    private static final String FOLDER = "dev/blindfold/schema";
    private static final Pattern MIGRATION = Pattern.compile(FOLDER + "/V(\\d+)__.*");

    private Migrations() {}

    public static boolean exists(SqlChannel database, String relation) {
        return !database.query("SELECT to_regclass($1)", "blindfold." + relation)
                .getFirst()
                .isNull(0);
    }

    /** Asks the history table directly, because starting Flyway takes longer than starting the rest. */
    public static boolean isCurrent(SqlChannel database) {
        int applied = exists(database, "history")
                ? database.query("SELECT coalesce(max(version::integer), 0) FROM blindfold.history WHERE success")
                        .getFirst()
                        .integer(0)
                : 0;
        int latest = latest();
        if (applied > latest) {
            throw new SetupException(
                    "the catalog has schema version %d, but this build knows only %d: upgrade Blindfold"
                            .formatted(applied, latest));
        }
        return applied == latest;
    }

    public static void migrate(Connector connector) {
        Map<String, String> settings = new HashMap<>(ControlConnection.SETTINGS);
        settings.put("statement_timeout", "0");
        try {
            Flyway.configure(Migrations.class.getClassLoader())
                    .dataSource(JdbcSource.of(connector, settings))
                    .locations("classpath:" + FOLDER)
                    .schemas("blindfold")
                    .table("history")
                    .placeholderReplacement(false)
                    .group(true)
                    // An administrator may have made the schema, and put the extension in it.
                    .baselineOnMigrate(true)
                    .baselineVersion("0")
                    .load()
                    .migrate();
        } catch (FlywayException e) {
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            throw new SetupException(
                    "cannot migrate the schema blindfold: "
                            + String.valueOf(cause.getMessage()).replace('\n', ' '),
                    e);
        }
    }

    /** Goes on without the extension where it is missing or not allowed. */
    public static void installExtension(ControlConnection control) {
        List<Row> outdated = control.run(database -> database.query("""
                SELECT installed_version IS NULL FROM pg_available_extensions
                WHERE name = 'blindfold' AND installed_version IS DISTINCT FROM default_version"""));
        for (Row row : outdated) {
            try {
                control.run(database -> database.execute(
                        row.flag(0) ? "CREATE EXTENSION IF NOT EXISTS blindfold" : "ALTER EXTENSION blindfold UPDATE"));
            } catch (SqlException e) {
                LOG.warn("Cannot install the extension (SQLSTATE {}), which sum, product and splice need", e.state());
            }
        }
    }

    /** Makes the schema in the caller's transaction and with no history, for a caller that will roll it back. */
    public static void rehearse(SqlChannel database) {
        database.execute("CREATE SCHEMA IF NOT EXISTS blindfold");
        for (String script : scripts().values()) {
            try (InputStream text = Migrations.class.getClassLoader().getResourceAsStream(script)) {
                ParsedStatement.parseAll(new String(requireNonNull(text).readAllBytes(), UTF_8))
                        .forEach(statement -> database.execute(statement.sql()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private static int latest() {
        return scripts().lastKey();
    }

    /** The names of the resources, by version. */
    private static SortedMap<Integer, String> scripts() {
        try {
            URL folder = requireNonNull(Migrations.class.getClassLoader().getResource(FOLDER));
            if (folder.openConnection() instanceof JarURLConnection archive) {
                return scripts(archive.getJarFile().stream().map(JarEntry::getName));
            }
            try (Stream<Path> files = Files.list(Path.of(folder.toURI()))) {
                return scripts(files.map(Path::toString));
            }
        } catch (IOException | URISyntaxException e) {
            throw new IllegalStateException("cannot list the migrations", e);
        }
    }

    private static SortedMap<Integer, String> scripts(Stream<String> paths) {
        SortedMap<Integer, String> scripts = new TreeMap<>();
        paths.map(MIGRATION::matcher)
                .filter(Matcher::find)
                .forEach(found -> scripts.put(Integer.parseInt(found.group(1)), found.group()));
        return scripts;
    }
}
