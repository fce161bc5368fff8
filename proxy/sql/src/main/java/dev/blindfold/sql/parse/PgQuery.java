package dev.blindfold.sql.parse;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SqlException;
import java.io.InputStreamReader;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Calls libpg_query through native/parser.c. The system property {@code blindfold.parser} is that library's path. */
final class PgQuery {
    /** For reading the deepest tree. The library itself stops at 2 MB. */
    private static final long STACK_BYTES = 32L << 20;

    // The fields of parser.c's Outcome.
    private static final long TREE = 0;
    private static final long MESSAGE = 8;
    private static final long DETAIL = 16;
    private static final long HINT = 24;
    private static final long POSITION = 32;
    private static final long STATE = 36;

    private static final String STACK_DEPTH_EXCEEDED = "54001";

    private static final SymbolLookup LIBRARY = SymbolLookup.libraryLookup(
            System.getProperty("blindfold.parser", System.mapLibraryName("blindfold_parser")), Arena.global());
    private static final MethodHandle PARSE = link(
            "blindfold_parse", FunctionDescriptor.of(ValueLayout.ADDRESS, ValueLayout.ADDRESS, ValueLayout.ADDRESS));
    private static final MethodHandle RELEASE = link("blindfold_release", FunctionDescriptor.ofVoid());

    private static final MethodHandle LENGTH = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("strlen"),
                    FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.ADDRESS));

    /** A tree takes more heap than its JSON, and planning holds several trees. */
    private static final long MOST_JSON_BYTES = Runtime.getRuntime().maxMemory() / 8;

    // A fixed pool: the library needs a deep stack, and leaks a pthread key for each thread that calls it.
    private static final ExecutorService THREADS =
            pool(Math.clamp(Runtime.getRuntime().availableProcessors(), 2, 16), "parser-");

    /** Long statements queue apart, so that they cannot hold up the short ones. */
    private static final ExecutorService LONG_THREADS =
            pool(Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, 8), "long-parser-");

    private static final int LONG_BYTES = 64 * 1024;

    private PgQuery() {}

    /** The reader of the tree runs on a stack that is deep enough to walk it. */
    static <T> T parse(byte[] sql, Grammar grammar, Function<Node, T> reader) {
        try {
            return CompletableFuture.supplyAsync(
                            () -> reader.apply(parseHere(sql, grammar)),
                            sql.length < LONG_BYTES ? THREADS : LONG_THREADS)
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof SqlException error ? error : e;
        }
    }

    private static ExecutorService pool(int threads, String name) {
        return Executors.newFixedThreadPool(
                threads,
                Thread.ofPlatform()
                        .daemon()
                        .name(name, 0)
                        .stackSize(STACK_BYTES)
                        .factory());
    }

    private static Node parseHere(byte[] sql, Grammar grammar) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment input = arena.allocate(sql.length + 1L).copyFrom(MemorySegment.ofArray(sql));
            MemorySegment hidden = arena.allocateFrom(grammar.laterKeywords());
            MemorySegment outcome = ((MemorySegment) PARSE.invokeExact(input, hidden)).reinterpret(Long.MAX_VALUE);
            try {
                MemorySegment json = pointerAt(outcome, TREE);
                if (json.address() == 0) {
                    throw errorOf(outcome);
                }
                long length = (long) LENGTH.invokeExact(json);
                if (length > MOST_JSON_BYTES) {
                    throw SqlException.tooLarge();
                }
                return JsonTree.read(new InputStreamReader(new SegmentInput(json.asSlice(0, length)), UTF_8));
            } finally {
                RELEASE.invokeExact();
            }
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IllegalStateException("libpg_query failed", e);
        }
    }

    private static SqlException errorOf(MemorySegment outcome) {
        String state = outcome.getString(STATE);
        if (state.equals(STACK_DEPTH_EXCEEDED)) {
            return JsonTree.tooDeep();
        }
        int position = outcome.get(ValueLayout.JAVA_INT, POSITION);
        return new SqlException(state, pointerAt(outcome, MESSAGE).getString(0))
                .with(SqlException.DETAIL, textAt(outcome, DETAIL))
                .with(SqlException.HINT, textAt(outcome, HINT))
                .with(SqlException.POSITION, position > 0 ? Integer.toString(position) : null);
    }

    private static @Nullable String textAt(MemorySegment struct, long offset) {
        MemorySegment text = pointerAt(struct, offset);
        return text.address() == 0 ? null : text.getString(0);
    }

    private static MemorySegment pointerAt(MemorySegment struct, long offset) {
        return struct.get(ValueLayout.ADDRESS, offset).reinterpret(Long.MAX_VALUE);
    }

    private static MethodHandle link(String name, FunctionDescriptor descriptor) {
        return Linker.nativeLinker().downcallHandle(LIBRARY.findOrThrow(name), descriptor);
    }
}
