package dev.blindfold.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.Values.Coercion;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads, prints and casts the common types and spellings in Java. Wherever it is not certain of PostgreSQL's answer,
 * its helpers return null and the fallback decides. Safe for many threads if the fallback is.
 */
public final class FastValues implements Values {
    private static final SqlType JSON = SqlType.of(114);
    private static final SqlType JSONB = SqlType.of(3802);
    /** The languages in which an ASCII letter, the i, folds to one outside ASCII. */
    private static final Pattern DOTTED_I = Pattern.compile("(?i)(tr|tur|az|crh|ku|tt).*");

    private final Values fallback;
    private final UserTypes types;
    private final Scalars scalars;
    private final Casts casts;
    private final boolean arrayNulls;

    /** The zone is the one that the settings name, if its rules are known. */
    public FastValues(Settings settings, @Nullable Zone zone, UserTypes types, Values fallback) {
        this.types = types;
        this.fallback = fallback;
        this.scalars = new Scalars(settings, zone);
        this.casts = new Casts(this, zone);
        this.arrayNulls = settings.get("array_nulls").equals("on");
    }

    @Override
    public Datum parse(byte[] text, SqlType type) {
        Utf8.validate(text);
        if (isText(type)) {
            UserType found = types.find(type).orElseThrow();
            return found.kind() == UserType.Kind.CITEXT || found.labels().contains(new String(text, UTF_8))
                    ? new Datum(type, text)
                    : fallback.parse(text, type);
        }
        SqlType element = scalarElement(type);
        if (element != null) {
            List<byte @Nullable []> items = arrayNulls ? ArrayText.split(text) : null;
            return items == null
                    ? fallback.parse(text, type)
                    : array(element, items, item -> parse(item, element).bytes());
        }
        Datum value = scalars.parse(text, type.isOpen() ? SqlType.TEXT : type);
        return value == null ? fallback.parse(text, type) : Modifiers.apply(value, type, Coercion.ASSIGNMENT);
    }

    @Override
    public Datum receive(byte[] binary, SqlType type) {
        if (isText(type)) {
            return parse(binary, type);
        }
        SqlType element = scalarElement(type);
        if (element != null && PgArrays.isList(binary, element)) {
            return array(
                    element,
                    items(new Datum(type, binary)),
                    item -> receive(item, element).bytes());
        }
        Datum value = Scalars.receive(binary, type.isOpen() ? SqlType.TEXT : type);
        return value == null ? fallback.receive(binary, type) : Modifiers.apply(value, type, Coercion.ASSIGNMENT);
    }

    @Override
    public byte[] print(Datum value) {
        if (types.is(value.type(), UserType.Kind.DOMAIN)) {
            return print(new Datum(types.base(value.type()), value.bytes()));
        }
        byte[] text = scalars.print(value);
        if (text != null) {
            return text;
        }
        SqlType type = value.type();
        if (type.is(JSON) || type.isOpen() || isText(type)) {
            return value.bytes();
        }
        if (type.is(JSONB)) {
            // The binary format is a version byte and the normalized text.
            return Arrays.copyOfRange(value.bytes(), 1, value.bytes().length);
        }
        SqlType element = scalarElement(type);
        return element != null && PgArrays.isList(value.bytes(), element)
                ? ArrayText.join(map(items(value), item -> print(new Datum(element, item))))
                : fallback.print(value);
    }

    @Override
    public void requireCast(SqlType source, SqlType target, Coercion coercion) {
        if (!Casts.exists(source, target, coercion)) {
            fallback.requireCast(source, target, coercion);
        }
    }

    @Override
    public Datum cast(Datum value, SqlType target, Coercion coercion) {
        SqlType source = value.type();
        if (source.is(target) && (target.modifier() < 0 || source.equals(target))) {
            return source.equals(target) ? value : new Datum(target, value.bytes());
        }
        if (source.isOpen()) {
            return cast(parse(value.bytes(), target.unmodified()), target, coercion);
        }
        if (types.is(source, UserType.Kind.DOMAIN)) {
            return cast(new Datum(types.base(source), value.bytes()), target, coercion);
        }
        if (types.is(target, UserType.Kind.CITEXT)
                && coercion != Coercion.IMPLICIT
                && (source.is(SqlType.TEXT) || source.is(SqlType.VARCHAR))) {
            return new Datum(target, value.bytes());
        }
        SqlType from = scalarElement(source);
        SqlType to = scalarElement(target);
        if (from != null && to != null && PgArrays.isList(value.bytes(), from) && Casts.exists(from, to, coercion)) {
            return array(
                    to,
                    items(value),
                    item -> cast(new Datum(from, item), to, coercion).bytes());
        }
        Datum converted = casts.convert(value, target, coercion);
        return converted == null
                ? fallback.cast(value, target, coercion)
                : Modifiers.apply(converted, target, coercion);
    }

    @Override
    public Datum lower(Datum text, Collation collation) {
        return foldsAsAscii(text, collation) ? flipCase(text, 'A') : fallback.lower(text, collation);
    }

    @Override
    public Optional<SortKeys> sortKeys(Collation collation) {
        return fallback.sortKeys(collation);
    }

    @Override
    public Collation defaultCollation() {
        return fallback.defaultCollation();
    }

    @Override
    public Datum upper(Datum text, Collation collation) {
        return foldsAsAscii(text, collation) ? flipCase(text, 'a') : fallback.upper(text, collation);
    }

    /** Whether both of its formats are the value's text. */
    private boolean isText(SqlType type) {
        return types.is(type, UserType.Kind.ENUM) || types.is(type, UserType.Kind.CITEXT);
    }

    private static boolean foldsAsAscii(Datum text, Collation collation) {
        String locale = collation.ctype();
        if (collation.provider() != 'i' && (locale.equals("C") || locale.equals("POSIX"))) {
            return true;
        }
        return Utf8.isAscii(text.bytes()) && !DOTTED_I.matcher(locale).matches();
    }

    private static Datum flipCase(Datum text, char firstLetter) {
        byte[] folded = Canonical.encode(text, Family.TEXT).clone();
        for (int i = 0; i < folded.length; i++) {
            if (folded[i] >= firstLetter && folded[i] < firstLetter + 26) {
                folded[i] ^= 0x20;
            }
        }
        return new Datum(SqlType.TEXT, folded);
    }

    private static @Nullable SqlType scalarElement(SqlType type) {
        return BuiltinTypes.elementOf(type)
                .filter(element -> Family.of(element) != Family.OPAQUE)
                .orElse(null);
    }

    private static List<byte @Nullable []> items(Datum array) {
        List<byte @Nullable []> items = new ArrayList<>();
        for (Datum element : PgArrays.elements(array)) {
            items.add(element == null ? null : element.bytes());
        }
        return items;
    }

    private static Datum array(SqlType element, List<byte @Nullable []> items, UnaryOperator<byte[]> change) {
        return PgArrays.of(element, map(items, change));
    }

    private static List<byte @Nullable []> map(List<byte @Nullable []> items, UnaryOperator<byte[]> change) {
        List<byte @Nullable []> changed = new ArrayList<>(items.size());
        for (byte[] item : items) {
            changed.add(item == null ? null : change.apply(item));
        }
        return changed;
    }
}
