package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Set;

/**
 * The routine of the trusted side that a call means.
 *
 * @param code with the call's types in place of polymorphic ones
 * @param columns those of the rows that it returns; none if it returns a scalar, or a record that nothing describes
 */
public record Callee(Code code, List<Column> columns) {
    public record Column(String name, SqlType type) {}

    static Callee of(Code code, Catalog catalog) {
        List<Code.Argument> outputs = code.outputs();
        if (outputs.size() > 1 || code.kind() == 'p') {
            return new Callee(
                    code,
                    Lists.generate(
                            outputs.size(),
                            i -> new Column(
                                    outputs.get(i).name().isEmpty()
                                            ? "column" + (i + 1)
                                            : outputs.get(i).name(),
                                    base(outputs.get(i).type(), catalog))));
        }
        return new Callee(code, fieldsOf(code.result(), catalog));
    }

    /** None for a type that is not composite. */
    public static List<Column> fieldsOf(SqlType type, Catalog catalog) {
        return isComposite(type, catalog)
                ? columnsOf(catalog.relation(Name.of(
                                Typing.nameOf(base(type, catalog), catalog).names()))
                        .orElseThrow())
                : List.of();
    }

    public static List<Column> columnsOf(Relation relation) {
        return Lists.map(relation.columns(), column -> new Column(column.name(), column.type()));
    }

    /** The type itself, or what lies under a domain. */
    public static SqlType base(SqlType type, Catalog catalog) {
        int base = BuiltinTypes.isBuiltin(type) || type.isOpen()
                ? type.oid()
                : new Coercions(catalog.traits(Set.of(type.oid()))).base(type.oid());
        return base == type.oid() ? type : SqlType.of(base);
    }

    public static boolean isComposite(SqlType type, Catalog catalog) {
        SqlType base = base(type, catalog);
        return !BuiltinTypes.isBuiltin(base)
                && !base.isOpen()
                && new Coercions(catalog.traits(Set.of(base.oid())))
                                .traits(base.oid())
                                .kind()
                        == 'c';
    }

    /** The columns that it has in FROM, where a scalar takes its OUT argument's name or else the one given. */
    public List<Column> asTable(String name, Catalog catalog) {
        String own = code.outputs().isEmpty() ? "" : code.outputs().getFirst().name();
        return columns.isEmpty() && code.kind() != 'p'
                ? List.of(new Column(own.isEmpty() ? name : own, base(code.result(), catalog)))
                : columns;
    }
}
