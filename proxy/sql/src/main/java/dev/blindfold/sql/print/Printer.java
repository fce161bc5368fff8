package dev.blindfold.sql.print;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Prints bound statements. */
public final class Printer {
    private final Text out = new Text();
    private final ExpressionPrinter exprs = new ExpressionPrinter(out, this::query);

    private Printer() {}

    public static Printed print(Statement statement) {
        Printer printer = new Printer();
        printer.statement(statement);
        return printer.out.finish();
    }

    public static String print(Expr expr) {
        Printer printer = new Printer();
        printer.exprs.print(expr);
        return printer.out.finish().sql();
    }

    /** A string constant as PostgreSQL prints it, for where a backslash is an ordinary character. */
    public static String quote(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    public static String print(TypeName type) {
        return new Printer().exprs.type(type).finish().sql();
    }

    private Text statement(Statement statement) {
        return switch (statement) {
            case Query query -> query(query);
            case Write write -> {
                with(write.with());
                write(write);
                yield out.clause(" RETURNING ", write.returning(), this::target);
            }
        };
    }

    private void with(With with) {
        out.<With.Cte>clause(with.recursive() ? "WITH RECURSIVE " : "WITH ", with.ctes(), cte -> {
            out.name(cte.name()).columns(cte.columns()).add(" AS ");
            out.add(cte.materialized() == null ? "(" : cte.materialized() ? "MATERIALIZED (" : "NOT MATERIALIZED (");
            statement(cte.body()).add(") ");
            if (cte.search() != null) {
                out.add(cte.search().breadthFirst() ? "SEARCH BREADTH" : "SEARCH DEPTH")
                        .clause(" FIRST BY ", cte.search().keys(), out::name);
                out.add(" SET ").name(cte.search().sequence()).add(" ");
            }
            if (cte.cycle() != null) {
                out.clause("CYCLE ", cte.cycle().keys(), out::name)
                        .add(" SET ")
                        .name(cte.cycle().mark());
                constant(" TO ", cte.cycle().marked());
                constant(" DEFAULT ", cte.cycle().unmarked());
                out.add(" USING ").name(cte.cycle().path()).add(" ");
            }
        });
    }

    /** For where the grammar takes a type before a literal, and no CAST. */
    private void constant(String prefix, Expr value) {
        out.add(prefix);
        if (value instanceof Expr.Cast cast) {
            exprs.type(cast.type());
            exprs.after(" ", cast.value());
        } else {
            exprs.print(value);
        }
    }

    private Text query(Query query) {
        with(query.with());
        switch (query.body()) {
            case Query.Select select -> select(select);
            case Query.Rows rows -> out.<List<Expr>>clause("VALUES ", rows.rows(), row -> exprs.list("(", row, ")"));
            case Query.SetOperation it -> {
                out.add("(");
                query(it.left()).add(") " + it.operator() + (it.all() ? " ALL (" : " ("));
                query(it.right()).add(")");
            }
        }
        exprs.order(" ORDER BY ", query.order());
        Query.Limit limit = query.limit();
        exprs.after(" OFFSET ", limit.offset());
        exprs.after(limit.withTies() ? " FETCH FIRST (" : " LIMIT ", limit.count())
                .add(limit.withTies() ? ") ROWS WITH TIES" : "");
        for (Query.Lock lock : query.locks()) {
            out.add(" FOR " + lock.strength()).clause(" OF ", lock.aliases(), out::name);
            out.add(lock.waiting().isEmpty() ? "" : " " + lock.waiting());
        }
        return out;
    }

    private void select(Query.Select select) {
        out.add(select.distinctOn() == null ? "SELECT " : "SELECT DISTINCT ");
        if (select.distinctOn() != null && !select.distinctOn().isEmpty()) {
            exprs.list("ON (", select.distinctOn(), ") ");
        }
        out.each(select.targets(), ", ", this::target).clause(" FROM ", select.from(), this::from);
        List<Expr> keys = select.groupBy().stream()
                .filter(key -> !key.equals(Query.Select.DISTINCT_SETS))
                .toList();
        exprs.after(" WHERE ", select.where())
                .clause(
                        keys.size() < select.groupBy().size() ? " GROUP BY DISTINCT " : " GROUP BY ",
                        keys,
                        exprs::print);
        exprs.after(" HAVING ", select.having());
    }

    private void target(Target target) {
        exprs.print(target.value());
        if (target.name() != null) {
            out.add(" AS ").name(target.name());
        }
    }

    private Text from(From from) {
        return switch (from) {
            case From.Table it -> {
                out.add(it.only() ? "ONLY " : "")
                        .mark(it.at())
                        .add(it.relation().sql());
                alias(it.alias());
                if (it.sample() != null) {
                    out.add(" TABLESAMPLE ").dotted(it.sample().method());
                    exprs.list("(", it.sample().arguments(), ")");
                    exprs.after(" REPEATABLE (", it.sample().seed())
                            .add(it.sample().seed() == null ? "" : ")");
                }
                yield out;
            }
            case From.Derived it -> {
                out.add(it.lateral() ? "LATERAL (" : "(");
                query(it.query()).add(")");
                yield alias(it.alias());
            }
            case From.Functions it -> functions(it);
            case From.Join it -> {
                out.add("(");
                from(it.left()).add(" " + it.kind() + " JOIN ");
                from(it.right());
                yield exprs.after(" ON ", it.on()).add(")");
            }
        };
    }

    private Text functions(From.Functions functions) {
        boolean listed =
                functions.calls().size() > 1 || !functions.definitions().isEmpty();
        out.add(listed ? "ROWS FROM (" : "");
        for (int i = 0; i < functions.calls().size(); i++) {
            List<From.Definition> columns = functions.definitionsOf(i);
            exprs.after(i == 0 ? "" : ", ", functions.calls().get(i));
            out.<From.Definition>clause(" AS (", columns, column -> {
                out.name(column.name()).add(" ");
                exprs.type(column.type());
            });
            out.add(columns.isEmpty() ? "" : ")");
        }
        out.add(listed ? ")" : "").add(functions.ordinality() ? " WITH ORDINALITY" : "");
        return alias(functions.alias());
    }

    private Text alias(From.@Nullable Alias alias) {
        return alias == null
                ? out
                : out.add(" AS ").name(alias.name()).columns(alias.isRecord() ? List.of() : alias.columns());
    }

    private void write(Write write) {
        switch (write) {
            case Write.Insert it -> {
                out.add("INSERT INTO ");
                from(it.table());
                inserted(it.columns(), it::stepsOf);
                overriding(it.overriding());
                if (it.source() == null) {
                    out.add("DEFAULT VALUES");
                } else {
                    query(it.source());
                }
                if (it.onConflict() != null) {
                    onConflict(it.onConflict());
                }
            }
            case Write.Update it -> {
                out.add("UPDATE ");
                from(it.table())
                        .clause(" SET ", it.assignments(), this::assignment)
                        .clause(" FROM ", it.from(), this::from);
                exprs.after(" WHERE ", it.where());
            }
            case Write.Delete it -> {
                out.add("DELETE FROM ");
                from(it.table()).clause(" USING ", it.using(), this::from);
                exprs.after(" WHERE ", it.where());
            }
            case Write.Merge it -> {
                out.add("MERGE INTO ");
                from(it.table()).add(" USING ");
                from(it.source());
                exprs.after(" ON ", it.on());
                it.clauses().forEach(this::when);
            }
        }
    }

    private void inserted(List<String> columns, IntFunction<List<Expr.Step>> steps) {
        for (int i = 0; i < columns.size(); i++) {
            out.add(i == 0 ? " (" : ", ").name(columns.get(i));
            exprs.steps(steps.apply(i));
        }
        out.add(columns.isEmpty() ? "" : ")");
    }

    private void overriding(String kind) {
        out.add(kind.isEmpty() ? " " : " OVERRIDING " + kind + " VALUE ");
    }

    private void assignment(Write.Assignment assignment) {
        out.name(assignment.column());
        exprs.steps(assignment.steps());
        exprs.after(" = ", assignment.value());
    }

    private void onConflict(Write.OnConflict bound) {
        Write.OnConflict clause = bound.asWritten();
        out.add(" ON CONFLICT");
        if (clause.constraint() != null) {
            out.add(" ON CONSTRAINT ").name(clause.constraint());
        } else if (!clause.keys().isEmpty()) {
            out.add(" (")
                    .<Expr>each(
                            clause.keys(), ", ", key -> exprs.after("(", key).add(")"))
                    .add(")");
            exprs.after(" WHERE ", clause.keyFilter());
        }
        out.add(clause.assignments().isEmpty() ? " DO NOTHING" : " DO UPDATE")
                .clause(" SET ", clause.assignments(), this::assignment);
        exprs.after(" WHERE ", clause.where());
    }

    private void when(Write.When when) {
        out.add(" WHEN " + when.matched().name().replace('_', ' '));
        exprs.after(" AND ", when.condition()).add(" THEN ");
        switch (when.action()) {
            case NOTHING -> out.add("DO NOTHING");
            case DELETE -> out.add("DELETE");
            case UPDATE -> out.clause("UPDATE SET ", when.assignments(), this::assignment);
            case INSERT -> {
                out.add("INSERT");
                inserted(
                        Lists.map(when.assignments(), Write.Assignment::column),
                        i -> when.assignments().get(i).steps());
                overriding(when.overriding());
                if (when.assignments().isEmpty()) {
                    out.add("DEFAULT VALUES");
                } else {
                    exprs.list("VALUES (", Lists.map(when.assignments(), Write.Assignment::value), ")");
                }
            }
        }
    }
}
