package dev.blindfold.sql.routine;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;

/** PostgreSQL's errors for a field that a record variable does not have. */
public final class RecordErrors {
    private RecordErrors() {}

    public static SqlException unassigned(String record) {
        return new SqlException(
                        SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "record \"" + record + "\" is not assigned yet")
                .with(SqlException.DETAIL, "The tuple structure of a not-yet-assigned record is indeterminate.");
    }

    public static SqlException noField(String record, String field) {
        return new SqlException(SqlState.UNDEFINED_COLUMN, "record \"" + record + "\" has no field \"" + field + "\"");
    }
}
