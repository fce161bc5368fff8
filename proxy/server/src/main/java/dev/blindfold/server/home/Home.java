package dev.blindfold.server.home;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_READ;
import static java.nio.file.attribute.PosixFilePermission.GROUP_WRITE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_READ;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_WRITE;

import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The home folder, private to its owner. After a crash each file is either wholly old or wholly new. */
public final class Home {
    private static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rwx------");
    private static final FileAttribute<?> PRIVATE_FILE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

    /** File locks belong to the process, so its threads take turns first. */
    private static final Map<Path, ReentrantLock> TURNS = new ConcurrentHashMap<>();

    private final Path folder;

    private Home(Path folder) {
        this.folder = folder.toAbsolutePath().normalize();
    }

    /** Makes the folder if it is missing, and makes it private unless it holds other things. */
    public static Home create(Path folder) {
        try {
            Files.createDirectories(folder);
            try (Stream<Path> content = Files.list(folder)) {
                if (content.findAny().isEmpty()) {
                    Files.setPosixFilePermissions(folder, OWNER_ONLY);
                }
            }
        } catch (IOException e) {
            throw failure("create", folder, e);
        }
        Home home = new Home(folder);
        home.requireGuarded();
        return home;
    }

    /** A folder that {@code blindfold init} has filled. */
    public static Home open(Path folder) {
        Home home = new Home(folder);
        if (Files.notExists(home.path(HomeSettings.FILE))) {
            throw new SetupException(folder + " is not a Blindfold home, since it has no " + HomeSettings.FILE
                    + ": check --home, or run `blindfold init --upstream URI`, which keeps a master key that is there");
        }
        home.requireGuarded();
        return home;
    }

    public Path path(String name) {
        return folder.resolve(name);
    }

    public List<String> names() {
        try (Stream<Path> content = Files.list(folder)) {
            return content.map(path -> path.getFileName().toString()).sorted().toList();
        } catch (IOException e) {
            throw failure("list", folder, e);
        }
    }

    /** Fails if someone but its owner could have changed the file. */
    public Optional<byte[]> read(String name) {
        try {
            if (isOpen(name, GROUP_WRITE, OTHERS_WRITE)) {
                throw new SetupException("other users can write " + path(name) + ": run `chmod go-w` on it");
            }
            return Optional.of(Files.readAllBytes(path(name)));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        } catch (IOException e) {
            throw failure("read", path(name), e);
        }
    }

    /** Creates or replaces a file, and returns once that is on disk. */
    public void write(String name, byte[] content) {
        publish(name, content, true);
    }

    /** Like {@link #write}, but fails if the file exists. */
    public void writeNew(String name, byte[] content) {
        publish(name, content, false);
    }

    public void delete(String name) {
        try {
            Files.deleteIfExists(path(name));
        } catch (IOException e) {
            throw failure("delete", path(name), e);
        }
    }

    /** Removes what killed writers have left of the files whose names start so. For the holder of their lock. */
    public void deleteDrafts(String prefix) {
        names().stream()
                .filter(name -> name.startsWith("." + prefix) && name.endsWith(".draft"))
                .forEach(this::delete);
    }

    /** Fails if anyone but the owner has access to the file. */
    public void requirePrivate(String name) {
        try {
            if (!OWNER_ONLY.containsAll(Files.getPosixFilePermissions(path(name)))) {
                throw new SetupException(path(name) + " is open to other users: run `chmod go=` on it");
            }
        } catch (IOException e) {
            throw failure("read", path(name), e);
        }
    }

    /** A value that changes when the file does. */
    public String stamp(String name) {
        try {
            BasicFileAttributes file = Files.readAttributes(path(name), BasicFileAttributes.class);
            return file.fileKey() + " " + file.lastModifiedTime() + " " + file.size();
        } catch (NoSuchFileException _) {
            return "absent";
        } catch (IOException e) {
            throw failure("read", path(name), e);
        }
    }

    /** Runs a read-modify-write of a file, while any other thread or process that names the same file waits. */
    public void locked(String name, Runnable work) {
        locked(name, () -> {
            work.run();
            return true;
        });
    }

    public <T> T locked(String name, Supplier<T> work) {
        Path lock = path("." + name + ".lock");
        ReentrantLock turn = TURNS.computeIfAbsent(lock, _ -> new ReentrantLock());
        turn.lock();
        try (FileChannel channel = FileChannel.open(lock, Set.of(CREATE, WRITE), PRIVATE_FILE);
                FileLock _ = channel.lock()) {
            return work.get();
        } catch (IOException e) {
            throw failure("lock", lock, e);
        } finally {
            turn.unlock();
        }
    }

    @Override
    public String toString() {
        return folder.toString();
    }

    /** Whoever can write the folder can replace any file in it, and so add an admin or redirect the proxy. */
    private void requireGuarded() {
        try {
            Set<PosixFilePermission> mode = Files.getPosixFilePermissions(folder);
            if (mode.contains(GROUP_WRITE) || mode.contains(OTHERS_WRITE)) {
                throw new SetupException("other users can write " + folder + ": run `chmod -R go=` on it");
            }
            if (Files.exists(path(HomeSettings.FILE)) && isOpen(HomeSettings.FILE, GROUP_READ, OTHERS_READ)) {
                throw new SetupException("other users can read the database's password in " + path(HomeSettings.FILE)
                        + ": run `chmod -R go=` on its folder");
            }
        } catch (IOException e) {
            throw failure("read", folder, e);
        }
    }

    /** A file's mode counts only for those whom the folder lets in. */
    private boolean isOpen(String name, PosixFilePermission toGroup, PosixFilePermission toOthers) throws IOException {
        Set<PosixFilePermission> file = Files.getPosixFilePermissions(path(name));
        Set<PosixFilePermission> entry = Files.getPosixFilePermissions(folder);
        return (file.contains(toGroup) || file.contains(toOthers))
                && (entry.contains(GROUP_EXECUTE) || entry.contains(OTHERS_EXECUTE));
    }

    private void publish(String name, byte[] content, boolean replace) {
        try {
            Path draft = Files.createTempFile(folder, "." + name, ".draft", PRIVATE_FILE);
            try {
                Files.write(draft, content);
                sync(draft);
                if (replace) {
                    Files.move(draft, path(name), StandardCopyOption.ATOMIC_MOVE);
                } else {
                    // Unlike a rename, a link never replaces.
                    Files.createLink(path(name), draft);
                }
            } finally {
                Files.deleteIfExists(draft);
            }
            sync(folder);
        } catch (FileAlreadyExistsException e) {
            throw new SetupException(path(name) + " exists already, and is never overwritten", e);
        } catch (IOException e) {
            throw failure("write", path(name), e);
        }
    }

    private static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, READ)) {
            channel.force(true);
        }
    }

    private static SetupException failure(String verb, Path path, IOException cause) {
        return new SetupException("cannot " + verb + " " + path + ": " + cause, cause);
    }
}
