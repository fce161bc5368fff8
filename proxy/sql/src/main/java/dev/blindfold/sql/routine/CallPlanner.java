package dev.blindfold.sql.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.plan.ParameterTypes;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Plans a statement that calls routines of the trusted side. */
public final class CallPlanner {
    private final Callees callees;
    private final Effects effects;
    private final Stages stages;
    private final CallSecrets secrets;

    private CallPlanner(Catalog catalog, Callees callees, List<SqlType> parameters, CallSecrets secrets) {
        this.secrets = secrets;
        this.callees = callees;
        effects = new Effects(catalog);
        stages = new Stages(catalog, parameters);
    }

    /** For a CALL, or a statement that reads or writes rows. Empty if it calls no such routine. */
    public static Optional<CallPlan> plan(ParsedStatement statement, List<SqlType> declared, Catalog catalog) {
        Node node = statement.node();
        boolean isCall = node.is("CallStmt");
        if (!(isCall || StatementBuilder.isRowStatement(node)) || !Callees.mayBeIn(statement, catalog)) {
            return Optional.empty();
        }
        Statement written = isCall ? asQuery(node) : StatementBuilder.statement(node);
        Callees callees = new Callees(catalog, isCall ? 'p' : 'f');
        Bound whole = Binder.bindCalls(written, declared, catalog, new Errors(statement), callees);
        Statement bound = whole.statement();
        if (callees.isEmpty()) {
            return Optional.empty();
        }
        int used = Trees.inventory(bound).parameters().stream()
                .mapToInt(index -> index + 1)
                .max()
                .orElse(0);
        List<SqlType> parameters = new ParameterTypes(declared, used).all();
        CallSecrets secrets = new CallSecrets(whole, callees, statement.provenance());
        CallPlanner planner = new CallPlanner(catalog, callees, parameters, secrets);
        new Unfaithful(
                        whole,
                        callees,
                        planner.effects,
                        it -> planner.stages.sideEffects(it).hasEffects())
                .refuse();
        if (isCall) {
            return Optional.of(
                    planner.plan(planner.procedure(Lineage.outputs(bound, 0).getFirst()), bound, Map.of()));
        }
        // Only a cut makes a call twice for equal rows, or after a write. Any other call is made once for each set of
        // arguments, if it can be.
        Optional<CallPlan.Ending> direct = new Lifting(callees, planner.effects, planner.stages)
                .rowByRow(bound)
                .or(() -> planner.hasEffects(bound)
                                || planner.followerOfWrite(bound).isPresent()
                        ? planner.split(whole)
                        : Optional.empty());
        try {
            return Optional.of(
                    planner.plan(direct.orElseGet(() -> planner.staged(bound)), bound, planner.rowTypes(bound)));
        } catch (SqlException e) {
            CallPlanner anew = new CallPlanner(catalog, callees, parameters, secrets);
            return Optional.of(anew.plan(anew.split(whole).orElseThrow(() -> e), bound, Map.of()));
        }
    }

    private CallPlan plan(CallPlan.Ending ending, Statement statement, Map<Integer, SqlType> rowTypes) {
        return stages.plan(ending, rowTypes, secrets, new Displaced(callees).in(statement, ending));
    }

    /** A volatile routine outside a write in WITH whose rows are read, if it may see that write. */
    private Optional<Callee> followerOfWrite(Statement statement) {
        Trees.Inventory all = Trees.inventory(statement);
        return statement.with().ctes().stream()
                .filter(cte -> all.leaves().stream()
                        .anyMatch(it -> it instanceof From.Table table
                                && table.isCte()
                                && table.relation().name().equals(cte.name())))
                .flatMap(cte -> cte.body() instanceof Write write ? Stream.of(write) : Stream.empty())
                .flatMap(write -> callees.in(all).stream()
                        .filter(callee -> stages.sideEffects(callee).sees(write)
                                && Collections.frequency(callees.in(all), callee)
                                        > Collections.frequency(callees.in(Trees.inventory(write)), callee)))
                .findFirst();
    }

    private Map<Integer, SqlType> rowTypes(Statement statement) {
        Map<Integer, SqlType> types = new HashMap<>();
        for (int i = 0; i < OutputSecrets.names(statement).size(); i++) {
            Callee callee = callees.of(Lineage.outputs(statement, i).getFirst());
            if (callee != null && !callee.columns().isEmpty()) {
                types.put(i, callee.code().result());
            }
        }
        return types;
    }

    private boolean hasEffects(Statement statement) {
        return callees.in(Trees.inventory(statement)).stream()
                .anyMatch(it -> stages.sideEffects(it).hasEffects());
    }

    private Optional<CallPlan.Ending> split(Bound bound) {
        Statement statement = bound.statement();
        if (statement instanceof Write write
                && callees.in(Trees.inventory(write)).stream()
                        .anyMatch(it -> stages.sideEffects(it).sees(write))) {
            return Optional.empty();
        }
        return new Splitting(bound, callees, effects, hasEffects(statement))
                .cut()
                .filter(cut -> !(cut.first() instanceof Write write)
                        || Trees.inventory(cut.rest()).leaves().stream()
                                .noneMatch(it -> it instanceof From.Table table
                                        && !table.isCte()
                                        && mayShow(bound.table(table), bound.table(write.table()))))
                .map(cut -> new CallPlan.Holding(CallPlan.Piece.of(cut.first()), cut.held(), cut.rest()));
    }

    private static boolean mayShow(Relation read, Relation written) {
        return read.oid() == written.oid() || read.kind() != 'r' || written.kind() != 'r';
    }

    /** A CALL's call, as the one output of a query. */
    static Query asQuery(Node call) {
        return Stages.select(List.of(ExpressionBuilder.expr(
                new Node("FuncCall", call.child("funccall").fields()))));
    }

    private CallPlan.Ending procedure(Expr call) {
        Callee callee = callees.of(call);
        if (callee == null) {
            throw SqlException.refusal(
                    "a procedure that runs in the database cannot take the result of a routine that runs on the trusted side",
                    "Call the routine in a statement of its own.");
        }
        if (callee.code().kind() != 'p') {
            throw new SqlException(
                    SqlState.WRONG_OBJECT_TYPE, callee.code().name().name() + " is not a procedure");
        }
        new Hoisting(callees, effects, stages).expr(call);
        return new CallPlan.Listing(
                Lists.map(callee.columns(), Callee.Column::name),
                Lists.generate(callee.columns().size(), i -> i),
                "CALL");
    }

    private CallPlan.Ending staged(Statement statement) {
        followerOfWrite(statement).ifPresent(callee -> {
            throw CallPlan.seesEarlierRows(callee);
        });
        Statement rest = new Hoisting(callees, effects, stages).statement(statement);
        if (statement instanceof Query query && query.body() instanceof Query.Select select && isBare(query, select)) {
            List<Expr> values = Target.values(((Query.Select) ((Query) rest).body()).targets());
            if (((Query.Select) ((Query) rest).body()).from().isEmpty()
                    && values.stream().noneMatch(it -> Trees.contains(it, effects::spansRows))) {
                return new CallPlan.Single(query.names(), stages.computation(values, _ -> false));
            }
            Callee only = select.targets().size() == 1 && select.from().isEmpty()
                    ? callees.of(select.targets().getFirst().value())
                    : null;
            if (only != null
                    && only.code().returnsSet()
                    && only.code().language().equals("sql")
                    && only.code().result().is(Code.RECORD)
                    && only.columns().isEmpty()) {
                // A record with no type could not be read back from an array. PL/pgSQL cannot return one here.
                return new CallPlan.Listing(query.names(), List.of(0), "SELECT");
            }
            if (select.from().size() == 1
                    && select.from().getFirst() instanceof From.Functions item
                    && callees.of(item.calls().getFirst()) != null
                    && item.calls().size() == 1
                    && values.stream().allMatch(Expr.Column.class::isInstance)) {
                List<String> columns = requireNonNull(item.alias()).columns();
                return new CallPlan.Listing(
                        query.names(), Lists.map(values, it -> columns.indexOf(((Expr.Column) it).name())), "SELECT");
            }
        }
        return new CallPlan.Rest(CallPlan.Piece.of(rest));
    }

    private static boolean isBare(Query query, Query.Select select) {
        return query.equals(Query.of(Query.Select.of(select.targets(), select.from(), null)));
    }
}
