package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Evaluates a plan's constants for one set of parameters. */
final class Sources {
    private final Context context;
    private final List<Parameter> arguments;
    private final Map<Source.Text, Datum> literals;
    private final Function<Source.Computed, @Nullable Datum> queries;
    private final Function<Source.Reach, Datum> probes;

    /** All the slots of one run must have the same. */
    private final IdentityHashMap<Source.Reach, Datum> reaches = new IdentityHashMap<>();

    Sources(
            Context context,
            List<Parameter> arguments,
            Map<Source.Text, Datum> literals,
            Function<Source.Computed, @Nullable Datum> queries,
            Function<Source.Reach, Datum> probes) {
        this.context = context;
        this.arguments = arguments;
        this.literals = literals;
        this.queries = queries;
        this.probes = probes;
    }

    @Nullable
    Datum evaluate(Source source) {
        return switch (source) {
            case Source.Null _ -> null;
            case Source.Text it ->
                literals.containsKey(it)
                        ? literals.get(it)
                        : context.values().parse(it.text().getBytes(UTF_8), it.type());
            case Source.Argument it -> argument(arguments.get(it.index()));
            case Source.Cast it -> cast(it);
            case Source.Unchanged it -> Lists.ifPresent(evaluate(it.value()), value -> unchanged(value, it.column()));
            case Source.Finite it -> Lists.ifPresent(evaluate(it.value()), value -> finite(value, it.column()));
            case Source.Fold it ->
                Lists.ifPresent(
                        evaluate(it.value()),
                        text -> it.upper()
                                ? context.values().upper(text, context.catalog().defaultCollation())
                                : context.values().lower(text, context.catalog().defaultCollation()));
            case Source.NullTest it -> Datums.ofBoolean(isNull(it.value()) != it.negated());
            case Source.Computed it -> queries.apply(it);
            case Source.Reach it -> reaches.computeIfAbsent(it, probes);
        };
    }

    private @Nullable Datum cast(Source.Cast cast) {
        Datum value = evaluate(cast.value());
        if (value != null) {
            return context.values().cast(value, cast.type(), cast.coercion());
        }
        UserTypes types = context.catalog().userTypes();
        if (types.is(cast.type(), UserType.Kind.DOMAIN)) {
            // A domain may reject NULL.
            context.finisher().query(context.settings(), Request.of("SELECT NULL::" + types.spelling(cast.type())));
        }
        if (cast.value() instanceof Source.Argument it) {
            SqlType declared = arguments.get(it.index()).type();
            if (!declared.isOpen() && types.isPortable(declared) && types.isPortable(cast.type())) {
                context.values().requireCast(declared, cast.type(), cast.coercion());
            }
        }
        return null;
    }

    /** A parameter that is only tested may have no type to be read as. */
    private boolean isNull(Source source) {
        return source instanceof Source.Argument it
                ? arguments.get(it.index()).bytes() == null
                : evaluate(source) == null;
    }

    private @Nullable Datum argument(Parameter parameter) {
        Values values = context.values();
        return Lists.ifPresent(
                parameter.bytes(),
                bytes -> parameter.binary()
                        ? values.receive(bytes, parameter.type())
                        : values.parse(bytes, parameter.type()));
    }

    private Datum unchanged(Datum value, EncryptedColumn column) {
        Family family = column.key().family();
        try {
            Datum stored = context.values().cast(value, column.type(), Values.Coercion.ASSIGNMENT);
            if (family == Family.OPAQUE
                    ? Arrays.equals(stored.bytes(), value.bytes())
                    : Arrays.equals(Canonical.encode(stored, family), Canonical.encode(value, family))) {
                return stored;
            }
        } catch (SqlException e) {
            if (!e.state().startsWith("22")) {
                throw e;
            }
        }
        throw SqlException.refusal(
                "a listed value does not fit encrypted column " + column.name() + " exactly",
                "Cast it to the column's type where it is listed.");
    }

    private Datum finite(Datum value, EncryptedColumn column) {
        if (Numerics.toDecimal(value).isEmpty() && !Arrays.equals(value.bytes(), Numerics.NAN.bytes())) {
            throw SqlException.refusal(
                    "sum() of encrypted column " + column.name()
                            + " with an infinite constant cannot run in the database",
                    "Apply the constant to the sum.");
        }
        return value;
    }
}
