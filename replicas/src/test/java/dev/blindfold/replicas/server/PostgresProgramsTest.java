package dev.blindfold.replicas.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PostgresProgramsTest {
    @Test
    void aDatabaseKeepsItsVersionWhenANewerIsInstalled(@TempDir Path versions, @TempDir Path data) throws IOException {
        PostgresPrograms programs = new PostgresPrograms("", versions);
        assertThat(programs.find("postgres", data)).isEqualTo("postgres");
        for (String version : List.of("9.6", "15", "18")) {
            Path bin = Files.createDirectories(versions.resolve(version).resolve("bin"));
            Files.setPosixFilePermissions(
                    Files.createFile(bin.resolve("postgres")), PosixFilePermissions.fromString("rwx------"));
        }
        assertThat(programs.find("postgres", data)).endsWith("/18/bin/postgres");
        Files.writeString(data.resolve("PG_VERSION"), "15\n");
        assertThat(programs.find("postgres", data)).endsWith("/15/bin/postgres");
        assertThat(new PostgresPrograms("/chosen", versions).find("postgres", data))
                .isEqualTo("/chosen/postgres");
    }
}
