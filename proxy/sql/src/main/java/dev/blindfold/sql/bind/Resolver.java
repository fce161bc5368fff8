package dev.blindfold.sql.bind;

import static dev.blindfold.sql.bind.Coercions.UNKNOWN;

import dev.blindfold.sql.catalog.Additions;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.catalog.Signature;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Gives a function, an operator or a cast its schema where PostgreSQL would choose a user's over the built-in ones. So in
 * a bound tree, a bare name that PostgreSQL has means PostgreSQL's own. A name that nobody has overloaded costs no typing.
 */
final class Resolver {
    private static final String BUILTIN = "pg_catalog";
    private static final String AMBIGUOUS_FUNCTION = "42725";

    private final Catalog catalog;
    private final Errors errors;
    private final Arguments arguments;

    Resolver(Arguments arguments, Errors errors) {
        this.catalog = arguments.catalog();
        this.errors = errors;
        this.arguments = arguments;
    }

    /** For a node whose operands are bound. */
    Expr resolve(Expr expr) {
        return switch (expr) {
            case Expr.Call it -> call(it);
            case Expr.Cast it -> cast(it);
            case Expr.Operator it -> new Expr.Operator(operator(it.name(), it.operands()), it.operands(), it.at());
            case Expr.Quantified it
            when isContested(it.operator()) ->
                new Expr.Quantified(
                        it.left(),
                        operator(it.operator(), List.of(it.left(), elementOf(it.array()))),
                        it.all(),
                        it.array());
            case Expr.Subquery it
            when it.left() != null && isContested(it.operator()) ->
                new Expr.Subquery(
                        it.kind(), it.left(), operator(it.operator(), List.of(it.left(), rowOf(it))), it.query());
            case Expr.Form it -> form(it);
            default -> expr;
        };
    }

    /** An operator in ORDER BY ... USING takes two values of one type. Its key may be only an output's number. */
    void requireBuiltinOrders(Statement statement) {
        new TreeMapper() {
            @Override
            public List<SortKey> order(List<SortKey> keys) {
                if (keys.stream().map(SortKey::using).anyMatch(it -> !it.isEmpty() && ordersBuiltinType(it))) {
                    throw refusal("ORDER BY ... USING");
                }
                return super.order(keys);
            }
        }.statement(statement);
    }

    private boolean ordersBuiltinType(List<String> operator) {
        return isContested(operator)
                && catalog.operators(Name.of(operator)).stream()
                        .anyMatch(it -> !it.builtin()
                                && Set.copyOf(it.parameters()).size() == 1
                                && BuiltinTypes.isBuiltin(
                                        SqlType.of(it.parameters().getFirst())));
    }

    /** With one time, {@code age} reads the database's clock. Written out, only that part needs the database. */
    Expr withClockApart(Expr expr) {
        if (expr instanceof Expr.Call call
                && call.function().equals("age")
                && call.isSimple()
                && call.arguments().size() == 1) {
            SqlType type = SqlType.of(arguments.typeOf(call.arguments().getFirst()));
            if (Set.of(SqlType.DATE, SqlType.TIMESTAMP, SqlType.TIMESTAMPTZ).contains(type)) {
                Expr today = new Expr.Cast(
                        new Expr.Keyword("CURRENT_DATE", -1),
                        TypeName.builtin(type.is(SqlType.TIMESTAMP) ? "timestamp" : "timestamptz"));
                return Expr.Call.of(BUILTIN, "age", today, call.arguments().getFirst());
            }
        }
        return expr;
    }

    private Expr call(Expr.Call call) {
        Name name = Name.of(call.name());
        List<Signature> overloads =
                Lists.map(catalog.routine(name).map(Routine::overloads).orElse(List.of()), Overload::signature);
        if (overloads.stream().noneMatch(Signature::builtin)) {
            return call;
        }
        Candidates candidates = Candidates.of(overloads, call.inputs(), call.style() == Expr.Call.Style.VARIADIC);
        return arguments
                .contesting(candidates, call.inputs())
                .flatMap(typed -> {
                    Candidates exact = candidates.exactly(typed.types());
                    return exact.isEmpty() && isCast(name, call, typed)
                            ? Optional.empty()
                            : usersSchema(
                                    exact.isEmpty() ? candidates.closest(typed.types(), typed.coercions()) : exact,
                                    "function " + name,
                                    call.at());
                })
                .map(schema -> call.withName(List.of(schema, name.name())))
                .orElse(call);
    }

    /** A type's name with a literal or a string in parentheses is a cast, unless a function matches exactly. */
    private boolean isCast(Name name, Expr.Call call, Arguments.Typed typed) {
        return typed.types().size() == 1
                && (typed.types().getFirst() == UNKNOWN
                        ? call.inputs().getFirst() instanceof Expr.Literal
                        : typed.coercions().traits(typed.types().getFirst()).category() == 'S')
                && catalog.type(name.sql()).isPresent();
    }

    private Expr cast(Expr.Cast cast) {
        var casts = catalog.additions().casts();
        int target = casts.isEmpty()
                ? 0
                : catalog.type(Printer.print(cast.type())).map(SqlType::oid).orElse(0);
        if (casts.keySet().stream().noneMatch(it -> it.target() == target)) {
            return cast;
        }
        Optional<Name> function = casts.get(new Additions.Conversion(arguments.typeOf(cast.value()), target));
        if (function == null) {
            return cast;
        }
        return function.filter(it -> cast.type().modifiers().isEmpty())
                .<Expr>map(it -> Expr.Call.of(String.valueOf(it.schema()), it.name(), cast.value()))
                .orElseThrow(() -> SqlException.refusal(
                        "a user's cast that takes a length or precision is not supported"
                                + " in a statement that uses an encrypted table",
                        "Call its function."));
    }

    private boolean isContested(List<String> operator) {
        return !Expr.Operator.symbolOf(operator).isEmpty()
                && catalog.additions().operators().contains(operator.getLast());
    }

    /** The operator's name, with its schema if it is a user's. */
    private List<String> operator(List<String> name, List<Expr> operands) {
        if (!isContested(name)) {
            return name;
        }
        if (operands.size() == 2 && operands.stream().allMatch(Resolver::isRow)) {
            List<Expr> left = Expr.Form.parts(Syntax.ROW, operands.getFirst());
            List<Expr> right = Expr.Form.parts(Syntax.ROW, operands.getLast());
            for (int i = 0; i < Math.min(left.size(), right.size()); i++) {
                if (!operator(name, List.of(left.get(i), right.get(i))).equals(name)) {
                    throw refusal("a comparison of rows");
                }
            }
            return name;
        }
        Candidates candidates = Candidates.of(catalog.operators(Name.of(name)), operands, false);
        List<Integer> cells = List.of(SqlType.BYTEA.oid(), SqlType.BYTEA.oid());
        if (!candidates.exactly(cells).ofUsers().isEmpty() && name.getLast().matches("[<=>]+")) {
            throw SqlException.refusal(
                    "a user's operator " + name.getLast() + " hides the one for bytea, which encrypted columns need",
                    "Put pg_catalog before its schema in the search path.");
        }
        return arguments
                .contesting(candidates, operands)
                // Only the database computes with other types, and it finds the operator itself.
                .filter(typed -> typed.types().stream()
                        .map(typed.coercions()::base)
                        .allMatch(type -> BuiltinTypes.isBuiltin(SqlType.of(type))
                                || typed.coercions().traits(type).kind() == 'e'
                                || type == UNKNOWN))
                .flatMap(typed -> usersSchema(
                        candidates.forOperands(typed.types(), typed.coercions()),
                        "operator " + name.getLast(),
                        Position.NONE))
                .map(schema -> List.of(schema, name.getLast()))
                .orElse(name);
    }

    /** These find an operator by a name that cannot take a schema, so they are written out where it is a user's. */
    private Expr form(Expr.Form form) {
        List<Expr> operands = form.operands();
        return switch (form.syntax()) {
            case IN -> spelledOut(form, Syntax.OR, comparisons("=", operands.getFirst(), Lists.rest(operands)));
            case NOT_IN -> spelledOut(form, Syntax.AND, comparisons("<>", operands.getFirst(), Lists.rest(operands)));
            case BETWEEN, BETWEEN_SYMMETRIC -> spelledOut(form, Syntax.AND, bounds(">=", "<=", operands));
            case NOT_BETWEEN, NOT_BETWEEN_SYMMETRIC -> spelledOut(form, Syntax.OR, bounds("<", ">", operands));
            case IS_DISTINCT_FROM, IS_NOT_DISTINCT_FROM, NULLIF -> unchanged(form, Lists.rest(operands));
            case SIMPLE_CASE -> unchanged(form, Lists.generate(operands.size() / 2 - 1, i -> operands.get(2 * i + 1)));
            default -> form;
        };
    }

    private Expr unchanged(Expr.Form form, List<Expr> compared) {
        if (!areBuiltin(comparisons("=", form.operands().getFirst(), compared))) {
            throw refusal(form.syntax().words());
        }
        return form;
    }

    private Expr spelledOut(Expr.Form form, Syntax joint, List<Expr> comparisons) {
        if (areBuiltin(comparisons)) {
            return form;
        }
        if (form.syntax().name().endsWith("SYMMETRIC")
                || (form.syntax().shape() == Syntax.Shape.MEMBERSHIP && convertsItems(form.operands()))) {
            throw refusal(form.syntax().words());
        }
        return comparisons.size() == 1 ? comparisons.getFirst() : new Expr.Form(joint, comparisons);
    }

    /** A list of several items first takes a type in common with the left side, if there is one. */
    private boolean convertsItems(List<Expr> operands) {
        Set<Integer> types = Set.copyOf(operands.stream()
                .map(arguments::typeOf)
                .filter(it -> it != UNKNOWN)
                .toList());
        Coercions coercions = new Coercions(catalog.traits(types));
        return operands.size() > 2
                && types.size() > 1
                && types.stream()
                                .map(it -> coercions.traits(it).category())
                                .distinct()
                                .count()
                        == 1;
    }

    private List<Expr> bounds(String low, String high, List<Expr> operands) {
        return Lists.concat(
                comparisons(low, operands.getFirst(), List.of(operands.get(1))),
                comparisons(high, operands.getFirst(), List.of(operands.getLast())));
    }

    private List<Expr> comparisons(String symbol, Expr left, List<Expr> others) {
        return Lists.map(others, other -> resolve(Expr.Operator.of(left, symbol, other)));
    }

    private static boolean areBuiltin(List<Expr> comparisons) {
        return comparisons.stream()
                .noneMatch(it -> ((Expr.Operator) it).symbol().isEmpty());
    }

    private static boolean isRow(Expr expr) {
        return expr instanceof Expr.Form form && form.syntax() == Syntax.ROW;
    }

    /** A stand-in with the type of the array's elements. */
    private Expr elementOf(Expr array) {
        int type = arguments.typeOf(array);
        Coercions coercions = new Coercions(catalog.traits(Set.of(type)));
        int element = coercions.traits(coercions.base(type)).element();
        return element == 0 ? Expr.Literal.NULL : arguments.typing().cast(Expr.Literal.NULL, SqlType.of(element));
    }

    /** A stand-in with the types of the subquery's outputs. */
    private Expr rowOf(Expr.Subquery subquery) {
        List<Expr> outputs = Lists.generate(
                subquery.query().names().size(),
                i -> arguments
                        .typing()
                        .cast(Expr.Literal.NULL, arguments.typing().ofOutput(subquery.query(), i)));
        return outputs.size() == 1 ? outputs.getFirst() : new Expr.Form(Syntax.ROW, outputs);
    }

    private Optional<String> usersSchema(Candidates best, String what, Position at) {
        if (best.ofUsers().isEmpty()) {
            return Optional.empty();
        }
        if (best.all().size() > 1) {
            throw errors.at(at, AMBIGUOUS_FUNCTION, what + " is not unique");
        }
        String schema = best.all().getFirst().signature().schema();
        if (schema.equals(BUILTIN)) {
            throw SqlException.refusal(
                    "a user's " + what + " in pg_catalog cannot be told from the built-in ones"
                            + " in a statement that uses an encrypted table",
                    "Move it to another schema.");
        }
        return Optional.of(schema);
    }

    private static SqlException refusal(String syntax) {
        return SqlException.refusal(
                syntax + " with a user's operator is not supported in a statement that uses an encrypted table",
                "Write the comparisons out.");
    }
}
