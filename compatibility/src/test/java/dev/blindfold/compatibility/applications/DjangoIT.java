package dev.blindfold.compatibility.applications;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import dev.blindfold.testkit.Tap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DjangoIT {
    /** How the application's password hashes begin. */
    private static final String HASH = "md5$";

    /** Secrets that only the application's owner may know for such, and adds to the advice. */
    private static final List<String> UNREMARKABLE = List.of(
            "clinic_patient.sort_name", "clinic_patient.details", "clinic_visit.notes", "django_admin_log.object_repr");

    private final Application application = Application.named("django");

    @Test
    void migratesInspectsAndExportsAsOnPostgresql() throws IOException, SQLException {
        try (Stack stack = application.start()) {
            application.same(stack, django("migrate"));
            application.same(stack, django("fill"));
            assertThat(application.same(stack, django("inspectdb"))).contains("email = models.CharField(unique=True");
            assertThat(application.same(stack, django("dumpdata", "clinic"))).contains("hush founder");
            assertThat(stack.behind().value("SELECT sort_name FROM clinic_patient"))
                    .startsWith("\\x");
            application.same(stack, django("migrate", "clinic", "zero"));
        }
    }

    @Test
    void itsTestRunnerMakesCopiesAndDropsDatabases() throws IOException {
        try (Stack stack = application.start()) {
            assertThat(application.run(stack.proxied(), django("test", "--parallel", "2")))
                    .contains("Cloning test database", "Ran 14 tests");
            String[] bound = Stream.concat(Stream.of("env", "SERVER_SIDE_BINDING=1"), Stream.of(django("test")))
                    .toArray(String[]::new);
            assertThat(application.run(stack.proxied(), bound)).contains("Ran 14 tests");
            Application.assertNoSecrets(stack.tap(), HASH);
        }
    }

    @Test
    void aFilledDatabaseGoesThroughAdvicePlanAndApply() throws IOException {
        try (Cluster cluster = Cluster.start("log_statement=all");
                Tap tap = Tap.to(cluster.port())) {
            Database filled = cluster.newDatabase();
            for (String command : List.of("migrate", "fill", "test")) {
                application.run(filled, django(command));
            }
            try (ProxyProcess proxy = ProxyProcess.init(filled.onPort(tap.port()))) {
                Path log = Files.writeString(proxy.home().resolveSibling("postgresql.log"), cluster.log());
                Path policy = proxy.home().resolve("policy");
                ProcessBuilder advise = proxy.command("advise", "--queries", log.toString());
                assertThat(advise.redirectOutput(policy.toFile())
                                .redirectError(ProcessBuilder.Redirect.INHERIT)
                                .start()
                                .onExit()
                                .join()
                                .exitValue())
                        .isZero();
                String advice = Files.readString(policy);
                assertThat(advice)
                        .contains("auth_user.email = ", "auth_user.password = ", "clinic_patient.name = ")
                        .doesNotContainIgnoringCase("hush");
                for (String column : UNREMARKABLE) {
                    if (advice.lines().noneMatch(line -> line.startsWith(column + " = "))) {
                        Files.writeString(policy, column + " = store\n", StandardOpenOption.APPEND);
                    }
                }
                proxy.run("", "policy", "plan").orThrow();
                proxy.run("", "policy", "apply").orThrow();

                Database proxied = proxy.serve().database();
                tap.drain();
                assertThat(application.run(proxied, django("dumpdata", "clinic")))
                        .contains("Farah Hush");
                // The test runner then works on a copy of what was encrypted.
                proxied.execute("CREATE DATABASE test_" + filled.name() + " TEMPLATE " + filled.name());
                assertThat(application.run(proxied, django("test", "--keepdb"))).contains("Ran 14 tests");
                Application.assertNoSecrets(tap, HASH);
            }
        }
    }

    private static String[] django(String... arguments) {
        return Stream.of(
                        Stream.of(Application.PYTHON, "-m", "django"),
                        Stream.of(arguments),
                        Stream.of("--settings", "settings"))
                .flatMap(part -> part)
                .toArray(String[]::new);
    }
}
