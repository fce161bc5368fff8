package dev.blindfold.sql.tree;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A WITH clause. */
public record With(boolean recursive, List<Cte> ctes) {
    public static final With NONE = new With(false, List.of());

    /** One named statement; {@code materialized} is null unless it is stated. Binding spells out SEARCH and CYCLE. */
    public record Cte(
            String name,
            List<String> columns,
            @Nullable Boolean materialized,
            Statement body,
            @Nullable Search search,
            @Nullable Cycle cycle) {
        public Cte(String name, List<String> columns, @Nullable Boolean materialized, Statement body) {
            this(name, columns, materialized, body, null, null);
        }
    }

    /** {@code SEARCH DEPTH FIRST BY keys SET sequence}, or BREADTH. */
    public record Search(boolean breadthFirst, List<String> keys, String sequence) {}

    /** {@code CYCLE keys SET mark TO marked DEFAULT unmarked USING path}. */
    public record Cycle(List<String> keys, String mark, Expr marked, Expr unmarked, String path) {}

    public With {
        recursive &= !ctes.isEmpty();
    }

    /** These, then the other's. Only for bound trees, where names are unique. */
    public With and(With other) {
        return new With(
                recursive || other.recursive,
                Stream.concat(ctes.stream(), other.ctes.stream()).toList());
    }
}
