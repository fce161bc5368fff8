package dev.blindfold.sql.routine;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement of a routine. A label is empty where there is none. */
public sealed interface Step {
    /** A step and where it stands; {@code what} is PostgreSQL's name for it in an error's context. */
    record Line(int number, String what, Step step) {}

    /** A statement that is written out, or one that a string holds. */
    sealed interface Source {}

    record Static(Sql sql) implements Source {}

    record Dynamic(Sql text, List<Sql> using) implements Source {}

    /** The query of a bound cursor, with a value for each of its arguments. */
    record Bound(Variable cursor, List<Sql> arguments) implements Source {
        public Variable.Cursor declared() {
            return (Variable.Cursor) cursor.type();
        }
    }

    record Declaration(
            int line, Variable variable, @Nullable Sql initial) {}

    /** The conditions are SQLSTATEs, or {@link Conditions#OTHERS}. */
    record Handler(List<String> conditions, List<Line> body) {}

    /** A block's EXCEPTION part, with the variables SQLSTATE and SQLERRM. */
    record Catch(Variable state, Variable message, List<Handler> handlers) {}

    record Block(
            String label,
            List<Declaration> declarations,
            List<Line> body,
            @Nullable Catch handling) implements Step {}

    record Assign(Place target, Sql value) implements Step {}

    record Branch(Sql condition, List<Line> body) {}

    /**
     * IF or CASE.
     *
     * @param subject sets the variable that the conditions of a simple CASE test
     * @param otherwise null for a CASE with no ELSE
     */
    record Choice(
            @Nullable Assign subject,
            List<Branch> branches,
            @Nullable List<Line> otherwise) implements Step {}

    /** What a loop goes over. */
    sealed interface Course {}

    record While(@Nullable Sql condition) implements Course {}

    record Range(
            Variable counter, Sql from, Sql to, @Nullable Sql by, boolean reverse) implements Course {}

    record Rows(List<Place> into, Source source) implements Course {}

    record Elements(List<Place> into, int slice, Sql array) implements Course {}

    record Loop(String label, Course course, List<Line> body) implements Step {}

    /** EXIT or CONTINUE. */
    record Leave(boolean continues, String label, @Nullable Sql when) implements Step {}

    record Return(@Nullable Sql value) implements Step {}

    /** With no value, it returns the OUT arguments. */
    record ReturnNext(@Nullable Sql value) implements Step {}

    record ReturnQuery(Source source) implements Step {}

    /** The last statement of an SQL routine, whose rows are the result. */
    record Result(Sql sql) implements Step {}

    /**
     * RAISE. With nothing but its level, it raises the handled error again.
     *
     * @param condition as written: a name or an SQLSTATE
     * @param options by their names in lower case
     */
    record Raise(
            String level,
            @Nullable String condition,
            @Nullable String format,
            List<Sql> arguments,
            List<Option> options)
            implements Step {}

    record Option(String name, Sql value) {}

    record Assert(Sql condition, @Nullable Sql message) implements Step {}

    /** Any SQL statement, or EXECUTE. */
    record Run(Source source, List<Place> into, boolean strict) implements Step {}

    /** A statement whose rows are dropped. */
    record Perform(Sql sql) implements Step {}

    /** CALL or DO. */
    record Call(Sql sql) implements Step {}

    record Diagnostic(Place target, String item) {}

    record Diagnostics(boolean stacked, List<Diagnostic> items) implements Step {}

    /** {@code scroll} is empty, SCROLL or NO SCROLL. */
    record Open(Variable cursor, String scroll, Source source) implements Step {}

    /** FETCH, or MOVE if it has no targets. The direction is SQL words, which the count follows. */
    record Fetch(
            Variable cursor, String direction, @Nullable Sql count, List<Place> into) implements Step {}

    record Close(Variable cursor) implements Step {}

    /** COMMIT or ROLLBACK. */
    record End(boolean commits, boolean chain) implements Step {}
}
