package dev.blindfold.client.fs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Makes each of a seeded series of calls in a mount and in a local folder, and demands the same outcome. */
final class RandomCalls implements Closeable {
    private static final List<String> NAMES = List.of("a", "b", "word_c", "date_20240101");
    private static final int HANDLES = 4;

    /** The mount's or the local folder's half of the comparison. */
    private record Side(Path root, FileChannel[] handles) {}

    private interface Call {
        Object on(Side side) throws IOException;
    }

    private record Named(String name, Call call) {}

    private final Random random;
    private final Side local;
    private final FileChannel[] mounted = new FileChannel[HANDLES];
    private final List<String> history = new ArrayList<>();
    private int succeeded;

    RandomCalls(long seed, Path local) {
        random = new Random(seed);
        this.local = new Side(local, new FileChannel[HANDLES]);
    }

    /** Each call goes to one of the roots. A file stays open in the mount that opened it. */
    void make(int count, Path... roots) {
        for (int i = 0; i < count; i++) {
            int root = random.nextInt(roots.length);
            Named next = next();
            history.add(root + ": " + next.name());
            Object expected = outcome(next.call(), local);
            succeeded += expected instanceof Failure ? 0 : 1;
            assertThat(outcome(next.call(), new Side(roots[root], mounted)))
                    .as(() -> "after " + history.subList(Math.max(0, history.size() - 30), history.size()))
                    .isEqualTo(expected);
        }
    }

    int succeeded() {
        return succeeded;
    }

    /** Everything below a folder. */
    static Map<Path, Object> contents(Path root) throws IOException {
        Map<Path, Object> all = new TreeMap<>();
        try (Stream<Path> paths = Files.walk(root)) {
            for (Path path : paths.skip(1).toList()) {
                boolean isFile = Files.isRegularFile(path, NOFOLLOW_LINKS);
                all.put(
                        root.relativize(path),
                        List.of(status(path), isFile ? Arrays.hashCode(Files.readAllBytes(path)) : 0));
            }
        }
        return all;
    }

    private Named next() {
        String path = path();
        String other = path();
        byte[] bytes = new byte[1 + random.nextInt(1 << random.nextInt(15))];
        random.nextBytes(bytes);
        int offset = random.nextInt(1 << random.nextInt(15));
        int slot = random.nextInt(HANDLES);
        int kind = random.nextInt(20);
        Call call = switch (kind) {
            case 0, 1 -> side -> done(Files.write(side.root().resolve(path), bytes));
            case 2 -> side -> done(Files.write(side.root().resolve(path), bytes, CREATE, APPEND));
            case 3 -> side -> done(Files.write(side.root().resolve(path), bytes, CREATE_NEW));
            case 4, 5 -> side -> Arrays.hashCode(Files.readAllBytes(side.root().resolve(path)));
            case 6, 7 -> side -> done(Files.createDirectory(side.root().resolve(path)));
            case 8, 9 -> side -> Files.deleteIfExists(side.root().resolve(path));
            case 10, 11 ->
                side -> done(Files.move(side.root().resolve(path), side.root().resolve(other), ATOMIC_MOVE));
            case 12 ->
                side -> done(
                        Files.createLink(side.root().resolve(path), side.root().resolve(other)));
            case 13 -> side -> status(side.root().resolve(path));
            case 14 -> side -> done(Files.setAttribute(side.root().resolve(path), "unix:mode", 0700 | (offset & 077)));
            case 15 -> side -> contents(side.root());
            case 16 -> side -> reopen(side, slot, path);
            case 17 -> handle(slot, file -> file.write(ByteBuffer.wrap(bytes), offset));
            case 18 -> handle(slot, file -> file.truncate(offset).size());
            default ->
                handle(slot, file -> {
                    ByteBuffer read = ByteBuffer.allocate(1 << 16);
                    file.read(read, 0);
                    return read.flip().hashCode();
                });
        };
        return new Named("%d(%s, %s, handle %d)".formatted(kind, path, other, slot), call);
    }

    private String path() {
        String name = NAMES.get(random.nextInt(NAMES.size()));
        return random.nextInt(5) < 2 ? NAMES.get(random.nextInt(2)) + "/" + path() : name;
    }

    private interface HandleCall {
        Object on(FileChannel file) throws IOException;
    }

    private static Call handle(int slot, HandleCall call) {
        return side -> side.handles()[slot] == null ? new Failure("not open") : call.on(side.handles()[slot]);
    }

    private static Object reopen(Side side, int slot, String path) throws IOException {
        FileChannel file = FileChannel.open(side.root().resolve(path), CREATE, READ, WRITE);
        try (FileChannel _ = side.handles()[slot]) {
            side.handles()[slot] = file;
        }
        return file.size();
    }

    /** A folder's size and count of links differ between file systems. */
    private static Object status(Path path) throws IOException {
        return Files.readAttributes(path, Files.isDirectory(path) ? "unix:mode" : "unix:mode,size,nlink");
    }

    private static Object done(Path unused) {
        return "done";
    }

    private record Failure(String reason) {}

    private static Object outcome(Call call, Side side) {
        try {
            return call.on(side);
        } catch (IOException e) {
            return new Failure(e.getClass() + (e instanceof FileSystemException it ? it.getReason() : e.getMessage()));
        }
    }

    @Override
    public void close() throws IOException {
        closeFiles();
    }

    void closeFiles() throws IOException {
        for (int slot = 0; slot < HANDLES; slot++) {
            try (FileChannel _ = mounted[slot];
                    FileChannel _ = local.handles()[slot]) {
                mounted[slot] = null;
                local.handles()[slot] = null;
            }
        }
    }
}
