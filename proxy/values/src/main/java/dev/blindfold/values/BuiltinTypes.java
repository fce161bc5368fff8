package dev.blindfold.values;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.values.error.SqlException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What PostgreSQL's catalog says of the types whose OIDs are the same in every database. */
public final class BuiltinTypes {
    /** An array's entry repeats its element's name and collatability. */
    private record Entry(String name, int array, int element, int length, boolean collatable) {}

    /** Fixed OIDs are below this. */
    private static final int OID_LIMIT = 10_000;

    private static final @Nullable Entry[] ENTRIES = load();

    private static final Map<String, SqlType> BY_NAME = IntStream.range(0, OID_LIMIT)
            .mapToObj(SqlType::of)
            .filter(type -> isBuiltin(type) && elementOf(type).isEmpty())
            .collect(Collectors.toUnmodifiableMap(
                    type -> find(type).orElseThrow().name(), type -> type));

    /** Their text names objects of one database, or they have no binary format that can be read back. */
    private static final Pattern NOT_PORTABLE = Pattern.compile(
            "reg.*|pg_(?!lsn|snapshot).*|any.*|.*_handler|.*trigger|aclitem|gtsvector|record|internal|void|unknown");

    private BuiltinTypes() {}

    public static boolean isBuiltin(SqlType type) {
        return find(type).isPresent();
    }

    /** For a type's name in the catalog, such as {@code int4}. */
    public static Optional<SqlType> named(String name) {
        return Optional.ofNullable(BY_NAME.get(name));
    }

    /** Whether a value means the same in every database, so that the private one can read and print it. */
    public static boolean isPortable(SqlType type) {
        return find(type)
                .filter(entry -> !NOT_PORTABLE.matcher(entry.name()).matches())
                .isPresent();
    }

    /** Keeps the modifier, which in an array applies to the elements. */
    public static Optional<SqlType> arrayOf(SqlType type) {
        return find(type).filter(entry -> entry.array() != 0).map(entry -> new SqlType(entry.array(), type.modifier()));
    }

    /** Empty unless the type is an array. Keeps the modifier. */
    public static Optional<SqlType> elementOf(SqlType type) {
        return find(type)
                .filter(entry -> entry.element() != 0)
                .map(entry -> new SqlType(entry.element(), type.modifier()));
    }

    /** The size in bytes; -1 where it varies or the type is not built in. */
    public static int length(SqlType type) {
        Entry entry = find(type).orElse(null);
        return entry == null ? -1 : entry.length();
    }

    public static boolean isCollatable(SqlType type) {
        return find(type).map(Entry::collatable).orElse(false);
    }

    /** Qualified SQL with the modifier, for a cast. Gives 0A000 for a type that is not built in. */
    public static String spelling(SqlType type) {
        Entry entry = find(type)
                .orElseThrow(() -> SqlException.refusal(
                        "type " + displayName(type) + " is not built in, so it cannot be used with encrypted values",
                        "Cast the value to a built-in type, such as text."));
        return "pg_catalog." + entry.name() + TypeNames.arguments(entry.name(), type.modifier()) + brackets(entry);
    }

    /** The name in messages, with the modifier if there is one. */
    public static String displayName(SqlType type) {
        return find(type)
                .map(entry -> TypeNames.display(entry.name(), type.modifier()) + brackets(entry))
                .orElseGet(() -> "with OID " + Integer.toUnsignedString(type.oid()));
    }

    /** Whether assigning any value of one type to the other succeeds, and changes neither it nor how it prints. */
    public static boolean alwaysFits(SqlType from, SqlType to) {
        if (from.is(to) && (to.modifier() < 0 || from.modifier() == to.modifier())) {
            return true;
        }
        Family family = Family.of(from);
        return switch (Family.of(to)) {
            case INTEGER -> family == Family.INTEGER && length(from) <= length(to);
            case NUMERIC ->
                (family == Family.INTEGER || (family == Family.NUMERIC && from.modifier() >= 0))
                        && (to.modifier() < 0
                                || (Numerics.scale(from) == Numerics.scale(to)
                                        && Numerics.precision(from) <= Numerics.precision(to)));
            case TEXT ->
                family == Family.TEXT
                        && !from.is(SqlType.CHAR)
                        && !to.is(SqlType.CHAR)
                        && (to.modifier() < 0 || (from.modifier() >= 0 && from.modifier() <= to.modifier()));
            case TIME, TIMESTAMP, TIMESTAMPTZ ->
                from.is(to) && (from.modifier() < 0 ? 6 : from.modifier()) <= to.modifier();
            case FLOAT, BOOLEAN, BYTEA, UUID, DATE, INTERVAL, INET, ENUM, OPAQUE -> false;
        };
    }

    private static String brackets(Entry entry) {
        return entry.element() == 0 ? "" : "[]";
    }

    private static Optional<Entry> find(SqlType type) {
        return type.oid() > 0 && type.oid() < OID_LIMIT ? Optional.ofNullable(ENTRIES[type.oid()]) : Optional.empty();
    }

    private static @Nullable Entry[] load() {
        @Nullable Entry[] entries = new Entry[OID_LIMIT];
        try (InputStream in = requireNonNull(BuiltinTypes.class.getResourceAsStream("builtin-types.txt"))) {
            new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .forEach(line -> {
                        String[] fields = line.split(" ", -1);
                        int oid = Integer.parseInt(fields[0]);
                        int array = Integer.parseInt(fields[1]);
                        boolean collatable = fields[3].equals("t");
                        entries[oid] = new Entry(fields[4], array, 0, Integer.parseInt(fields[2]), collatable);
                        if (array != 0) {
                            entries[array] = new Entry(fields[4], 0, oid, -1, collatable);
                        }
                    });
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return entries;
    }
}
