package dev.blindfold.sql.tree;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** INSERT, UPDATE, DELETE or MERGE. */
public sealed interface Write extends Statement {
    /** RETURNING's names for the row before and after the write. Binding gives them to nothing else. */
    String OLD = "old";

    String NEW = "new";

    From.Table table();

    /** Until it is bound, this starts with a keyword and its name for each item of {@code WITH (OLD AS o)}. */
    List<Target> returning();

    record Assignment(String column, List<Expr.Step> steps, Expr value) {
        public static Assignment of(String column, Expr value) {
            return new Assignment(column, List.of(), value);
        }

        public Assignment with(Expr changed) {
            return new Assignment(column, steps, changed);
        }
    }

    /**
     * INSERT.
     *
     * @param steps for each column, the element or field that it names; empty if none does, as once it is bound
     * @param overriding SYSTEM, USER or empty
     * @param source null for DEFAULT VALUES
     */
    record Insert(
            With with,
            From.Table table,
            List<String> columns,
            List<List<Expr.Step>> steps,
            String overriding,
            @Nullable Query source,
            @Nullable OnConflict onConflict,
            List<Target> returning)
            implements Write {
        public Insert {
            steps = steps.stream().allMatch(List::isEmpty) ? List.of() : steps;
        }

        /** Into whole columns. */
        public Insert(
                With with,
                From.Table table,
                List<String> columns,
                String overriding,
                @Nullable Query source,
                @Nullable OnConflict onConflict,
                List<Target> returning) {
            this(with, table, columns, List.of(), overriding, source, onConflict, returning);
        }

        public List<Expr.Step> stepsOf(int column) {
            return steps.isEmpty() ? List.of() : steps.get(column);
        }

        /** The rows of a bare VALUES list, the only source whose items may be DEFAULT. */
        public Optional<List<List<Expr>>> rows() {
            return source != null && source.body() instanceof Query.Rows rows && source.equals(Query.of(rows))
                    ? Optional.of(rows.rows())
                    : Optional.empty();
        }
    }

    /**
     * ON CONFLICT.
     *
     * @param assignments empty for DO NOTHING
     * @param excluded the alias of the proposed row, which binding makes unique
     */
    record OnConflict(
            List<Expr> keys,
            @Nullable Expr keyFilter,
            @Nullable String constraint,
            List<Assignment> assignments,
            @Nullable Expr where,
            String excluded) {
        public static final String EXCLUDED = "excluded";

        /** With the proposed row under the one name that SQL has for it. */
        public OnConflict asWritten() {
            if (excluded.equals(EXCLUDED)) {
                return this;
            }
            TreeMapper renamer = new TreeMapper() {
                @Override
                public Expr expr(Expr expr) {
                    return switch (expr) {
                        case Expr.Column it when it.alias().equals(excluded) -> Expr.Column.of(EXCLUDED, it.name());
                        case Expr.Star it
                        when it.qualifier().contains(excluded) -> new Expr.Star(List.of(EXCLUDED), it.at());
                        default -> super.expr(expr);
                    };
                }
            };
            return new OnConflict(
                    keys,
                    keyFilter,
                    constraint,
                    Lists.map(
                            assignments,
                            it -> new Assignment(it.column(), renamer.steps(it.steps()), renamer.expr(it.value()))),
                    renamer.optional(where),
                    EXCLUDED);
        }
    }

    record Update(
            With with,
            From.Table table,
            List<Assignment> assignments,
            List<From> from,
            @Nullable Expr where,
            List<Target> returning)
            implements Write {}

    record Delete(
            With with,
            From.Table table,
            List<From> using,
            @Nullable Expr where,
            List<Target> returning) implements Write {}

    record Merge(With with, From.Table table, From source, Expr on, List<When> clauses, List<Target> returning)
            implements Write {}

    /** A clause of MERGE. Until it is bound, an INSERT with no column list has empty column names. */
    record When(
            Match matched, @Nullable Expr condition, Action action, String overriding, List<Assignment> assignments) {
        public enum Match {
            MATCHED,
            NOT_MATCHED,
            NOT_MATCHED_BY_SOURCE
        }

        public enum Action {
            INSERT,
            UPDATE,
            DELETE,
            NOTHING
        }
    }

    /** The command tag, but for its row count. */
    default String tag() {
        return switch (this) {
            case Insert _ -> "INSERT 0";
            case Update _ -> "UPDATE";
            case Delete _ -> "DELETE";
            case Merge _ -> "MERGE";
        };
    }

    default Write withReturning(With with, List<Target> changed) {
        return switch (this) {
            case Insert it ->
                new Insert(
                        with,
                        it.table(),
                        it.columns(),
                        it.steps(),
                        it.overriding(),
                        it.source(),
                        it.onConflict(),
                        changed);
            case Update it -> new Update(with, it.table(), it.assignments(), it.from(), it.where(), changed);
            case Delete it -> new Delete(with, it.table(), it.using(), it.where(), changed);
            case Merge it -> new Merge(with, it.table(), it.source(), it.on(), it.clauses(), changed);
        };
    }
}
