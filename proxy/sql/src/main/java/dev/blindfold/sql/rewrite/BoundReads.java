package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.BoundRow;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.scheme.BoundTests;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads of columns with the label {@code bound}, each of which takes a proof of its {@link BoundRow row} along. */
final class BoundReads {
    /** Their constants mean the same to the proxy and to the database, whatever the settings and the time. */
    private static final Set<Family> RECHECKED =
            EnumSet.of(Family.INTEGER, Family.NUMERIC, Family.TEXT, Family.UUID, Family.BYTEA, Family.BOOLEAN);

    private final Analysis analysis;
    private final Deque<Query.Select> selects = new ArrayDeque<>();

    private boolean trustsTests;

    BoundReads(Analysis analysis, boolean trustsTests) {
        this.analysis = analysis;
        this.trustsTests = trustsTests;
    }

    /** Throws an obstacle for a comparison with a constant that the trusted side would not repeat; see {@link BoundTests}. */
    void requireRecheck(Operand value) {
        if (trustsTests) {
            return;
        }
        if (value instanceof Operand.Folded it && it.column().isBound()) {
            throw unchecked(it.column(), "a comparison");
        }
        requireNone(value, "a comparison");
    }

    /** For a test that is repeated on the trusted side, or that only names an index. */
    <T> T trusting(Supplier<T> work) {
        boolean before = trustsTests;
        trustsTests = true;
        try {
            return work.get();
        } finally {
            trustsTests = before;
        }
    }

    void trustAlways() {
        trustsTests = true;
    }

    /** Throws an obstacle for an operation whose result would have no proof. Finishing then verifies each row first. */
    static void requireNone(Operand value, String operation) {
        if (value instanceof Operand.Encrypted it && it.row() != null) {
            throw unchecked(it.column(), operation);
        }
    }

    private static Obstacle unchecked(EncryptedColumn column, String operation) {
        return Obstacle.of(column, operation + " without a check of each row's binding", null);
    }

    <T> T inside(Query.Select select, Supplier<T> work) {
        selects.push(select);
        try {
            return work.get();
        } finally {
            selects.pop();
        }
    }

    /** A write's conditions hold for what it returns too, as far as they are on columns that it leaves alone. */
    <T> T returning(Write write, Supplier<T> work) {
        if (write.returning().isEmpty()) {
            return work.get();
        }
        List<Expr> kept = switch (write) {
            case Write.Delete it -> Expr.Form.parts(Syntax.AND, it.where());
            case Write.Update it ->
                Expr.Form.parts(Syntax.AND, it.where()).stream()
                        .filter(condition -> staysTrue(condition, it))
                        .toList();
            case Write.Insert _, Write.Merge _ -> List.of();
        };
        return inside(Query.Select.of(List.of(), List.of(write.table()), Expr.Form.join(Syntax.AND, kept)), work);
    }

    /** A trigger in the database may change any column but those that identify a row. */
    private boolean staysTrue(Expr condition, Write.Update update) {
        Relation table = analysis.bound().table(update.table());
        return !Trees.contains(
                condition,
                part -> part instanceof Expr.Column it
                        && (table.identifiedBy(it.name()).isEmpty()
                                || update.assignments().stream()
                                        .anyMatch(set -> set.column().equals(it.name()))));
    }

    /** The operand of a table's bound column, with its proof. */
    Operand proving(Operand.Encrypted value, Expr.Column reference) {
        Relation table = requireNonNull(analysis.bound().tables().get(reference.alias()));
        List<Relation.Column> identity = table.identityOf(value.column());
        String mac = table.column(reference.name()).orElseThrow().companions().get(Facet.BIND);
        if (mac == null) {
            throw Obstacle.of(value.column(), "a read through " + table.name().name(), null)
                    .refusal("It lacks the column's binding to its rows.");
        }
        List<Expr> fields = Lists.map(
                Lists.concat(List.of(mac), Lists.map(identity, Relation.Column::name)),
                name -> reference.sibling(name).spelled());
        Map<Facet, Expr> facets = new EnumMap<>(value.facets());
        facets.put(Facet.BIND, Expr.Call.of("pg_catalog", "record_send", new Expr.Form(Syntax.ROW, fields)));
        List<Expr> conditions = conditionsOn(reference.alias());
        return new Operand.Encrypted(
                value.column(),
                value.type(),
                value.stored(),
                facets,
                value.checked(),
                new BoundRow(Lists.map(identity, it -> part(it, reference.sibling(it.name()), conditions))));
    }

    /** Those that hold wherever the alias's query returns a row of it. */
    private List<Expr> conditionsOn(String alias) {
        for (Query.Select select : selects) {
            for (From item : select.from()) {
                if (has(item, alias)) {
                    List<Expr> conditions = new ArrayList<>(Expr.Form.parts(Syntax.AND, select.where()));
                    for (From side = item; side instanceof From.Join join; ) {
                        boolean left = has(join.left(), alias);
                        if (join.kind() == From.Join.Kind.INNER
                                || join.kind() == (left ? From.Join.Kind.RIGHT : From.Join.Kind.LEFT)) {
                            conditions.addAll(Expr.Form.parts(Syntax.AND, join.on()));
                        }
                        side = left ? join.left() : join.right();
                    }
                    return conditions;
                }
            }
        }
        return List.of();
    }

    private static boolean has(From item, String alias) {
        return item.leaves().stream().anyMatch(leaf -> leaf.name().equals(alias));
    }

    private BoundRow.Part part(Relation.Column column, Expr.Column reference, List<Expr> conditions) {
        List<Expr.Column> equal = new ArrayList<>(List.of(reference));
        List<BoundRow.Expected> expected = new ArrayList<>();
        for (int i = 0; isRechecked(column) && i < equal.size(); i++) {
            for (Expr condition : conditions) {
                List<Expr> others = comparedWith(equal.get(i), condition);
                if (others.size() == 1
                        && !(condition instanceof Expr.Quantified)
                        && others.getFirst() instanceof Expr.Column other
                        && !equal.contains(other)
                        && isAlike(column, other)) {
                    equal.add(other);
                }
                boolean arrays = condition instanceof Expr.Quantified;
                List<Source> values = others.stream()
                        .map(it -> constant(it, arrays ? null : column.type()))
                        .filter(Objects::nonNull)
                        .toList();
                if (!values.isEmpty() && values.size() == others.size()) {
                    expected.add(new BoundRow.Expected(values, arrays));
                }
            }
        }
        return new BoundRow.Part(column, expected, Set.copyOf(Lists.map(equal, Expr.Column::spelled)), List.of());
    }

    /** What a condition says that a column is equal to one of. */
    static List<Expr> comparedWith(Expr.Column column, Expr condition) {
        return switch (condition) {
            case Expr.Operator it
            when it.symbol().equals("=") && it.operands().contains(column) ->
                it.operands().stream().filter(side -> !side.equals(column)).toList();
            case Expr.Form it
            when it.syntax() == Syntax.IN && it.operands().getFirst().equals(column) -> Lists.rest(it.operands());
            case Expr.Quantified it
            when !it.all()
                    && Expr.Operator.symbolOf(it.operator()).equals("=")
                    && it.left().equals(column) -> List.of(it.array());
            default -> List.of();
        };
    }

    /** Null unless it is known before the statement runs. It leaves the typing of parameters to the database. */
    private @Nullable Source constant(Expr value, @Nullable SqlType type) {
        if (value instanceof Expr.Param it) {
            return new Source.Argument(it.index());
        }
        boolean open = Trees.contains(
                value, it -> it instanceof Expr.Param && analysis.constants().isOpen(it));
        return type == null || open
                ? null
                : Lists.ifPresent(analysis.constants().simple(value, type.unmodified()), Constants.Typed::source);
    }

    /** Whether the two are stored as the same bytes wherever they are equal. */
    private boolean isAlike(Relation.Column column, Expr.Column reference) {
        return !column.type().is(SqlType.NUMERIC)
                && !column.type().is(SqlType.CHAR)
                && analysis.bound()
                        .column(reference)
                        .filter(other -> other.type().is(column.type())
                                && isRechecked(other)
                                && Objects.equals(
                                        Lists.ifPresent(other.encrypted(), EncryptedColumn::key),
                                        Lists.ifPresent(column.encrypted(), EncryptedColumn::key)))
                        .isPresent();
    }

    /** Whether the proxy can tell which constants equal a value. A collation of the user's may equate different texts. */
    static boolean isRechecked(Relation.Column column) {
        return RECHECKED.contains(Family.of(column.type()))
                && (column.collation() == null
                        || "pg_catalog".equals(column.collation().schema()));
    }
}
