package dev.blindfold.sql.largeobject;

import static dev.blindfold.values.SqlType.BIGINT;
import static dev.blindfold.values.SqlType.BYTEA;
import static dev.blindfold.values.SqlType.INTEGER;
import static dev.blindfold.values.SqlType.OID;

import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** PostgreSQL's functions for large objects, but for the two that use a file on its machine. */
public enum ObjectFunction {
    CREAT(957, "lo_creat", false, OID, INTEGER),
    CREATE(715, "lo_create", false, OID, OID),
    UNLINK(964, "lo_unlink", false, INTEGER, OID),
    OPEN(952, "lo_open", false, INTEGER, OID, INTEGER),
    CLOSE(953, "lo_close", false, INTEGER, INTEGER),
    TELL(958, "lo_tell", false, INTEGER, INTEGER),
    TELL64(3171, "lo_tell64", false, BIGINT, INTEGER),
    SEEK(956, "lo_lseek", true, INTEGER, INTEGER, INTEGER, INTEGER),
    SEEK64(3170, "lo_lseek64", true, BIGINT, INTEGER, BIGINT, INTEGER),
    TRUNCATE(1004, "lo_truncate", true, INTEGER, INTEGER, INTEGER),
    TRUNCATE64(3172, "lo_truncate64", true, INTEGER, INTEGER, BIGINT),
    READ(954, "loread", true, BYTEA, INTEGER, INTEGER),
    WRITE(955, "lowrite", true, INTEGER, INTEGER, BYTEA),
    FROM_BYTEA(3457, "lo_from_bytea", true, OID, OID, BYTEA),
    GET(3458, "lo_get", true, BYTEA, OID),
    GET_PART(3459, "lo_get", true, BYTEA, OID, BIGINT, INTEGER),
    PUT(3460, "lo_put", true, SqlType.of(2278), OID, BIGINT, BYTEA);

    private static final Set<String> HANDLING_CONTENT = Stream.concat(
                    Stream.of("lo_import", "lo_export"),
                    Stream.of(values()).filter(it -> it.handlesContent).map(it -> it.sqlName))
            .collect(Collectors.toUnmodifiableSet());

    private final int oid;
    private final String sqlName;
    private final boolean handlesContent;

    @SuppressWarnings("ImmutableEnumChecker") // A record of two numbers.
    private final SqlType result;

    @SuppressWarnings("ImmutableEnumChecker") // An unmodifiable list of them.
    private final List<SqlType> parameters;

    ObjectFunction(int oid, String sqlName, boolean handlesContent, SqlType result, SqlType... parameters) {
        this.oid = oid;
        this.sqlName = sqlName;
        this.handlesContent = handlesContent;
        this.result = result;
        this.parameters = List.of(parameters);
    }

    public static Optional<ObjectFunction> withOid(int oid) {
        return Stream.of(values()).filter(it -> it.oid == oid).findFirst();
    }

    static Optional<ObjectFunction> named(String name, int arguments) {
        return Stream.of(values())
                .filter(it -> it.sqlName.equals(name) && it.parameters.size() == arguments)
                .findFirst();
    }

    /** Whether a built-in function of this name would take ciphertext for an object's content or size. */
    public static boolean handlesContent(String name) {
        return HANDLING_CONTENT.contains(name);
    }

    /** Those of lo_import and lo_export too. */
    public static IntStream oidsHandlingContent() {
        return IntStream.concat(
                IntStream.of(764, 765, 767),
                Stream.of(values()).filter(it -> it.handlesContent).mapToInt(it -> it.oid));
    }

    public boolean handlesContent() {
        return handlesContent;
    }

    public String sqlName() {
        return sqlName;
    }

    public SqlType result() {
        return result;
    }

    public List<SqlType> parameters() {
        return parameters;
    }
}
