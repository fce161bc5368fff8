package dev.blindfold.server.relabel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Labels the columns that the policy file lists. */
public final class PolicyEnforcer {
    private static final String TABLES = """
            SELECT c.oid FROM pg_class c WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND relname = ANY ($1::name[])
              AND ($2 OR c.oid IN (
                  SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock'
                  UNION ALL
                  SELECT inhrelid FROM pg_inherits JOIN pg_locks ON relation = inhparent
                  WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock'))
            ORDER BY c.oid""";

    private final SchemaWork work;
    private final Policy policy;

    public PolicyEnforcer(Context context) {
        this(new SchemaWork(context));
    }

    public PolicyEnforcer(SchemaWork work) {
        this(work, work.context().catalog().policy());
    }

    PolicyEnforcer(SchemaWork work, Policy policy) {
        this.work = work;
        this.policy = policy;
    }

    /** Labels every listed column that exists and is plain, and returns their names. */
    public List<String> applyEverywhere(OnlineChange.Progress progress) {
        SequencedMap<TableColumn, Policy.Entry> columns = unlabelled();
        Set<TableColumn.Id> listed =
                columns.keySet().stream().map(TableColumn::id).collect(Collectors.toSet());
        SequencedMap<Wanted, Policy.Entry> wanted = new LinkedHashMap<>();
        columns.forEach((column, entry) -> {
            TableColumn.Id root = column.root(work).id();
            // A child gets its parent's label.
            if (root.equals(column.id()) || !listed.contains(root)) {
                wanted.put(new Wanted(column, entry.label()), entry);
            }
        });
        work.reportRowsTo(new RowProgress(progress));
        label(wanted);
        return columns.keySet().stream().map(TableColumn::fullName).toList();
    }

    /** Rewrites each table once. A refusal that names one of the columns gets its line of the file. */
    void label(SequencedMap<Wanted, Policy.Entry> columns) {
        if (columns.isEmpty()) {
            return;
        }
        try {
            new Labelling(work).labelAll(List.copyOf(columns.keySet()));
        } catch (SqlException e) {
            String source = columns.entrySet().stream()
                    .filter(it -> columns.size() == 1 || names(e, it.getKey().column()))
                    .findFirst()
                    .map(it -> it.getValue().toString())
                    .orElse(Policy.FILE);
            throw e.with(SqlException.MESSAGE, source + ": " + e.text());
        }
    }

    private static boolean names(SqlException error, TableColumn column) {
        return Pattern.compile("(?<!\\w)" + Pattern.quote(column.toString()) + "(?!\\w)")
                .matcher(error.text())
                .find();
    }

    /** The listed columns that exist and are plain, in the order in which they get their labels. */
    SequencedMap<TableColumn, Policy.Entry> unlabelled() {
        Map<String, List<Policy.Entry>> byTable = policy.entries().stream()
                .collect(Collectors.groupingBy(entry -> entry.table().name()));
        SequencedMap<TableColumn, Policy.Entry> columns = new LinkedHashMap<>();
        for (int oid : tables(true)) {
            Relation table = work.relation(oid);
            Policy part = new Policy(byTable.getOrDefault(table.name().name(), List.of()));
            for (Relation.Column each : table.columns()) {
                TableColumn column = new TableColumn(table, each);
                part.entryFor(table, each.name())
                        .filter(_ -> labelOf(column).isEmpty())
                        .ifPresent(entry -> columns.put(column, entry));
            }
        }
        return columns;
    }

    /** A line for each entry that the database does not bear out, which may be misspelt. */
    public List<String> discrepancies() {
        return discrepancies(true);
    }

    /** The same for the entries that applying the policy would not put right. */
    List<String> idleEntries() {
        return discrepancies(false);
    }

    private List<String> discrepancies(boolean withPlain) {
        Map<String, List<Relation>> tables = tables(true).stream()
                .map(work::relation)
                .collect(Collectors.groupingBy(table -> table.name().name()));
        List<String> found = new ArrayList<>();
        for (Policy.Entry entry : policy.entries()) {
            List<Relation> covered = tables.getOrDefault(entry.table().name(), List.of()).stream()
                    .filter(table -> entry.covers(table.name()))
                    .toList();
            if (covered.isEmpty()) {
                found.add(entry + ": there is no such table");
            }
            covered.stream()
                    .filter(table -> withPlain
                            || table.column(entry.column())
                                    .filter(column -> labelOf(new TableColumn(table, column))
                                            .isEmpty())
                                    .isEmpty())
                    .forEach(table -> discrepancy(entry, table).ifPresent(found::add));
        }
        return found;
    }

    private Optional<String> discrepancy(Policy.Entry entry, Relation table) {
        Relation.Column column = table.column(entry.column()).orElse(null);
        if (column == null) {
            return Optional.of(entry + ": table " + table.name() + " has no such column");
        }
        Label label = labelOf(new TableColumn(table, column)).orElse(null);
        if (label == null) {
            return Optional.of(entry + ": the column is not encrypted in " + table.name());
        }
        return label.fulfils(
                        policy.entryFor(table, entry.column()).orElse(entry).label())
                ? Optional.empty()
                : Optional.of("%s: the column has the label '%s' in %s"
                        .formatted(entry, LabelParser.print(label), table.name()));
    }

    Optional<Label> labelOf(TableColumn column) {
        return Optional.ofNullable(column.encrypted())
                .map(EncryptedColumn::label)
                .or(() -> ObjectLabels.namesObjects(column.column())
                        ? new ObjectLabels(work).labelOf(column.root(work))
                        : Optional.empty());
    }

    /** The tables with a listed name: all, or those that the transaction has made or altered. */
    List<Integer> tables(boolean all) {
        if (policy.entries().isEmpty()) {
            return List.of();
        }
        List<byte @Nullable []> names = new ArrayList<>();
        policy.entries().forEach(entry -> names.add(entry.table().name().getBytes(UTF_8)));
        return work.query(TABLES, PgArrays.of(SqlType.TEXT, names), all).stream()
                .map(row -> row.integer(0))
                .toList();
    }
}
