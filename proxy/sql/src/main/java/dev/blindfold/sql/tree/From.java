package dev.blindfold.sql.tree;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Name;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An item of FROM. Once bound, each leaf has an alias that is unique in its statement, and joins have none. */
public sealed interface From {
    /** An item that has columns of its own. */
    sealed interface Leaf extends From {
        @Nullable
        Alias alias();

        /** Only for bound trees. */
        default String name() {
            return requireNonNull(alias()).name();
        }
    }

    record Alias(String name, List<String> columns) {
        public static final String RECORD = "bf$record";

        public static Alias of(String name) {
            return new Alias(name, List.of());
        }

        /** Whether only its whole row is read, whose fields have the query's own names, repeated or not. */
        public boolean isRecord() {
            return name.startsWith(RECORD);
        }
    }

    /** A relation or a CTE. Once bound, only a CTE has no schema. */
    record Table(
            Name relation,
            boolean only,
            @Nullable Alias alias,
            @Nullable Sample sample,
            Position at) implements Leaf {
        public static Table cte(String name, String alias) {
            return new Table(new Name(null, name), false, Alias.of(alias), null, Position.NONE);
        }

        public boolean isCte() {
            return relation.schema() == null;
        }
    }

    record Sample(
            List<String> method,
            List<Expr> arguments,
            @Nullable Expr seed) {}

    record Derived(Query query, boolean lateral, @Nullable Alias alias) implements Leaf {}

    /** Function calls side by side. */
    record Functions(
            List<Expr> calls, boolean ordinality, @Nullable Alias alias, List<Definition> definitions) implements Leaf {
        /** The column definition list of one of the calls, which is empty if it has none. */
        public List<Definition> definitionsOf(int call) {
            return definitions.stream().filter(it -> it.call() == call).toList();
        }
    }

    /** An item of the column definition list of the call with this index. */
    record Definition(int call, String name, TypeName type) {
        public Definition forCall(int other) {
            return new Definition(other, name, type);
        }
    }

    /** The columns that a join merges, and none for NATURAL. The alias names only those. */
    record Using(List<String> columns, @Nullable String alias) {}

    /** A join; {@code using} is null without USING or NATURAL. */
    record Join(
            Kind kind,
            From left,
            From right,
            @Nullable Expr on,
            @Nullable Using using,
            @Nullable Alias alias) implements From {
        public enum Kind {
            INNER,
            LEFT,
            RIGHT,
            FULL
        }

        public static Join on(Kind kind, From left, From right, @Nullable Expr condition) {
            return new Join(kind, left, right, condition == null ? Expr.Literal.TRUE : condition, null, null);
        }
    }

    default List<Leaf> leaves() {
        return switch (this) {
            case Leaf leaf -> List.of(leaf);
            case Join join ->
                Stream.concat(join.left().leaves().stream(), join.right().leaves().stream())
                        .toList();
        };
    }
}
