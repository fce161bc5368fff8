package dev.blindfold.server.view;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.TableAlteration;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** A view's definition names the columns of a function in FROM by position, and those of a table's row type can shift. */
public final class ResultColumns {
    /** The views that call a function which returns the rows of a table or its children. */
    private static final String CALLS = SchemaWork.TREE + """
            SELECT DISTINCT r.ev_class, c.oid, n.nspname, p.proname FROM tree JOIN pg_class c USING (oid)
            JOIN pg_depend f ON (f.refclassid, f.refobjid, f.classid) = ('pg_type'::regclass, c.reltype, 'pg_proc'::regclass)
            JOIN pg_proc p ON p.oid = f.objid AND p.prorettype = c.reltype JOIN pg_namespace n ON n.oid = p.pronamespace
            JOIN pg_depend d ON (d.refclassid, d.refobjid, d.classid) = (p.tableoid, p.oid, 'pg_rewrite'::regclass)
            JOIN pg_rewrite r ON r.oid = d.objid AND r.ev_type = '1'""";

    private final SchemaWork work;
    private final int view;
    private final int table;
    private final List<String> function;
    private final List<Integer> before;

    private ResultColumns(SchemaWork work, Row call) {
        this.work = work;
        view = call.integer(0);
        table = call.integer(1);
        function = List.of(call.text(2), call.text(3));
        before = numbers();
    }

    /** Runs ALTER TABLE, and returns its tag. */
    public static String around(SchemaWork work, TableAlteration alteration, Supplier<String> statement) {
        if (alteration.actions().stream()
                .noneMatch(it -> it instanceof TableAlteration.AddColumn || it instanceof TableAlteration.DropColumn)) {
            return statement.get();
        }
        List<ResultColumns> calls = work.find(alteration.table()).stream()
                .flatMap(table -> work.query(CALLS, SchemaWork.oid(table.oid())).stream())
                .filter(call -> work.editor().view(call.integer(0)).isPresent())
                .map(call -> new ResultColumns(work, call))
                .toList();
        String tag = statement.get();
        if (!calls.isEmpty()) {
            work.changed();
            calls.forEach(ResultColumns::follow);
        }
        return tag;
    }

    private List<Integer> numbers() {
        return Lists.map(work.relation(table).columns(), Relation.Column::number);
    }

    private void follow() {
        List<Integer> after = numbers();
        if (after.equals(before) || work.editor().relation(view).isEmpty()) {
            return;
        }
        ViewDefinition old = work.editor().view(view).orElseThrow();
        Query shifted = new TreeMapper() {
            @Override
            public From from(From from) {
                From mapped = super.from(from);
                return mapped instanceof From.Functions it ? shifted(it, after) : mapped;
            }
        }.query((Query) WrittenQuery.parse(old.query()).tree());
        String text = Printer.print(shifted).sql();
        work.editor().defineView(view, new ViewDefinition(text, old.searchPath(), old.expanded()));
    }

    private From shifted(From.Functions item, List<Integer> after) {
        From.Alias alias = item.alias();
        if (alias == null
                || item.calls().stream()
                        .noneMatch(it ->
                                it instanceof Expr.Call call && call.name().equals(function))) {
            return item;
        }
        List<String> old = alias.columns();
        if (item.calls().size() > 1 || old.size() != before.size() + (item.ordinality() ? 1 : 0)) {
            throw SqlException.refusal(
                    "cannot change the columns of %s: view %s reads encrypted columns, and calls a function that returns its rows"
                            .formatted(work.nameOf(table), work.nameOf(view)),
                    "Drop the view, and make it again afterwards.");
        }
        List<String> names = new ArrayList<>();
        for (int number : after) {
            String fresh = "column" + number;
            while (old.contains(fresh)) {
                fresh += "_";
            }
            names.add(before.contains(number) ? old.get(before.indexOf(number)) : fresh);
        }
        names.addAll(old.subList(before.size(), old.size()));
        return new From.Functions(
                item.calls(), item.ordinality(), new From.Alias(alias.name(), names), item.definitions());
    }
}
