package dev.blindfold.server.ddl;

import dev.blindfold.server.relabel.GeneratedColumn;
import dev.blindfold.server.table.AlterColumn;
import dev.blindfold.server.table.CheckNames;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.Exclusions;
import dev.blindfold.server.table.RowChecks;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.ColumnDefinition;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The parts of a definition that may involve encrypted columns. They wait until the columns exist. */
final class LaterClauses {
    private final SchemaWork work;
    private final List<Relation> sources;
    private final List<Constraint.Reference> keys = new ArrayList<>();
    private final List<Constraint.Check> checks = new ArrayList<>();
    private final Map<String, Clause> generated = new LinkedHashMap<>();
    private final List<String> required = new ArrayList<>();

    /** @param sources the relations whose columns the table has, or is to get */
    LaterClauses(SchemaWork work, List<Relation> sources) {
        this.work = work;
        this.sources = sources;
    }

    /** Adds a constraint other than a foreign key to a table that exists. */
    static void add(SchemaWork work, Relation table, boolean only, Constraint constraint, Runnable asWritten) {
        if (constraint instanceof Constraint.Check) {
            // PostgreSQL would merge it with an inherited one, and keep it when that is dropped.
            Checks.named(work, table, constraint.name(), only)
                    .ifPresent(same -> same.altered().column().requireRoot(work));
        }
        Checks.requireFreeName(table, constraint.name());
        if (constraint instanceof Constraint.Check check) {
            List<Relation.Column> secrets = check.condition().secretsIn(table);
            boolean ofValue = secrets.size() == 1
                    && check.condition().names().size() == 1
                    && !new TableColumn(table, secrets.getFirst()).isInherited(work)
                    && !CheckNames.isUsedBelow(work, table, check.name())
                    && Checks.add(
                            new AlterColumn(
                                    work, new TableColumn(table, secrets.getFirst()), only && check.inheritable()),
                            check);
            if (!ofValue) {
                CheckNames.avoiding(
                        work,
                        table,
                        List.of(check),
                        secrets.isEmpty() ? asWritten : () -> RowChecks.add(work, table, only, check, false));
            }
            return;
        }
        if (constraint instanceof Constraint.Exclusion exclusion) {
            TableColumn.encryptedIn(table)
                    .forEach(column -> Exclusions.requireToWork(exclusion, column, column.entry()));
        }
        asWritten.run();
    }

    /** Notes a constraint for later, and returns false if it need not wait. */
    boolean takes(Constraint constraint) {
        return switch (constraint) {
            case Constraint.Reference key -> keys.add(key);
            case Constraint.Check check when readsSecrets(check.condition()) -> checks.add(check);
            default -> false;
        };
    }

    /** The column as the database can make it at once. */
    ColumnDefinition without(ColumnDefinition column) {
        List<Constraint> kept = new ArrayList<>();
        for (Constraint constraint : column.constraints()) {
            if (constraint instanceof Constraint.Generated it) {
                inDatabase(it, column.name())
                        .ifPresentOrElse(kept::add, () -> generated.put(column.name(), it.value()));
            } else if (!takes(constraint)) {
                kept.add(constraint);
            }
        }
        if (generated.containsKey(column.name())) {
            if (kept.stream().anyMatch(Constraint.Default.class::isInstance)) {
                throw new SqlException(
                        SqlState.SYNTAX_ERROR,
                        "both default and generation expression specified for column \"" + column.name() + "\"");
            }
            if (kept.removeIf(Constraint.NotNull.class::isInstance)) {
                required.add(column.name());
            }
        }
        return column.with(column.type(), kept);
    }

    /** Adds all but the foreign keys. */
    void addTo(int table) {
        generated.forEach((name, value) -> GeneratedColumn.define(work, new TableColumn.Id(table, name), value));
        String alter = "ALTER TABLE " + work.relation(table).name().sql();
        required.forEach(name -> work.runEdited(alter + " ALTER " + Name.quote(name) + " SET NOT NULL"));
        for (Constraint.Check check : checks) {
            add(work, work.relation(table), false, check, () -> work.runEdited(alter + " ADD " + check.sql()));
            work.changed();
        }
    }

    List<Constraint.Reference> keys() {
        return keys;
    }

    private Optional<Constraint> inDatabase(Constraint.Generated clause, String column) {
        List<Relation> read = sources.stream()
                .filter(source -> !clause.value().secretsIn(source).isEmpty())
                .toList();
        if (read.isEmpty()) {
            sources.forEach(source -> GeneratedColumn.forDatabase(work, source, clause.value()));
            return Optional.of(clause);
        }
        GeneratedColumn.requireStored(clause.stored(), column);
        return read.size() > 1
                ? Optional.empty()
                : GeneratedColumn.forDatabase(work, read.getFirst(), clause.value())
                        .map(value -> new Constraint.Generated(value, true));
    }

    private boolean readsSecrets(Clause clause) {
        return sources.stream()
                .flatMap(source -> TableColumn.encryptedIn(source).stream())
                .anyMatch(column -> clause.names().contains(column.name()));
    }
}
