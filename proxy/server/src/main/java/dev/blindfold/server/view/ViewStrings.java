package dev.blindfold.server.view;

import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The strings in a view that name objects. PostgreSQL looks such a name up once and then follows the object. */
final class ViewStrings extends TreeMapper {
    /** The types that the overloads of a function have for one of so many arguments. */
    private static final String ARGUMENT = """
            SELECT DISTINCT CASE WHEN t.oid < 16384 THEN typname ELSE '' END
            FROM pg_proc JOIN pg_type t ON t.oid = proargtypes[$2::integer]
            WHERE proname = $1 AND $3::integer BETWEEN pronargs - pronargdefaults AND pronargs""";

    private static final String OBJECTS = """
            SELECT o.oid, format('%I.%I', nspname, o.name) FROM (
                SELECT 'regconfig', oid, cfgnamespace, cfgname FROM pg_ts_config
                UNION ALL SELECT 'regdictionary', oid, dictnamespace, dictname FROM pg_ts_dict) o (type, oid, namespace, name)
            JOIN pg_namespace n ON n.oid = namespace WHERE o.type = $1""";

    private static final Set<String> TEXT_SEARCH = Set.of("regconfig", "regdictionary");
    private static final Pattern NAMING =
            Pattern.compile("reg(class|type|proc|procedure|oper|operator|namespace|collation|role|config|dictionary)");

    private final SchemaWork work;

    private ViewStrings(SchemaWork work) {
        this.work = work;
    }

    /** Gives text search objects their schemas, and refuses the others. To be called under the author's search path. */
    static StoredQuery qualified(SchemaWork work, StoredQuery stored) {
        return stored.with(new ViewStrings(work).query(stored.query()));
    }

    /** A name in a definition that means nothing any more. */
    static Optional<String> lostIn(SchemaWork work, Query query) {
        for (Expr expr : Trees.inventory(query).expressions()) {
            if (expr instanceof Expr.Cast cast
                    && TEXT_SEARCH.contains(cast.type().names().getLast())
                    && cast.value() instanceof Expr.Literal name
                    && name.text().contains(".")
                    && !objects(work, cast.type().names().getLast()).containsValue(name.text())) {
                return Optional.of(name.text());
            }
        }
        return Optional.empty();
    }

    @Override
    public Expr expr(Expr expr) {
        Expr mapped = super.expr(expr);
        return switch (mapped) {
            case Expr.Cast it
            when isString(it.value())
                    && NAMING.matcher(it.type().names().getLast()).matches() ->
                named(
                        (Expr.Literal) it.value(),
                        it.type().names().getLast(),
                        it.type().array());
            case Expr.Call it ->
                it.withArguments(IntStream.range(0, it.arguments().size())
                        .mapToObj(index -> argument(it, index))
                        .toList());
            default -> mapped;
        };
    }

    private Expr argument(Expr.Call call, int index) {
        Expr argument = call.arguments().get(index);
        if (!isString(argument)) {
            return argument;
        }
        List<String> types = NAMING.matcher(call.function()).matches()
                ? List.of(call.function())
                : work.texts(ARGUMENT, call.function(), index, call.arguments().size());
        // An overload for text wins, except where ts_headline's other arguments say otherwise.
        boolean headline = call.function().equals("ts_headline")
                && ((Expr.Literal) argument).text().matches("[\\w.]+");
        return types.stream()
                .filter(type -> NAMING.matcher(type).matches() && (headline || !types.contains("text")))
                .findFirst()
                .map(type -> named((Expr.Literal) argument, type, false))
                .orElse(argument);
    }

    private Expr named(Expr.Literal name, String type, boolean array) {
        if (!TEXT_SEARCH.contains(type) || array) {
            throw SqlException.refusal(
                    "a view over encrypted columns cannot name an object by a string, as it does for " + type,
                    "Cast the string to text first. The name is then looked up each time that the view is read.");
        }
        int oid = work.context()
                .database()
                .query("SELECT $1::pg_catalog." + type + "::pg_catalog.oid", name.text())
                .getFirst()
                .integer(0);
        return new Expr.Cast(
                Expr.Literal.string(objects(work, type).getOrDefault(oid, name.text())), TypeName.builtin(type));
    }

    private static Map<Integer, String> objects(SchemaWork work, String type) {
        return work.query(OBJECTS, type).stream().collect(Collectors.toMap(row -> row.integer(0), row -> row.text(1)));
    }

    private static boolean isString(Expr expr) {
        return expr instanceof Expr.Literal it && it.kind() == Expr.Literal.Kind.STRING;
    }
}
