package dev.blindfold.server.view;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.catalog.StoredPolicy;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.code.Relocation;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.ddl.HeldSettingUses;
import dev.blindfold.sql.ddl.QueryDefinition;
import dev.blindfold.sql.ddl.QueryDefinitionBuilder;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** CREATE POLICY and ALTER POLICY, and what other DDL means for the policies in the catalog. */
public final class Policies {
    private final SchemaWork work;
    private final SessionCatalog catalog;
    private Object bearing;

    /** Make it before anything changes. */
    public Policies(SchemaWork work) {
        this.work = work;
        catalog = work.context().catalog();
        bearing = catalog.rowSecurity().bearingOnCode();
    }

    /**
     * Runs any DDL, and keeps the catalog's policies in step with it. One that was dropped directly on the database stays, so
     * that this cannot be a way to have a setting sent in the clear.
     */
    public String around(ParsedStatement statement, Supplier<String> command) {
        if (!catalog.rowSecurity().areAny()) {
            return command.get();
        }
        HeldSettingUses.refuseAssignments(statement, catalog.heldSettings().keySet());
        List<PolicySite> before = inCatalog();
        Map<String, StoredQuery> bound = new HashMap<>();
        if (QueryDefinitionBuilder.renames(statement)) {
            before.forEach(site -> site.stored(work)
                    .ifPresent(it -> bound.put(requireNonNull(site.id()), StoredQuery.of(work, it.definition()))));
        }
        String tag = command.get();
        work.changed();
        bound.forEach(this::followRenames);
        forgetGone(before);
        return tag;
    }

    /** Call it once the statement's code is in its place. */
    public void requireSettingsUnread(ParsedStatement statement) {
        String text = statement.sql().toLowerCase(Locale.ROOT);
        catalog.heldSettings().keySet().stream().filter(text::contains).forEach(catalog.settings()::requireUnread);
    }

    String define(QueryDefinition.Policy statement, ParsedStatement source) {
        Map<String, WrittenQuery> written = new LinkedHashMap<>();
        Optional.ofNullable(statement.using()).ifPresent(it -> written.put("USING", it));
        Optional.ofNullable(statement.check()).ifPresent(it -> written.put("WITH CHECK", it));
        Map<String, PolicyCondition> secret = new HashMap<>();
        written.forEach((clause, query) -> PolicyCondition.of(work, query).ifPresent(it -> secret.put(clause, it)));
        String tag = secret.isEmpty()
                ? work.forward(source)
                : work.runEdited(statement.head()
                        + written.keySet().stream()
                                .map(clause -> " %s (%s)"
                                        .formatted(
                                                clause,
                                                secret.containsKey(clause)
                                                        ? "false"
                                                        : plainText(requireNonNull(written.get(clause)))))
                                .collect(Collectors.joining()));
        if (secret.isEmpty() && !catalog.rowSecurity().areAny()) {
            return tag;
        }
        int table = catalog.relation(statement.table()).orElseThrow().oid();
        String path = StoredQuery.searchPath(work);
        secret.forEach((clause, condition) ->
                condition.place(new PolicySite(table, statement.name(), clause, null, "", Set.of(), path), path, null));
        // Whether the table's policies read the table itself bears on how they all get their values.
        replace(PolicySite.where(
                        work,
                        "polrelid = $1 AND EXISTS (SELECT FROM pg_policy o WHERE o.polrelid = $1 AND strpos(concat(o.polqual, o.polwithcheck), ':relid ' || o.polrelid || ' ') > 0)",
                        SchemaWork.oid(table))
                .stream()
                .filter(site -> site.id() != null)
                .toList());
        settle();
        return tag;
    }

    /** Places anew the conditions whose settings or routines have changed sides, and lets routines follow them in turn. */
    void settle() {
        for (boolean again = true; again; ) {
            List<PolicySite> sites = PolicySite.where(work, "true");
            replace(sites.stream().filter(this::isOutdated).toList());
            forget(sites);
            again = !bearing.equals(catalog.rowSecurity().bearingOnCode());
            if (again) {
                bearing = catalog.rowSecurity().bearingOnCode();
                Relocation.reconsider(work);
            }
        }
    }

    private boolean isOutdated(PolicySite site) {
        Set<String> held = catalog.heldSettings().keySet();
        StoredPolicy stored = site.stored(work).orElse(null);
        if (stored == null) {
            String printed = site.printed().toLowerCase(Locale.ROOT);
            return held.stream().anyMatch(name -> printed.contains("'" + name + "'"))
                    || !site.trustedCalls().isEmpty();
        }
        return stored.settings().stream().anyMatch(setting -> setting.held() != held.contains(setting.name()))
                || !site.trustedCalls().equals(Set.copyOf(stored.trustedCalls()));
    }

    /** Drops the catalog's entries of those of these conditions that the database has no more. */
    void forgetGone(List<PolicySite> before) {
        if (forget(before)) {
            settle();
        }
    }

    private boolean forget(List<PolicySite> before) {
        Map<String, @Nullable String> gone = new HashMap<>();
        before.stream().map(PolicySite::id).filter(Objects::nonNull).forEach(id -> gone.put(id, null));
        inCatalog().forEach(site -> gone.remove(site.id()));
        List.of(StoredPolicy.FACTS, StoredPolicy.QUERY, StoredPolicy.TEXT)
                .forEach(kind -> work.editor().define(kind, gone));
        return !gone.isEmpty();
    }

    private void replace(List<PolicySite> sites) {
        sites.forEach(site -> PolicyCondition.place(work, site, site.definition(work)));
    }

    private List<PolicySite> inCatalog() {
        return PolicySite.where(work, "blindfold.policy_id(tree, polrelid) IS NOT NULL");
    }

    private String plainText(WrittenQuery condition) {
        return PolicyCondition.textOf(work, new StoredQuery(condition.bindUnexpanded(catalog)));
    }

    /** Tables and columns are followed. A condition does not say which of its other names meant what was renamed. */
    private void followRenames(String id, StoredQuery before) {
        StoredPolicy old = catalog.rowSecurity().find(id).orElseThrow();
        String query = before.textAfterRenames(work);
        StoredQuery after;
        try {
            after = StoredQuery.with(
                    work, new ViewDefinition(query, old.definition().searchPath(), false), written -> {
                        written.references(catalog);
                        StoredQuery bound = new StoredQuery(written.bindUnexpanded(catalog));
                        work.context().database().describe(bound.outline(work), List.of());
                        return bound;
                    });
        } catch (SqlException e) {
            throw e.state().startsWith("42") || e.state().equals("3F000")
                    ? SqlException.refusal(
                            "cannot rename what a policy over encrypted columns uses: " + e.text(),
                            "Drop the policy, and make it again afterwards.")
                    : e;
        }
        if (!query.equals(before.text())) {
            PolicyCondition.save(work, id, old.withTexts(query, PolicyCondition.textOf(work, after)));
        }
    }
}
