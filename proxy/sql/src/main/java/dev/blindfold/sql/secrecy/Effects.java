package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.bind.PartAssignments;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.catalog.Signature;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.IdentityHashMap;
import java.util.List;

/** What an expression depends on and does, which decides where and how often it may be evaluated. */
public final class Effects {
    public static final String HAS_WORDS = "blindfold.has_words";
    public static final String PRODUCT = "blindfold.product";

    /** The schema of calls that only the planner makes. */
    public static final String INTERNAL = Facet.HIDDEN_PREFIX;

    /** The total of an encrypted column, which the proxy makes from an array of each group's cells. */
    public static final String ADD_CELLS = "add_cells";

    private static final Routine PURE = standIn(true, false, 'i');
    private static final Routine AGGREGATE = standIn(true, true, 'i');

    /** What is no routine is a cast written as a call. */
    private static final Routine CAST = standIn(false, false, 's');

    private final Catalog catalog;
    private final IdentityHashMap<Expr, Boolean> constant = new IdentityHashMap<>();

    public Effects(Catalog catalog) {
        this.catalog = catalog;
    }

    public Catalog catalog() {
        return catalog;
    }

    /** Whether it is the same for every row, or would be but for volatile functions. */
    public boolean isConstant(Expr expr) {
        Boolean known = constant.get(expr);
        if (known == null) {
            known = switch (expr) {
                case Expr.Column _, Expr.Star _, Expr.Ordinal _, Expr.Subquery _ -> false;
                case Expr.Phrase it when it.isTable() || it.equals(Expr.Phrase.MERGE_ACTION) -> false;
                case Expr.Keyword it -> !it.equals(Expr.Keyword.DEFAULT);
                case Expr.Form it when it.syntax().isGroupingSet() || it.syntax() == Syntax.GROUPING -> false;
                case Expr.Call it
                when it.over() != null || routine(it).aggregate() || routine(it).returnsSet() -> false;
                default -> allConstant(Trees.children(expr));
            };
            constant.put(expr, known);
        }
        return known;
    }

    public boolean isAggregate(Expr expr) {
        return expr instanceof Expr.Call call
                ? call.over() == null && routine(call).aggregate()
                : expr instanceof Expr.Form form && form.syntax() == Syntax.GROUPING;
    }

    /** Whether this node makes its result from other rows than the current one, or makes several. */
    public boolean spansRows(Expr expr) {
        return isAggregate(expr)
                || (expr instanceof Expr.Phrase phrase && phrase.isTable())
                || (expr instanceof Expr.Call call
                        && (call.over() != null || routine(call).returnsSet()));
    }

    public boolean isGrouped(Query.Select select, List<SortKey> order) {
        List<Expr> computed = Lists.concat(Target.values(select.targets()), Lists.map(order, SortKey::value));
        return !select.groupBy().isEmpty()
                || select.having() != null
                || computed.stream().anyMatch(expr -> Trees.contains(expr, this::isAggregate));
    }

    public boolean isVolatile(Trees.Inventory inventory) {
        return inventory.expressions().stream()
                .anyMatch(it -> it instanceof Expr.Call call && routine(call).volatility() == 'v');
    }

    /** Whether this node, apart from its operands, has a meaning only in the client's database. */
    public boolean needsDatabase(Expr expr) {
        return switch (expr) {
            case Expr.Keyword _ -> true;
            case Expr.Call call ->
                call.name().getFirst().equals(INTERNAL)
                        || !isTrusted(call)
                        || isSeeded(call)
                        || new TextSearch(catalog).mayUseUsers(call);
            case Expr.Cast cast when TextSearch.isConfiguration(cast) -> new TextSearch(catalog).mayUseUsers(cast);
            case Expr.Cast cast -> needsDatabase(cast.type());
            case Expr.Phrase phrase ->
                phrase.equals(Expr.Phrase.MERGE_ACTION)
                        || phrase.types().stream().anyMatch(this::needsDatabase);
            case Expr.Operator operator ->
                needsDatabase(operator.name()) || new TextSearch(catalog).mayUseUsers(operator);
            case Expr.Quantified it -> needsDatabase(it.operator());
            case Expr.Subquery it -> it.left() != null && needsDatabase(it.operator());
            default -> false;
        };
    }

    public boolean needsDatabase(TypeName name) {
        return BuiltinTypes.isBuiltin(type(name))
                ? name.names().getLast().startsWith("reg")
                : !catalog.isPortable(type(name));
    }

    private boolean needsDatabase(List<String> operator) {
        return Expr.Operator.symbolOf(operator).isEmpty() && !catalog.isPortable(Name.of(operator));
    }

    /** Whether it gives a regclass or the like. */
    public static boolean findsObject(Expr expr) {
        return expr instanceof Expr.Cast cast
                ? cast.type().names().getLast().matches("reg(class|type|proc|procedure|namespace|role)")
                : expr instanceof Expr.Call call && call.function().startsWith("to_reg");
    }

    private boolean isTrusted(Expr.Call call) {
        Routine routine = routine(call);
        if (routine.builtin()) {
            return TrustedFunctions.include(call.function(), routine);
        }
        // A user's volatile function may call random().
        return (routine.volatility() != 'v' || !catalog.additions().seeded())
                && routine.overloads().stream()
                        .allMatch(it -> catalog.isPortable(
                                new Name(it.signature().schema(), call.name().getLast())));
    }

    /** Whether the node takes the next of a sequence of values, so that the order of its calls shows. */
    public boolean drawsInSequence(Expr expr) {
        return expr instanceof Expr.Call call && (call.function().equals("nextval") || isSeeded(call));
    }

    private boolean isSeeded(Expr.Call call) {
        return TrustedFunctions.SEEDED.contains(call.function())
                && catalog.additions().seeded();
    }

    /** A column that makes settings secret. */
    EncryptedColumn heldFor() {
        return catalog.heldFor();
    }

    public SqlType type(TypeName name) {
        return catalog.type(Printer.print(name))
                .orElseThrow(() -> new SqlException(
                        SqlState.UNDEFINED_OBJECT, "type \"" + String.join(".", name.names()) + "\" does not exist"));
    }

    private boolean allConstant(List<Expr> exprs) {
        for (Expr expr : exprs) {
            if (!isConstant(expr)) {
                return false;
            }
        }
        return true;
    }

    private Routine routine(Expr.Call call) {
        if (call.function().equals(PRODUCT) || call.name().equals(List.of(INTERNAL, ADD_CELLS))) {
            return AGGREGATE;
        }
        if (call.function().equals(HAS_WORDS)
                || PartAssignments.isCall(call)
                || call.name().getFirst().equals(INTERNAL)) {
            return PURE;
        }
        return catalog.routine(Name.of(call.name()))
                .map(it -> it.meantBy(call.inputs().size()))
                .orElse(CAST);
    }

    private static Routine standIn(boolean builtin, boolean aggregate, char volatility) {
        Signature signature = Signature.of(builtin, INTERNAL, 0, List.of());
        return new Routine(
                List.of(new Overload(signature, aggregate, volatility, false, List.of(), false, null)), null);
    }
}
