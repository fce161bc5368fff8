package dev.blindfold.server.keys;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.server.home.Home;
import dev.blindfold.testkit.Machine;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyFileTest {
    private static final byte[] DATA = {1, 2, 3};

    @TempDir
    Path folder;

    @Test
    void isNeverOverwrittenAndMustStayPrivate() throws IOException {
        file(Map.of()).create("file");
        String id = file(Map.of()).open().id();
        assertThatThrownBy(() -> file(Map.of()).create("file")).hasMessageContaining("never overwritten");
        assertThat(file(Map.of()).open().id()).isEqualTo(id);

        Files.setPosixFilePermissions(folder.resolve(KeyFile.NAME), PosixFilePermissions.fromString("rw-r-----"));
        assertThatThrownBy(() -> file(Map.of()).open()).hasMessageContaining("chmod go=");
    }

    @Test
    void opensOnlyWithItsPassphrase() throws IOException {
        file(Map.of("BLINDFOLD_PASSPHRASE", "caf\u00e9")).create("passphrase");
        Path secret = Files.writeString(folder.resolve("secret"), "cafe\u0301\n");
        MasterKey key =
                file(Map.of("BLINDFOLD_PASSPHRASE_FILE", secret.toString())).open();
        assertThat(key.verify(DATA, key.mac(DATA))).isTrue();
        assertThatThrownBy(() -> file(Map.of("BLINDFOLD_PASSPHRASE", "cafe")).open())
                .hasMessageStartingWith("wrong passphrase for the master key");
        assertThatThrownBy(() -> file(Map.of()).open()).hasMessageContaining("set BLINDFOLD_PASSPHRASE");
    }

    @Test
    void movesIntoAKeystoreAndThenNeedsThatKeystoresKey() throws IOException, GeneralSecurityException {
        Map<String, String> environment = Map.of("BLINDFOLD_KEYSTORE_PASSWORD", "store");
        Path store = folder.resolve("keys.p12");
        writeKeystore(store);
        file(Map.of()).create("file");
        List<String> ids = new ArrayList<>();
        file(environment).rotate("pkcs12:" + store, key -> ids.add(key.id()));
        assertThat(ids).containsExactly(file(environment).open().id());

        assertThatThrownBy(() ->
                        file(Map.of("BLINDFOLD_KEYSTORE_PASSWORD", "other")).open())
                .hasMessageContaining("cannot open the keystore");
        writeKeystore(store);
        assertThatThrownBy(() -> file(environment).open()).hasMessageContaining("is not the one that sealed");
    }

    @Test
    void anInterruptedRotationReadsBothWaysAndCanBeFinished() {
        file(Map.of()).create("file");
        MasterKey running = file(Map.of()).open();
        String original = Machine.textOf(folder.resolve(KeyFile.NAME));
        byte[] before = running.wrap(DATA, DATA);
        byte[] oldTag = running.mac(DATA);
        List<byte[]> after = new ArrayList<>();
        assertThatThrownBy(() -> file(Map.of()).rotate(null, key -> {
                    after.add(key.wrap(DATA, DATA));
                    throw new IllegalStateException("crash");
                }))
                .hasMessage("crash");
        assertThat(file(Map.of()).isMidRotation()).isTrue();
        assertThat(running.unwrap(before, DATA)).isEqualTo(DATA);
        assertThat(running.unwrap(after.getFirst(), DATA)).isEqualTo(DATA);

        String retired =
                file(Map.of()).rotate(null, key -> key.unwrap(before, DATA)).retired();
        assertThat(running.unwrap(after.getFirst(), DATA)).isEqualTo(DATA);
        assertThat(running.unwrap(before, DATA))
                .as("what a session still holds")
                .isEqualTo(DATA);
        assertThatThrownBy(() -> running.verify(DATA, oldTag)).isInstanceOf(WrongKeyException.class);
        assertThatThrownBy(() -> file(Map.of()).open().unwrap(before, DATA)).isInstanceOf(WrongKeyException.class);
        assertThat(folder.resolve(retired)).hasContent(original);
    }

    @Test
    void aPreparedKeyWritesOnlyOnceTheCatalogIsUnderIt() {
        file(Map.of()).create("file");
        MasterKey running = file(Map.of()).open();
        String old = running.id();
        file(Map.of()).prepare(null);
        assertThat(running.id()).isEqualTo(old);
        file(Map.of()).rotate(null, key -> {
            assertThat(running.id()).isEqualTo(old);
            assertThat(running.verify(DATA, key.mac(DATA))).isTrue();
            assertThat(running.id()).isEqualTo(key.id()).isNotEqualTo(old);
        });
    }

    @Test
    void movingToAPassphraseLeavesNoBareKeyAndLosesNone() throws IOException {
        Map<String, String> moving = Map.of("BLINDFOLD_NEW_PASSPHRASE", "new");
        file(Map.of()).create("file");
        String first = file(Map.of()).open().id();
        file(Map.of()).rotate(null, MasterKey::id);
        String second = file(Map.of()).open().id();
        Files.copy(folder.resolve(KeyFile.NAME), folder.resolve(".master.key42.draft"));
        Files.writeString(
                folder.resolve("master.key.other.retired"), "format = 1\nsource = pkcs12:/gone#k\nkey = AA\n");

        assertThatThrownBy(() -> file(moving).rotate("passphrase", _ -> {
                    throw new IllegalStateException("crash");
                }))
                .hasMessage("crash");
        assertThat(file(moving).rotate("passphrase", MasterKey::id).left()).containsExactly("master.key.other.retired");

        for (String name : Home.create(folder).names()) {
            assertThat(folder.resolve(name)).content().doesNotContain("source = file");
        }
        for (String id : List.of(first, second)) {
            Files.copy(folder.resolve("master.key." + id + ".retired"), folder.resolve(KeyFile.NAME), REPLACE_EXISTING);
            assertThat(file(Map.of("BLINDFOLD_PASSPHRASE", "new")).open().id()).isEqualTo(id);
        }
    }

    @Test
    void aRunningProxyIsHandedTheNewKeyAndNobodyElseIs() throws IOException {
        Map<String, String> locked = Map.of("BLINDFOLD_NEW_PASSPHRASE", "new");
        file(Map.of()).create("file");
        KeyFile served = file(Map.of());
        MasterKey running = served.open();
        MasterKey bystander = file(Map.of()).open();
        String old = running.id();
        Path killed = Files.writeString(
                folder.resolve("proxy.00.handover"),
                "format = 1\nkey = " + "09".repeat(32) + "\nseen = 2020-01-01T00:00:00Z\n");
        try (KeyKeeper _ = KeyKeeper.start(served)) {
            file(locked)
                    .rotate(
                            "passphrase",
                            key -> assertThat(running.verify(DATA, key.mac(DATA)))
                                    .isTrue());
            assertThat(running.id()).isEqualTo(file(locked).open().id()).isNotEqualTo(old);
        }
        assertThat(bystander.id()).isEqualTo(old);
        assertThat(killed).doesNotExist();
        assertThat(Home.create(folder).names()).noneMatch(name -> name.endsWith(".handover"));
    }

    @Test
    void aSourceThatDoesNotWorkStopsARotationBeforeItStarts() {
        file(Map.of()).create("file");
        String original = Machine.textOf(folder.resolve(KeyFile.NAME));
        assertThatThrownBy(() -> file(Map.of()).rotate("passphrase", MasterKey::id))
                .hasMessageContaining("BLINDFOLD_NEW_PASSPHRASE");
        assertThat(folder.resolve(KeyFile.NAME)).hasContent(original);
    }

    @Test
    void vaultBeyondLoopbackNeedsTls() {
        assertThatThrownBy(() -> KeySource.parse("vault:http://vault.invalid:8200/transit/k", new KeyBytes(Map.of())))
                .hasMessageContaining("use https");
    }

    private KeyFile file(Map<String, String> environment) {
        return new KeyFile(Home.create(folder), new KeyBytes(environment));
    }

    private static void writeKeystore(Path file) throws IOException, GeneralSecurityException {
        char[] password = "store".toCharArray();
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        store.setKeyEntry("blindfold", new SecretKeySpec(Gcm.random(32), "AES"), password, null);
        try (OutputStream out = Files.newOutputStream(file)) {
            store.store(out, password);
        }
    }
}
