package dev.blindfold.replicas.server;

import dev.blindfold.replicas.engine.EngineFiles;
import dev.blindfold.replicas.protocol.Link;
import dev.blindfold.replicas.setup.ReplicaException;
import dev.blindfold.replicas.setup.ReplicaFile;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/** A replica's folder, locked against a second process. */
public final class ReplicaHome implements AutoCloseable {
    private final Path folder;
    private final ReplicaFile file;
    private final FileChannel lock;

    public ReplicaHome(Path folder) throws IOException {
        this.folder = folder.toAbsolutePath();
        file = ReplicaFile.read(folder);
        lock = FileChannel.open(folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (lock.tryLock() == null) {
            lock.close();
            throw new ReplicaException("a replica is already running in " + folder);
        }
    }

    /** Moves the log and the private database aside, so that both are rebuilt from the other replicas. Returns where to. */
    public Path reset() throws IOException {
        Path aside = Files.createTempDirectory(folder, "discarded-");
        for (Path each : List.of(database(), engine().log(), divergence())) {
            if (Files.exists(each)) {
                Files.move(each, aside.resolve(each.getFileName()));
            }
        }
        return aside;
    }

    @Override
    public void close() {
        Link.close(lock);
    }

    ReplicaFile file() {
        return file;
    }

    EngineFiles engine() {
        return new EngineFiles(folder.resolve("engine"));
    }

    Path database() {
        return folder.resolve("database");
    }

    Path withdrawals() {
        return folder.resolve("withdrawals");
    }

    /** Exists once this replica is known to have answered differently from the rest. */
    Path divergence() {
        return folder.resolve("diverged");
    }

    ReplicaException mustBeReset(String why) {
        return new ReplicaException(why + ". To rebuild it from the other replicas, run: blindfold-replicas reset "
                + folder + " (and if its database is not the private one, DROP SCHEMA replica CASCADE there)");
    }
}
