package dev.blindfold.server.routine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.server.execute.Firing;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import java.nio.ByteBuffer;
import java.util.ArrayList;

/** NEW, OLD and the variables whose names start with TG_. */
final class TriggerVariables {
    private static final SqlType NAME = SqlType.of(19);

    private TriggerVariables() {}

    /** Returns a NULL of the table's row type. */
    static Value.Row set(Frame frame, Firing firing, Interpreter interpreter) {
        Conversions conversions = interpreter.conversions();
        Relation table = firing.table();
        Value.Row shape = conversions.nullRow(
                interpreter.context().catalog().type(table.name().sql()).orElse(Code.RECORD), Callee.columnsOf(table));
        frame.set(
                "new",
                firing.proposed() == null ? shape : shape.with(firing.proposed().fields()));
        frame.set("old", firing.old() == null ? shape : shape.with(firing.old().fields()));
        frame.setSystemColumns(firing.system());
        frame.set("tg_name", name(firing.name()));
        frame.set("tg_relname", name(table.name().name()));
        frame.set("tg_table_name", name(table.name().name()));
        frame.set("tg_table_schema", name(requireNonNull(table.name().schema())));
        frame.set("tg_when", Value.Scalar.text(firing.when()));
        frame.set("tg_level", Value.Scalar.text(firing.level()));
        frame.set("tg_op", Value.Scalar.text(firing.operation()));
        frame.set(
                "tg_relid",
                new Value.Scalar(SqlType.OID, Datums.ofInteger(table.oid()).bytes(), null));
        frame.set(
                "tg_nargs", Value.Scalar.of(Datums.ofInteger(firing.arguments().size())));
        if (!firing.arguments().isEmpty()) {
            Datum array =
                    PgArrays.of(SqlType.TEXT, new ArrayList<>(Lists.map(firing.arguments(), it -> it.getBytes(UTF_8))));
            // Its subscripts start at 0.
            ByteBuffer.wrap(array.bytes()).putInt(16, 0);
            frame.set("tg_argv", Value.Scalar.of(array));
        }
        return shape;
    }

    private static Value name(String text) {
        return new Value.Scalar(NAME, text.getBytes(UTF_8), null);
    }
}
