package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The values of an expression for the rows that a table has. It is planned like any query, so it may read encrypted
 * columns. The caller owns the table and has locked it.
 *
 * @param written whether it is the client's text, and not what PostgreSQL printed in an internal step
 * @param only whether the rows of the table's children are left out
 */
public record RowValues(int table, Clause expression, boolean written, boolean only) {
    private static final int PAGES_PER_QUERY = 64;
    private static final int MOST_ROWS = 1_000;
    private static final int VALUE = 2;

    private static final String PAGES =
            SchemaWork.TREE + "SELECT max(pg_relation_size(oid)) / current_setting('block_size')::int FROM tree";

    public RowValues(int table, Clause expression, boolean written) {
        this(table, expression, written, false);
    }

    /** Refuses what could not be evaluated, and gives the type of the values. */
    public SqlType type(SchemaWork work) {
        return work.internally(() -> {
            ParsedStatement query = query(work, List.of());
            return resolving(
                    work,
                    () -> Execution.describe(work.context(), query, plan(work, query))
                            .fields()
                            .get(VALUE)
                            .type());
        });
    }

    /** For an encrypted column. The consumer may use the connection. */
    public void forEachBatch(SchemaWork work, EncryptedColumn target, Consumer<ColumnReader.Batch> consumer) {
        List<Relation.Column> identity = work.relation(table).identityOf(target);
        if (!expression.names().isEmpty()) {
            forEachBatch(work, identity, consumer);
            return;
        }
        // The database would evaluate it in a query, and so know a random value.
        ParsedStatement source = ParsedStatement.parse("SELECT " + expression.sql());
        Planning planning = new Planning(work.context(), source);
        Supplier<@Nullable Datum> constant =
                resolving(work, () -> planning.constant(planning.resolved(expression.tree()), target.type(), target));
        new RowValues(table, new Clause("true"), false).forEachBatch(work, identity, batch -> {
            List<@Nullable Datum> values = new ArrayList<>();
            resolving(work, () -> {
                batch.places().forEach(_ -> values.add(constant.get()));
                return values;
            });
            consumer.accept(new ColumnReader.Batch(batch.places(), values, batch.identities()));
        });
    }

    void forEachBatch(SchemaWork work, Consumer<ColumnReader.Batch> consumer) {
        forEachBatch(work, List.of(), consumer);
    }

    private void forEachBatch(SchemaWork work, List<Relation.Column> identity, Consumer<ColumnReader.Batch> consumer) {
        Formats formats = new Formats(Lists.generate(VALUE + 1 + identity.size(), i -> i >= VALUE));
        ColumnReader.withEveryRowVisible(work, work.relation(table), () -> {
            ParsedStatement query = query(work, identity);
            Planned planned = resolving(work, () -> plan(work, query));
            SqlType type = resolving(work, () -> Execution.describe(work.context(), query, planned))
                    .fields()
                    .get(VALUE)
                    .type();
            long pages = work.query(PAGES, SchemaWork.oid(table)).getFirst().number(0);
            for (long page = 0; page < pages; page += PAGES_PER_QUERY) {
                List<Parameter> bounds = List.of(start(page), start(page + PAGES_PER_QUERY));
                List<Row> rows = new ArrayList<>();
                resolving(
                        work,
                        () -> new Execution(work.context(), query, planned, bounds)
                                .run(planned.plan(), formats, rows::add));
                for (int first = 0; first < rows.size(); first += MOST_ROWS) {
                    consumer.accept(
                            batch(rows.subList(first, Math.min(rows.size(), first + MOST_ROWS)), type, identity));
                }
            }
        });
    }

    private ParsedStatement query(SchemaWork work, List<Relation.Column> identity) {
        List<String> outputs =
                Lists.concat(List.of(expression.sql()), Lists.map(identity, it -> Name.quote(it.name())));
        return ParsedStatement.parse(
                "SELECT tableoid::pg_catalog.text, ctid::pg_catalog.text, %s FROM %s WHERE ctid >= $1 AND ctid < $2"
                        .formatted(
                                String.join(", ", outputs),
                                (only ? "ONLY " : "")
                                        + work.relation(table).name().sql()));
    }

    private static Planned plan(SchemaWork work, ParsedStatement query) {
        return new Planning(work.context(), query)
                .plan(query, List.of(SqlType.TID, SqlType.TID))
                .allowingFinish();
    }

    private <T> T resolving(SchemaWork work, Supplier<T> steps) {
        return written ? work.asClient(steps) : work.withFreshNames(steps);
    }

    private static Parameter start(long page) {
        return Parameter.from("(" + page + ",0)");
    }

    private static ColumnReader.Batch batch(List<Row> rows, SqlType type, List<Relation.Column> identity) {
        List<@Nullable Datum> values = new ArrayList<>();
        rows.forEach(row -> values.add(Lists.ifPresent(row.raw(VALUE), bytes -> new Datum(type, bytes))));
        Parameter unknown = Parameter.from(null);
        return new ColumnReader.Batch(
                Lists.map(
                        rows,
                        row -> List.of(Parameter.from(row.text(0)), Parameter.from(row.text(1)), unknown, unknown)),
                values,
                Lists.map(rows, row -> identity(row, identity)));
    }

    private static List<@Nullable Datum> identity(Row row, List<Relation.Column> columns) {
        List<@Nullable Datum> values = new ArrayList<>();
        for (Relation.Column column : columns) {
            values.add(Lists.ifPresent(row.raw(VALUE + 1 + values.size()), bytes -> new Datum(column.type(), bytes)));
        }
        return values;
    }
}
