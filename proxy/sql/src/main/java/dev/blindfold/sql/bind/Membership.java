package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.SessionCall;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A policy's call such as {@code is_member(team)}, of a routine of the trusted side that only looks its argument up:
 * {@code SELECT EXISTS (SELECT FROM ... WHERE column = argument AND ...)}. The proxy gathers the values that pass once
 * for a statement, with the routine's own rights and settings, and the policy tests for those.
 *
 * @param place of the argument that is a row's
 * @param column what the routine compares it with
 * @param rows the routine's subquery without that comparison
 */
record Membership(Expr.Call call, Code code, int place, Expr column, Query rows) {
    private static final Pattern BODY = Pattern.compile(
            "\\s*(?:begin\\s+(?:atomic\\s+)?)?(?:select|return)\\b([^;]*);?\\s*(?:end\\s*;?\\s*)?",
            Pattern.CASE_INSENSITIVE);

    static Optional<Membership> of(Expr.Call call, Catalog catalog) {
        List<Expr> ofRow =
                call.arguments().stream().filter(SessionCalls::readsRow).toList();
        if (!call.isSimple()
                || ofRow.size() != 1
                || columnIn(ofRow.getFirst()) == null
                || call.arguments().stream().anyMatch(Expr.Named.class::isInstance)
                || !SessionCalls.isTrusted(call.name(), catalog)) {
            return Optional.empty();
        }
        List<Overload> meant = catalog.routine(Name.of(call.name()))
                .orElseThrow()
                .meantBy(call.arguments().size())
                .overloads();
        Code code = meant.size() == 1 ? meant.getFirst().trusted() : null;
        return code == null
                        || !isPlainTest(code)
                        || code.arguments().size() < call.arguments().size()
                ? Optional.empty()
                : existsIn(code)
                        .flatMap(rows -> split(call, code, call.arguments().indexOf(ofRow.getFirst()), rows, catalog));
    }

    /** The type of the array that the values come in. */
    SqlType gathered(Catalog catalog) {
        return catalog.type(Printer.print(type(catalog)) + "[]").orElseThrow();
    }

    SessionCall gathering(Catalog catalog) {
        Query.Select select = (Query.Select) rows.body();
        Expr value = new Expr.Cast(column, type(catalog));
        // A value that the cast changes is equal to no argument, and neither is NULL.
        Expr where = Expr.Form.join(
                Syntax.AND,
                Lists.concat(
                        Expr.Form.parts(Syntax.AND, select.where()), List.of(Expr.Operator.of(column, "=", value))));
        Query values = rows.withBody(Query.Select.of(List.of(new Target(value, "value")), select.from(), where));
        String array = "CAST(ARRAY(" + Printer.print(values).sql() + ") AS pg_catalog.text)";
        List<Expr> arguments = Lists.generate(code.arguments().size(), i -> {
            Code.Argument declared = code.arguments().get(i);
            Expr given = i >= call.arguments().size()
                    ? ExpressionBuilder.parse(requireNonNull(declared.defaultSql()))
                    : call.arguments().get(i);
            return new Expr.Cast(i == place ? Expr.Literal.NULL : given, Typing.nameOf(declared.type(), catalog));
        });
        return new SessionCall(
                Printer.print(Query.of(Query.Select.of(Target.unnamed(arguments), List.of(), null)))
                        .sql(),
                new Code(
                        code.oid(),
                        code.name(),
                        code.kind(),
                        code.language(),
                        code.language().equals("sql")
                                ? (code.isUnquoted() ? "RETURN " : "SELECT ") + array
                                : "BEGIN RETURN " + array + "; END",
                        code.arguments(),
                        SqlType.TEXT,
                        false,
                        false,
                        code.volatility(),
                        code.securityDefiner(),
                        code.owner(),
                        code.settings()));
    }

    /** What stands for the call. Like EXISTS, it is never NULL. */
    Expr among(Expr values, Catalog catalog) {
        Expr value = call.arguments().get(place);
        return Expr.Form.of(
                Syntax.AND,
                Expr.Form.of(Syntax.IS_NOT_NULL, value),
                new Expr.Quantified(new Expr.Cast(value, type(catalog)), List.of("="), false, values));
    }

    private TypeName type(Catalog catalog) {
        return Typing.nameOf(code.arguments().get(place).type(), catalog);
    }

    /** PostgreSQL prints a cast where it has relabelled a column's type. */
    private static @Nullable String columnIn(Expr value) {
        return value instanceof Expr.Cast it
                ? columnIn(it.value())
                : value instanceof Expr.Column it ? it.name() : null;
    }

    /** What a table's name may mean to the routine. */
    private static List<Name> meanings(Name table, Code code) {
        String path = code.settings().get("search_path");
        return table.schema() != null || path == null
                ? List.of(table)
                : Lists.map(
                                List.of(path.split(",", -1)),
                                schema -> new Name(schema.strip().replace("\"", ""), table.name()))
                        .stream()
                        .filter(it -> !"".equals(it.schema()))
                        .toList();
    }

    private static boolean isPlainTest(Code code) {
        return code.result().is(SqlType.BOOLEAN)
                && !code.returnsSet()
                && !code.strict()
                && code.arguments().stream().allMatch(it -> it.mode() == 'i');
    }

    /** The subquery, if the body is one EXISTS and that gives a row just when its FROM and WHERE do. */
    private static Optional<Query> existsIn(Code code) {
        Matcher body = BODY.matcher(code.body());
        if (!body.matches()) {
            return Optional.empty();
        }
        Statement whole;
        try {
            whole = WrittenQuery.parse("SELECT " + body.group(1)).tree();
        } catch (SqlException _) {
            return Optional.empty();
        }
        return whole instanceof Query query
                        && query.body() instanceof Query.Select outer
                        && outer.targets().size() == 1
                        && query.equals(Query.of(Query.Select.of(outer.targets(), List.of(), null)))
                        && outer.targets().getFirst().value() instanceof Expr.Subquery exists
                        && exists.kind() == Expr.Subquery.Use.EXISTS
                        && exists.query().body() instanceof Query.Select it
                        && exists.query().equals(Query.of(Query.Select.of(it.targets(), it.from(), it.where())))
                        && Target.values(it.targets()).stream()
                                .allMatch(value -> value instanceof Expr.Literal
                                        || value instanceof Expr.Star
                                        || value instanceof Expr.Column)
                ? Optional.of(exists.query())
                : Optional.empty();
    }

    private static Optional<Membership> split(Expr.Call call, Code code, int place, Query rows, Catalog catalog) {
        String name = code.arguments().get(place).name();
        Query.Select select = (Query.Select) rows.body();
        List<Relation> tables = new ArrayList<>();
        for (From.Leaf leaf : Trees.inventory(rows).leaves()) {
            if (!(leaf instanceof From.Table it)
                    || (it.alias() != null && !it.alias().columns().isEmpty())) {
                return Optional.empty();
            }
            meanings(it.relation(), code).forEach(each -> catalog.relation(each).ifPresent(tables::add));
        }
        Predicate<Expr> mayBeArgument = it -> (it instanceof Expr.Param param && param.index() == place)
                || (it instanceof Expr.Column column
                        && (column.names().equals(List.of(name))
                                || column.names().equals(List.of(code.name().name(), name))));
        List<Expr> uses = Trees.inventory(rows).expressions().stream()
                .filter(mayBeArgument)
                .toList();
        if (uses.size() != 1
                || (uses.getFirst() instanceof Expr.Column column
                        && column.names().size() == 1
                        && tables.stream().anyMatch(it -> it.column(name).isPresent()))) {
            return Optional.empty();
        }
        List<Expr> conditions = Expr.Form.parts(Syntax.AND, select.where());
        for (Expr condition : conditions) {
            if (!(condition instanceof Expr.Operator it
                    && it.symbol().equals("=")
                    && it.operands().contains(uses.getFirst()))) {
                continue;
            }
            Expr column = it.operands().get(1 - it.operands().indexOf(uses.getFirst()));
            String compared = columnIn(column);
            // Under another collation, other values may be equal to it.
            if (compared != null
                    && tables.stream()
                            .flatMap(table -> table.column(compared).stream())
                            .allMatch(found -> found.collation() == null)) {
                Expr rest = Expr.Form.join(
                        Syntax.AND,
                        conditions.stream().filter(other -> !other.equals(it)).toList());
                return Optional.of(new Membership(
                        call, code, place, column, rows.withBody(Query.Select.of(List.of(), select.from(), rest))));
            }
        }
        return Optional.empty();
    }
}
