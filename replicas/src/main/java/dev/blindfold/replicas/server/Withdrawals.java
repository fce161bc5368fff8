package dev.blindfold.replicas.server;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.Digest;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.setup.PrivateFiles;
import dev.blindfold.replicas.state.Ledger;
import dev.blindfold.replicas.state.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The withdrawals that this replica has promised to get into the log. They are files, since the engine's queue is not. */
final class Withdrawals {
    private final Path folder;
    private final Ledger ledger;
    private final Consumer<Envelope> submit;

    Withdrawals(Path folder, Ledger ledger, Consumer<Envelope> submit) {
        this.folder = PrivateFiles.folder(folder);
        this.ledger = ledger;
        this.submit = submit;
    }

    void keep(Envelope withdrawal) {
        String name = HexFormat.of().formatHex(Digest.of(withdrawal.bytes()).toByteArray());
        PrivateFiles.replace(folder.resolve(name), withdrawal.bytes().toByteArray());
        submit.accept(withdrawal);
    }

    /** Submits those that have yet to take effect, and deletes the rest. */
    void press() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file :
                    files.filter(it -> !it.toString().endsWith(".draft")).toList()) {
                Envelope withdrawal = new Envelope(ByteString.copyFrom(Files.readAllBytes(file)));
                if (ledger.judge(withdrawal) instanceof Verdict.Fresh) {
                    submit.accept(withdrawal);
                } else {
                    Files.delete(file);
                }
            }
        }
    }
}
