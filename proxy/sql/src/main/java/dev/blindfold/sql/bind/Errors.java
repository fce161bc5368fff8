package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;

/** PostgreSQL's errors for names that do not resolve, raised here because such a statement is never forwarded. */
public final class Errors {
    private final ParsedStatement source;

    public Errors(ParsedStatement source) {
        this.source = source;
    }

    public SqlException at(Position at, String state, String message) {
        return new SqlException(state, message)
                .with(SqlException.POSITION, at.offset() < 0 ? null : Integer.toString(source.position(at.offset())));
    }

    public SqlException noRelation(Name name, Position at) {
        return at(at, SqlState.UNDEFINED_TABLE, "relation \"" + name + "\" does not exist");
    }

    SqlException noColumn(Expr.Column column) {
        String name = column.names().size() == 1 ? "\"" + column.name() + "\"" : String.join(".", column.names());
        return at(column.at(), SqlState.UNDEFINED_COLUMN, "column " + name + " does not exist");
    }
}
