package dev.blindfold.server.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.plan.ParameterTypes;
import dev.blindfold.sql.routine.CallPlan;
import dev.blindfold.sql.routine.CallPlanner;
import dev.blindfold.sql.routine.Carriers;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Describes a statement that calls routines of the trusted side, without making the calls. */
final class CallShapes {
    private final Interpreter interpreter;

    CallShapes(Interpreter interpreter) {
        this.interpreter = interpreter;
    }

    Description of(CallPlan plan) {
        List<SqlType> types = new ArrayList<>(plan.types());
        for (CallPlan.Stage stage : plan.stages()) {
            Stream.of(
                            stage.guard() == null ? null : stage.guard().query(),
                            stage.rows(),
                            stage.arguments().query())
                    .filter(piece -> piece != null
                            && piece.slots().stream()
                                    .anyMatch(slot -> types.get(slot).isOpen()))
                    .forEach(piece -> of(requireNonNull(piece), types));
        }
        List<Description.Field> fields = switch (plan.ending()) {
            case CallPlan.Rest it -> of(it.statement(), types);
            case CallPlan.RowByRow it -> {
                List<Description.Field> source = of(it.source(), types);
                source.forEach(field -> types.add(field.type()));
                List<Description.Field> each = of(it.each(), types);
                yield Lists.generate(each.size(), i -> (it.computed().contains(i) ? each : source).get(i));
            }
            case CallPlan.Holding it -> {
                List<SqlType> held = Lists.map(of(it.source(), types), Description.Field::type);
                held.forEach(type -> types.add(Carriers.arrayFor(type)));
                yield of(it.rest(held, plan.parameters(), interpreter.context().catalog()), types);
            }
            case CallPlan.Listing it ->
                Lists.generate(
                        it.names().size(),
                        i -> field(
                                it.names().get(i),
                                plan.stages()
                                        .getLast()
                                        .columns()
                                        .get(it.columns().get(i))
                                        .type()));
            case CallPlan.Single it -> {
                List<Description.Field> computed =
                        it.values().query() == null ? List.of() : of(it.values().query(), types);
                yield Lists.generate(
                        it.names().size(),
                        i -> field(
                                it.names().get(i),
                                switch (it.values().values().get(i)) {
                                    case CallPlan.Slot(int index) -> types.get(index);
                                    case CallPlan.Computed(int index) ->
                                        computed.get(index).type();
                                    case CallPlan.Fields _ -> Code.RECORD;
                                    case CallPlan.Text _, CallPlan.Varying _ -> SqlType.TEXT;
                                }));
            }
        };
        return new Description(
                new ParameterTypes(types.subList(0, plan.parameters()), 0).resolved(),
                Lists.generate(
                        fields.size(),
                        i -> Optional.ofNullable(plan.rowTypes().get(i))
                                .map(type -> field(fields.get(i).name(), type))
                                .orElse(fields.get(i))));
    }

    /** The outputs of a piece. Those of its slots' types that were open are set. */
    List<Description.Field> of(CallPlan.Piece piece, List<SqlType> types) {
        ParsedStatement statement = ParsedStatement.parse(piece.blank());
        List<SqlType> own = Lists.map(piece.slots(), slot -> types.get(slot).unmodified());
        Description description = CallPlanner.plan(
                        statement, own, interpreter.context().catalog())
                .map(this::of)
                .orElseGet(() -> interpreter.host().prepare(statement, own).description());
        for (int i = 0; i < own.size(); i++) {
            if (own.get(i).isOpen()) {
                types.set(piece.slots().get(i), description.parameters().get(i));
            }
        }
        return description.fields();
    }

    private static Description.Field field(String name, SqlType type) {
        return new Description.Field(name, 0, 0, type, BuiltinTypes.length(type));
    }
}
