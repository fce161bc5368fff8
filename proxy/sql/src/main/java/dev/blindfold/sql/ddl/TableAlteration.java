package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * ALTER TABLE, or the same for another kind of relation.
 *
 * @param head the text before the first step
 */
public record TableAlteration(Name table, boolean only, String head, String tag, List<Step> steps) {
    /** PostgreSQL runs the steps in the order of their passes, whatever the order in which they are written. */
    public record Step(Action action, int pass, String sql) {}

    public sealed interface Action {}

    /** An action on a column that exists. */
    public sealed interface OnColumn extends Action {
        String column();
    }

    /** What leaves a cell's meaning alone. */
    public record Blind() implements Action {}

    /** What the proxy does not know, and so does not allow on an encrypted table. */
    public record Unknown() implements Action {}

    public record AddColumn(ColumnDefinition column, boolean ifNotExists) implements Action {
        public String sql(ColumnDefinition other) {
            return (ifNotExists ? "ADD COLUMN IF NOT EXISTS " : "ADD COLUMN ") + other.sql();
        }
    }

    public record DropColumn(String column, boolean cascade) implements OnColumn {}

    /** SET DEFAULT or DROP DEFAULT. */
    public record SetDefault(String column) implements OnColumn {}

    /** The type is as written. */
    public record SetType(
            String column,
            String type,
            @Nullable Name collation,
            @Nullable Clause using) implements OnColumn {}

    public record SetStorage(String column) implements OnColumn {}

    public record SetCompression(String column) implements OnColumn {}

    public record SetExpression(String column, Clause value) implements OnColumn {}

    public record DropExpression(String column) implements OnColumn {}

    public record SetIdentity(String column) implements OnColumn {}

    public record AddConstraint(Constraint constraint) implements Action {}

    public record DropConstraint(String name) implements Action {}

    public record ValidateConstraint(String name) implements Action {}

    /** ATTACH PARTITION or INHERIT, or if it does not join, their opposites. */
    public record Link(Name parent, Name child, boolean joins, boolean concurrent) implements Action {}

    public static TableAlteration of(ParsedStatement statement) {
        return new AlterationBuilder(statement).alteration();
    }

    public List<Action> actions() {
        return Lists.map(steps, Step::action);
    }
}
