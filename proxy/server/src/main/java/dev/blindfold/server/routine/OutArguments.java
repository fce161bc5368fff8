package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.command.ProcedureCall;
import dev.blindfold.sql.routine.Names;
import dev.blindfold.sql.routine.Place;
import dev.blindfold.sql.routine.Sql;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Runs a routine's CALL or DO, and gives a procedure's results to the variables that stood for its OUT arguments. */
final class OutArguments {
    /** For a procedure that runs in the database: the name of each argument, and whether it is an output. */
    private static final String MODES = """
            SELECT a.name, a.mode OPERATOR(pg_catalog.=) ANY ('{o,b}')
            FROM (SELECT proargnames, proargmodes FROM pg_catalog.pg_proc
                  WHERE proname OPERATOR(pg_catalog.=) $1 AND proargnames OPERATOR(pg_catalog.@>) $2
                    AND pg_catalog.cardinality(proargmodes) OPERATOR(pg_catalog.>=) $3
                  ORDER BY pg_catalog.cardinality(proargmodes) LIMIT 1) p,
                 ROWS FROM (pg_catalog.unnest(proargnames), pg_catalog.unnest(proargmodes)) AS a (name, mode)""";

    private record Argument(String name, boolean isOutput) {}

    private final Interpreter interpreter;
    private final Frame frame;
    private final Embedded sql;

    OutArguments(Interpreter interpreter, Frame frame, Embedded sql) {
        this.interpreter = interpreter;
        this.frame = frame;
        this.sql = sql;
    }

    void call(Sql statement) {
        Job job = sql.job(statement, 1);
        Table result = sql.run(job);
        if (result.rows().isEmpty() || result.shape().fields().isEmpty()) {
            return;
        }
        ProcedureCall call = ProcedureCall.of(statement.statement());
        List<Argument> declared = interpreter
                .runner()
                .callsOf(job)
                .map(plan -> Lists.map(
                        plan.stages().getLast().callee().code().arguments(),
                        it -> new Argument(it.name(), it.isOutput())))
                .orElseGet(() -> inDatabase(call, result.shape().names()));
        Iterator<Value> values = result.first().fields().iterator();
        for (int i = 0; i < declared.size(); i++) {
            String name = declared.get(i).name();
            if (declared.get(i).isOutput()) {
                sql.assign(place(call.variableFor(i, name), statement, name), values.next());
            }
        }
    }

    private List<Argument> inDatabase(ProcedureCall call, List<String> outputs) {
        String names = ArrayValue.of(
                        1,
                        new ArrayList<>(outputs.stream()
                                .filter(name -> !name.matches("column\\d+"))
                                .toList()))
                .text();
        return Lists.map(
                interpreter
                        .context()
                        .database()
                        .query(MODES, call.procedure(), names, call.arguments().size()),
                row -> new Argument(row.text(0), row.flag(1)));
    }

    private Place place(List<String> names, Sql statement, String parameter) {
        Names.Found found = statement
                .names()
                .find(names, variable -> frame.get(variable.slot()) instanceof Value.Row)
                .filter(it -> !it.variable().constant())
                .orElseThrow(() -> new SqlException(
                        SqlState.SYNTAX_ERROR,
                        "procedure parameter \"" + parameter
                                + "\" is an output parameter but corresponding argument is not writable"));
        return new Place(found.variable(), Lists.map(names.subList(found.parts(), names.size()), Place.Field::new));
    }
}
