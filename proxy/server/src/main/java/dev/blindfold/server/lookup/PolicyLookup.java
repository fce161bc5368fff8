package dev.blindfold.server.lookup;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.SealedViews;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.StoredPolicy;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowPolicy;
import dev.blindfold.sql.catalog.StoredView;
import dev.blindfold.sql.ddl.Reprinted;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the policies that bear on a session's statements, and passes their values on. */
public final class PolicyLookup {
    /** What a statement names. The relations are those that the database itself will open. */
    public record Reach(Set<Integer> relations, Set<String> routines, boolean refreshing) {}

    private final CatalogView session;

    PolicyLookup(CatalogView session) {
        this.session = session;
    }

    public boolean areAny() {
        return !session.snapshot().contents().definitions(StoredPolicy.FACTS).isEmpty();
    }

    public Optional<StoredPolicy> find(String id) {
        Contents contents = session.snapshot().contents();
        SealedViews seals = session.shared().keys().views();
        return Optional.ofNullable(contents.definitions(StoredPolicy.FACTS).get(id))
                .map(facts -> StoredPolicy.ofFacts(facts)
                        .withTexts(
                                seals.open(requireNonNull(
                                        contents.definitions(StoredPolicy.QUERY).get(id))),
                                seals.open(requireNonNull(
                                        contents.definitions(StoredPolicy.TEXT).get(id)))));
    }

    /** Those of these conditions whose values the database lacks, or has for another role or other settings. */
    public List<String> unsupplied(List<String> ids) {
        String sql = "SELECT id FROM pg_catalog.unnest($1::pg_catalog.text[]) id WHERE NOT blindfold.is_supplied(id)";
        return Lists.map(session.database().query(sql, SqlArrays.texts(ids)), row -> row.text(0));
    }

    /** The error, if there is one, is a SQLSTATE and a message to raise when the policy is used. */
    public void supply(
            String id, List<String> settings, boolean steady, List<@Nullable String> values, List<String> error) {
        session.shared().store().supplyPolicy(session.database(), id, settings, steady, values, error);
    }

    /** IN and its kin have no place for their operator's schema, so a role could bring one of its own. */
    public void requireOwnOperators(String query) {
        if (ViewOperators.hasForms(query)
                && session.database()
                        .query("SELECT blindfold.has_rival_operators(pg_catalog.current_schemas(true))")
                        .getFirst()
                        .flag(0)) {
            throw SqlException.refusal(
                    "a policy over encrypted columns cannot be applied while the search path has a user's operator for built-in types",
                    "Take the operator's schema off the search path.");
        }
    }

    /** The conditions that need values. Throws if the database would meet one that only the proxy can test. */
    List<String> reachedBy(Reach reach) {
        Set<String> applied = session.snapshot().appliedPolicies();
        List<String> ids = new ArrayList<>();
        for (Row row : session.database()
                .query(
                        "SELECT * FROM blindfold.policies_reached($1, $2, $3, $4)",
                        SqlArrays.oids(reach.relations()),
                        String.join(" ", Lists.map(List.copyOf(reach.routines()), Name::quote)),
                        reach.refreshing(),
                        SqlArrays.texts(applied))) {
            if (!applied.contains(row.text(0))) {
                ids.add(row.text(0));
            } else if (row.flag(1)) {
                throw SqlException.refusal(
                        row.text(2)
                                + " cannot run on ciphertext, and so its table cannot be reached through a view, a routine or another policy",
                        "Label the policy's columns so that the database can test it.");
            }
        }
        return ids;
    }

    /** One of these names that a table with a policy for the proxy to apply has, in any schema. */
    Optional<String> firstFiltered(Set<Name> names) {
        Set<String> applied = session.snapshot().appliedPolicies();
        if (applied.isEmpty() || names.isEmpty()) {
            return Optional.empty();
        }
        return session
                .database()
                .query(
                        "SELECT * FROM blindfold.tables_under($1, $2)",
                        SqlArrays.texts(applied),
                        SqlArrays.texts(Lists.map(List.copyOf(names), Name::name)))
                .stream()
                .map(row -> row.text(0))
                .findFirst();
    }

    /** What routines are judged by. It is equal for as long as their verdicts are. */
    public Object bearingOnCode() {
        Snapshot snapshot = session.snapshot();
        return List.of(Set.copyOf(snapshot.heldSettings().keySet()), snapshot.appliedPolicies());
    }

    /** As {@link Catalog#policies}. */
    List<RowPolicy> applied(Relation table) {
        List<Row> rows = session.database()
                .query("SELECT * FROM blindfold.policies_in_force($1)", Integer.toUnsignedString(table.oid()));
        Set<String> applied = session.snapshot().appliedPolicies();
        if (rows.stream()
                .noneMatch(row -> applied.contains(row.optionalText(2)) || applied.contains(row.optionalText(4)))) {
            return List.of();
        }
        return Lists.map(
                rows,
                row -> new RowPolicy(
                        Lists.ifPresent(row.optionalText(0), StoredView.Access::valueOf),
                        row.flag(1),
                        condition(table, row, 2),
                        condition(table, row, 4)));
    }

    private RowPolicy.@Nullable Condition condition(Relation table, Row row, int at) {
        if (row.isNull(at + 1)) {
            return null;
        }
        RowPolicy.Condition condition = Optional.ofNullable(row.optionalText(at))
                .flatMap(this::find)
                .map(stored -> new RowPolicy.Condition(stored.definition().query(), true))
                .orElseGet(() -> new RowPolicy.Condition(
                        Reprinted.asWritten("SELECT FROM " + table.name().sql() + " WHERE " + row.text(at + 1)),
                        false));
        requireOwnOperators(condition.query());
        return condition;
    }
}
