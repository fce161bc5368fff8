package dev.blindfold.server.largeobject;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.largeobject.ObjectPlan;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.rewrite.Unnesting;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The proxy's part of one run of an {@link ObjectPlan}. */
public final class ObjectRun {
    /** The setting in which {@code blindfold.new_object} notes each object and the number of its content. */
    private static final String NOTED = "'blindfold.new_objects'";

    private final Context context;
    private final ObjectPlan plan;
    private final LargeObjects objects;
    private final List<Parameter> arguments;
    private final List<byte @Nullable []> contents;

    /** Comes before the inner statement runs. The arguments have their types. */
    public ObjectRun(Context context, ObjectPlan plan, List<Parameter> arguments) {
        this.context = context;
        this.plan = plan;
        this.arguments = arguments;
        objects = new LargeObjects(context);
        contents = evaluate(plan.contents(), Collections.nCopies(plan.contents().size(), SqlType.BYTEA), arguments);
        if (!contents.isEmpty()) {
            // It starts with the contents that are NULL, for which no object is made.
            context.database()
                    .execute(
                            "SELECT pg_catalog.set_config(" + NOTED + ", $1, true)",
                            IntStream.rangeClosed(1, contents.size())
                                    .filter(number -> contents.get(number - 1) == null)
                                    .mapToObj(number -> " " + number + ":none")
                                    .collect(Collectors.joining()));
        }
    }

    /** Comes after the inner statement. */
    public void fillNewObjects() {
        if (contents.isEmpty()) {
            return;
        }
        String noted = context.database()
                .query("SELECT pg_catalog.current_setting(" + NOTED + ")")
                .getFirst()
                .text(0);
        Pattern.compile("(\\d+):(\\d+)")
                .matcher(noted)
                .results()
                .forEach(note -> objects.put(
                        Integer.parseUnsignedInt(note.group(2)),
                        0,
                        requireNonNull(contents.get(Integer.parseInt(note.group(1)) - 1))));
    }

    /** Turns a row of the inner statement, whose extra outputs are binary, into the client's. */
    public Row complete(Row inner, List<SqlType> extras, Formats formats) {
        int width = inner.values().size() - extras.size();
        List<Parameter> values = Lists.concat(
                arguments,
                Lists.generate(extras.size(), i -> new Parameter(extras.get(i), true, inner.raw(width + i))));
        for (ObjectPlan.Call call : plan.calls()) {
            values.add(new Parameter(call.function().result(), true, make(call, values)));
        }
        List<Integer> positions = List.copyOf(plan.outputs().keySet());
        Row computed = select(
                List.copyOf(plan.outputs().values()), values, new Formats(Lists.map(positions, formats::isBinary)));
        List<byte @Nullable []> row = new ArrayList<>(inner.values().subList(0, width));
        for (int index = 0; index < positions.size(); index++) {
            row.set(positions.get(index), computed.raw(index));
        }
        return new Row(row);
    }

    private byte @Nullable [] make(ObjectPlan.Call call, List<Parameter> values) {
        try {
            return objects.call(
                    call.function(), evaluate(call.arguments(), call.function().parameters(), values));
        } catch (SqlException e) {
            throw call.conditional() && e.state().matches("(22|42).*")
                    ? ObjectPlan.refusal("A call failed that a condition might have skipped: " + e.text())
                    : e;
        }
    }

    private List<byte @Nullable []> evaluate(List<Expr> exprs, List<SqlType> types, List<Parameter> values) {
        return exprs.isEmpty()
                ? List.of()
                : select(
                                Lists.generate(
                                        exprs.size(), i -> new Expr.Cast(exprs.get(i), Unnesting.nameOf(types.get(i)))),
                                values,
                                Formats.BINARY)
                        .values();
    }

    private Row select(List<Expr> exprs, List<Parameter> values, Formats formats) {
        Query query = Query.of(Query.Select.of(Target.unnamed(exprs), List.of(), null));
        // An unused value may be large, or of a type that only the database has.
        Set<Integer> used = Trees.inventory(query).parameters();
        List<Parameter> parameters = Lists.generate(
                values.size(), i -> used.contains(i) ? values.get(i) : new Parameter(SqlType.TEXT, false, null));
        Request request = new Request(Printer.print(query).sql(), parameters, formats);
        try {
            return context.finisher()
                    .use(context.settings(), channel -> channel.query(request))
                    .getFirst();
        } catch (SqlException e) {
            throw e.with(SqlException.POSITION, null);
        }
    }
}
