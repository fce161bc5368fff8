package dev.blindfold.sql.planner;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.SimpleViews;
import dev.blindfold.sql.bind.Typing;
import dev.blindfold.sql.bind.ViewWindow;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What the database holds for a view that it cannot run, and that the proxy expands instead. It has the view's columns
 * and depends on what the view would, so catalogs and DROP behave. Hidden columns are its {@linkplain ViewWindow windows}.
 * It fails on any connection that is not a proxy's.
 */
public final class ViewStub {
    private static final Expr ATTENDED = Expr.Call.of("blindfold", "attended");
    private static final String ROWS = "windows";

    private final Bound query;
    private final Function<SqlType, TypeName> typeNames;
    private final List<ViewWindow> windows;

    private ViewStub(Bound query, Catalog catalog) {
        this.query = query;
        typeNames = type -> Typing.nameOf(type, catalog);
        windows = ViewWindow.of(0, query, catalog);
    }

    /**
     * From the view's query, bound with no view expanded.
     *
     * @param checked whether the view has a CHECK OPTION, which the database allows only if it could write the stub
     */
    public static String sql(Bound query, boolean checked, Catalog catalog) {
        ViewStub stub = new ViewStub(query, catalog);
        boolean simple = SimpleViews.isSimple((Query) query.statement(), catalog);
        return Printer.print(simple && (checked || stub.windows.size() <= 1) ? stub.simple() : stub.general())
                .sql();
    }

    /** Each row is one of the table's, so the database can write it, and says so in its catalogs. */
    private Query simple() {
        Query.Select outline = (Query.Select) Outline.typed(query, typeNames).body();
        String alias = ((From.Table) outline.from().getFirst()).name();
        List<Target> targets = new ArrayList<>(outline.targets());
        Expr where = Expr.Form.of(
                Syntax.AND, ATTENDED, Expr.Form.of(Syntax.OR, Expr.Literal.TRUE, Outline.of(query, typeNames)));
        if (windows.size() == 1) {
            targets.add(new Target(Expr.Literal.number(1), ViewWindow.NUMBER));
            parts(windows.getFirst())
                    .forEach(part -> targets.add(new Target(Expr.Column.of(alias, part.source()), part.name())));
        }
        return Query.of(Query.Select.of(targets, outline.from(), where));
    }

    /** The rows of one window after those of another. Whoever chooses none meets the first branch, which fails. */
    private Query general() {
        Query rows = branch(null);
        for (ViewWindow window : windows) {
            rows = Query.of(new Query.SetOperation("UNION", true, rows, branch(window)));
        }
        Query outline = Outline.typed(query, typeNames);
        List<String> columns = Lists.generate(outline.names().size(), i -> "c" + i);
        List<Target> targets = new ArrayList<>(Lists.generate(
                columns.size(),
                i -> new Target(
                        Expr.Column.of("outline", columns.get(i)),
                        outline.names().get(i))));
        if (!windows.isEmpty()) {
            rows.names().forEach(name -> targets.add(new Target(Expr.Column.of(ROWS, name), name)));
        }
        From from = From.Join.on(
                From.Join.Kind.LEFT,
                new From.Derived(rows, false, From.Alias.of(ROWS)),
                new From.Derived(outline, false, new From.Alias("outline", columns)),
                Expr.Literal.FALSE);
        return Query.of(Query.Select.of(targets, List.of(from), ATTENDED));
    }

    /** The database plans a UNION ALL as one relation only if its branches have the very same types, and no WHERE. */
    private Query branch(@Nullable ViewWindow shown) {
        List<Target> targets = new ArrayList<>();
        targets.add(new Target(Expr.Literal.number(shown == null ? 0 : shown.number()), ViewWindow.NUMBER));
        for (ViewWindow window : windows) {
            for (Part part : parts(window)) {
                Expr value = window.equals(shown) ? Expr.Column.of("source", part.source()) : Expr.Literal.NULL;
                targets.add(new Target(new Expr.Cast(value, part.type()), part.name()));
            }
        }
        if (shown == null) {
            From failure = new From.Functions(
                    List.of(Expr.Call.of("blindfold", "unexpanded")), false, From.Alias.of("source"), List.of());
            return Query.of(Query.Select.of(targets, List.of(failure), null));
        }
        From source = new From.Table(
                shown.source().name(),
                shown.only() && shown.inSource() == 0,
                From.Alias.of("source"),
                null,
                Position.NONE);
        Expr where = shown.inSource() == 0
                ? null
                : Expr.Operator.of(
                        Expr.Column.of("source", ViewWindow.NUMBER), "=", Expr.Literal.number(shown.inSource()));
        return Query.of(Query.Select.of(targets, List.of(source), where));
    }

    /** A column of the source, and its name in the stub. */
    private record Part(String source, String name, TypeName type) {}

    private List<Part> parts(ViewWindow window) {
        List<Part> parts = new ArrayList<>();
        List<Relation.Column> hidden = window.columns();
        for (int i = 0; i < hidden.size(); i++) {
            Relation.Column source = window.source().columns().get(i);
            parts.add(new Part(
                    source.name(),
                    hidden.get(i).name(),
                    source.encrypted() == null ? typeNames.apply(source.type()) : TypeName.builtin("bytea")));
            hidden.get(i)
                    .companions()
                    .forEach((facet, name) -> parts.add(
                            new Part(requireNonNull(source.companions().get(facet)), name, TypeName.of(facet))));
        }
        return parts;
    }
}
