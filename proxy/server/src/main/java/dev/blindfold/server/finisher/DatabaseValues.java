package dev.blindfold.server.finisher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.definition.DefinitionSource;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Casts;
import dev.blindfold.values.ClockWords;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SortKeys;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import dev.blindfold.values.Values;
import dev.blindfold.values.Values.Coercion;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Asks the private database about one value at a time, which is exact and costs a few round trips. */
final class DatabaseValues implements Values {
    private static final int INTERVAL = 1186;

    /** For these alone an explicit cast cuts what an assignment rejects. The values name their length functions. */
    private static final Map<Integer, String> LENGTH_CHECKS =
            Map.of(1042, "bpchar", 1043, "varchar", 1560, "bit", 1562, "varbit");

    /** The weakest context that allows a cast: a listed one, or else the one for going by way of text. */
    private static final String CAST_CONTEXT = """
            SELECT coalesce(
              (SELECT castcontext::text FROM pg_cast WHERE castsource = s.oid AND casttarget = t.oid),
              CASE WHEN t.typcategory = 'S' THEN 'a' WHEN s.typcategory = 'S' THEN 'e' END)
            FROM pg_type s, pg_type t WHERE s.oid = $1::regtype AND t.oid = $2::regtype""";

    /** The column that names an ICU or builtin locale differs between versions. */
    private static final String FIND_COLLATION = """
            SELECT quote_ident(collname) FROM pg_collation c, to_jsonb(c) j
            WHERE collprovider::text = $1 AND collencoding IN (-1, pg_char_to_encoding('UTF8'))
              AND CASE collprovider WHEN 'c' THEN lower(replace(collctype, '-', '')) = lower(replace($2, '-', ''))
                  ELSE coalesce(j ->> 'colllocale', j ->> 'colliculocale', collcollate) = $2 END
            LIMIT 1""";

    private final Finisher finisher;
    private final Settings settings;
    private final Collation defaultCollation;
    private final DefinitionSource types;
    private final Map<List<Integer>, Optional<Coercion>> casts = new ConcurrentHashMap<>();
    private final Map<Collation, String> collations = new ConcurrentHashMap<>();

    DatabaseValues(Finisher finisher, Settings settings, Collation defaultCollation, DefinitionSource types) {
        this.types = types;
        this.finisher = finisher;
        this.settings = settings;
        this.defaultCollation = defaultCollation;
    }

    @Override
    public Datum parse(byte[] text, SqlType type) {
        refuseClockWords(text, type);
        if (types.is(type, UserType.Kind.ENUM)) {
            // The label may just have been added.
            types.expire();
        }
        if (type.oid() == INTERVAL) {
            // Its fields decide what a bare number means, so they cannot be applied afterwards.
            Request request = Request.of(
                    "SELECT interval_in($1, 0, $2)", new Parameter(SqlType.UNSPECIFIED, false, text), type.modifier());
            return new Datum(type, ask(request.binary()));
        }
        return convert(new Parameter(type, false, text), type, Coercion.ASSIGNMENT);
    }

    @Override
    public Datum receive(byte[] binary, SqlType type) {
        return convert(new Parameter(type, true, binary), type, Coercion.ASSIGNMENT);
    }

    @Override
    public byte[] print(Datum value) {
        requirePortable(value.type());
        return ask(Request.of("SELECT $1", value));
    }

    @Override
    public void requireCast(SqlType source, SqlType target, Coercion coercion) {
        requirePortable(source);
        requirePortable(target);
        if (leastCoercion(types.base(source), types.base(target))
                .filter(least -> least.compareTo(coercion) <= 0)
                .isEmpty()) {
            throw Casts.missing(source, target, coercion);
        }
    }

    @Override
    public Datum cast(Datum value, SqlType target, Coercion coercion) {
        requireCast(value.type(), target, coercion);
        if (types.isCollatable(value.type())) {
            refuseClockWords(value.bytes(), target);
        }
        return convert(Parameter.of(value), target, coercion);
    }

    @Override
    public Datum lower(Datum text, Collation collation) {
        return fold("lower", text, collation);
    }

    @Override
    public Optional<SortKeys> sortKeys(Collation collation) {
        return finisher.sortKeys(collation);
    }

    @Override
    public Datum upper(Datum text, Collation collation) {
        return fold("upper", text, collation);
    }

    @Override
    public Collation defaultCollation() {
        return defaultCollation;
    }

    private Datum convert(Parameter value, SqlType target, Coercion coercion) {
        requirePortable(target);
        String sql = "SELECT $1::" + types.spelling(target);
        Optional<SqlType> element = BuiltinTypes.elementOf(target);
        String check = LENGTH_CHECKS.get(element.orElse(target).oid());
        if (check != null && target.modifier() >= 0 && coercion != Coercion.EXPLICIT) {
            String whole = "$1::" + BuiltinTypes.spelling(target.unmodified());
            sql = element.isEmpty()
                    ? "SELECT pg_catalog.%s(%s, %d, false)".formatted(check, whole, target.modifier())
                    : "%s, (SELECT count(pg_catalog.%s(e, %d, false)) FROM unnest(%s) e)"
                            .formatted(sql, check, target.modifier(), whole);
        }
        boolean inDomains = check == null
                && !value.type().is(target)
                && types.elementOf(types.base(target))
                        .filter(it -> LENGTH_CHECKS.containsKey(types.base(it).oid()))
                        .isPresent();
        if (inDomains && coercion != Coercion.EXPLICIT) {
            // A cast would cut each element to its domain's length, where reading the text checks it.
            sql = "SELECT $1::text[]::text::" + types.spelling(target);
        }
        return new Datum(target, ask(Request.of(sql, value).binary()));
    }

    private Optional<Coercion> leastCoercion(SqlType source, SqlType target) {
        Optional<SqlType> from = types.elementOf(source);
        Optional<SqlType> to = types.elementOf(target);
        if (from.isPresent() && to.isPresent()) {
            return leastCoercion(types.base(from.get()), types.base(to.get()));
        }
        if (source.is(target)) {
            return Optional.of(Coercion.IMPLICIT);
        }
        return BuiltinTypes.isBuiltin(source) && BuiltinTypes.isBuiltin(target)
                ? casts.computeIfAbsent(List.of(source.oid(), target.oid()), _ -> listedCoercion(source, target))
                : listedCoercion(source, target);
    }

    private Optional<Coercion> listedCoercion(SqlType source, SqlType target) {
        return firstText(Request.of(
                        CAST_CONTEXT, types.spelling(source.unmodified()), types.spelling(target.unmodified())))
                .map(context -> switch (context) {
                    case "i" -> Coercion.IMPLICIT;
                    case "a" -> Coercion.ASSIGNMENT;
                    default -> Coercion.EXPLICIT;
                });
    }

    private Datum fold(String function, Datum text, Collation collation) {
        String name = collation.equals(defaultCollation)
                ? "\"default\""
                : collations.computeIfAbsent(collation, this::nameOf);
        return new Datum(SqlType.TEXT, ask(Request.of("SELECT " + function + "($1::text COLLATE " + name + ")", text)));
    }

    private String nameOf(Collation collation) {
        return firstText(Request.of(FIND_COLLATION, collation.provider(), collation.ctype()))
                .orElseThrow(() -> SqlException.refusal(
                        "the proxy cannot change the case of text in locale \"" + collation.collate() + "\"",
                        "Install the locale on the proxy's machine, and restart the proxy."));
    }

    private Optional<String> firstText(Request request) {
        return finisher.query(settings, request).stream().findFirst().map(row -> row.optionalText(0));
    }

    private byte[] ask(Request request) {
        try {
            byte[] answer = finisher.query(settings, request).getFirst().raw(0);
            if (answer == null) {
                // As infinity does when it is cast to time.
                throw SqlException.refusal("this cast of an encrypted value gives NULL", "Write NULL in its place.");
            }
            return answer;
        } catch (SqlException e) {
            // The position and the context are those of the question, which the client never wrote.
            throw e.with(SqlException.POSITION, null).with('W', null);
        }
    }

    private void requirePortable(SqlType type) {
        if (!types.isPortable(type)) {
            throw SqlException.refusal(
                    "a value of type " + BuiltinTypes.displayName(type) + " cannot be read outside its database",
                    "Cast the value to a built-in type, such as text.");
        }
    }

    /** They mean the start of the client's transaction, which the private database does not know. */
    private void refuseClockWords(byte[] text, SqlType type) {
        requirePortable(type);
        if (ClockWords.matterTo(types.base(type)) && ClockWords.areIn(new String(text, UTF_8))) {
            throw SqlException.refusal(
                    "'now', 'today', 'tomorrow' and 'yesterday' cannot be used as encrypted values",
                    "Write now() or current_date, without quotes.");
        }
    }
}
