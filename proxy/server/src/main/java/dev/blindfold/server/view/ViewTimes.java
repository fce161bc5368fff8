package dev.blindfold.server.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Spells a view's dates and times so that they read the same under any settings, since PostgreSQL reads them once, when
 * the view is made. The database says which strings those are, by typing parameters that stand in their places.
 */
final class ViewTimes extends TreeMapper {
    private static final Pattern MAY_BE_TIME =
            Pattern.compile("(?i)\\d\\D+\\d|\\d{4}|\\d\\s*[ap]m|\\b(now|today|tomorrow|yesterday)\\b");

    /** These give a parameter no type, and read a string as text. */
    private static final Pattern TAKES_ANY =
            Pattern.compile("concat(_ws)?|format|jsonb?_(build_\\w+|object_agg\\w*)|count|num_(non)?nulls|pg_typeof");

    /** The type, or a domain's base type, if settings bear on how it is read. */
    private static final String TIME_TYPE = """
            WITH RECURSIVE base (oid) AS (
                SELECT $1::oid UNION SELECT typbasetype FROM base JOIN pg_type USING (oid) WHERE typtype = 'd')
            SELECT oid FROM base JOIN pg_type USING (oid)
            WHERE oid < 16384 AND typname ~ '^_?(date|interval|time(stamp)?(tz)?|(date|ts|tstz)(multi)?range)$'""";

    private record Site(Object context, Expr.Literal literal) {}

    private final Map<Site, Expr> parameters = new HashMap<>();
    private final List<Expr.Literal> literals = new ArrayList<>();
    private @Nullable Expr parent;

    private ViewTimes() {}

    static StoredQuery fixed(SchemaWork work, StoredQuery stored) {
        ViewTimes found = new ViewTimes();
        StoredQuery open = stored.with(found.query(stored.query()));
        if (found.literals.isEmpty()) {
            return stored;
        }
        List<SqlType> types = typesOfParameters(work, open);
        return stored.with(
                new TreeMapper() {
                    @Override
                    public Expr expr(Expr expr) {
                        return expr instanceof Expr.Param it
                                ? respelt(work, found.literals.get(it.index()), types.get(it.index()))
                                : super.expr(expr);
                    }
                }.query(open.query()));
    }

    @Override
    public Expr expr(Expr expr) {
        if (expr instanceof Expr.Literal literal) {
            return literal.kind() == Expr.Literal.Kind.STRING
                            && !isLeftAlone()
                            && MAY_BE_TIME.matcher(literal.text()).find()
                    ? parameter(literal)
                    : literal;
        }
        Expr outer = parent;
        parent = expr;
        Expr mapped = super.expr(expr);
        parent = outer;
        return mapped;
    }

    @Override
    public Query query(Query query) {
        Expr outer = parent;
        parent = null;
        Query mapped = super.query(query);
        parent = outer;
        return mapped;
    }

    /** An interval's fields change how its string is read, and a parameter's type would not show them. */
    private boolean isLeftAlone() {
        return switch (parent) {
            case Expr.Call it -> TAKES_ANY.matcher(it.function()).matches();
            case Expr.Form it -> it.syntax().isNullTest();
            case Expr.Cast it ->
                it.type().names().getLast().equals("interval")
                        && !it.type().modifiers().isEmpty();
            case null, default -> false;
        };
    }

    /** Equal expressions share their parameters, so that they stay equal, as GROUP BY needs. */
    private Expr parameter(Expr.Literal literal) {
        return parameters.computeIfAbsent(new Site(parent == null ? literals.size() : parent, literal), _ -> {
            literals.add(literal);
            return new Expr.Param(literals.size() - 1, Position.NONE);
        });
    }

    private static List<SqlType> typesOfParameters(SchemaWork work, StoredQuery open) {
        String outline = open.outline(work);
        try {
            return work.context().database().describe(outline, List.of()).parameters();
        } catch (SqlException e) {
            throw e.state().startsWith("42")
                    ? SqlException.refusal(
                            "a view over encrypted columns has a string that may be a date, and whose type cannot be told",
                            "Cast the string to its type.")
                    : e;
        }
    }

    private static Expr respelt(SchemaWork work, Expr.Literal literal, SqlType type) {
        List<Row> base = work.query(TIME_TYPE, SchemaWork.oid(type.oid()));
        if (base.isEmpty()) {
            return literal;
        }
        Datum value = work.context()
                .values()
                .parse(
                        literal.text().getBytes(UTF_8),
                        SqlType.of(base.getFirst().integer(0)));
        Map<String, String> neutral = new HashMap<>(work.context().settings().values());
        neutral.putAll(Map.of("TimeZone", "UTC", "DateStyle", "ISO, MDY", "IntervalStyle", "postgres"));
        return Expr.Literal.string(new String(
                work.context().finisher().values(new Settings(neutral)).print(value), UTF_8));
    }
}
