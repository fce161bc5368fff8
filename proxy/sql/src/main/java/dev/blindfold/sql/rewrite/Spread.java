package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Copies;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.secrecy.Flow;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one write from putting a randomized ciphertext in two places, where it would show that they are equal. A
 * constant is sealed once for each row that the write can reach. Where that number is unknown, or a stored cell is
 * copied, the write has to be staged; one that cannot be is planned again by {@linkplain Analysis#estimates estimate}.
 */
final class Spread {
    /** For rows that cannot even be counted beforehand. The database refuses to write more. */
    private static final Copies GUESS = new Copies.AtMost(64);

    private static final int MOST_LISTED = 65_536;

    private final Analysis analysis;
    private final RowBounds bounds;
    private final Write write;
    private final boolean listsRows;

    /** The column that takes each listed value, which is sealed only once. */
    private final IdentityHashMap<Expr, String> takers = new IdentityHashMap<>();

    private long mostRows = -1;
    private @Nullable EncryptedColumn repeated;

    Spread(Analysis analysis, Write write) {
        this.analysis = analysis;
        this.bounds = new RowBounds(analysis);
        this.write = write;
        this.listsRows = write instanceof Write.Insert it
                && it.rows()
                        .filter(rows -> !bounds.returnsSets(rows.getFirst()))
                        .isPresent();
    }

    /** Whether each row of an INSERT has expressions of its own, which are evaluated once. */
    boolean listsRows() {
        return listsRows;
    }

    /** For a constant that any of the write's rows may take. */
    Copies copies(EncryptedColumn target) {
        if (target.key().format().isComparable()) {
            return Copies.ONE;
        }
        for (StagedTable rows : analysis.staged()) {
            if (others().equals(List.of(rows.table()))) {
                return new Copies.Staged(rows.number());
            }
        }
        if (mostRows() == 1) {
            return Copies.ONE;
        }
        if (mostRows() <= MOST_LISTED) {
            // A row that another transaction has changed meanwhile is computed a second time.
            return new Copies.AtMost((int) mostRows() * (write instanceof Write.Insert ? 1 : 2));
        }
        if (analysis.estimates()) {
            return estimate(target);
        }
        repeated = target;
        return Copies.ONE;
    }

    /** The same for an output of an INSERT's query, where different ciphertexts would defeat a DISTINCT. */
    Copies copiesInQuery(EncryptedColumn target) {
        Copies copies = copies(target);
        if (!copies.equals(Copies.ONE)
                && select().filter(it -> it.distinctOn() != null).isPresent()) {
            repeated = target;
        }
        return copies;
    }

    /**
     * Notes a value that is made of cells, unless each is the row's own or was sealed for it.
     *
     * @param pooled whether the constants among its alternatives have been sealed for each row
     */
    void assigns(Expr value, String column, EncryptedColumn target, boolean pooled) {
        if (target.key().format().isComparable()) {
            return;
        }
        if (analysis.effects().isConstant(value)) {
            if (!pooled && !value.equals(Expr.Literal.NULL) && !listsRows() && mostRows() > 1) {
                repeated = target;
            }
        } else if (value instanceof Expr.Form || value instanceof Expr.Cast) {
            Flow.sources(value).forEach(source -> assigns(source, column, target, pooled));
        } else if (!(value instanceof Expr.Column it && isOwn(it, column))) {
            // Copies of a spliced value share its pages by design.
            boolean mayCopy = analysis.estimates() || target.key().format() == CellFormat.SPLICED;
            if (!mayCopy || !goesToOneRow(value)) {
                repeated = target;
            }
        }
    }

    /** Comes after all else has been rewritten, so that any other obstacle is the one reported. */
    void requireDistinct() {
        if (repeated != null) {
            analysis.noteRepetition();
            throw Obstacle.repetition(repeated);
        }
    }

    private boolean isOwn(Expr.Column value, String column) {
        if (StagedTable.has(value)) {
            return true;
        }
        if (isWrittenRow(value.alias())) {
            return value.name().equals(column);
        }
        List<Expr> listed = analysis.lineage().of(value);
        return !listed.isEmpty()
                && listed.stream().allMatch(analysis.effects()::isConstant)
                && analysis.inventory().writes().size() == 1
                && (mostRows() == 1 || (isOneForOne() && isList(others().getFirst())))
                && takers.computeIfAbsent(listed.getFirst(), _ -> column).equals(column);
    }

    private static boolean isList(From item) {
        return item instanceof From.Derived it && it.query().body() instanceof Query.Rows;
    }

    private boolean goesToOneRow(Expr value) {
        return mostRows() == 1
                || (value instanceof Expr.Column it
                        ? isWrittenRow(it.alias()) || (isOneForOne() && hasStoredRows(others().getFirst()))
                        : listsRows() && ((Write.Insert) write).onConflict() == null);
    }

    /** A table, or the rows that a DELETE without USING moves out of one. */
    private boolean hasStoredRows(From item) {
        return item instanceof From.Table table
                && (table.isCte()
                        ? analysis.inventory().ctes().stream()
                                .anyMatch(cte ->
                                        cte.name().equals(table.relation().name())
                                                && cte.body() instanceof Write.Delete it
                                                && it.using().isEmpty())
                        : analysis.bound().table(table).isTable());
    }

    private boolean isWrittenRow(String alias) {
        return alias.equals(write.table().name())
                || (write instanceof Write.Insert it
                        && it.onConflict() != null
                        && alias.equals(it.onConflict().excluded()));
    }

    /** Whether the write reads one item, and each row of that makes or changes at most one row. */
    private boolean isOneForOne() {
        return others().size() == 1
                && switch (write) {
                    case Write.Update it -> bounds.isPinned(it.table(), it.where(), it.from());
                    case Write.Merge it -> bounds.isPinned(it.table(), it.on(), others());
                    default ->
                        !bounds.returnsSets(Target.values(select().orElseThrow().targets()));
                };
    }

    private List<From> others() {
        return switch (write) {
            case Write.Insert _ -> select().map(Query.Select::from).orElse(List.of());
            case Write.Update it -> it.from();
            case Write.Delete it -> it.using();
            case Write.Merge it -> List.of(it.source());
        };
    }

    private Optional<Query.Select> select() {
        return write instanceof Write.Insert it
                        && it.source() != null
                        && it.source().body() instanceof Query.Select body
                ? Optional.of(body)
                : Optional.empty();
    }

    private long mostRows() {
        if (mostRows < 0) {
            mostRows = bounds.of(write);
        }
        return mostRows;
    }

    /** Counts the rows first, if finding them twice does no harm and needs no further privilege. */
    private Copies estimate(EncryptedColumn target) {
        Expr count = new Expr.Call(
                List.of("pg_catalog", "count"), List.of(), Expr.Call.Style.STAR, List.of(), null, null, Position.NONE);
        Query query = unlocked(withOuterCtes(Query.of(reached().withTargets(List.of(new Target(count, "rows"))))
                .withWith(write.with())));
        Trees.Inventory parts = Trees.inventory(query);
        boolean harmless = parts.writes().isEmpty()
                && !analysis.effects().isVolatile(parts)
                && parts.leaves().stream()
                        .allMatch(leaf -> !(leaf instanceof From.Table it && it.isCte())
                                || parts.ctes().stream()
                                        .anyMatch(cte ->
                                                cte.name().equals(it.relation().name())));
        boolean unreadable = write instanceof Write.Update
                && !Writes.readsTarget(write)
                && analysis.writeFacts(analysis.bound().table(write.table())).has(WriteFacts.Trait.ADDRESS_DENIED);
        if (!harmless || unreadable || !Rewriter.canPlan(analysis, query)) {
            return GUESS;
        }
        Expr rows = Expr.Subquery.of(Expr.Subquery.Use.SCALAR, query);
        return new Copies.Counted(
                analysis.constants().compile(rows, SqlType.BIGINT, target).source());
    }

    /** A write inside WITH may read the queries beside it. */
    private Query withOuterCtes(Query query) {
        With outer = switch (analysis.bound().statement()) {
            case Query it -> it.with();
            case Write it -> it.with();
        };
        for (With.Cte cte : outer.ctes().reversed()) {
            Trees.Inventory parts = Trees.inventory(query);
            if (parts.ctes().stream().noneMatch(it -> it.name().equals(cte.name()))
                    && parts.leaves().stream()
                            .anyMatch(leaf -> leaf instanceof From.Table it
                                    && it.isCte()
                                    && it.relation().name().equals(cte.name()))) {
                query = query.withWith(new With(outer.recursive(), List.of(cte)).and(query.with()));
            }
        }
        return query;
    }

    /** Locks change which rows are found, but hardly how many. */
    private static Query unlocked(Query query) {
        return new TreeMapper() {
            @Override
            public Query query(Query part) {
                Query it = super.query(part);
                return new Query(it.with(), it.body(), it.order(), it.limit(), List.of());
            }
        }.query(query);
    }

    /** A row for each that the write may compute. */
    private Query.Select reached() {
        return switch (write) {
            case Write.Update it ->
                Query.Select.of(List.of(), Lists.concat(List.of(it.table()), it.from()), it.where());
            case Write.Merge it -> {
                From.Join.Kind kind = !Writes.has(it, Write.When.Match.NOT_MATCHED_BY_SOURCE)
                        ? From.Join.Kind.LEFT
                        : Writes.has(it, Write.When.Match.NOT_MATCHED) ? From.Join.Kind.FULL : From.Join.Kind.RIGHT;
                yield Query.Select.of(List.of(), List.of(From.Join.on(kind, it.source(), it.table(), it.on())), null);
            }
            default -> {
                Query source = requireNonNull(((Write.Insert) write).source());
                if (source.body() instanceof Query.Select it) {
                    source = source.withBody(it.withTargets(Lists.map(
                            it.targets(),
                            output -> analysis.effects().isConstant(output.value())
                                    ? output.with(Expr.Literal.NULL)
                                    : output)));
                }
                From.Alias alias = new From.Alias(
                        Facet.HIDDEN_PREFIX + "counted",
                        Lists.generate(source.names().size(), i -> "c" + i));
                yield Query.Select.of(List.of(), List.of(new From.Derived(source, false, alias)), null);
            }
        };
    }
}
