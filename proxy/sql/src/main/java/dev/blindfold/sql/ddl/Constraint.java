package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.List;

/** A constraint of a table, or a clause of a column's definition. */
public sealed interface Constraint extends TableCreation.Element {
    /** From a definition that PostgreSQL printed. */
    static Constraint printed(String name, String definition) {
        ParsedStatement statement = ParsedStatement.parse(
                Reprinted.asWritten("ALTER TABLE t ADD CONSTRAINT " + Name.quote(name) + " " + definition));
        return new TableBuilder(statement)
                .constraint(statement.node().children("cmds").getFirst().child("def"), statement.end());
    }

    /** Empty if the statement gives none. */
    default String name() {
        return "";
    }

    /** The options are what follows the expression, such as NOT VALID. */
    record Check(String name, Clause condition, String options, EncryptedColumn.Check.State state, boolean inheritable)
            implements Constraint {

        public Check with(Clause other) {
            return new Check(name, other, options, state, inheritable);
        }

        @Override
        public String sql() {
            return (name.isEmpty() ? "" : "CONSTRAINT " + Name.quote(name)) + " CHECK (" + condition.sql() + ") "
                    + options;
        }
    }

    /**
     * A foreign key.
     *
     * @param targets empty for the primary key
     * @param sql as a constraint of the table, wherever it was written
     */
    record Reference(String name, List<String> columns, Name table, List<String> targets, String sql)
            implements Constraint {}

    /**
     * EXCLUDE, or a key WITHOUT OVERLAPS.
     *
     * @param matched the columns that it only compares with {@code =} or {@code <>}
     * @param computed those that it uses in any other way
     */
    record Exclusion(String name, List<String> matched, List<String> computed, String sql) implements Constraint {}

    record Default(Clause value, String sql) implements Constraint {}

    record Generated(Clause value, boolean stored) implements Constraint {
        @Override
        public String sql() {
            return "GENERATED ALWAYS AS (" + value.sql() + ")" + (stored ? " STORED" : " VIRTUAL");
        }
    }

    record Identity(String sql) implements Constraint {}

    record Collate(Name collation, String sql) implements Constraint {}

    record NotNull(String name, String sql) implements Constraint {}

    /** UNIQUE, PRIMARY KEY or NULL, which the database can apply to cells. */
    record Simple(String name, String sql) implements Constraint {}
}
