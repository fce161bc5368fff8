package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.routine.Population;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datums;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Objects;

/** Carries out a {@link Population}. A field that the document leaves out or leaves as it was keeps its own secrecy. */
record Populating(Interpreter interpreter, Population population) {
    Value apply(Frame frame, Value document) {
        Conversions conversions = interpreter.conversions();
        Value.Row base = (Value.Row)
                (population.row() != null
                        ? frame.get(population.row())
                        : conversions.nullOf(interpreter
                                .context()
                                .catalog()
                                .type(population.type())
                                .orElseThrow()));
        if (document.isNull()) {
            return base;
        }
        int width = base.fields().size();
        if (document instanceof Value.Row row) {
            if (row.fields().size() != width) {
                throw new SqlException(SqlState.CANNOT_COERCE, "cannot cast type record to " + population.type());
            }
            return conversions.fit(row, base);
        }
        List<Value> read =
                interpreter.runner().run(query(base), List.of(document)).first().fields();
        return base.with(Lists.generate(width, i -> {
            Value old = base.fields().get(i);
            if (!Datums.toBoolean(((Value.Scalar) read.get(width + i)).datum())) {
                return old;
            }
            Value given = conversions.assign(read.get(i), old.type());
            return Objects.equals(conversions.text(given), conversions.text(old)) ? old : given;
        }));
    }

    /** It gives each field's value, and then whether the document has each. */
    private String query(Value.Row base) {
        List<String> keys = Lists.map(base.names(), SqlText::literal);
        if (population.document().equals("hstore")) {
            return "SELECT "
                    + String.join(
                            ", ",
                            Lists.concat(
                                    Lists.map(keys, key -> "$1 -> " + key), Lists.map(keys, key -> "$1 ? " + key)));
        }
        List<String> columns = Lists.generate(
                keys.size(),
                i -> Name.quote(base.names().get(i)) + " "
                        + interpreter
                                .conversions()
                                .spelling(base.fields().get(i).type()));
        return "SELECT given.*, %s FROM pg_catalog.%s_to_record($1) AS given (%s)"
                .formatted(
                        String.join(", ", Lists.map(keys, key -> "$1 -> " + key + " IS NOT NULL")),
                        population.document(),
                        String.join(", ", columns));
    }
}
