package dev.blindfold.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code bin/blindfold-fs}, built if need be and mounted on a new folder. */
public final class Mount implements AutoCloseable {
    /** The checkout. */
    public static final Path PROJECT =
            Path.of(System.getProperty("blindfold.root", "")).toAbsolutePath();

    private final Path folder = Machine.temporaryFolder("blindfold-mount");
    private final Process process;
    private boolean closed;

    private Mount(String program, String uri) throws IOException {
        Machine.run(new ProcessBuilder("mkdir", root().toString()), "").orThrow();
        process = new ProcessBuilder(program, uri, root().toString(), "-f")
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
    }

    public static Mount start(Database database) {
        return start(program(), database.uri());
    }

    /** The file system of one schema. A setting is NAME=VALUE. */
    public static Mount start(Database database, String schema, String... settings) {
        String options = Stream.concat(Stream.of("search_path=" + schema), Stream.of(settings))
                .map(setting -> "-c" + setting.replace("=", "%3D"))
                .collect(Collectors.joining("%20"));
        return start(program(), database.uri() + "?options=" + options);
    }

    /** With any build of the program. */
    public static Mount start(String program, String uri) {
        try {
            Mount mount = new Mount(program, uri);
            Machine.closeAtExit(mount::close);
            Machine.await("the mount", () -> {
                if (!mount.process.isAlive()) {
                    throw new IllegalStateException("blindfold-fs exited: " + mount.log());
                }
                return Machine.textOf(Path.of("/proc/self/mounts")).contains(mount.root() + " ");
            });
            return mount;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Path root() {
        return folder.resolve("root");
    }

    public String log() {
        return Machine.textOf(folder.resolve("log"));
    }

    /** Runs a bash script in the root folder. It stops at the first failure, and has the arguments as $1 and on. */
    public Machine.Outcome run(String script, Object... arguments) {
        ProcessBuilder bash = new ProcessBuilder("bash", "-euo", "pipefail", "-c", "cd \"$0\"; " + script);
        bash.command().add(root().toString());
        for (Object argument : arguments) {
            bash.command().add(argument.toString());
        }
        bash.environment().put("LC_ALL", "C.UTF-8");
        return Machine.run(bash, "");
    }

    /** Sends a signal, such as STOP or CONT. */
    public void signal(String name) {
        Machine.run(new ProcessBuilder("bash", "-c", "kill -s $0 $1", name, Long.toString(process.pid())), "")
                .orThrow();
    }

    /** Sends SIGKILL, and removes the dead mount. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        process.destroyForcibly().onExit().join();
        Machine.run(new ProcessBuilder("fusermount3", "-u", "-z", root().toString()), "");
        Machine.delete(folder);
    }

    private static String program() {
        Machine.run(
                        new ProcessBuilder(
                                "make", "-s", "-C", PROJECT.resolve("client/fs").toString()),
                        "")
                .orThrow();
        return PROJECT.resolve("bin/blindfold-fs").toString();
    }
}
