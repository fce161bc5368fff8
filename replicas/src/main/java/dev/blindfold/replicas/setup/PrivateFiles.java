package dev.blindfold.replicas.setup;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.Set;
import java.util.stream.Stream;

/** Files and folders that only their owner can read. */
public final class PrivateFiles {
    private PrivateFiles() {}

    /** Makes the folder, and any above it, unless it exists. */
    public static Path folder(Path folder) {
        try {
            if (!Files.isDirectory(folder)) {
                Files.createDirectories(requireNonNull(folder.toAbsolutePath().getParent()));
                Files.createDirectory(folder, mode("rwx------"));
            }
            return folder;
        } catch (IOException e) {
            throw new ReplicaException("cannot make " + folder, e);
        }
    }

    /** Writes a new file. After a crash it is whole or absent. */
    public static void create(Path file, byte[] content) {
        write(file, content);
    }

    public static void replace(Path file, byte[] content) {
        write(file, content, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Deletes a file, or a folder and all that is in it, if it exists. */
    public static void delete(Path path) {
        try (Stream<Path> all = Files.exists(path) ? Files.walk(path) : Stream.empty()) {
            for (Path each : all.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(each);
            }
        } catch (IOException e) {
            throw new ReplicaException("cannot delete " + path, e);
        }
    }

    private static void write(Path file, byte[] content, StandardCopyOption... options) {
        Path folder = requireNonNull(file.toAbsolutePath().getParent());
        try {
            Path draft = Files.createTempFile(folder, ".", ".draft", mode("rw-------"));
            try {
                Files.write(draft, content, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
                Files.move(draft, file, options);
            } finally {
                Files.deleteIfExists(draft);
            }
            try (FileChannel names = FileChannel.open(folder)) {
                names.force(true);
            }
        } catch (IOException e) {
            throw new ReplicaException("cannot write " + file, e);
        }
    }

    private static FileAttribute<Set<PosixFilePermission>> mode(String mode) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode));
    }
}
