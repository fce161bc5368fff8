package dev.blindfold.server.routine;

import dev.blindfold.sql.routine.Conditions;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Locale;

/** What {@code plpgsql.extra_errors} and {@code plpgsql.extra_warnings} ask of INTO, FOR and FETCH. They are read only when one is at fault. */
record ExtraChecks(Interpreter interpreter) {
    void tooManyRows() {
        report("too_many_rows", new SqlException(Conditions.TOO_MANY_ROWS, "query returned more than one row"));
    }

    void widths(int source, int target) {
        if (source != target) {
            report(
                    "strict_multi_assignment",
                    new SqlException(
                            SqlState.DATATYPE_MISMATCH,
                            "number of source and target fields in assignment does not match"));
        }
    }

    private void report(String check, SqlException fault) {
        if (isOn("plpgsql.extra_errors", check)) {
            throw fault;
        }
        if (isOn("plpgsql.extra_warnings", check)) {
            interpreter.observers().notice("WARNING", fault);
        }
    }

    private boolean isOn(String setting, String check) {
        String value = interpreter.setting(setting).toLowerCase(Locale.ROOT);
        return value.equals("all") || value.contains(check);
    }
}
