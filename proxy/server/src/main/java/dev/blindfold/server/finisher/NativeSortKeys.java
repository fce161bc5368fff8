package dev.blindfold.server.finisher;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.Canonical;
import dev.blindfold.values.Collation;
import dev.blindfold.values.SortKeys;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sort keys from the very libraries with which the private database compares text, so that the two agree. */
@SuppressWarnings("restricted")
final class NativeSortKeys {
    private static final Pattern ICU = Pattern.compile("libicui18n\\.so\\.(\\d+)");
    private static final int LC_COLLATE_MASK = 1 << 3;
    private static final int ICU_DEFAULT = -1;

    /** Before this, strxfrm and strcoll disagree in many locales. */
    private static final int[] FIRST_SOUND_GLIBC = {2, 28};

    /** Both libraries end a key's first level with this byte. */
    private static final byte END_OF_LEVEL = 1;

    private record Keys(String version, UnaryOperator<byte[]> whole) implements SortKeys {
        @Override
        public byte[] of(byte[] text) {
            byte[] key = whole.apply(text);
            int end = 0;
            while (end < key.length && Byte.toUnsignedInt(key[end]) > END_OF_LEVEL) {
                end++;
            }
            return Arrays.copyOf(key, end);
        }
    }

    /** Needs no library. */
    private record CodePoints() implements SortKeys {
        @Override
        public String version() {
            return "code points";
        }

        @Override
        public byte[] of(byte[] text) {
            return text;
        }
    }

    private record Library(SymbolLookup symbols, String suffix) {
        MethodHandle link(String name, FunctionDescriptor type) {
            return Linker.nativeLinker().downcallHandle(symbols.findOrThrow(name + suffix), type);
        }

        MemorySegment pointer(String name, FunctionDescriptor type, Object... arguments) {
            return (MemorySegment) call(link(name, type), arguments);
        }
    }

    private final Optional<Path> programs;
    private final Map<Collation, Optional<SortKeys>> known = new ConcurrentHashMap<>();

    NativeSortKeys(Optional<Path> programs) {
        this.programs = programs;
    }

    /** Empty if this machine lacks the library or the locale. */
    Optional<SortKeys> find(Collation collation) {
        return known.computeIfAbsent(collation, _ -> {
            if (Canonical.canOrder(collation)) {
                return Optional.of(new CodePoints());
            }
            try {
                return collation.provider() == 'i' ? icu(collation) : glibc(collation.collate());
            } catch (IOException | IllegalArgumentException | NoSuchElementException missing) {
                return Optional.empty();
            }
        });
    }

    private static Optional<SortKeys> glibc(String name) {
        Library libc = new Library(SymbolLookup.libraryLookup("libc.so.6", Arena.global()), "");
        String version = libc.pointer("gnu_get_libc_version", FunctionDescriptor.of(ADDRESS))
                .reinterpret(Byte.MAX_VALUE)
                .getString(0);
        int[] numbers = Arrays.stream(version.split("\\.", -1))
                .limit(2)
                .mapToInt(Integer::parseInt)
                .toArray();
        MemorySegment locale = libc.pointer(
                "newlocale",
                FunctionDescriptor.of(ADDRESS, JAVA_INT, ADDRESS, ADDRESS),
                LC_COLLATE_MASK,
                Arena.ofAuto().allocateFrom(name),
                MemorySegment.NULL);
        if (Arrays.compare(numbers, FIRST_SOUND_GLIBC) < 0 || locale.address() == 0) {
            return Optional.empty();
        }
        MethodHandle transform =
                libc.link("strxfrm_l", FunctionDescriptor.of(JAVA_LONG, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS));
        return Optional.of(new Keys("glibc " + version, text -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment source = arena.allocateFrom(JAVA_BYTE, Arrays.copyOf(text, text.length + 1));
                long size = (long) call(transform, MemorySegment.NULL, source, 0L, locale) + 1;
                MemorySegment key = arena.allocate(size);
                call(transform, key, source, size, locale);
                return key.toArray(JAVA_BYTE);
            }
        }));
    }

    private Optional<SortKeys> icu(Collation collation) throws IOException {
        Path bin = programs.orElseThrow();
        Matcher linked = ICU.matcher(Files.readString(bin.resolve("postgres"), ISO_8859_1));
        if (!linked.find()) {
            return Optional.empty();
        }
        Path beside = bin.resolveSibling("lib").resolve(linked.group());
        Library icu = new Library(
                SymbolLookup.libraryLookup(Files.exists(beside) ? beside.toString() : linked.group(), Arena.global()),
                "_" + linked.group(1));
        MemorySegment collator = openCollator(icu, collation);
        if (collator.address() == 0) {
            return Optional.empty();
        }
        MemorySegment version = Arena.ofAuto().allocate(Integer.BYTES);
        call(icu.link("ucol_getVersion", FunctionDescriptor.ofVoid(ADDRESS, ADDRESS)), collator, version);
        MethodHandle sortKey = icu.link(
                "ucol_getSortKey", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_INT, ADDRESS, JAVA_INT));
        return Optional.of(new Keys(linked.group() + Arrays.toString(version.toArray(JAVA_BYTE)), text -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment source = utf16(arena, new String(text, UTF_8));
                int size = (int) call(sortKey, collator, source, -1, MemorySegment.NULL, 0);
                MemorySegment key = arena.allocate(size);
                call(sortKey, collator, source, -1, key, size);
                return key.toArray(JAVA_BYTE);
            }
        }));
    }

    /** As PostgreSQL opens it: a collation's own rules go after its locale's. */
    private static MemorySegment openCollator(Library icu, Collation collation) {
        Arena arena = Arena.ofAuto();
        MemorySegment status = arena.allocate(JAVA_INT);
        MemorySegment plain = icu.pointer(
                "ucol_open",
                FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS),
                arena.allocateFrom(collation.ctype()),
                status);
        if (plain.address() == 0 || collation.rules().isEmpty()) {
            return plain;
        }
        MemorySegment length = arena.allocate(JAVA_INT);
        char[] rules = icu.pointer("ucol_getRules", FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS), plain, length)
                .reinterpret((long) Character.BYTES * length.get(JAVA_INT, 0))
                .toArray(JAVA_CHAR);
        return icu.pointer(
                "ucol_openRules",
                FunctionDescriptor.of(ADDRESS, ADDRESS, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS),
                utf16(arena, new String(rules) + collation.rules()),
                -1,
                ICU_DEFAULT,
                ICU_DEFAULT,
                MemorySegment.NULL,
                status);
    }

    private static MemorySegment utf16(Arena arena, String text) {
        return arena.allocateFrom(JAVA_CHAR, (text + '\0').toCharArray());
    }

    private static Object call(MethodHandle function, Object... arguments) {
        try {
            return function.invokeWithArguments(arguments);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IllegalStateException("a native function cannot throw", e);
        }
    }
}
