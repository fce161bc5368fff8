package dev.blindfold.server.view;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.TypeName;
import java.util.List;
import java.util.function.Function;

/** Changes each name in a query that the search path resolves, other than a relation's. */
final class NameMapper extends TreeMapper {
    enum Kind {
        FUNCTION,
        OPERATOR,
        TYPE,
        COLLATION
    }

    /** A name as it is written. */
    record Use(Kind kind, List<String> name) {}

    private final Function<Use, List<String>> change;

    NameMapper(Function<Use, List<String>> change) {
        this.change = change;
    }

    @Override
    public Expr expr(Expr expr) {
        Expr mapped = super.expr(expr);
        return switch (mapped) {
            case Expr.Call it -> it.withName(name(Kind.FUNCTION, it.name()));
            case Expr.Cast it -> new Expr.Cast(it.value(), type(it.type()));
            case Expr.Phrase it -> it.map(operand -> operand, this::type);
            case Expr.Collate it -> new Expr.Collate(it.value(), name(Kind.COLLATION, it.collation()));
            case Expr.Operator it -> new Expr.Operator(name(Kind.OPERATOR, it.name()), it.operands(), it.at());
            case Expr.Quantified it ->
                new Expr.Quantified(it.left(), name(Kind.OPERATOR, it.operator()), it.all(), it.array());
            case Expr.Subquery it ->
                new Expr.Subquery(it.kind(), it.left(), name(Kind.OPERATOR, it.operator()), it.query());
            default -> mapped;
        };
    }

    @Override
    public From from(From from) {
        From mapped = super.from(from);
        return mapped instanceof From.Functions it
                ? new From.Functions(
                        it.calls(),
                        it.ordinality(),
                        it.alias(),
                        Lists.map(
                                it.definitions(),
                                column -> new From.Definition(column.call(), column.name(), type(column.type()))))
                : mapped;
    }

    @Override
    public List<SortKey> order(List<SortKey> keys) {
        return Lists.map(
                super.order(keys),
                key -> new SortKey(key.value(), key.descending(), name(Kind.OPERATOR, key.using()), key.nullsFirst()));
    }

    private TypeName type(TypeName type) {
        return new TypeName(name(Kind.TYPE, type.names()), type.modifiers(), type.array());
    }

    private List<String> name(Kind kind, List<String> name) {
        return name.isEmpty() ? name : change.apply(new Use(kind, name));
    }
}
