package dev.blindfold.sql.tree;

import java.math.BigInteger;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An expression. */
public sealed interface Expr {
    /**
     * As written, any dotted name. Once bound, an alias and a column; in RETURNING, {@link Write#OLD} or
     * {@link Write#NEW} may stand between them.
     */
    record Column(List<String> names, Position at) implements Expr {
        public static Column of(String alias, String name) {
            return new Column(List.of(alias, name), Position.NONE);
        }

        public String alias() {
            return names.getFirst();
        }

        public String name() {
            return names.getLast();
        }

        /** Another column of the same row. */
        public Column sibling(String other) {
            return new Column(Lists.concat(names.subList(0, names.size() - 1), List.of(other)), Position.NONE);
        }

        /** As the database is to read it: the old or new row goes by that word alone. */
        public Column spelled() {
            return names.size() > 2 ? new Column(Lists.rest(names), at) : this;
        }
    }

    /** {@code *} or {@code t.*}; once bound, only the whole row of an alias. */
    record Star(List<String> qualifier, Position at) implements Expr {
        /** In a select list, VALUES or ROW, {@code t.*} is read as its columns. Inside COALESCE it stays one value. */
        public Expr asValue() {
            return Form.of(Syntax.COALESCE, this);
        }
    }

    /** An output of the query, from 0, in ORDER BY, GROUP BY or DISTINCT ON. */
    record Ordinal(int index) implements Expr {}

    /** A constant. It does not print its text, which may be secret. */
    record Literal(Kind kind, String text, Position at) implements Expr {
        public static final Literal NULL = new Literal(Kind.NULL, "", Position.NONE);
        public static final Literal TRUE = new Literal(Kind.BOOLEAN, "true", Position.NONE);
        public static final Literal FALSE = new Literal(Kind.BOOLEAN, "false", Position.NONE);

        public enum Kind {
            NULL,
            BOOLEAN,
            NUMBER,
            STRING,
            BITS
        }

        public static Literal number(Number value) {
            return new Literal(Kind.NUMBER, value.toString(), Position.NONE);
        }

        public static Literal string(String value) {
            return new Literal(Kind.STRING, value, Position.NONE);
        }

        /** A NULL of its type, for a statement that the database is only to analyse. */
        public Expr blank() {
            String type = switch (kind) {
                case NULL, STRING -> null;
                case BOOLEAN -> "bool";
                case BITS -> "bit";
                case NUMBER -> {
                    int bits = integerBits();
                    yield bits < Integer.SIZE ? "int4" : bits < Long.SIZE ? "int8" : "numeric";
                }
            };
            return type == null ? NULL : new Cast(NULL, TypeName.builtin(type));
        }

        /** The bits that a number takes without its sign, or at least 64 if no integer type holds it. */
        public int integerBits() {
            return text.matches("-?0*\\d{1,19}") ? new BigInteger(text).bitLength() : Long.SIZE;
        }

        @Override
        public String toString() {
            return "Literal[" + kind + "]";
        }
    }

    /** A parameter, from 0. */
    record Param(int index, Position at) implements Expr {}

    /** A word that is an expression by itself, such as CURRENT_DATE or DEFAULT. */
    record Keyword(String word, int precision) implements Expr {
        public static final Keyword DEFAULT = new Keyword("DEFAULT", -1);
    }

    record Cast(Expr value, TypeName type) implements Expr {}

    record Collate(Expr value, List<String> collation) implements Expr {}

    /** A prefix or infix operator. LIKE is the operator {@code ~~}. */
    record Operator(List<String> name, List<Expr> operands, Position at) implements Expr {
        public static Operator of(Expr left, String symbol, Expr right) {
            return new Operator(List.of(symbol), List.of(left, right), Position.NONE);
        }

        /** The symbol of one of PostgreSQL's own operators, or the empty string for another schema's. */
        public static String symbolOf(List<String> name) {
            return name.size() == 1 || name.getFirst().equals("pg_catalog") ? name.getLast() : "";
        }

        public String symbol() {
            return symbolOf(name);
        }
    }

    /** {@code left op ANY (array)} or ALL. */
    record Quantified(Expr left, List<String> operator, boolean all, Expr array) implements Expr {}

    /** A piece of syntax that is only a list of operands. */
    record Form(Syntax syntax, List<Expr> operands) implements Expr {
        /** Flattens AND and OR, so that their grouping does not tell equal trees apart. */
        public Form {
            if (syntax == Syntax.AND || syntax == Syntax.OR) {
                operands = operands.stream()
                        .flatMap(operand -> parts(syntax, operand).stream())
                        .toList();
            }
        }

        public static Form of(Syntax syntax, Expr... operands) {
            return new Form(syntax, List.of(operands));
        }

        /** The operands, if the expression has this syntax; otherwise the expression alone. */
        public static List<Expr> parts(Syntax syntax, @Nullable Expr expr) {
            if (expr == null) {
                return List.of();
            }
            return expr instanceof Form form && form.syntax == syntax ? form.operands : List.of(expr);
        }

        /** Joins with AND or OR; null for no operands. */
        public static @Nullable Expr join(Syntax syntax, List<Expr> operands) {
            return operands.isEmpty() ? null : operands.size() == 1 ? operands.getFirst() : new Form(syntax, operands);
        }
    }

    /** A call of a function, an aggregate or a window function. {@code count(*)} has the style STAR. */
    record Call(
            List<String> name,
            List<Expr> arguments,
            Style style,
            List<SortKey> order,
            @Nullable Expr filter,
            @Nullable Window over,
            Position at)
            implements Expr {
        public static final Call COUNT =
                new Call(List.of("pg_catalog", "count"), List.of(), Style.STAR, List.of(), null, null, Position.NONE);

        public enum Style {
            PLAIN,
            STAR,
            DISTINCT,
            VARIADIC,
            WITHIN_GROUP
        }

        public static Call of(String schema, String name, Expr... arguments) {
            return new Call(
                    List.of(schema, name), List.of(arguments), Style.PLAIN, List.of(), null, null, Position.NONE);
        }

        /** The name of a function in pg_catalog or with no schema, and the dotted name of any other. */
        public String function() {
            return name.size() == 2 && name.getFirst().equals("pg_catalog") ? name.getLast() : String.join(".", name);
        }

        /** What its overload is chosen by. */
        public List<Expr> inputs() {
            return style == Style.WITHIN_GROUP ? Lists.concat(arguments, Lists.map(order, SortKey::value)) : arguments;
        }

        /** Whether it is only a name and arguments. */
        public boolean isSimple() {
            return style == Style.PLAIN && order.isEmpty() && filter == null && over == null;
        }

        public Call withName(List<String> changed) {
            return new Call(changed, arguments, style, order, filter, over, at);
        }

        public Call withArguments(List<Expr> changed) {
            return new Call(name, changed, style, order, filter, over, at);
        }

        public Call withFilter(@Nullable Expr changed) {
            return new Call(name, arguments, style, order, changed, over, at);
        }
    }

    /**
     * Syntax with clauses of its own among its operands, such as JSON_VALUE. Planning needs to know only the operands.
     *
     * @param name that of its output; empty if it gives none
     */
    record Phrase(String name, List<Part> parts) implements Expr {
        public static final Phrase MERGE_ACTION = new Phrase("merge_action", List.of(new Part.Words("MERGE_ACTION()")));

        public static final String JSON_TABLE = "json_table";

        /** Whether it is an item of FROM, and no value. */
        public boolean isTable() {
            return name.equals(JSON_TABLE);
        }

        /** Whether it is IS JSON or JSON_EXISTS. */
        public boolean isPredicate() {
            return name.isEmpty() || name.equals("json_exists");
        }

        public List<TypeName> types() {
            return parts.stream()
                    .filter(Part.Type.class::isInstance)
                    .map(part -> ((Part.Type) part).type())
                    .toList();
        }

        public Phrase map(UnaryOperator<Expr> operands, UnaryOperator<TypeName> types) {
            return new Phrase(name, Lists.map(parts, part -> switch (part) {
                case Part.Operand it -> new Part.Operand(operands.apply(it.value()));
                case Part.JsonPath it -> new Part.JsonPath(operands.apply(it.value()));
                case Part.Type it -> new Part.Type(types.apply(it.type()));
                case Part.Words _, Part.Name _ -> part;
            }));
        }
    }

    /**
     * JSON_ARRAYAGG or JSON_OBJECTAGG, which binding turns into an ordinary call.
     *
     * @param call of the aggregate that would give json
     * @param formatted whether the value is marked FORMAT JSON
     */
    record JsonAggregate(
            Call call, boolean formatted, @Nullable TypeName returning) implements Expr {
        public String name() {
            return call.arguments().size() == 1 ? "json_arrayagg" : "json_objectagg";
        }
    }

    /** An argument in named notation. */
    record Named(String name, Expr value) implements Expr {}

    /** A subquery; ANY and ALL have a left side and an operator. */
    record Subquery(Use kind, @Nullable Expr left, List<String> operator, Query query) implements Expr {
        public enum Use {
            SCALAR,
            EXISTS,
            ARRAY,
            ANY,
            ALL
        }

        public static Subquery of(Use kind, Query query) {
            return new Subquery(kind, null, List.of(), query);
        }
    }

    /** Subscripts and field selections. */
    record Path(Expr base, List<Step> steps) implements Expr {}

    /** A field, if it has a name; otherwise a subscript or a slice. */
    record Step(
            @Nullable String field,
            @Nullable Expr lower,
            @Nullable Expr upper,
            boolean slice) {
        /** {@code .*}, which binding spells out. */
        public static final Step EVERY_FIELD = new Step(null, null, null, false);
    }
}
