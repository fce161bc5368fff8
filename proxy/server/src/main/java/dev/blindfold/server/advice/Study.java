package dev.blindfold.server.advice;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.execute.Planning;
import dev.blindfold.server.relabel.Rehearsal;
import dev.blindfold.server.workload.RecordedSql;
import dev.blindfold.server.workload.Workload;
import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.demand.Demand;
import dev.blindfold.sql.demand.Demands;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.routine.SecretCopies;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Binds a workload's statements under supposed labels, and keeps what each demands. */
final class Study {
    private static final int MOST_PLACES = 5;

    /**
     * Those of tools and of the proxy itself, which are no loss if they cannot be read. Nor are the commands in which newer
     * versions of pg_stat_statements put a parameter where SQL allows none.
     */
    private static final Pattern NOT_THE_APPLICATIONS =
            Pattern.compile("(?i)\\b(pg_\\w+|information_schema|blindfold)\\b|bf\\$"
                    + "|^\\s*(set|savepoint|release|rollback|commit|deallocate|prepare\\s+transaction)\\b.*\\$1");

    /** An error's own text may quote a value. */
    private enum Fault {
        SYNTAX("not valid SQL"),
        NAMES("naming something that the database lacks"),
        REFUSED("that the proxy would refuse"),
        OTHER("with another error");

        private final String text;

        Fault(String text) {
            this.text = text;
        }

        static Fault of(SqlException error) {
            return switch (error.state()) {
                case SqlState.SYNTAX_ERROR, SqlState.CHARACTER_NOT_IN_REPERTOIRE -> SYNTAX;
                case SqlState.UNDEFINED_TABLE,
                        SqlState.UNDEFINED_COLUMN,
                        SqlState.UNDEFINED_FUNCTION,
                        SqlState.UNDEFINED_OBJECT,
                        "3F000" -> NAMES;
                case SqlState.FEATURE_NOT_SUPPORTED -> REFUSED;
                default -> OTHER;
            };
        }
    }

    private final Rehearsal session;
    private final Workload workload;
    private final CalledCode called;
    private final IdentityHashMap<SecretCopies.Part, Set<Demand>> demandsOfCode = new IdentityHashMap<>();
    private final Map<Workload.Statement, Set<Demand>> demands = new LinkedHashMap<>();
    private final Map<Workload.Statement, Fault> faults = new LinkedHashMap<>();
    private final Map<Integer, Set<Workload.Statement>> byTable = new HashMap<>();

    /** The tables that statements name with no schema. */
    private final Set<Integer> unqualified = new HashSet<>();

    Study(Rehearsal session, Workload workload) {
        this.session = session;
        this.workload = workload;
        called = new CalledCode(session);
        bind(workload.statements());
    }

    /** After more of these tables' columns have been supposed to have labels. */
    void repeatFor(Collection<Integer> tables) {
        called.forget();
        demandsOfCode.clear();
        bind(tables.stream()
                .flatMap(table -> byTable.getOrDefault(table, Set.of()).stream())
                .distinct()
                .toList());
    }

    /** Those of each statement. */
    Collection<Set<Demand>> demands() {
        return demands.values();
    }

    boolean uses(int table) {
        return byTable.containsKey(table);
    }

    /**
     * Whether the statements that were bound to a table may mean another of its name, under the application's own search path.
     * One that is off the role's path stands for all, as each tenant has one.
     */
    boolean mayMean(Relation bound, Relation namesake) {
        return bound.oid() == namesake.oid()
                || (unqualified.contains(bound.oid())
                        && (!session.isOnPath(bound.name().schema())
                                || workload.searches(namesake.name().schema())));
    }

    Optional<String> warning() {
        Map<Fault, List<String>> places = new EnumMap<>(Fault.class);
        faults.forEach((statement, fault) ->
                places.computeIfAbsent(fault, _ -> new ArrayList<>()).add(statement.place()));
        List<String> kinds = new ArrayList<>();
        places.forEach((fault, found) -> kinds.add("%d %s (%s%s)"
                .formatted(
                        found.size(),
                        fault.text,
                        found.stream().limit(MOST_PLACES).collect(Collectors.joining(", ")),
                        found.size() > MOST_PLACES ? ", ..." : "")));
        return Optional.of("%d of %d statements could not be read: %s"
                        .formatted(faults.size(), workload.statements().size(), String.join("; ", kinds)))
                .filter(_ -> !faults.isEmpty());
    }

    private void bind(Collection<Workload.Statement> statements) {
        session.attemptEach(
                statements,
                statement -> {
                    faults.remove(statement);
                    demands.put(statement, new LinkedHashSet<>());
                    try {
                        RecordedSql.parse(statement.sql()).forEach(parsed -> bind(statement, parsed));
                    } catch (SqlException | UncheckedIOException e) {
                        throw e;
                    } catch (RuntimeException | StackOverflowError _) {
                        // One statement that the planner cannot take apart must not cost the advice on all the others.
                        throw new SqlException(SqlState.INTERNAL_ERROR, "the statement cannot be studied");
                    }
                },
                (statement, error) -> {
                    if (!NOT_THE_APPLICATIONS.matcher(statement.sql()).find()) {
                        faults.put(statement, Fault.of(error));
                    }
                });
    }

    private void bind(Workload.Statement statement, ParsedStatement parsed) {
        if (parsed.hasQuery()) {
            bind(statement, parsed.query());
        } else if (parsed.isRowStatement()) {
            Catalog catalog = session.catalog();
            Statement written = parsed.tree();
            Bound bound = Binder.bind(written, List.of(), catalog, new Errors(parsed));
            for (Relation table : bound.tables().values()) {
                byTable.computeIfAbsent(table.oid(), _ -> new LinkedHashSet<>()).add(statement);
                if (!unqualified.contains(table.oid()) && isUnqualified(written, table)) {
                    unqualified.add(table.oid());
                }
            }
            requireNonNull(demands.get(statement)).addAll(Demands.of(bound, catalog, new Planning(session, parsed)));
            called.of(parsed, bound).forEach(part -> add(statement, part));
        } else if (parsed.kind() == StatementKind.CALL) {
            called.of(parsed, null).forEach(part -> add(statement, part));
        }
    }

    /** A part that cannot be planned without its variables' types is passed over. */
    private void add(Workload.Statement statement, SecretCopies.Part part) {
        part.bound()
                .tables()
                .values()
                .forEach(table -> byTable.computeIfAbsent(table.oid(), _ -> new LinkedHashSet<>())
                        .add(statement));
        requireNonNull(demands.get(statement)).addAll(demandsOfCode.computeIfAbsent(part, _ -> {
            Set<Demand> found = new LinkedHashSet<>();
            if (part.bound().tables().values().stream().anyMatch(Relation::isEncrypted)) {
                session.attempt(() -> found.addAll(
                        Demands.of(part.bound(), session.catalog(), new Planning(session, part.source()))));
            }
            return found;
        }));
    }

    private static boolean isUnqualified(Statement written, Relation table) {
        return Trees.inventory(written).leaves().stream()
                .anyMatch(leaf -> leaf instanceof From.Table it
                        && it.relation().equals(new Name(null, table.name().name())));
    }
}
