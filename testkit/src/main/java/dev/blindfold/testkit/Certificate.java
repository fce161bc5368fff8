package dev.blindfold.testkit;

import java.nio.file.Path;

/** A self-signed certificate and its key, in PEM files made by openssl. */
public record Certificate(Path file, Path key) {
    /** Valid for one name, such as {@code IP:127.0.0.1} or {@code DNS:localhost}. */
    public static Certificate create(Path folder, String name, String subject) {
        return create(folder, name, subject, "ec -pkeyopt ec_paramgen_curve:P-256");
    }

    /** The kind of key is what follows openssl's {@code -newkey}. */
    public static Certificate create(Path folder, String name, String subject, String kind) {
        String command = "openssl req -x509 -nodes -days 2 -newkey " + kind
                + " -subj /CN=%1$s -addext subjectAltName=%2$s -out %1$s.crt -keyout %1$s.key".formatted(name, subject);
        Machine.run(new ProcessBuilder(command.split(" ")).directory(folder.toFile()), "")
                .orThrow();
        return new Certificate(folder.resolve(name + ".crt"), folder.resolve(name + ".key"));
    }
}
