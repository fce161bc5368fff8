package dev.blindfold.server.view;

import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.ColumnTypes;
import dev.blindfold.server.table.ListedKeys;
import dev.blindfold.server.table.RowTypes;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Destination;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.planner.Origins;
import dev.blindfold.sql.planner.Outline;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.secrecy.PlainTarget;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;

/**
 * A table for the result of a query over encrypted columns. A copied column has its source's label and key, and one that
 * is computed from a secret has {@code store}.
 */
final class ResultTable {
    /** The relations whose rows, or arrays of them, a table's columns hold. */
    private static final String ROW_TYPES = """
            SELECT r.typrelid FROM pg_attribute JOIN pg_type t ON t.oid = atttypid JOIN pg_type r ON r.oid IN (t.oid, t.typelem)
            JOIN pg_class c ON c.oid = r.typrelid AND relkind <> 'c' WHERE attrelid = $1""";

    private final SchemaWork work;
    private final Query query;
    private final List<Parameter> arguments;
    private final List<SqlType> types;
    private final Provenance provenance;

    ResultTable(SchemaWork work, Query query) {
        this(work, query, List.of(), Provenance.CLIENT);
    }

    /** The arguments have their types. */
    ResultTable(SchemaWork work, Query query, List<Parameter> arguments, Provenance provenance) {
        this.provenance = provenance;
        this.work = work;
        this.query = query;
        this.arguments = arguments;
        types = Lists.map(arguments, Parameter::type);
    }

    /** Makes it, empty. The computed columns that are named get {@code equality} in place of {@code store}. */
    Relation create(Destination destination, Set<String> compared) {
        Catalog catalog = work.context().catalog();
        StoredQuery named = StoredQuery.bind(work, withoutParameters());
        named.encryptedColumns().forEach(work::requireAccess);
        work.runEdited(destination.head("TABLE")
                + Printer.print(Outline.typed(named.bound(), StoredQuery.planning(work)::typeName))
                        .sql()
                + " WITH NO DATA");
        Relation table = Destinations.made(work, destination);
        for (var row : work.query(ROW_TYPES, SchemaWork.oid(table.oid()))) {
            Optional.of(work.relation(row.integer(0)))
                    .filter(Relation::isEncrypted)
                    .ifPresent(it -> RowTypes.requireUnused(work, it));
        }
        List<Optional<Origins.Origin>> origins =
                Origins.of(Binder.bind(query, types, catalog, new Errors(ParsedStatement.EMPTY)), catalog);
        for (int i = 0; i < origins.size(); i++) {
            TableColumn column = new TableColumn(table, table.columns().get(i));
            origins.get(i).ifPresent(origin -> encrypt(column, origin, compared));
        }
        // What else counts as secret depends on how the rows would be written, which only the planner knows.
        while (true) {
            work.changed();
            table = work.relation(table.oid());
            try {
                plan(table);
                return table;
            } catch (SqlException e) {
                int oid = table.oid();
                PlainTarget target = PlainTarget.behind(e)
                        .filter(it -> it.table().oid() == oid)
                        .orElseThrow(() -> e);
                encrypt(TableColumn.of(table, target.column()), new Origins.Origin(target.source(), false), compared);
            }
        }
    }

    /** Returns the command tag. */
    String fill(Relation table) {
        Planned planned = plan(table);
        String tag = new Execution(work.context(), ParsedStatement.EMPTY, planned, arguments)
                .run(planned.plan(), Formats.TEXT, _ -> {});
        return "SELECT" + tag.substring(tag.lastIndexOf(' '));
    }

    /** A write inside WITH has to stay at the top. */
    private Planned plan(Relation table) {
        Write insert = new Write.Insert(
                query.with(),
                new From.Table(table.name(), false, null, null, Position.NONE),
                List.of(),
                "",
                query.withWith(With.NONE),
                null,
                List.of());
        return new Planning(work.context(), ParsedStatement.EMPTY.from(provenance)).plan(insert, types);
    }

    private Statement withoutParameters() {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Param it && it.index() < types.size()
                        ? new Expr.Cast(
                                Expr.Literal.NULL, StoredQuery.planning(work).typeName(types.get(it.index())))
                        : super.expr(expr);
            }
        }.query(query);
    }

    /** The table is new and empty, so nobody has to be told and nothing converted. */
    private void encrypt(TableColumn column, Origins.Origin origin, Set<String> compared) {
        work.internally(() -> {
            EncryptedColumn source = origin.column();
            boolean isCompared = !origin.copied() && compared.contains(column.name());
            Label label = origin.copied()
                    ? source.label().unbound()
                    : Label.of(isCompared ? Capability.EQUALITY : Capability.STORE);
            if (isCompared) {
                LabelParser.check(
                        label,
                        column.name(),
                        column.column().type(),
                        Collations.of(work, column),
                        work.context().catalog().userTypes());
            }
            SqlType type = origin.copied() ? source.type() : column.column().type();
            KeyRef key = origin.copied()
                    ? source.key()
                    : work.editor()
                            .createKey(
                                    null,
                                    isCompared ? CellFormat.DETERMINISTIC : CellFormat.RANDOMIZED,
                                    Family.ofCells(
                                            type, work.context().catalog().userTypes()),
                                    Collations.of(work, column),
                                    label);
            ListedKeys listed = new ListedKeys(work);
            listed.originOf(source).ifPresent(line -> listed.mark(key, line));
            EncryptedColumn entry = work.editor()
                    .createColumn(column.toString(), type, label, key, null, List.of())
                    .withDomain(ColumnTypes.domainOf(work, column));
            if (entry.userDomain() != null) {
                work.editor().updateColumn(entry);
            }
            Collations.carry(work, column, entry);
            StringJoiner steps = new StringJoiner(", ", column.alterTable(), "");
            steps.add("ALTER " + column.quoted() + " TYPE blindfold." + entry.domain() + " USING NULL");
            entry.facets().stream()
                    .skip(1)
                    .forEach(
                            facet -> steps.add("ADD " + Name.quote(entry.companion(facet)) + " " + facet.columnType()));
            work.execute(steps.toString());
        });
    }
}
