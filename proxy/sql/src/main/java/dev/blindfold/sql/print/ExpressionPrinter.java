package dev.blindfold.sql.print;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Part;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.Window;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Prints expressions. */
final class ExpressionPrinter {
    private final Text out;
    private final Consumer<Query> queries;

    ExpressionPrinter(Text out, Consumer<Query> queries) {
        this.out = out;
        this.queries = queries;
    }

    Text print(Expr expr) {
        switch (expr) {
            case Expr.Column it -> out.mark(it.at()).dotted(it.names());
            case Expr.Star it -> out.dotted(it.qualifier()).add(it.qualifier().isEmpty() ? "*" : ".*");
            case Expr.Ordinal it -> out.add(Integer.toString(it.index() + 1));
            case Expr.Literal it -> literal(it);
            case Expr.Param it -> out.mark(it.at()).add("$" + (it.index() + 1));
            case Expr.Keyword it -> out.add(it.word()).add(it.precision() < 0 ? "" : "(" + it.precision() + ")");
            case Expr.Cast it -> {
                after("CAST(", it.value()).add(" AS ");
                type(it.type()).add(")");
            }
            case Expr.Collate it ->
                after("(", it.value()).add(" COLLATE ").dotted(it.collation()).add(")");
            case Expr.Operator it -> {
                out.add("(");
                if (it.operands().size() == 2) {
                    print(it.operands().getFirst());
                }
                operator(it.name(), it.at());
                print(it.operands().getLast()).add(")");
            }
            case Expr.Quantified it -> {
                after("(", it.left());
                operator(it.operator(), Position.NONE);
                // A bare subquery here would be read as a set of rows, not as one array.
                Expr array = it.array() instanceof Expr.Subquery inner && inner.kind() == Expr.Subquery.Use.SCALAR
                        ? Expr.Form.of(Syntax.COALESCE, it.array())
                        : it.array();
                after(it.all() ? "ALL (" : "ANY (", array).add("))");
            }
            case Expr.Form it -> form(it);
            case Expr.Call it -> call(it);
            case Expr.Phrase it -> out.each(it.parts(), " ", this::part);
            case Expr.JsonAggregate it -> jsonAggregate(it);
            case Expr.Named it -> {
                out.name(it.name());
                after(" => ", it.value());
            }
            case Expr.Subquery it -> subquery(it);
            case Expr.Path it -> {
                after("((", it.base()).add(")");
                steps(it.steps()).add(")");
            }
        }
        return out;
    }

    /** The prefix and the expression, or nothing for null. */
    Text after(String prefix, @Nullable Expr expr) {
        if (expr == null) {
            return out;
        }
        out.add(prefix);
        return print(expr);
    }

    Text list(String open, List<Expr> exprs, String close) {
        return out.add(open).each(exprs, ", ", this::print).add(close);
    }

    Text type(TypeName type) {
        out.dotted(type.names());
        if (!type.modifiers().isEmpty()) {
            list("(", type.modifiers(), ")");
        }
        return out.add(type.array() ? "[]" : "");
    }

    Text steps(List<Expr.Step> steps) {
        for (Expr.Step step : steps) {
            if (step.equals(Expr.Step.EVERY_FIELD)) {
                out.add(".*");
            } else if (step.field() != null) {
                out.add(".").name(step.field());
            } else {
                out.add("[");
                after("", step.lower()).add(step.slice() ? ":" : "");
                after("", step.upper()).add("]");
            }
        }
        return out;
    }

    Text order(String keyword, List<SortKey> keys) {
        return out.<SortKey>clause(keyword, keys, key -> {
            print(key.value()).add(key.descending() ? " DESC" : "");
            if (!key.using().isEmpty()) {
                out.add(" USING");
                operator(key.using(), Position.NONE);
            }
            out.add(key.nullsFirst() == null ? "" : key.nullsFirst() ? " NULLS FIRST" : " NULLS LAST");
        });
    }

    private void literal(Expr.Literal literal) {
        String text = literal.text();
        out.mark(literal.at())
                .add(
                        switch (literal.kind()) {
                            case NULL -> "NULL";
                            case BOOLEAN -> text;
                            case NUMBER -> text.startsWith("-") ? "(" + text + ")" : text;
                            // The E form reads the same whatever standard_conforming_strings is.
                            case STRING -> (text.contains("\\") ? "E" : "") + Printer.quote(text.replace("\\", "\\\\"));
                            case BITS -> text.charAt(0) + Printer.quote(text.substring(1));
                        });
    }

    private void operator(List<String> name, Position at) {
        out.add(" ").mark(at);
        if (name.size() == 1) {
            out.add(name.getFirst());
        } else {
            out.add("OPERATOR(").dotted(name.subList(0, name.size() - 1)).add("." + name.getLast() + ")");
        }
        out.add(" ");
    }

    private void form(Expr.Form form) {
        String words = form.syntax().words();
        List<Expr> operands = form.operands();
        switch (form.syntax().shape()) {
            case PREFIX -> after("(" + words + " ", operands.getFirst()).add(")");
            case INFIX ->
                out.add("(").each(operands, " " + words + " ", this::print).add(")");
            case POSTFIX -> after("(", operands.getFirst()).add(" " + words + ")");
            case MEMBERSHIP -> {
                after("(", operands.getFirst());
                list(" " + words + " (", Lists.rest(operands), "))");
            }
            case RANGE ->
                after("(", operands.getFirst())
                        .add(" " + words + " ")
                        .each(Lists.rest(operands), " AND ", this::print)
                        .add(")");
            case CASE -> {
                int first = form.syntax() == Syntax.SIMPLE_CASE ? 1 : 0;
                out.add("CASE");
                after(" ", first == 1 ? operands.getFirst() : null);
                for (int i = first; i < operands.size() - 1; i++) {
                    after((i - first) % 2 == 0 ? " WHEN " : " THEN ", operands.get(i));
                }
                after(" ELSE ", operands.getLast()).add(" END");
            }
            case CALL -> list(words + "(", operands, ")");
            case ARRAY -> list("ARRAY[", operands, "]");
            case LIST -> list("(", operands, ")");
        }
    }

    private void part(Part part) {
        switch (part) {
            case Part.Words it -> out.add(it.sql());
            case Part.Name it -> out.name(it.name());
            case Part.Type it -> type(it.type());
            case Part.Operand it -> print(it.value());
            // A statement that is only analysed has NULL for its constants, which the grammar does not take here.
            case Part.JsonPath it ->
                print(
                        it.value() instanceof Expr.Literal path && path.kind() == Expr.Literal.Kind.STRING
                                ? path
                                : Expr.Literal.string("$"));
        }
    }

    private void call(Expr.Call call) {
        Expr.Call.Style style = call.style();
        out.mark(call.at()).dotted(call.name()).add("(");
        out.add(style == Expr.Call.Style.STAR ? "*" : style == Expr.Call.Style.DISTINCT ? "DISTINCT " : "");
        for (int i = 0; i < call.arguments().size(); i++) {
            boolean variadic =
                    style == Expr.Call.Style.VARIADIC && i == call.arguments().size() - 1;
            after(
                    (i == 0 ? "" : ", ") + (variadic ? "VARIADIC " : ""),
                    call.arguments().get(i));
        }
        order(style == Expr.Call.Style.WITHIN_GROUP ? ") WITHIN GROUP (ORDER BY " : " ORDER BY ", call.order())
                .add(")");
        filterAndWindow(call);
    }

    private void jsonAggregate(Expr.JsonAggregate aggregate) {
        Expr.Call call = aggregate.call();
        out.add(aggregate.name().toUpperCase(Locale.ROOT) + "(").each(call.arguments(), " : ", this::print);
        out.add(aggregate.formatted() ? " FORMAT JSON" : "");
        order(" ORDER BY ", call.order());
        out.add(call.function().endsWith("_strict") ? " ABSENT ON NULL" : " NULL ON NULL");
        out.add(call.function().contains("_unique") ? " WITH UNIQUE KEYS" : "");
        if (aggregate.returning() != null) {
            out.add(" RETURNING ");
            type(aggregate.returning());
        }
        out.add(")");
        filterAndWindow(call);
    }

    private void filterAndWindow(Expr.Call call) {
        if (call.filter() != null) {
            after(" FILTER (WHERE ", call.filter()).add(")");
        }
        if (call.over() != null) {
            window(call.over());
        }
    }

    private void window(Window window) {
        out.add(" OVER (").clause("PARTITION BY ", window.partition(), this::print);
        order(" ORDER BY ", window.order());
        Window.Frame frame = window.frame();
        if (frame != null) {
            out.add(" " + frame.unit() + " BETWEEN");
            after(" ", frame.start().offset()).add(" " + frame.start().words() + " AND");
            after(" ", frame.end().offset()).add(" " + frame.end().words());
            out.add(frame.exclusion().isEmpty() ? "" : " EXCLUDE " + frame.exclusion());
        }
        out.add(")");
    }

    private void subquery(Expr.Subquery subquery) {
        if (subquery.left() != null) {
            after("(", subquery.left());
            operator(subquery.operator(), Position.NONE);
        }
        out.add(subquery.kind() == Expr.Subquery.Use.SCALAR ? "(" : subquery.kind() + " (");
        queries.accept(subquery.query());
        out.add(subquery.left() == null ? ")" : "))");
    }
}
