package dev.blindfold.sql.catalog;

import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;

/**
 * What is public about a data key. Cells under one key can be copied between columns, and compared if the format
 * allows. A key never changes: rotating it, or widening its format or family, makes a key with a new id.
 */
public record KeyRef(int id, CellFormat format, Family family, Collation collation) {
    /** Of the users' types, only citext has a key for text. */
    public boolean ignoresCase(SqlType type) {
        return family == Family.TEXT && !BuiltinTypes.isBuiltin(type);
    }

    boolean isCaseless(SqlType type) {
        return format.isComparable() && ignoresCase(type);
    }
}
