package dev.blindfold.server.view;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.catalog.Temporaries;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.planner.Outline;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A query that the database is to keep or to copy from, with its names resolved. */
public record StoredQuery(Bound bound) {
    /**
     * Empty if the query uses no encrypted column, and so can go as written. One that names a relation that does not
     * exist is not sent either, because its constants may have been meant for an encrypted column.
     */
    static Optional<StoredQuery> ifEncrypted(SchemaWork work, WrittenQuery query) {
        Catalog catalog = work.context().catalog();
        return Optional.of(query)
                .filter(_ -> query.references(catalog).usesEncryptedTable())
                .map(_ -> new StoredQuery(query.bindUnexpanded(catalog)))
                .filter(stored -> !stored.encryptedColumns().isEmpty() || stored.readsStub());
    }

    /** Likewise for a view, which the proxy also has to expand if it calls a routine of the trusted side. */
    static Optional<StoredQuery> ofView(SchemaWork work, WrittenQuery query) {
        Catalog catalog = work.context().catalog();
        return ifEncrypted(work, query)
                .or(() -> Optional.of(query)
                        .filter(it -> it.mayCallTrusted(catalog))
                        .map(it -> new StoredQuery(it.bindUnexpanded(catalog))));
    }

    /** A definition, with its names resolved as its author's were. */
    public static StoredQuery of(SchemaWork work, ViewDefinition definition) {
        return with(
                work,
                definition,
                query -> new StoredQuery(query.bindUnexpanded(work.context().catalog())));
    }

    /** Runs steps on a definition, under the search path that it was written for. */
    static <T> T with(SchemaWork work, ViewDefinition definition, Function<WrittenQuery, T> steps) {
        WrittenQuery query = WrittenQuery.parse(definition.query());
        return work.internally(() -> work.underPath(definition.searchPath(), () -> steps.apply(query)));
    }

    static StoredQuery bind(SchemaWork work, Statement query) {
        return new StoredQuery(
                Binder.bindUnexpanded(query, work.context().catalog(), new Errors(ParsedStatement.EMPTY)));
    }

    static String searchPath(SchemaWork work) {
        return work.context()
                .database()
                .query("SELECT pg_catalog.current_setting('search_path')")
                .getFirst()
                .text(0);
    }

    boolean readsStub() {
        return bound.tables().values().stream().anyMatch(table -> table.expansion() != null);
    }

    boolean readsTemporary() {
        return bound.tables().values().stream().anyMatch(table -> Temporaries.includes(table.name()));
    }

    /** Gives PostgreSQL's errors for what only a statement that runs at once can have. */
    void requireLasting(String kind) {
        Trees.Inventory inventory = Trees.inventory(query());
        if (!inventory.parameters().isEmpty()) {
            throw new SqlException(SqlState.UNDEFINED_PARAMETER, "there is no parameter $1");
        }
        if (!inventory.writes().isEmpty()) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED, kind + " must not contain data-modifying statements in WITH");
        }
    }

    /** The query anew from its text, whose positions are no longer those of the client's statement. */
    Query reread() {
        return (Query)
                WrittenQuery.parse(with(new ViewLists().query(query())).text()).tree();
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
        Expr outline = Outline.of(bound, planning(work)::typeName);
        return Printer.print(Query.of(Query.Select.of(List.of(), List.of(), outline)))
                .sql();
    }

    Query query() {
        return (Query) bound.statement();
    }

    /** Those that it reads, and all of a table that it writes. */
    List<EncryptedColumn> encryptedColumns() {
        Stream<EncryptedColumn> written = Trees.inventory(bound.statement()).writes().stream()
                .flatMap(write -> TableColumn.encryptedIn(bound.table(write.table())).stream())
                .map(TableColumn::entry);
        return Stream.concat(written, readColumns().stream()).distinct().toList();
    }

    List<EncryptedColumn> readColumns() {
        Trees.Inventory inventory = Trees.inventory(bound.statement());
        List<Relation.Column> columns = new ArrayList<>();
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
            throw new SqlException(SqlState.SYNTAX_ERROR, "too many column names were specified");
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

    static Planning planning(SchemaWork work) {
        return new Planning(work.context(), ParsedStatement.EMPTY);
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
            case Query.Rows _ -> {
                List<String> columns = query.names();
                yield named(
                        Query.of(Query.Select.of(
                                Lists.map(columns, name -> new Target(Expr.Column.of("listed", name), name)),
                                List.of(new From.Derived(query, false, new From.Alias("listed", columns))),
                                null)),
                        names);
            }
        };
    }
}
