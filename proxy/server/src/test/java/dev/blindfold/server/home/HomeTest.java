package dev.blindfold.server.home;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HomeTest {
    @TempDir
    Path folder;

    @Test
    void isPrivateAndNeverOverwritesANewFile() throws IOException {
        Home home = Home.create(folder.resolve("home"));
        home.writeNew("a", new byte[] {1});
        assertThatThrownBy(() -> home.writeNew("a", new byte[] {2})).hasMessageContaining("never overwritten");
        assertThat(home.read("a").orElseThrow()).containsExactly(1);
        assertThat(mode(home.path("."))).isEqualTo("rwx------");
        assertThat(mode(home.path("a"))).isEqualTo("rw-------");
        assertThat(home.path(".").toFile().list()).containsExactly("a");
    }

    @Test
    void entriesKeepAnyText() {
        Home home = Home.create(folder);
        Map<String, String> values = Map.of("a b=c:#!\\\n", " \\ x\r\nadmin.eve = true ", "é", "", "#", "\\u0041");
        home.write("a", Entries.print("one\ntwo", values));
        Entries entries = Entries.read(home, "a").orElseThrow();
        assertThat(entries.names()).isEqualTo(values.keySet());
        values.forEach((name, value) -> assertThat(entries.require(name)).isEqualTo(value));
    }

    @Test
    void refusesAFormatThatItDoesNotKnow() {
        Home home = Home.create(folder);
        home.write("a", "format = 2".getBytes(UTF_8));
        assertThatThrownBy(() -> Entries.read(home, "a")).hasMessageContaining("newer Blindfold");
        assertThatThrownBy(() -> Home.open(folder)).hasMessageContaining("blindfold init");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "format = 1 \nupstream = u://a#b \t\n",
                "\uFEFF# mine\r\n  format=1 # why\r\n\r\nupstream\t= u://a#b  # staging\r\n"
            })
    void settingsAsPeopleTypeThemReadLikeCleanOnes(String text) {
        assertThat(settings(text.getBytes(UTF_8)).upstream()).isEqualTo("u://a#b");
    }

    @Test
    void aMistakeInTheSettingsIsNamedWithItsLine() {
        Map.of(
                        "upstream = u\nsslmode = verify-full", "line 3: unknown entry `sslmode`",
                        "upstream = u\nupstream = v", "line 3: line 2 already",
                        "upstream = u\u00A0", "line 2: retype or remove the character U+00A0 (NO-BREAK SPACE)",
                        "upstream\u200B = u", "line 2: retype or remove the character U+200B",
                        "upstream = u\nhunter2@host/db", "line 3: unknown entry: ")
                .forEach((text, message) -> assertThatThrownBy(() -> settings(("format = 1\n" + text).getBytes(UTF_8)))
                        .hasMessageContaining(message));
        assertThatThrownBy(() -> settings("# a\nformat = 1".getBytes(StandardCharsets.UTF_16)))
                .hasMessageContaining("line 1: this is not UTF-8");
    }

    @Test
    void refusesWhatOthersCanChange() throws IOException {
        Home home = Home.create(folder);
        new HomeSettings("u").write(home);
        home.write("policy", new byte[0]);
        chmod(home.path("policy"), "rw-rw-rw-");
        assertThat(Home.open(folder).read("policy"))
                .as("behind a private folder")
                .isPresent();
        chmod(folder, "rwxr-xr-x");
        assertThatThrownBy(() -> Home.open(folder).read("policy")).hasMessageContaining("other users can write");
        chmod(home.path(HomeSettings.FILE), "rw-r--r--");
        assertThatThrownBy(() -> Home.open(folder)).hasMessageContaining("can read the database's password");
        chmod(folder, "rwxrwx---");
        assertThatThrownBy(() -> Home.open(folder)).hasMessageContaining("other users can write " + folder);
    }

    private HomeSettings settings(byte[] content) {
        Home home = Home.create(folder);
        home.write(HomeSettings.FILE, content);
        return HomeSettings.read(home);
    }

    private static void chmod(Path path, String mode) throws IOException {
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
    }

    private static String mode(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }
}
