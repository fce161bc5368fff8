package dev.blindfold.server.view;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.Lookups;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.server.execute.PolicyValues;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.planner.Planner;
import dev.blindfold.sql.planner.ViewStub;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.rewrite.Unnesting;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.TreeMapper;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

/** The query that the database holds for a view: one on ciphertext with its constants sealed, or else a stub. */
record ViewBody(String sql, boolean expanded) {
    static ViewBody of(SchemaWork work, StoredQuery stored, boolean checked) {
        stored.requireLasting("views");
        stored.encryptedColumns().forEach(work::requireAccess);
        Context context = work.context();
        Planning planning = StoredQuery.planning(work);
        Query query = stored.reread();
        Bound named = StoredQuery.bind(work, query).bound();
        if (WrittenQuery.parse(stored.text()).mayCallTrusted(context.catalog())) {
            return new ViewBody(ViewStub.sql(named, checked, context.catalog()), true);
        }
        Optional<Planned> kept =
                stored.readsStub() ? Optional.empty() : Planner.planView(named, context.catalog(), planning);
        if (kept.isPresent()) {
            Plan.Direct plan = (Plan.Direct) kept.get().plan();
            List<Parameter> values =
                    new Execution(context, ParsedStatement.EMPTY, kept.get(), List.of()).parameters(plan);
            return new ViewBody(
                    Printer.print(filled(plan, slot -> constant(context, values.get(slot))))
                            .sql(),
                    false);
        }
        // A view that could never be read is refused now, while its label can still be chosen otherwise.
        Lookups.<Object>orInterpreting(
                context.catalog(),
                () -> planning.plan(query, List.of()),
                lookups -> Optional.<Object>of(query)
                        .filter(_ -> WrittenQuery.parse(stored.text()).mayCallTrusted(lookups)));
        return new ViewBody(ViewStub.sql(named, checked, context.catalog()), true);
    }

    /** A plan's statement with an expression for each slot, for a definition, which cannot take parameters. */
    static Statement filled(Plan.Direct plan, IntFunction<Expr> slots) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Param param ? slots.apply(param.index()) : super.expr(expr);
            }
        }.statement(plan.tree());
    }

    static Expr constant(Context context, Parameter value) {
        String printed = PolicyValues.text(context, value);
        Expr text = printed == null ? Expr.Literal.NULL : Expr.Literal.string(printed);
        return new Expr.Cast(text, Unnesting.nameOf(value.type()));
    }
}
