package dev.blindfold.server.relabel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.LastColumns;
import dev.blindfold.server.table.RowRules;
import dev.blindfold.server.table.RowValues;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Scratch;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.ddl.Carrier;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A generated column that involves an encrypted one. The database computes it while it is plain and asks only whether
 * cells are NULL. Otherwise the proxy does, and the database has an ordinary column.
 *
 * @param sql as PostgreSQL prints it
 * @param inDatabase whether the database computes it
 * @param affected whether the encryption of the column or of an input is changing
 */
public record GeneratedColumn(TableColumn.Id id, String sql, boolean inDatabase, boolean affected) {
    private static final String IN_DATABASE = """
            SELECT attname, blindfold.pg_get_expr(adbin, adrelid), attgenerated FROM pg_attribute JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
            WHERE attrelid = $1 AND attgenerated <> '' AND NOT starts_with(attname, 'bf$')""";

    /** The clause for the database, if it can compute the column. The table is as it is before the column is added. */
    public static Optional<Clause> forDatabase(SchemaWork work, Relation table, Clause value) {
        RowRules.generated(work, table).forEach(other -> refuseInput(value, other.name()));
        return value.secretsIn(table).isEmpty()
                ? Optional.of(value)
                : Optional.of(value)
                        .filter(it -> it.isBlind(table))
                        .map(it -> new Carrier(table, work::spelling)
                                .computing(it, it.unqualified().sql()));
    }

    /** Has the proxy compute an ordinary column, from the rows that are there on. */
    public static void define(SchemaWork work, TableColumn.Id id, Clause value) {
        work.seize(id.table());
        TableColumn column = TableColumn.of(work, id);
        Relation table = column.table();
        RowRules.requireRoot(work, table);
        value.secretsIn(table).forEach(input -> work.requireAccess(requireNonNull(input.encrypted())));
        refuseInput(value, id.name());
        RowRules.generated(work, table).forEach(other -> refuseInput(value, other.name()));
        work.query(IN_DATABASE, SchemaWork.oid(id.table())).forEach(other -> refuseInput(value, other.text(0)));
        String sql = Scratch.generating(work, column, value);
        if (column.encrypted() == null) {
            label(work, column);
        }
        new Labelling(work).refill(TableColumn.of(work, id), new RowValues(id.table(), Clause.printed(sql), false));
        RowRules.generate(work, TableColumn.of(work, id), sql);
        Audit.settle(work, id.table());
    }

    /** Those that the changes affect, and all that the proxy computes in their tables. The last column comes first. */
    static List<GeneratedColumn> around(SchemaWork work, List<Change> changes) {
        List<GeneratedColumn> found = new ArrayList<>();
        Map<Integer, Set<String>> changed = changes.stream()
                .map(Change::column)
                .collect(Collectors.groupingBy(
                        column -> column.table().oid(),
                        LinkedHashMap::new,
                        Collectors.mapping(TableColumn::name, Collectors.toSet())));
        changed.forEach((oid, names) -> {
            BiPredicate<String, String> affects =
                    (name, sql) -> names.contains(name) || !Collections.disjoint(names, new Clause(sql).names());
            for (Row row : work.query(IN_DATABASE, SchemaWork.oid(oid))) {
                if (affects.test(row.text(0), row.text(1))) {
                    requireStored(row.text(2).equals("s"), row.text(0));
                    found.add(new GeneratedColumn(new TableColumn.Id(oid, row.text(0)), row.text(1), true, true));
                }
            }
            for (RowRule rule : RowRules.generated(work, work.relation(oid))) {
                found.add(new GeneratedColumn(
                        new TableColumn.Id(oid, rule.name()),
                        rule.sql(),
                        false,
                        affects.test(rule.name(), rule.sql())));
            }
        });
        found.sort(Comparator.comparingInt(
                each -> -TableColumn.of(work, each.id).column().number()));
        return found;
    }

    /** What a table says of the columns that the proxy computes in it, or in the parent that it is to have. */
    public static List<RowRule> rulesOf(SchemaWork work, Relation table, Relation parent) {
        List<String> computed = Lists.map(RowRules.generated(work, parent), RowRule::name);
        return Stream.concat(
                        RowRules.generated(work, table).stream(),
                        work.query(IN_DATABASE, SchemaWork.oid(table.oid())).stream()
                                .filter(row -> computed.contains(row.text(0)))
                                .map(row -> new RowRule(RowRule.Kind.GENERATED, row.text(0), row.text(1))))
                .sorted(Comparator.comparing(RowRule::name))
                .toList();
    }

    public static void requireStored(boolean stored, String column) {
        if (!stored) {
            throw SqlException.refusal(
                    "virtual generated column " + column + " cannot involve an encrypted column", "Declare it STORED.");
        }
    }

    /** The columns after it, if the changes decrypt it: {@link #restore} then has to make them again. */
    List<TableColumn> displaced(SchemaWork work, List<Change> changes) {
        if (!Lists.any(changes, it -> it.target() == null && it.column().id().equals(id))) {
            return List.of();
        }
        TableColumn column = TableColumn.of(work, id);
        return column.table().columns().stream()
                .filter(other -> other.number() > column.column().number())
                .map(other -> new TableColumn(column.table(), other))
                .toList();
    }

    /** PostgreSQL changes the type neither of a generated column's input, nor of such a column with USING. */
    void lift(SchemaWork work) {
        if (inDatabase) {
            work.execute("ALTER TABLE %s ALTER %s DROP EXPRESSION"
                    .formatted(work.nameOf(id.table()), Name.quote(id.name())));
        }
    }

    /** Gives the column back to the database if it can have it, and otherwise to the proxy. */
    void restore(SchemaWork work) {
        TableColumn column = TableColumn.of(work, id);
        Clause value = Clause.printed(sql);
        Optional<LastColumns> remade = Optional.of(value)
                .filter(_ -> affected && column.encrypted() == null)
                .flatMap(it -> forDatabase(work, column.table(), it))
                .flatMap(it ->
                        LastColumns.from(work, column, type -> type + " " + new Constraint.Generated(it, true).sql()))
                .filter(it -> value.names().stream().noneMatch(it::includes));
        if (remade.isEmpty()
                && column.encrypted() == null
                && value.secretsIn(column.table()).isEmpty()) {
            throw SqlException.refusal(
                    "column " + column + " cannot become a generated column of the database's again where it stands",
                    "PostgreSQL can only add one, as the last column, and this one or a later one has dependents. Drop the column and add it again afterwards, or use DROP EXPRESSION.");
        }
        RowRules.generate(work, column, remade.isPresent() ? null : sql);
        remade.ifPresent(columns -> columns.replace(work));
        work.changed();
        if (remade.isEmpty()) {
            new RowValues(id.table(), value, false).type(work);
        }
    }

    /** Refuses an expression that the proxy could not compute, once the catalog supposes the labels. */
    void rehearse(SchemaWork work) {
        new RowValues(id.table(), Clause.printed(sql), false).type(work);
    }

    /** Whether it is plain, and computed from the value of an encrypted column. */
    boolean revealsInput(SchemaWork work) {
        TableColumn column = TableColumn.of(work, id);
        return column.encrypted() == null && !new Clause(sql).isBlind(column.table());
    }

    static void label(SchemaWork work, TableColumn column) {
        Label label = work.listed(column).map(Policy.Entry::label).orElseGet(() -> Label.of(Capability.STORE));
        try {
            new Labelling(work).label(column, label);
        } catch (SqlException e) {
            throw e.with(
                    SqlException.MESSAGE,
                    "column " + column + " is generated from an encrypted one, and has to be encrypted too: "
                            + e.text());
        }
        work.context()
                .notice(
                        "NOTICE",
                        new SqlException(
                                "00000",
                                "column %s is generated from an encrypted one, so it gets the label '%s'"
                                        .formatted(column, LabelParser.print(label))));
    }

    private static void refuseInput(Clause value, String generated) {
        if (value.names().contains(generated)) {
            throw new SqlException(
                    "42P17", "cannot use generated column \"" + generated + "\" in column generation expression");
        }
    }
}
