package dev.blindfold.server.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SetupException;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.CharBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ObjLongConsumer;
import java.util.zip.GZIPInputStream;

/** Reads files of statements, each in the form that its start shows. */
public final class WorkloadFiles {
    private static final int HEAD_CHARACTERS = 256 * 1024;

    private WorkloadFiles() {}

    /** Throws a {@link SetupException} for a file that cannot be read, or has no statement at all. */
    public static Workload read(List<Path> files) {
        Workload workload = new Workload(String.join(", ", Lists.map(files, it -> String.valueOf(it.getFileName()))));
        for (Path file : files) {
            String prefix = files.size() == 1 ? "line " : file.getFileName() + ", line ";
            AtomicBoolean any = new AtomicBoolean();
            try (BufferedReader text = new BufferedReader(withPlainSpaces(open(file)))) {
                read(file, text, (sql, line) -> {
                    any.compareAndSet(false, !sql.isBlank());
                    workload.add(sql, prefix + line);
                });
            } catch (IOException | UncheckedIOException e) {
                throw new SetupException("cannot read " + file + ": " + e.getMessage(), e);
            }
            if (!any.get()) {
                throw new SetupException(file + " has no statements. A log needs log_statement = all or"
                        + " log_min_duration_statement = 0, and its messages in English");
            }
        }
        return workload;
    }

    /** It may be a pipe, which can be read only once and has no position. */
    private static InputStream open(Path file) throws IOException {
        InputStream bytes = new FileInputStream(file.toFile());
        return file.toString().endsWith(".gz") ? new GZIPInputStream(bytes) : bytes;
    }

    private static void read(Path file, BufferedReader text, ObjLongConsumer<String> sink) throws IOException {
        text.mark(1);
        if (text.read() != '\uFEFF') {
            text.reset();
        }
        text.mark(HEAD_CHARACTERS + 1);
        CharBuffer start = CharBuffer.allocate(HEAD_CHARACTERS);
        for (int read = 0; read >= 0 && start.hasRemaining(); ) {
            read = text.read(start);
        }
        text.reset();
        String head = start.flip().toString();
        if (head.indexOf('\0') >= 0) {
            throw new SetupException(file + " is not UTF-8 text, but perhaps UTF-16 or an archive: save it as UTF-8");
        }
        if (!ServerLog.read(head, text, sink)) {
            Optional<Export> export = Export.formOf(head);
            if (export.isPresent()) {
                export.get().read(text, sink);
            } else {
                SqlScript.read(text.readAllAsString(), sink);
            }
        }
    }

    /** A page or a document that the text was copied from may have put no-break spaces in it. */
    private static Reader withPlainSpaces(InputStream bytes) {
        return new InputStreamReader(bytes, UTF_8) {
            @Override
            public int read(char[] buffer, int offset, int length) throws IOException {
                int count = super.read(buffer, offset, length);
                for (int i = offset; i < offset + count; i++) {
                    buffer[i] = Character.getType(buffer[i]) == Character.SPACE_SEPARATOR ? ' ' : buffer[i];
                }
                return count;
            }
        };
    }
}
