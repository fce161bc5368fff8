package dev.blindfold.benchmarks.speed;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Driver;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** Starts pgbouncer, and loads ShardingSphere-JDBC. */
final class Rivals implements AutoCloseable {
    private final Path folder = Machine.temporaryFolder("blindfold-rivals");
    private final List<Process> processes = new ArrayList<>();

    Route pgbouncer(Database database) throws IOException {
        int port = Machine.freePort();
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path users = Files.writeString(
                folder.resolve("users"), "\"%s\" \"%s\"%n".formatted(database.user(), database.password()));
        Path settings = Files.writeString(folder.resolve("pgbouncer.ini"), """
            [databases]
            * = host=127.0.0.1 port=%d
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = %d
            unix_socket_dir =
            auth_type = scram-sha-256
            auth_file = %s
            ignore_startup_parameters = extra_float_digits
            """.formatted(database.port(), port, users));
        List<String> command = new ArrayList<>(List.of("/usr/sbin/pgbouncer", "--quiet", settings.toString()));
        command.addAll(1, Machine.isRoot() ? List.of("--user=nobody") : List.of());
        processes.add(new ProcessBuilder(command).inheritIO().start());
        Machine.await("pgbouncer", () -> Machine.isListening(port));
        return Route.to("pgbouncer", database.onPort(port));
    }

    /** The tables must exist already, because it reads them once. */
    Route shardingSphere(Database database, Path classPath) throws IOException, ReflectiveOperationException {
        List<URL> jars = new ArrayList<>();
        for (String jar : Files.readString(classPath).strip().split(":", -1)) {
            jars.add(Path.of(jar).toUri().toURL());
        }
        ClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
        // It finds its parts through this loader, and the clients' threads inherit it.
        Thread.currentThread().setContextClassLoader(loader);
        Driver driver = loader.loadClass("org.apache.shardingsphere.driver.ShardingSphereDriver")
                .asSubclass(Driver.class)
                .getConstructor()
                .newInstance();
        Path settings = Files.writeString(
                folder.resolve("rules.yaml"), """
            dataSources:
              only:
                dataSourceClassName: com.zaxxer.hikari.HikariDataSource
                driverClassName: org.postgresql.Driver
                jdbcUrl: %s
                username: %s
                password: %s
            rules:
            - !SINGLE
              tables: ["*.*.*"]
            - !ENCRYPT
              encryptors:
                aes: {type: AES, props: {aes-key-value: benchmark-only, digest-algorithm-name: SHA-1}}
              tables:
                people:
                  columns:
                    phone: {cipher: {name: phone, encryptorName: aes}}
                    name: {cipher: {name: name, encryptorName: aes}}
                    address: {cipher: {name: address, encryptorName: aes}}
            """.formatted(database.jdbcUrl(), database.user(), database.password()));
        return new Route(
                "ShardingSphere-JDBC",
                () -> driver.connect("jdbc:shardingsphere:absolutepath:" + settings, new Properties()),
                null);
    }

    @Override
    public void close() {
        processes.forEach(Process::destroy);
        Machine.delete(folder);
    }
}
