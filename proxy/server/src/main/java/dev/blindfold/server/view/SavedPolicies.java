package dev.blindfold.server.view;

import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.tree.Lists;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/** The policies that have to make way for a change to some columns, or to views that they read. */
public final class SavedPolicies {
    /** A whole row has no dependency, so its mark is looked for. */
    private static final String USING = """
            EXISTS (SELECT FROM pg_depend d WHERE d.classid = p.tableoid AND d.objid = p.oid AND d.refclassid = 'pg_class'::regclass
                AND (d.refobjid = ANY ($1::oid[]) OR d.refobjid = ANY ($2::oid[]) AND (strpos(tree::text, ':varattno 0 ') > 0
                     OR (SELECT attname FROM pg_attribute WHERE attrelid = d.refobjid AND attnum = d.refobjsubid) = ANY ($3::name[]))))""";

    private final SchemaWork work;
    private final SequencedMap<PolicySite, ViewDefinition> saved = new LinkedHashMap<>();

    private final Policies policies;

    private SavedPolicies(SchemaWork work) {
        this.work = work;
        policies = new Policies(work);
    }

    /** Has each of them admit no row, so that it depends on nothing. */
    public static SavedPolicies lift(SchemaWork work, List<TableColumn> columns, List<SavedView> views) {
        SavedPolicies lifted = new SavedPolicies(work);
        affectedBy(work, columns, Lists.map(views, view -> work.oidOf(view.name())))
                .forEach(site -> lifted.saved.put(site, site.definition(work)));
        lifted.saved.keySet().forEach(site -> site.set(work, "false"));
        return lifted;
    }

    /** By each condition that would be made again, a test for when the catalog supposes the labels. */
    public static Map<Object, Runnable> rehearsals(SchemaWork work, TableColumn column, List<Integer> views) {
        Map<Object, Runnable> tests = new LinkedHashMap<>();
        for (PolicySite site : affectedBy(work, List.of(column), views)) {
            ViewDefinition definition = site.definition(work);
            tests.put(site, () -> PolicyCondition.rehearse(work, site, definition));
        }
        return tests;
    }

    private static List<PolicySite> affectedBy(SchemaWork work, List<TableColumn> columns, List<Integer> views) {
        return PolicySite.where(
                work,
                USING,
                SqlArrays.oids(views),
                SqlArrays.oids(columns.stream()
                        .flatMap(column -> work.tree(column.table().oid()).stream())
                        .toList()),
                SqlArrays.texts(Lists.map(columns, TableColumn::name)));
    }

    public void restore() {
        if (saved.isEmpty()) {
            return;
        }
        work.changed();
        saved.forEach((site, definition) -> PolicyCondition.place(work, site, definition));
        policies.forgetGone(List.copyOf(saved.keySet()));
        policies.settle();
    }
}
