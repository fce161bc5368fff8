package dev.blindfold.server.view;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.server.table.Mentions;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.planner.Outline;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A query that the database is to keep or to copy from, with its names resolved. */
public record StoredQuery(Bound bound) {
    /**
     * Empty if the query uses no encrypted column, and so can go as written. One that names a relation that does not
     * exist is not sent either, because its constants may have been meant for an encrypted column.
     */
    static Optional<StoredQuery> ifEncrypted(SchemaWork work, ParsedStatement statement, Node query) {
        Set<String> ctes = new HashSet<>();
        query.walk(node -> ctes.add(node.text("ctename")));
        query.walk(node -> {
            if (node.isRelation()
                    && !ctes.contains(node.text("relname"))
                    && work.find(node).isEmpty()) {
                throw new Errors(statement).noRelation(node.relationName(), new Position(node.location()));
            }
        });
        Mentions mentions = Mentions.in(work, query);
        mentions.refuseHazards();
        return Optional.of(mentions)
                .filter(named -> !named.encrypted().isEmpty())
                .map(_ -> bind(work, statement, query))
                .filter(stored -> !stored.encryptedColumns().isEmpty()
                        || stored.bound.tables().values().stream().anyMatch(table -> table.expansion() != null));
    }

    /** Runs steps on a definition, under the search path that it was written for. */
    public static <T> T with(SchemaWork work, ViewDefinition definition, Function<ParsedStatement, T> steps) {
        ParsedStatement statement = ParsedStatement.parse(definition.query());
        return work.internally(() -> work.underPath(definition.searchPath(), () -> steps.apply(statement)));
    }

    public static StoredQuery bind(SchemaWork work, ParsedStatement statement, Node query) {
        return bind(work, statement, (Query) StatementBuilder.statement(query));
    }

    static StoredQuery bind(SchemaWork work, ParsedStatement statement, Query query) {
        return new StoredQuery(Binder.bindUnexpanded(query, work.context().catalog(), new Errors(statement)));
    }

    StoredQuery with(Query changed) {
        return new StoredQuery(new Bound(changed, bound.tables()));
    }

    /**
     * What the catalog is to keep for the view that has just been made of this query, under the same settings. It means
     * the same under any others.
     */
    ViewDefinition definition(SchemaWork work, int view, String searchPath, boolean expanded) {
        return new ViewDefinition(
                ViewNames.qualified(work, ViewTimes.fixed(work, ViewStrings.qualified(work, this)), view, expanded)
                        .text(),
                searchPath,
                expanded);
    }

    /** A SELECT of its {@link Outline}. */
    String outline(SchemaWork work) {
        Expr outline = Outline.of(bound, new Planning(work.context(), ParsedStatement.EMPTY)::typeName);
        return Printer.print(Query.of(Query.Select.of(List.of(), List.of(), outline)))
                .sql();
    }

    Query query() {
        return (Query) bound.statement();
    }

    /** Those that it reads, and all of a table that it writes. */
    List<EncryptedColumn> encryptedColumns() {
        Trees.Inventory inventory = Trees.inventory(bound.statement());
        List<Relation.Column> columns = new ArrayList<>();
        inventory
                .writes()
                .forEach(write -> columns.addAll(bound.table(write.table()).columns()));
        for (Expr expr : inventory.expressions()) {
            if (expr instanceof Expr.Column column) {
                bound.column(column).ifPresent(columns::add);
            } else if (expr instanceof Expr.Star star && !star.qualifier().isEmpty()) {
                Optional.ofNullable(bound.tables().get(star.qualifier().getFirst()))
                        .ifPresent(table -> columns.addAll(table.columns()));
            }
        }
        return columns.stream()
                .map(Relation.Column::encrypted)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    /** With its first outputs under these names. */
    public StoredQuery named(List<String> names) {
        if (names.size() > query().names().size()) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "CREATE VIEW specifies more column names than columns");
        }
        return new StoredQuery(new Bound(named(query(), names), bound.tables()));
    }

    /** With every relation qualified and every star spelled out, so that later DDL does not change its meaning. */
    public String text() {
        return Printer.print(query()).sql();
    }

    /** Its text once its tables and their columns have the names that they have now. */
    public String textAfterRenames(SchemaWork work) {
        Map<String, Relation> now = new HashMap<>();
        bound.tables().forEach((alias, table) -> now.put(alias, work.relation(table.oid())));
        TreeMapper renamer = new TreeMapper() {
            @Override
            public From from(From from) {
                return from instanceof From.Table table && !table.isCte()
                        ? super.from(new From.Table(
                                requireNonNull(now.get(table.name())).name(),
                                table.only(),
                                table.alias(),
                                table.sample(),
                                table.at()))
                        : super.from(from);
            }

            @Override
            public Expr expr(Expr expr) {
                if (!(expr instanceof Expr.Column reference)) {
                    return super.expr(expr);
                }
                return bound.column(reference).stream()
                        .flatMap(old -> requireNonNull(now.get(reference.alias())).columns().stream()
                                .filter(column -> column.number() == old.number()))
                        .<Expr>map(column -> Expr.Column.of(reference.alias(), column.name()))
                        .findFirst()
                        .orElse(expr);
            }
        };
        return Printer.print(renamer.query(query())).sql();
    }

    /** What the database is to hold: it runs on ciphertext, with its constants sealed. */
    Planning.ViewQuery rewritten(SchemaWork work) {
        encryptedColumns().forEach(work::requireAccess);
        ParsedStatement statement =
                ParsedStatement.parse(with(new ViewLists().query(query())).text());
        return new Planning(work.context(), statement).viewQuery(statement.node());
    }

    private static Query named(Query query, List<String> names) {
        return switch (query.body()) {
            case Query.Select select ->
                query.withBody(select.withTargets(IntStream.range(
                                0, select.targets().size())
                        .mapToObj(index -> index < names.size()
                                ? new Target(select.targets().get(index).value(), names.get(index))
                                : select.targets().get(index))
                        .toList()));
            case Query.SetOperation it ->
                query.withBody(new Query.SetOperation(it.operator(), it.all(), named(it.left(), names), it.right()));
            case Query.Rows _ -> query;
        };
    }
}
