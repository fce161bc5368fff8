package dev.blindfold.sql.catalog;

import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads and prints the text of a label, and checks it against a column. Every mistake is 22023. */
public final class LabelParser {
    public static final int MOST_LANES = 64;
    public static final int MOST_DIGITS = 200;

    public static final int MOST_PAD = 1 << 20;
    private static final int DEFAULT_LANES = 8;
    /** A comma that no double quotes are around. */
    private static final Pattern COMMA = Pattern.compile(",(?=(?:[^\"]*+\"[^\"]*+\")*+[^\"]*+$)");

    private static final Pattern KEY_NAME = Pattern.compile("[\\p{L}\\p{N}_.-]{1,63}");
    private static final List<String> OPTIONS = List.of(
            "key",
            "ope",
            "row",
            "pad",
            "strength",
            "cipher",
            "lanes",
            "sign",
            "index",
            "min",
            "max",
            "buckets",
            "paths");

    private LabelParser() {}

    public static Label parse(String text) {
        Set<Capability> words = EnumSet.noneOf(Capability.class);
        Map<String, String> options = new HashMap<>();
        for (String item : COMMA.split(text, -1)) {
            int equals = item.indexOf('=');
            if (equals < 0) {
                words.add(word(item.strip().toLowerCase(Locale.ROOT)));
                continue;
            }
            String name = item.substring(0, equals).strip().toLowerCase(Locale.ROOT);
            boolean keepsCase = IndexOptions.WORDS.containsKey(name) || name.equals("row");
            if (!OPTIONS.contains(name)) {
                throw invalid("unknown label option \"" + name + "\"")
                        .with(SqlException.HINT, "The options are " + String.join(", ", OPTIONS) + ".");
            }
            String value = item.substring(equals + 1).strip();
            if (options.put(name, keepsCase ? value : value.toLowerCase(Locale.ROOT)) != null) {
                throw invalid("label option " + name + " is given twice");
            }
        }
        if (words.isEmpty()) {
            throw invalid("a label needs at least one word").with(SqlException.HINT, wordsHint());
        }
        words.add(Capability.STORE);
        checkCombination(words, options);
        Label.Cipher cipher = Label.Cipher.valueOf(choice(options, "cipher", "gcm", "ctr", "cbc", "cpcbc")
                .orElse("gcm")
                .toUpperCase(Locale.ROOT));
        return new Label(
                Set.copyOf(words),
                keyName(options.get("key")),
                Label.Order.valueOf(choice(options, "ope", "boldyreva", "prefix")
                        .orElse("bits")
                        .toUpperCase(Locale.ROOT)),
                choice(options, "strength", "112", "128", "192", "256")
                        .map(Integer::valueOf)
                        .orElse(null),
                cipher,
                lanes(options.get("lanes"), cipher),
                Label.Signature.valueOf(
                        choice(options, "sign", "ecdsa", "rsa").orElse("none").toUpperCase(Locale.ROOT)),
                pad(options.get("pad")),
                options.containsKey("row") ? RowOption.parse(options.get("row")) : List.of(),
                IndexOptions.parse(options, words));
    }

    /** The one spelling of a label, which {@link #parse} reads back. */
    public static String print(Label label) {
        StringJoiner text = new StringJoiner(", ");
        for (Capability capability : Capability.values()) {
            if (capability == Capability.STORE ? label.capabilities().size() == 1 : label.has(capability)) {
                text.add(capability.word());
            }
        }
        if (label.key() != null) {
            text.add("key=" + label.key());
        }
        if (label.order() != Label.Order.BITS) {
            text.add("ope=" + label.order().name().toLowerCase(Locale.ROOT));
        }
        if (!label.row().isEmpty()) {
            text.add("row=" + RowOption.print(label.row()));
        }
        if (label.pad() != null) {
            text.add("pad=" + label.pad());
        }
        if (label.strength() != null) {
            text.add("strength=" + label.strength());
        }
        if (label.cipher() != Label.Cipher.GCM) {
            text.add("cipher=" + label.cipher().name().toLowerCase(Locale.ROOT));
        }
        if (label.cipher() == Label.Cipher.CPCBC) {
            text.add("lanes=" + label.lanes());
        }
        if (label.signature() != Label.Signature.NONE) {
            text.add("sign=" + label.signature().name().toLowerCase(Locale.ROOT));
        }
        label.index().print(text);
        return text.toString();
    }

    /** Checks that a column, named for the message, can have the label. */
    public static void check(Label label, String column, SqlType type, Collation collation, UserTypes types) {
        check(label, column, type, Family.ofCells(type, types), collation);
    }

    private static void check(Label label, String column, SqlType type, Family family, Collation collation) {
        if (label.order() == Label.Order.PREFIX && family != Family.TEXT) {
            throw invalid("label option ope=prefix does not suit the type of column " + column)
                    .with(SqlException.HINT, "It needs text, varchar, char or citext.");
        }
        if (label.pad() != null && type.is(SqlType.OID)) {
            throw invalid("label option pad does not suit the large objects of column " + column);
        }
        for (Capability capability : Capability.values()) {
            if (label.has(capability)) {
                checkType(capability, column, type, family);
                if (family == Family.TEXT) {
                    checkCollation(capability, column, collation);
                }
            }
        }
    }

    /** As much of a label as a column of this type can have. */
    public static Label narrow(Label label, SqlType type, Collation collation, UserTypes types) {
        Predicate<String> fits = text -> accepts(() -> check(parse(text), "", type, collation, types));
        if (fits.test(print(label))) {
            return label;
        }
        String kept = Capability.STORE.word();
        for (String item : print(label).split(", ", -1)) {
            kept += fits.test(kept + ", " + item) ? ", " + item : "";
        }
        return parse(kept);
    }

    /** Whether the column could have the word. */
    public static boolean suits(Capability word, EncryptedColumn column) {
        SqlType type = column.type();
        Family family = BuiltinTypes.isBuiltin(type)
                ? Family.ofCells(type, UserTypes.NONE)
                : column.key().family();
        return accepts(
                () -> check(Label.of(word), "", type, family, column.key().collation()));
    }

    /** Whether the word can be added to the label. */
    public static boolean combines(Label label, Capability word) {
        return accepts(() -> parse(print(label) + ", " + word.word()));
    }

    private static boolean accepts(Runnable check) {
        try {
            check.run();
            return true;
        } catch (SqlException _) {
            return false;
        }
    }

    private static void checkType(Capability capability, String column, SqlType type, Family family) {
        String needed = switch (capability) {
            case STORE -> null;
            case BOUND -> type.is(SqlType.OID) ? "a column that does not name large objects" : null;
            case EQUALITY, ORDER, LOOKUP, RANGE ->
                family != Family.OPAQUE
                        ? null
                        : "a number, boolean, string, bytea, uuid, date, time, interval, inet or enum";
            case SEARCH, LIKE, NOCASE -> family == Family.TEXT ? null : "text, varchar, char or citext";
            case TOTAL, SUM, PRODUCT ->
                family == Family.INTEGER || isBoundedNumeric(type)
                        ? null
                        : "an integer type, or numeric(p,s) with p at most " + MOST_DIGITS;
            case JSON -> type.is(SqlType.JSONB) ? null : "jsonb";
            case SPLICE -> type.is(SqlType.BYTEA) || type.is(SqlType.TEXT) ? null : "bytea or text";
        };
        if (needed != null) {
            throw invalid("label " + capability.word() + " does not suit the type of column " + column)
                    .with(SqlException.HINT, "It needs " + needed + ". Any type can have the label store.");
        }
    }

    private static void checkCollation(Capability capability, String column, Collation collation) {
        boolean compares = EnumSet.of(
                        Capability.EQUALITY,
                        Capability.ORDER,
                        Capability.LIKE,
                        Capability.NOCASE,
                        Capability.LOOKUP,
                        Capability.RANGE)
                .contains(capability);
        if (compares && !collation.deterministic()) {
            throw invalid("label " + capability.word() + " does not suit the nondeterministic collation of column "
                            + column)
                    .with(SqlException.HINT, "Use a deterministic collation; the label nocase ignores case.");
        }
    }

    private static boolean isBoundedNumeric(SqlType type) {
        // The modifier is 4 more than the precision shifted over the scale.
        return type.is(SqlType.NUMERIC) && type.modifier() >= 4 && (type.modifier() - 4) >> 16 <= MOST_DIGITS;
    }

    private static void checkCombination(Set<Capability> words, Map<String, String> options) {
        if (words.contains(Capability.SPLICE) && words.size() > 2) {
            throw invalid("label splice cannot be combined with other words");
        }
        if (words.contains(Capability.SPLICE) && options.containsKey("pad")) {
            throw invalid("label option pad does not go with the word splice");
        }
        if (options.containsKey("row") && !words.contains(Capability.BOUND)) {
            throw invalid("label option row needs the word bound");
        }
        if (options.containsKey("ope") && !words.contains(Capability.ORDER)) {
            throw invalid("label option ope needs the word order");
        }
        for (String option : List.of("cipher", "lanes", "sign")) {
            if (options.containsKey(option) && words.size() > 1) {
                throw invalid("label option " + option + " goes with the word store alone");
            }
        }
    }

    private static Capability word(String word) {
        return Arrays.stream(Capability.values())
                .filter(capability -> capability.word().equals(word))
                .findFirst()
                .orElseThrow(
                        () -> invalid("unknown label word \"" + word + "\"").with(SqlException.HINT, wordsHint()));
    }

    private static String wordsHint() {
        return Arrays.stream(Capability.values())
                .map(Capability::word)
                .collect(Collectors.joining(", ", "Separate words with commas. The words are ", "."));
    }

    private static @Nullable String keyName(@Nullable String name) {
        if (name != null && !KEY_NAME.matcher(name).matches()) {
            throw invalid("invalid key name \"" + name + "\"")
                    .with(SqlException.HINT, "A key name has up to 63 letters, digits, dots, dashes and underscores.");
        }
        return name;
    }

    private static int lanes(@Nullable String text, Label.Cipher cipher) {
        if (text == null) {
            return cipher == Label.Cipher.CPCBC ? DEFAULT_LANES : 1;
        }
        if (cipher != Label.Cipher.CPCBC) {
            throw invalid("label option lanes needs cipher=cpcbc");
        }
        int lanes = text.matches("[0-9]{1,4}") ? Integer.parseInt(text) : 0;
        if (lanes < 1 || lanes > MOST_LANES) {
            throw invalid("label option lanes must be from 1 to " + MOST_LANES);
        }
        return lanes;
    }

    private static @Nullable Integer pad(@Nullable String text) {
        if (text == null) {
            return null;
        }
        int bytes = text.matches("[0-9]{1,7}") ? Integer.parseInt(text) : 0;
        if (bytes < 1 || bytes > MOST_PAD) {
            throw invalid("label option pad must be a number of bytes from 1 to " + MOST_PAD);
        }
        return bytes;
    }

    private static Optional<String> choice(Map<String, String> options, String name, String... allowed) {
        String value = options.get(name);
        if (value != null && !List.of(allowed).contains(value)) {
            throw invalid("invalid value \"" + value + "\" for label option " + name)
                    .with(SqlException.HINT, "The choices are " + String.join(", ", allowed) + ".");
        }
        return Optional.ofNullable(value);
    }

    static SqlException invalid(String message) {
        return new SqlException(SqlState.INVALID_PARAMETER_VALUE, message);
    }
}
