package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.values.BuiltinTypes;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A column whose rows can be found by their counter tags, and the conditions that do so.
 *
 * @param tag the companion, as the statement reads it
 * @param origin the relation's own column, which a derived table may only have renamed
 */
record TaggedColumn(Rewriter rewriter, Facet facet, Expr tag, Expr.Column origin, Relation relation) {

    /** Empty unless the rows are stored ones, which {@code blindfold.tags} can read too. */
    static Optional<TaggedColumn> of(Rewriter rewriter, Expr.Column column, Facet facet) {
        Analysis analysis = rewriter.analysis();
        Expr.Column origin = column;
        // Rows that were locked, written or staged may have tags that the snapshot's ledger lacks.
        while (rewriter.isDefined(origin)) {
            List<Expr> definitions = analysis.lineage().of(origin);
            if (analysis.locksOrWrites()
                    || definitions.size() != 1
                    || !(definitions.getFirst() instanceof Expr.Column next)
                    || next.equals(origin)) {
                return Optional.empty();
            }
            origin = next;
        }
        Relation relation = analysis.bound().tables().get(origin.alias());
        return rewriter.findsByTags(origin.alias())
                        && relation != null
                        && analysis.bound()
                                .column(origin)
                                .filter(it -> it.companions().containsKey(facet))
                                .isPresent()
                        && rewriter.exprs().operand(column) instanceof Operand.Encrypted value
                        && value.facets().containsKey(facet)
                        // A policy that the proxy applies keeps functions from its table.
                        && analysis.catalog().policies(relation).isEmpty()
                ? Optional.of(new TaggedColumn(
                        rewriter, facet, requireNonNull(value.facets().get(facet)), origin, relation))
                : Optional.empty();
    }

    /** Whether the database may test a newer version of the row than the snapshot has, after waiting for it. */
    boolean isLocked() {
        return rewriter.isLocked(origin.alias());
    }

    /** The row's tag is among those of the tokens, or else any tag if the second condition holds. */
    Expr among(Expr tokens, Expr everything) {
        return among(tag, tokens, everything);
    }

    /**
     * The same of the row as the snapshot has it. A newer version may have the same value under a newer tag, so the key ties
     * the two, and one with another key gives 40001.
     */
    Optional<Expr> wasAmong(Expr tokens) {
        return rewriter.analysis().writeFacts(relation).has(WriteFacts.Trait.FOLLOWABLE)
                ? byPrimaryKey(List.of(own -> among(own, tokens, Expr.Literal.FALSE)), this::unlessChanged)
                : Optional.empty();
    }

    /** As {@link #among}, or else the value is NULL and a condition holds. */
    Expr amongOrNull(Expr tokens, Expr everything, Expr nulls) {
        UnaryOperator<Expr> tagged = own -> among(own, tokens, everything);
        UnaryOperator<Expr> absent = own -> Expr.Form.of(Syntax.AND, Expr.Form.of(Syntax.IS_NULL, own), nulls);
        // No index serves a subquery under OR.
        return Optional.of(List.of(tagged, absent))
                .filter(_ -> !rewriter.analysis().inventory().padded().contains(origin.alias()))
                .flatMap(tests -> byPrimaryKey(tests, List::copyOf))
                .orElseGet(() -> Expr.Form.of(Syntax.OR, tagged.apply(tag), absent.apply(tag)));
    }

    private Expr among(Expr own, Expr tokens, Expr everything) {
        Expr tags = Expr.Call.of(
                "blindfold",
                "tags",
                tokens,
                oid(),
                Expr.Literal.string(companion(facet)),
                facet == Facet.TAG ? Expr.Literal.string(companion(Facet.CHECK)) : Expr.Literal.NULL,
                everything);
        From.Alias alias = new From.Alias(rewriter.newAlias(), List.of("tag"));
        From found = new From.Functions(List.of(tags), false, alias, List.of());
        return in(List.of(own), select(List.of(Expr.Column.of(alias.name(), "tag")), found, null));
    }

    /** The row's primary key is that of a row whose tag passes any of the tests, as {@code read} gives it. */
    private Optional<Expr> byPrimaryKey(List<UnaryOperator<Expr>> tests, Function<List<Expr.Column>, List<Expr>> read) {
        Analysis analysis = rewriter.analysis();
        List<String> key = analysis.primaryKey(origin.alias()).stream().sorted().toList();
        if (key.isEmpty()
                || !key.stream()
                        .map(this::stored)
                        .allMatch(it -> it.encrypted() != null || BuiltinTypes.isBuiltin(it.type()))
                || !analysis.writeFacts(relation)
                        .columns(WriteFacts.Mark.IDENTIFYING)
                        .containsAll(key)) {
            return Optional.empty();
        }
        return tests.stream()
                .map(test -> {
                    String alias = rewriter.newAlias();
                    From.Table again =
                            new From.Table(relation.name(), false, From.Alias.of(alias), null, Position.NONE);
                    return select(
                            read.apply(Lists.map(key, name -> Expr.Column.of(alias, name))),
                            again,
                            test.apply(Expr.Column.of(alias, companion(facet))));
                })
                .reduce((left, right) -> Query.of(new Query.SetOperation("UNION", true, left, right)))
                .map(keys -> in(Lists.map(key, origin::sibling), keys));
    }

    /** Each column of a key, behind the test that the row still has that key. Any of them may be compared first. */
    private List<Expr> unlessChanged(List<Expr.Column> key) {
        Expr.Column first = key.getFirst();
        Expr untouched = Expr.Operator.of(first.sibling("xmax"), "=", Expr.Literal.string("0"));
        Expr kept = Expr.Call.of(
                "blindfold",
                "keeps_key",
                oid(),
                first.sibling("tableoid"),
                first.sibling("ctid"),
                Expr.Literal.string(String.join(", ", Lists.map(key, column -> Name.quote(column.name())))),
                new Expr.Form(Syntax.ROW, List.copyOf(key)));
        return Lists.map(
                key,
                column ->
                        Expr.Form.of(Syntax.CASE, Expr.Form.of(Syntax.OR, untouched, kept), column, Expr.Literal.NULL));
    }

    private Expr oid() {
        return Expr.Literal.string(Integer.toUnsignedString(relation.oid()));
    }

    private Relation.Column stored(String name) {
        return relation.column(name).orElseThrow();
    }

    private String companion(Facet wanted) {
        return requireNonNull(stored(origin.name()).companions().get(wanted));
    }

    private static Query select(List<Expr> values, From from, @Nullable Expr where) {
        return Query.of(Query.Select.of(Lists.map(values, value -> new Target(value, "found")), List.of(from), where));
    }

    private static Expr in(List<Expr> fields, Query rows) {
        Expr left = fields.size() == 1 ? fields.getFirst() : new Expr.Form(Syntax.ROW, fields);
        return new Expr.Subquery(Expr.Subquery.Use.ANY, left, List.of("="), rows);
    }
}
