package dev.blindfold.server.cli;

import static java.util.Objects.requireNonNull;

import dev.blindfold.crypto.modular.Modulus;
import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.app.Parser;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.catalog.CatalogAdmin;
import dev.blindfold.server.finisher.FinishingDatabase;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.home.HomeSettings;
import dev.blindfold.server.keys.KeyFile;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SetupException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "doctor", description = "Check the installation, and say how to mend it. Changes nothing.")
final class DoctorCommand implements Callable<Integer> {
    /** The settings that put parameters into the database's log, as its other settings stand. */
    private static final String LOGS_PARAMETERS = """
            SELECT pg_catalog.string_agg(name, ' and ' ORDER BY name) FROM pg_catalog.pg_settings
            WHERE setting <> '0' AND CASE name
              WHEN 'log_parameter_max_length_on_error' THEN true
              WHEN 'auto_explain.log_parameter_max_length' THEN pg_catalog.current_setting('auto_explain.log_min_duration', true) <> '-1'
              WHEN 'log_parameter_max_length' THEN pg_catalog.current_setting('log_statement') IN ('mod', 'all')
                OR pg_catalog.current_setting('log_min_duration_statement') <> '-1'
                OR pg_catalog.current_setting('log_min_duration_sample') <> '-1'
                OR pg_catalog.current_setting('log_transaction_sample_rate') <> '0' END""";

    @Mixin
    private DatabaseOption home = new DatabaseOption();

    private @Nullable CatalogAdmin catalog;
    private @Nullable KeyFile keyFile;

    @Override
    public Integer call() {
        Checkup checkup = new Checkup();
        checkup.need("Java", () -> Runtime.version() + " in " + System.getProperty("java.home"));
        checkup.need("parser", DoctorCommand::parser);
        checkup.want("OpenSSL", DoctorCommand::openSsl);
        if (checkup.need("home", this::folder)) {
            checkup.want("users", this::users);
            boolean reachable = checkup.need("database", this::database);
            if (reachable) {
                checkup.want("extension", this::extension);
            }
            boolean unsealed = checkup.need("master key", this::masterKey);
            if (unsealed) {
                checkup.want("key source", this::keySource);
            }
            if (unsealed && reachable && checkup.need("catalog", this::catalog)) {
                checkup.want("rotation", this::rotation);
                checkup.want("finishing", this::finishing);
                if (sendsTokens()) {
                    checkup.want("logging", this::logging);
                }
            }
        }
        return checkup.hasFailed() ? 1 : 0;
    }

    private static String parser() {
        Parser.require();
        return System.getProperty("blindfold.parser", "found by the system");
    }

    private static String openSsl() {
        if (!Modulus.isNative()) {
            throw new SetupException("libcrypto was not found, so sum and product are slower: install libssl3");
        }
        return "libcrypto does the arithmetic of sum and product";
    }

    private String folder() {
        Home folder = home.open();
        folder.requirePrivate(HomeSettings.FILE);
        folder.requirePrivate("");
        return folder.toString();
    }

    private String users() {
        List<User> users = home.users().all();
        long admins = users.stream().filter(User::isAdmin).count();
        if (admins == 0) {
            throw new SetupException("nobody may set labels: run `blindfold user add NAME --admin`");
        }
        return users.size() + ", of whom " + admins + " may set labels";
    }

    private String database() {
        Connector connector = home.connector();
        try {
            return "PostgreSQL " + connector.requireUsable() + " at " + connector.address() + ", sslmode "
                    + connector.address().sslModes();
        } catch (SetupException e) {
            throw new SetupException(
                    e.getMessage() + ". Check that it runs, and `upstream` in "
                            + home.open().path(HomeSettings.FILE),
                    e);
        }
    }

    private String extension() {
        Row versions = ask("""
                SELECT default_version, installed_version, pg_catalog.current_setting('is_superuser') = 'on'
                FROM (SELECT) one LEFT JOIN pg_catalog.pg_available_extensions ON name = 'blindfold'""");
        String available = versions.optionalText(0);
        String installed = versions.optionalText(1);
        if (available == null) {
            throw new SetupException("missing, so sum, product and splice are refused:"
                    + " run `install` from the extension's archive on the database's host");
        }
        if (!BlindfoldCommand.version().orElse(available).equals(available)) {
            throw new SetupException("the database's host has version " + available
                    + ", which is not this proxy's: install the matching archive there");
        }
        if (available.equals(installed)) {
            return "version " + installed;
        }
        if (versions.flag(2)) {
            return "version " + available + ", which `blindfold serve` will enable";
        }
        throw new SetupException("version " + available + " is not enabled: have a superuser run `"
                + (installed == null ? "CREATE EXTENSION blindfold" : "ALTER EXTENSION blindfold UPDATE")
                + "` after `blindfold serve` has made its schema");
    }

    private String masterKey() {
        keyFile = home.keyFile();
        MasterKey key = keyFile.open();
        catalog = new CatalogAdmin(home.connector(), key, home.open());
        return key.id();
    }

    private String keySource() {
        KeyFile file = requireNonNull(keyFile);
        if (file.isOutdated()) {
            throw new SetupException("the master key is sealed under an old version of " + file.source()
                    + ": run `blindfold key reseal` before that version is retired");
        }
        return file.source();
    }

    private String catalog() {
        CatalogAdmin.Report report = requireNonNull(catalog).status();
        if (!report.findings().isEmpty()) {
            throw new SetupException(report.findings().getFirst() + ". See `blindfold catalog status`");
        }
        return report.version() == 0
                ? "none yet; `blindfold serve` will make it"
                : "authentic, at version " + report.version() + "; encrypted columns: "
                        + report.columns().size();
    }

    private String rotation() {
        if (requireNonNull(keyFile).isMidRotation()) {
            throw new SetupException("one is unfinished: run `blindfold key rotate --master` again");
        }
        return "none is unfinished";
    }

    private String finishing() {
        Settings settings = Settings.of(ask(Settings.QUERY)::text);
        try (FinishingDatabase database =
                new FinishingDatabase(requireNonNull(catalog).databaseBuild())) {
            return "a private PostgreSQL starts, of version "
                    + database.newFinisher()
                            .use(settings, channel -> channel.query("SHOW server_version"))
                            .getFirst()
                            .text(0);
        }
    }

    private boolean sendsTokens() {
        return requireNonNull(catalog).dataKeys().stream()
                .flatMap(key -> key.columns().stream())
                .anyMatch(column ->
                        column.facets().contains(Facet.CHECK) || column.facets().contains(Facet.BUCKET));
    }

    private String logging() {
        String loud = ask(LOGS_PARAMETERS).optionalText(0);
        if (loud != null) {
            throw new SetupException(
                    "the database logs parameters, and a logged token of lookup or range finds its rows in any dump: set "
                            + loud + " to 0");
        }
        return "the database logs no parameters, so no token of lookup or range";
    }

    private Row ask(String sql) {
        try (Backend backend = home.connector().connect(Map.of("application_name", "blindfold"))) {
            return backend.transact(channel -> channel.query(sql)).getFirst();
        }
    }
}
