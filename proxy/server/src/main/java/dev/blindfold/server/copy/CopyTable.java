package dev.blindfold.server.copy;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.bind.Omission;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The columns of a table that a COPY names.
 *
 * @param omitted the visible columns that it leaves out
 */
record CopyTable(Relation relation, List<Relation.Column> copied, List<Relation.Column> omitted) {
    private static final String GENERATED = """
            SELECT attname FROM pg_catalog.pg_attribute
            WHERE attrelid OPERATOR(pg_catalog.=) $1 AND attgenerated OPERATOR(pg_catalog.<>) ''""";

    private static final String DOMAINS = """
            SELECT attname FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid OPERATOR(pg_catalog.=) atttypid
            WHERE attrelid OPERATOR(pg_catalog.=) $1 AND typtype OPERATOR(pg_catalog.=) 'd'""";

    /** The triggers on INSERT, except those that fire before each row, and of keys only those to the table itself. */
    private static final String TELLING = """
            SELECT tgname FROM pg_catalog.pg_trigger
            WHERE (NOT tgisinternal OR tgconstrrelid OPERATOR(pg_catalog.=) ANY (ARRAY[tgrelid, $1::pg_catalog.oid]))
              AND (tgtype OPERATOR(pg_catalog.&) 7::pg_catalog.int2) OPERATOR(pg_catalog.=) ANY ('{4,5,6}')
              AND (tgrelid OPERATOR(pg_catalog.=) $1 OR tgrelid OPERATOR(pg_catalog.=) ANY (
                SELECT relid::pg_catalog.oid FROM pg_catalog.pg_partition_tree($1)))""";

    /** From this version on, COPY TO reads a materialized view. */
    private static final int MATERIALIZED_FROM = 18;

    static CopyTable of(Relation relation, List<String> names, Context context) {
        List<String> generated = Stream.concat(
                        context.database().query(GENERATED, Integer.toUnsignedString(relation.oid())).stream()
                                .map(row -> row.text(0)),
                        context.catalog().rowRules(relation).stream()
                                .filter(rule -> rule.kind() == RowRule.Kind.GENERATED)
                                .map(RowRule::name))
                .toList();
        List<Relation.Column> copied = new ArrayList<>();
        for (String name : names) {
            Relation.Column column = relation.column(name)
                    .orElseThrow(() -> new SqlException(
                            SqlState.UNDEFINED_COLUMN,
                            "column \"" + name + "\" of relation \""
                                    + relation.name().name() + "\" does not exist"));
            if (generated.contains(name)) {
                throw new SqlException(
                                SqlState.INVALID_COLUMN_REFERENCE, "column \"" + name + "\" is a generated column")
                        .with(SqlException.DETAIL, "Generated columns cannot be used in COPY.");
            }
            if (copied.contains(column)) {
                throw repeated(name);
            }
            copied.add(column);
        }
        if (names.isEmpty()) {
            relation.columns().stream()
                    .filter(column -> !generated.contains(column.name()))
                    .forEach(copied::add);
        }
        return new CopyTable(
                relation,
                copied,
                relation.columns().stream()
                        .filter(column -> !copied.contains(column))
                        .toList());
    }

    static SqlException repeated(String name) {
        return new SqlException(SqlState.DUPLICATE_COLUMN, "column \"" + name + "\" specified more than once");
    }

    /** What COPY FROM fills: the copied columns, then the encrypted ones whose defaults and checks the proxy holds. */
    List<Relation.Column> written() {
        if (relation.kind() == 'v') {
            // Only a trigger can take the rows, and it does not get the table's defaults.
            return copied;
        }
        return Stream.concat(copied.stream(), filledIn()).toList();
    }

    private Stream<Relation.Column> filledIn() {
        return omitted.stream().filter(column -> column.encrypted() != null && Omission.needsValue(column.encrypted()));
    }

    /** Whether the proxy has more to do for a row than to encrypt it, or could not send all rows in one COPY and must. */
    boolean needsPipeline(CopyOptions options, Context context) {
        if (relation.fires(Trigger.Event.INSERT)
                || written().stream()
                        .anyMatch(it -> it.encrypted() != null && it.encrypted().isBound())
                || !context.catalog().rowRules(relation).isEmpty()) {
            return true;
        }
        boolean mayInterrupt = written().stream()
                .anyMatch(column -> column.encrypted() != null
                        && (column.encrypted().key().format() == CellFormat.SPLICED
                                || ((options.defaultText() != null || !copied.contains(column))
                                        && ColumnDefault.varies(column.encrypted(), context.database()))));
        return mayInterrupt && tellsStatements(context.database());
    }

    /** Whether something in the database could tell several statements from one. */
    boolean tellsStatements(SqlChannel database) {
        return database.query(TELLING, Integer.toUnsignedString(relation.oid())).stream()
                .anyMatch(row ->
                        relation.triggers().stream().noneMatch(it -> it.name().equals(row.text(0))));
    }

    ErrorContext errors() {
        return new ErrorContext(relation.name().name());
    }

    /** Refuses a COPY FROM that would not go as it does in PostgreSQL. */
    void requireLoadable(CopyOptions options, Context context) {
        for (Relation.Column column : written().subList(copied.size(), written().size())) {
            if (context.catalog().writeFacts(relation.oid()).ungranted().contains(column.name())) {
                throw Writes.ungranted(requireNonNull(column.encrypted()));
            }
        }
        if (!options.tolerance().skipsRows()) {
            return;
        }
        List<String> domains = context.database().query(DOMAINS, Integer.toUnsignedString(relation.oid())).stream()
                .map(row -> row.text(0))
                .toList();
        for (Relation.Column column : copied) {
            if (column.encrypted() == null
                    && (domains.contains(column.name()) || !BuiltinTypes.isPortable(column.type()))) {
                throw SqlException.refusal(
                        "COPY with ON_ERROR into a table with encrypted columns cannot load plain column "
                                + column.name() + ", whose values only the database can judge",
                        "Leave the option or the column out.");
            }
        }
    }

    List<String> names() {
        return copied.stream().map(Relation.Column::name).toList();
    }

    /** The query whose rows COPY TO writes. */
    String query(int major) {
        if (relation.kind() != 'r' && !(relation.kind() == 'm' && major >= MATERIALIZED_FROM)) {
            String kind = relation.kind() == 'p' ? "partitioned table" : relation.kind() == 'v' ? "view" : "relation";
            throw new SqlException(
                            SqlState.WRONG_OBJECT_TYPE,
                            "cannot copy from " + kind + " \"" + relation.name().name() + "\"")
                    .with(SqlException.HINT, "Try the COPY (SELECT ...) TO variant.");
        }
        return names().stream()
                .map(Name::quote)
                .collect(Collectors.joining(
                        ", ", "SELECT ", " FROM ONLY " + relation.name().sql()));
    }

    List<String> omittedNames() {
        return omitted.stream().map(Relation.Column::name).toList();
    }

    boolean[] flags(CopyOptions.Columns option) {
        return option.among(names(), omittedNames());
    }
}
