package dev.blindfold.server.verify;

import dev.blindfold.crypto.sign.SignatureScheme;
import dev.blindfold.crypto.sign.VerificationKey;
import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.cell.CellVerifier;
import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * All that an auditor needs to check signed columns, and nothing that decrypts or signs. It must come from the proxy's
 * side: whoever can change it can forge cells.
 *
 * @param entries by the quoted name of each signed column
 */
public record PublicKeys(Map<String, Entry> entries) {
    private static final String FORMAT = "format";
    private static final String VERSION = "1";

    /** The id of a column's catalog entry, and what checks its cells. */
    public record Entry(int id, CellVerifier verifier) {
        private String print() {
            VerificationKey key = verifier.publicKey();
            return id + " " + verifier.keyId() + " " + key.scheme() + " "
                    + Base64.getEncoder().encodeToString(key.encoded());
        }

        private static Entry parse(String line) {
            String[] parts = line.split(" ", -1);
            if (parts.length != 4) {
                throw new IllegalArgumentException();
            }
            VerificationKey key = VerificationKey.parse(
                    SignatureScheme.valueOf(parts[2]), Base64.getDecoder().decode(parts[3]));
            return new Entry(Integer.parseInt(parts[0]), new CellVerifier(Integer.parseInt(parts[1]), key));
        }
    }

    public static PublicKeys read(Path file) throws IOException {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(file)) {
            properties.load(reader);
            if (!VERSION.equals(properties.remove(FORMAT)) || properties.isEmpty()) {
                throw new IllegalArgumentException();
            }
            Map<String, Entry> entries = new TreeMap<>();
            properties.forEach((name, line) -> entries.put((String) name, Entry.parse((String) line)));
            return new PublicKeys(entries);
        } catch (IllegalArgumentException | CharacterCodingException e) {
            throw new SetupException(
                    file + " was not made by `blindfold verify --export-public-keys` of this version", e);
        }
    }

    /** Never replaces a file, since a slip could name the master key's. */
    public void write(Path file) throws IOException {
        Properties properties = new Properties();
        properties.setProperty(FORMAT, VERSION);
        entries.forEach((name, entry) -> properties.setProperty(name, entry.print()));
        try (Writer writer = Files.newBufferedWriter(file, StandardOpenOption.CREATE_NEW)) {
            properties.store(writer, "Blindfold public keys. For each column: entry, key, scheme, X.509 public key");
        }
    }

    /** Checks every signature of these columns, and of the partitions that they have gained since. */
    public void audit(Connector connector, Report report) {
        Set<String> missing = new TreeSet<>(entries.keySet());
        Map<Integer, CellVerifier> verifiers = new TreeMap<>();
        entries.values().forEach(entry -> verifiers.put(entry.id(), entry.verifier()));
        try (Backend backend = connector.connect(Scan.SETTINGS)) {
            verifiers.forEach((id, verifier) -> {
                for (Site site : backend.transact(database -> Site.ofEntry(database, id))) {
                    Entry expected = entries.get(site.sql());
                    boolean listed = expected != null && expected.id() == id && missing.remove(site.sql());
                    Scan.attempt(backend, site.toString(), report, database -> {
                        if (site.holds(database, id)) {
                            Scan.run(database, site, List.of(), (cell, _) -> verifier.verifies(cell), report);
                        } else if (listed) {
                            missing.add(site.sql());
                        }
                    });
                }
            });
        }
        missing.forEach(
                name -> report.couldNotRead(name, "it is gone, renamed or under another key; export the keys again"));
    }
}
