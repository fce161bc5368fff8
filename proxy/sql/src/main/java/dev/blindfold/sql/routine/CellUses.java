package dev.blindfold.sql.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Insertion;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Binds a routine's statements, to find one that needs the value of an encrypted column. The database can test a cell
 * for NULL, and compare it with another under the same deterministic key; it can do nothing else with it.
 */
public final class CellUses {
    private static final Set<String> ROWS = Set.of("new", "old");
    private static final Set<String> BLIND = Set.of("LockStmt", "TruncateStmt", "VacuumStmt");

    /** Variables become parameters. These stand for a trigger's whole row, and then for its columns in turn. */
    private static final int WHOLE_ROW = 1000;

    private static final Expr PLAIN = new Expr.Param(WHOLE_ROW - 1, Position.NONE);

    private final Catalog catalog;
    private final @Nullable Relation table;

    /** The table is that of the trigger that the routine runs as, if it has encrypted columns. */
    public CellUses(Catalog catalog, @Nullable Relation table) {
        this.catalog = catalog;
        this.table = table;
    }

    /** Says how the routine needs a value, as the rest of a sentence about it. */
    public Optional<String> in(Footprint routine, Predicate<Name> isEncrypted) {
        if (!routine.isRead()) {
            return Stream.concat(
                            Stream.ofNullable(table).map(Relation::name),
                            routine.relations().stream().filter(isEncrypted))
                    .findFirst()
                    .map(name -> "may handle " + name + ", which has encrypted columns");
        }
        return routine.types().stream()
                .filter(isEncrypted)
                .findFirst()
                .map(CellUses::rowType)
                .or(() -> first(
                        routine.columnTypes(),
                        it -> Optional.of(it.table())
                                .filter(isEncrypted)
                                .flatMap(catalog::relation)
                                .flatMap(found -> found.column(it.column()))
                                .map(Relation.Column::encrypted)
                                .map(column -> "takes the type of encrypted column " + column.name())))
                .or(() -> first(routine.assigned(), this::assignment))
                .or(() -> first(routine.pieces(), piece -> piece(piece, !routine.isUnquoted(), isEncrypted)));
    }

    public static String rowType(Name table) {
        return "uses the row type of " + table + ", which has encrypted columns";
    }

    private Optional<String> assignment(Place target) {
        if (table == null || !isRow(target.variable())) {
            return Optional.empty();
        }
        return needs(parameter(target.field()))
                .or(() -> Optional.ofNullable(target.field())
                        .flatMap(table::identifiedBy)
                        .map(CellUses::identity));
    }

    private Optional<String> piece(Footprint.Piece piece, boolean compares, Predicate<Name> isEncrypted) {
        List<Name> encrypted = piece.relations().stream().filter(isEncrypted).toList();
        Node node = piece.statement().node();
        if (BLIND.contains(node.type()) || (encrypted.isEmpty() && !mentionsRow(piece))) {
            return Optional.empty();
        }
        Name subject = encrypted.isEmpty() ? requireNonNull(table).name() : encrypted.getFirst();
        Optional<String> unsure = Optional.of("names " + subject + ", which has encrypted columns");
        try {
            List<Relation> relations = encrypted.stream()
                    .flatMap(name -> catalog.relation(name).stream())
                    .toList();
            if (!StatementBuilder.isRowStatement(node) || relations.stream().anyMatch(it -> it.expansion() != null)) {
                return unsure;
            }
            Statement written = StatementBuilder.statement(node);
            if (Trees.inventory(written).writes().stream()
                    .anyMatch(it ->
                            isPositional(it) && isEncrypted.test(it.table().relation()))) {
                return unsure;
            }
            Statement statement = new Variables(piece, written, relations).statement(written);
            if (table != null && piece.isResult() && returnsRow(statement)) {
                return Optional.empty();
            }
            Bound bound = encrypted.isEmpty()
                    ? new Bound(statement, Map.of())
                    : Binder.bind(statement, List.of(), catalog, new Errors(piece.statement()));
            Search search = new Search(bound, compares);
            search.statement(bound.statement());
            return search.found.stream().findFirst();
        } catch (SqlException e) {
            if (!e.state().startsWith("42") && !e.state().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
                throw e;
            }
            return unsure;
        }
    }

    /** With no list of columns, values could reach the hidden ones. */
    private static boolean isPositional(Write write) {
        return switch (write) {
            case Write.Insert it -> it.columns().isEmpty() && it.source() != null;
            case Write.Merge _ ->
                Writes.stored(write).stream().anyMatch(it -> it.column().isEmpty());
            case Write.Update _, Write.Delete _ -> false;
        };
    }

    private boolean mentionsRow(Footprint.Piece piece) {
        List<List<String>> references = new ArrayList<>();
        piece.statement().node().walk(node -> {
            if (node.is("ColumnRef")) {
                references.add(node.names("fields"));
            }
        });
        Names variables = piece.variables();
        return table != null
                && variables != null
                && references.stream()
                        .flatMap(dotted -> variables.find(dotted, _ -> true).stream())
                        .anyMatch(found -> isRow(found.variable()));
    }

    private static boolean isRow(Variable variable) {
        return ROWS.contains(variable.name());
    }

    /** As in {@code RETURN NEW} and {@code RETURN coalesce(NEW, OLD)}. */
    private static boolean returnsRow(Statement statement) {
        return statement instanceof Query query
                && query.body() instanceof Query.Select select
                && query.equals(Query.of(Query.Select.of(select.targets(), List.of(), null)))
                && select.targets().stream()
                        .flatMap(target -> Expr.Form.parts(Syntax.COALESCE, target.value()).stream())
                        .allMatch(CellUses::isWholeRow);
    }

    private static boolean isWholeRow(Expr expr) {
        return expr instanceof Expr.Param it && it.index() == WHOLE_ROW;
    }

    /** What stands for a field of the trigger's row. One that the table lacks may be a function of the whole row. */
    private Expr parameter(@Nullable String field) {
        List<String> names = Lists.map(requireNonNull(table).columns(), Relation.Column::name);
        return new Expr.Param(WHOLE_ROW + 1 + (field == null ? -1 : names.indexOf(field)), Position.NONE);
    }

    private Optional<EncryptedColumn> field(Expr expr) {
        return table != null && expr instanceof Expr.Param it && it.index() > WHOLE_ROW
                ? Optional.ofNullable(
                        table.columns().get(it.index() - WHOLE_ROW - 1).encrypted())
                : Optional.empty();
    }

    private Optional<String> needs(Expr parameter) {
        return table != null && isWholeRow(parameter)
                ? Optional.of(wholeRows(table))
                : field(parameter).map(CellUses::values);
    }

    private static String wholeRows(Relation relation) {
        return "uses whole rows of " + relation.name().name() + ", which has encrypted columns";
    }

    private static String identity(EncryptedColumn column) {
        return "changes what identifies the rows of bound column " + column.name();
    }

    private static String values(EncryptedColumn column) {
        return "uses encrypted column " + column.name();
    }

    private static <T> Optional<String> first(List<T> items, Function<T, Optional<String>> judge) {
        return items.stream().flatMap(item -> judge.apply(item).stream()).findFirst();
    }

    /** Puts parameters for variables. A name that could mean something encrypted as well is left to the binder. */
    private final class Variables extends TreeMapper {
        private final @Nullable Names names;
        private final Set<String> contested = new HashSet<>();

        Variables(Footprint.Piece piece, Statement statement, List<Relation> encrypted) {
            names = piece.variables();
            for (From.Leaf leaf : Trees.inventory(statement).leaves()) {
                if (leaf instanceof From.Table it && !encrypted.isEmpty()) {
                    contested.add(
                            it.alias() == null
                                    ? it.relation().name()
                                    : it.alias().name());
                    contested.addAll(it.alias() == null ? List.of() : it.alias().columns());
                }
            }
            encrypted.stream()
                    .flatMap(relation -> relation.columns().stream())
                    .filter(column -> column.encrypted() != null)
                    .forEach(column -> contested.add(column.name()));
        }

        @Override
        public Expr expr(Expr expr) {
            List<String> dotted = switch (expr) {
                case Expr.Column it -> it.names();
                case Expr.Star it -> it.qualifier();
                default -> List.of();
            };
            Names.Found found = dotted.isEmpty() || names == null
                    ? null
                    : names.find(dotted, _ -> true).orElse(null);
            if (found == null) {
                return super.expr(expr);
            }
            boolean isContested = contested.contains(dotted.getFirst());
            if (table != null && isRow(found.variable())) {
                return parameter(isContested || found.parts() == dotted.size() ? null : dotted.get(found.parts()));
            }
            return isContested ? expr : PLAIN;
        }
    }

    private final class Search extends TreeMapper {
        private final Bound bound;
        private final boolean compares;
        private final List<String> found = new ArrayList<>();

        Search(Bound bound, boolean compares) {
            this.compares = compares;
            this.bound = bound;
        }

        @Override
        public Write write(Write write) {
            if (!bound.tables().isEmpty()) {
                Writes.stored(write).stream()
                        .map(it -> bound.written(write, it.column()).encrypted())
                        .filter(Objects::nonNull)
                        .forEach(column -> found.add("writes encrypted column " + column.name()));
                Writes.stored(write).stream()
                        .flatMap(it -> bound.table(write.table()).identifiedBy(it.column()).stream())
                        .forEach(column -> found.add(identity(column)));
                Insertion reach = bound.table(write.table()).insertion();
                reach.rules().stream()
                        .filter(rule -> rule.kind() == RowRule.Kind.BINDING
                                && Writes.stored(write).stream()
                                        .anyMatch(it -> reach.ruled().contains(it.column())))
                        .forEach(rule -> found.add("would break " + rule.name()));
            }
            return super.write(write);
        }

        @Override
        public Expr expr(Expr expr) {
            if (worksOnCells(expr)) {
                return expr;
            }
            // Nothing computes the outputs of an EXISTS.
            if (expr instanceof Expr.Subquery it
                    && it.kind() == Expr.Subquery.Use.EXISTS
                    && it.query().body() instanceof Query.Select select
                    && select.groupBy().isEmpty()
                    && select.distinctOn() == null) {
                query(it.query()
                        .withBody(select.withTargets(select.targets().stream()
                                .filter(target -> cell(target.value()).isEmpty())
                                .toList())));
                return expr;
            }
            if (expr instanceof Expr.Star star && !bound.tables().isEmpty()) {
                Optional.ofNullable(bound.typeOf(star))
                        .filter(Relation::isEncrypted)
                        .ifPresent(it -> found.add(wholeRows(it)));
            }
            cell(expr).map(CellUses::values).or(() -> needs(expr)).ifPresent(found::add);
            return super.expr(expr);
        }

        private Optional<EncryptedColumn> cell(Expr expr) {
            return expr instanceof Expr.Column it ? bound.column(it).map(Relation.Column::encrypted) : field(expr);
        }

        private boolean worksOnCells(Expr expr) {
            return switch (expr) {
                case Expr.Form it
                when it.syntax().isNullTest() -> isScalarCell(it.operands().getFirst());
                case Expr.Form it
                when it.syntax() == Syntax.IS_DISTINCT_FROM || it.syntax() == Syntax.IS_NOT_DISTINCT_FROM ->
                    areComparable(it.operands());
                case Expr.Operator it when Set.of("=", "<>").contains(it.symbol()) -> areComparable(it.operands());
                case Expr.Operator it when it.symbol().equals("-") -> leavesOutCells(it, new HashSet<>());
                case Expr.Call it ->
                    it.function().equals("count")
                            && it.isSimple()
                            && it.arguments().size() == 1
                            && cell(it.arguments().getFirst()).isPresent();
                default -> false;
            };
        }

        /** A composite value is NULL if its fields are, which its cell does not show. */
        private boolean isScalarCell(Expr expr) {
            return cell(expr)
                    .map(EncryptedColumn::type)
                    .filter(type -> BuiltinTypes.isBuiltin(type)
                            || requireNonNull(catalog.traits(Set.of(type.oid())).get(type.oid()))
                                            .category()
                                    != 'C')
                    .isPresent();
        }

        private boolean areComparable(List<Expr> operands) {
            if (table != null && operands.stream().allMatch(CellUses::isWholeRow)) {
                return table.columns().stream()
                        .allMatch(it ->
                                it.encrypted() == null || (it.hidden().isEmpty() && isComparable(it.encrypted())));
            }
            List<EncryptedColumn> cells =
                    operands.stream().flatMap(it -> cell(it).stream()).toList();
            return compares
                    && cells.size() == 2
                    && isComparable(cells.getFirst())
                    && cells.getFirst().key().equals(cells.getLast().key())
                    && cells.getFirst().type().is(cells.getLast().type());
        }

        private static boolean isComparable(EncryptedColumn column) {
            return column.key().format().isComparable();
        }

        /** As {@code to_jsonb(NEW) - 'mail'} does. */
        private boolean leavesOutCells(Expr expr, Set<String> removed) {
            if (expr instanceof Expr.Operator it
                    && it.symbol().equals("-")
                    && it.operands().size() == 2
                    && it.operands().getLast() instanceof Expr.Literal key) {
                removed.add(key.text());
                return leavesOutCells(it.operands().getFirst(), removed);
            }
            return table != null
                    && expr instanceof Expr.Call call
                    && call.function().equals("to_jsonb")
                    && call.arguments().size() == 1
                    && isWholeRow(call.arguments().getFirst())
                    && table.columns().stream()
                            .allMatch(it ->
                                    it.encrypted() == null || (it.hidden().isEmpty() && removed.contains(it.name())));
        }
    }
}
