package dev.blindfold.sql.largeobject;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Takes the large-object calls out of a statement's outputs, and the content out of each {@code lo_from_bytea}. Any
 * other call that handles content stays in the inner statement, where looking it up refuses it.
 */
public final class ObjectPlanner {
    public static final Name NEW_OBJECT = new Name("blindfold", "new_object");

    /** What a value is to the call or the output that it goes into. */
    private enum Use {
        /** It is stored in an object. */
        CONTENT,
        /** It is combined with what was read from one. */
        BESIDE_CONTENT,
        /** It names an object, which the database has to be told. */
        NUMBER,
        /** It is a descriptor, an offset or a length, which the database sees. */
        PLACE
    }

    private static final Set<String> READING = Set.of("lo_get", "loread");
    private static final Set<String> CHANGING = Set.of(
            "lo_put", "lowrite", "lo_from_bytea", "lo_truncate", "lo_truncate64", "lo_creat", "lo_create", "lo_unlink");

    private final Bound bound;
    private final Catalog catalog;
    private final Effects effects;
    private final int parameters;
    private final IdentityHashMap<Expr, Integer> extras = new IdentityHashMap<>();
    private final List<Target> extraTargets = new ArrayList<>();
    private final Set<Expr> skippable = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Set<Integer> secretParameters = new HashSet<>();
    private final List<Expr> contents = new ArrayList<>();
    private final List<ObjectPlan.Call> calls = new ArrayList<>();

    private ObjectPlanner(Bound bound, int declared, Catalog catalog) {
        this.bound = bound;
        this.catalog = catalog;
        effects = new Effects(catalog);
        parameters = Trees.inventory(bound.statement()).parameters().stream()
                .map(index -> index + 1)
                .reduce(declared, Math::max);
    }

    /** A quick test on the parser's tree, by name alone. */
    public static boolean mayHandleContent(ParsedStatement parsed) {
        Node statement = parsed.node();
        boolean[] found = {false};
        statement.walk(node -> found[0] |= node.is("FuncCall")
                && ObjectFunction.handlesContent(node.names("funcname").getLast()));
        return found[0];
    }

    public static ObjectPlan plan(Bound bound, int declared, Catalog catalog) {
        return new ObjectPlanner(bound, declared, catalog).plan();
    }

    private ObjectPlan plan() {
        List<Target> targets = new ArrayList<>(outputs(bound.statement()));
        // Then the other calls go too, since they must keep their order.
        boolean takesOutputs = targets.stream()
                .anyMatch(target -> Trees.contains(
                        target.value(),
                        it -> function(it)
                                .filter(ObjectFunction::handlesContent)
                                .isPresent()));
        SortedMap<Integer, Expr> taken = new TreeMap<>();
        for (int index = 0; takesOutputs && index < targets.size(); index++) {
            Expr value = targets.get(index).value();
            if (hasCall(value)) {
                divide(value, Use.BESIDE_CONTENT, false);
                taken.put(index, value);
                targets.set(index, targets.get(index).with(Expr.Literal.NULL));
            }
        }
        Statement inner = withoutContents(
                taken.isEmpty() ? bound.statement() : withOutputs(Lists.concat(targets, extraTargets), taken.keySet()));
        Set<Integer> sent = Trees.inventory(inner).parameters();
        if (!Collections.disjoint(sent, secretParameters)) {
            throw ObjectPlan.refusal("A parameter that meets the content is also needed by the database.");
        }
        List<Expr> typed = Lists.concat(
                Lists.map(contents, content -> Expr.Call.of("pg_catalog", "lowrite", Expr.Literal.NULL, content)),
                Lists.map(List.copyOf(taken.values()), value -> local(value, false)));
        taken.replaceAll((_, value) -> local(value, true));
        if (calls(READING) && calls(CHANGING)) {
            throw ObjectPlan.refusal("PostgreSQL would hide the statement's own changes from its reads.");
        }
        return new ObjectPlan(
                spelled(inner),
                parameters,
                sent,
                extraTargets.size(),
                contents,
                calls,
                taken,
                Query.of(Query.Select.of(Target.unnamed(typed), List.of(), null)));
    }

    private boolean calls(Set<String> names) {
        return Trees.inventory(bound.statement()).expressions().stream()
                .anyMatch(it -> it instanceof Expr.Call call && names.contains(call.function()));
    }

    /** Finds the largest parts that the database may compute. */
    private void divide(Expr expr, Use use, boolean conditional) {
        ObjectFunction function = function(expr).orElse(null);
        boolean secret = use == Use.CONTENT || use == Use.BESIDE_CONTENT;
        if (function != null) {
            if (conditional && !function.sqlName().equals("lo_get")) {
                throw ObjectPlan.refusal("Only lo_get can stand under a condition.");
            }
            if (conditional) {
                skippable.add(expr);
            }
            for (int index = 0; index < function.parameters().size(); index++) {
                SqlType type = function.parameters().get(index);
                divide(
                        ((Expr.Call) expr).arguments().get(index),
                        type.is(SqlType.BYTEA) ? Use.CONTENT : type.is(SqlType.OID) ? Use.NUMBER : Use.PLACE,
                        conditional);
            }
        } else if (isLocal(expr)) {
            if (secret) {
                secretParameters.addAll(Trees.inventory(expr).parameters());
            }
        } else if (!hasCall(expr) && !(secret && hasConstant(expr))) {
            fetch(expr, use);
        } else if (expr instanceof Expr.Subquery || effects.spansRows(expr) || effects.needsDatabase(expr)) {
            throw ObjectPlan.refusal(
                    "It would meet a subquery, an aggregate or a function that only the database has.");
        } else {
            Trees.children(expr).forEach(child -> divide(child, use, conditional || maySkipOperands(expr)));
        }
    }

    private void fetch(Expr expr, Use use) {
        for (Expr part : Trees.inventory(expr).expressions()) {
            Optional<Relation.Column> column = part instanceof Expr.Column it ? bound.column(it) : Optional.empty();
            // Such a column may stand for a constant, which would be sent, or for an encrypted column.
            boolean derived = part instanceof Expr.Star || (part instanceof Expr.Column && column.isEmpty());
            if (use == Use.CONTENT && (derived || (part instanceof Expr.Call call && effects.needsDatabase(call)))) {
                throw ObjectPlan.refusal("Content has to be made of constants and tables' columns.");
            }
            if (use == Use.PLACE
                    && (derived
                            ? bound.tables().values().stream().anyMatch(Relation::isEncrypted)
                            : column.map(Relation.Column::encrypted).isPresent())) {
                throw ObjectPlan.refusal("The database would see an encrypted value as an offset or a length.");
            }
            if (use == Use.BESIDE_CONTENT
                    && (part instanceof Expr.Collate
                            || column.map(Relation.Column::collation).isPresent())) {
                throw ObjectPlan.refusal("It would meet a column that has a collation of its own.");
            }
        }
        extras.put(expr, parameters + extraTargets.size());
        extraTargets.add(new Target(expr, Facet.HIDDEN_PREFIX + extraTargets.size()));
    }

    /** The expression over numbered values. If the calls are not taken out, it is only good for its type. */
    private Expr local(Expr whole, boolean takingCalls) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                Integer extra = extras.get(expr);
                if (extra != null) {
                    return new Expr.Param(extra, Position.NONE);
                }
                Expr mapped = super.expr(expr);
                Optional<ObjectFunction> function = takingCalls ? function(expr) : Optional.empty();
                if (function.isEmpty()) {
                    return mapped;
                }
                calls.add(new ObjectPlan.Call(
                        function.get(), ((Expr.Call) mapped).arguments(), skippable.contains(expr)));
                return new Expr.Param(parameters + extraTargets.size() + calls.size() - 1, Position.NONE);
            }
        }.expr(whole);
    }

    /** The database makes each object empty and notes it. The proxy fills it afterwards, so that no two are alike. */
    private Statement withoutContents(Statement statement) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                if (function(expr).orElse(null) != ObjectFunction.FROM_BYTEA) {
                    return super.expr(expr);
                }
                List<Expr> arguments = ((Expr.Call) expr).arguments();
                if (!isLocal(arguments.getLast()) || effects.isVolatile(Trees.inventory(arguments.getLast()))) {
                    throw ObjectPlan.refusal("Outside the select list, the content has to be a constant.");
                }
                secretParameters.addAll(Trees.inventory(arguments.getLast()).parameters());
                contents.add(arguments.getLast());
                Expr number = Expr.Literal.number(contents.size());
                return Expr.Call.of("blindfold", NEW_OBJECT.name(), expr(arguments.getFirst()), number);
            }
        }.statement(statement);
    }

    /** Binding gave each upsert's proposed row an alias of its own, which SQL has no way to declare. */
    private static Statement spelled(Statement statement) {
        Set<String> proposed = new HashSet<>();
        for (Write write : Trees.inventory(statement).writes()) {
            if (write instanceof Write.Insert insert && insert.onConflict() != null) {
                proposed.add(insert.onConflict().excluded());
            }
        }
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return switch (expr) {
                    case Expr.Column it
                    when proposed.contains(it.alias()) -> Expr.Column.of(Write.OnConflict.EXCLUDED, it.name());
                    case Expr.Star it
                    when !Collections.disjoint(it.qualifier(), proposed) ->
                        new Expr.Star(List.of(Write.OnConflict.EXCLUDED), it.at());
                    default -> super.expr(expr);
                };
            }
        }.statement(statement);
    }

    private static List<Target> outputs(Statement statement) {
        return switch (statement) {
            case Query query -> query.body() instanceof Query.Select select ? select.targets() : List.of();
            case Write write -> write.returning();
        };
    }

    private Statement withOutputs(List<Target> targets, Set<Integer> taken) {
        if (bound.statement() instanceof Write write) {
            return write.withReturning(write.with(), targets);
        }
        Query query = (Query) bound.statement();
        Query.Select select = (Query.Select) query.body();
        List<Expr> keys = Lists.concat(select.groupBy(), Lists.map(query.order(), SortKey::value));
        if (select.distinctOn() != null) {
            keys.addAll(
                    select.distinctOn().isEmpty()
                            ? Lists.map(List.copyOf(taken), Expr.Ordinal::new)
                            : select.distinctOn());
        }
        if (keys.stream()
                .anyMatch(key ->
                        Trees.contains(key, it -> it instanceof Expr.Ordinal(int index) && taken.contains(index)))) {
            throw ObjectPlan.refusal("The database would have to sort or group by it.");
        }
        return query.withBody(select.withTargets(targets));
    }

    private Optional<ObjectFunction> function(Expr expr) {
        return expr instanceof Expr.Call call && call.isSimple()
                ? ObjectFunction.named(call.function(), call.arguments().size())
                        .filter(_ -> catalog.routine(Name.of(call.name()))
                                .filter(Routine::builtin)
                                .isPresent())
                : Optional.empty();
    }

    private boolean hasCall(Expr expr) {
        return Trees.contains(expr, it -> function(it).isPresent());
    }

    private boolean isLocal(Expr expr) {
        return effects.isConstant(expr) && !Trees.contains(expr, effects::needsDatabase);
    }

    private static boolean hasConstant(Expr expr) {
        return Trees.inventory(expr).expressions().stream()
                .anyMatch(it -> it instanceof Expr.Literal || it instanceof Expr.Param);
    }

    private static boolean maySkipOperands(Expr expr) {
        return expr instanceof Expr.Form form
                && (form.syntax().shape() == Syntax.Shape.CASE
                        || Set.of(Syntax.COALESCE, Syntax.AND, Syntax.OR).contains(form.syntax()));
    }
}
