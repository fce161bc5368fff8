package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.SimpleRows;
import dev.blindfold.sql.plan.SimpleRows.Operation;
import dev.blindfold.sql.plan.SimpleRows.Term;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds whether a finishing query, which PostgreSQL has accepted, is one of {@link SimpleRows}. */
final class SimpleRowsPlanner {
    /** Each converts implicitly to those after it. */
    private static final List<SqlType> NUMBERS =
            List.of(SqlType.SMALLINT, SqlType.INTEGER, SqlType.BIGINT, SqlType.NUMERIC);

    private static final int MOST_TERMS = 500;

    private static final class NotSimple extends RuntimeException {
        NotSimple() {
            super(null, null, false, false);
        }
    }

    private final Catalog catalog;
    private final List<SqlType> arguments;
    private final Map<List<String>, Term> columns = new HashMap<>();
    private int terms;

    private SimpleRowsPlanner(Catalog catalog, List<SqlType> arguments) {
        this.catalog = catalog;
        this.arguments = arguments;
    }

    /** The tables turn the pieces' arrays into rows, and the fields are what PostgreSQL says that the query returns. */
    static @Nullable SimpleRows plan(
            Query query,
            List<With.Cte> tables,
            List<Plan.Piece> pieces,
            List<SqlType> arguments,
            List<Description.Field> fields,
            Catalog catalog) {
        if (tables.size() > 1
                || !(query.body() instanceof Query.Select select)
                || !query.equals(Query.of(Query.Select.of(select.targets(), select.from(), select.where())))
                || !select.from().equals(Lists.map(tables, it -> From.Table.cte(it.name(), it.name())))
                || pieces.stream().flatMap(piece -> piece.carriers().stream()).anyMatch(Plan.Carrier::isOpaqueOutput)) {
            return null;
        }
        SimpleRowsPlanner planner = new SimpleRowsPlanner(catalog, arguments);
        tables.forEach(table -> planner.define(table, pieces.getFirst().carriers()));
        try {
            List<Term> outputs = Lists.map(select.targets(), target -> settled(planner.term(target.value())));
            Term filter = Lists.ifPresent(select.where(), planner::truth);
            boolean typedAlike = IntStream.range(0, outputs.size())
                    .allMatch(i -> outputs.get(i).type().is(fields.get(i).type()));
            return typedAlike ? new SimpleRows(arguments, filter, outputs) : null;
        } catch (NotSimple _) {
            return null;
        }
    }

    /** A column with a collation of its own, or that travels as text, is left out. */
    private void define(With.Cte table, List<Plan.Carrier> carriers) {
        List<Target> targets = ((Query.Select) ((Query) table.body()).body()).targets();
        for (int i = 0; i < targets.size(); i++) {
            if (!carriers.get(i).asText() && !(targets.get(i).value() instanceof Expr.Collate)) {
                columns.put(
                        List.of(table.name(), requireNonNull(targets.get(i).name())),
                        new SimpleRows.Fetched(i, carriers.get(i).element()));
            }
        }
    }

    private Term term(Expr expr) {
        require(++terms <= MOST_TERMS);
        return switch (expr) {
            case Expr.Column it -> Optional.ofNullable(columns.get(it.names())).orElseThrow(NotSimple::new);
            case Expr.Param it -> {
                SqlType type = arguments.get(it.index());
                require(isNumber(type) || isText(type) || type.is(SqlType.BOOLEAN));
                yield new SimpleRows.Argument(it.index(), type);
            }
            case Expr.Literal it -> literal(it);
            case Expr.Cast it ->
                cast(term(it.value()), catalog.type(Printer.print(it.type())).orElseThrow(NotSimple::new), it.type());
            case Expr.Operator it -> {
                // What a comparison with NULL means depends on transform_null_equals.
                require(!it.symbol().equals("=")
                        || it.operands().stream()
                                .noneMatch(each -> each instanceof Expr.Literal literal
                                        && literal.kind() == Expr.Literal.Kind.NULL));
                yield operator(it.symbol(), Lists.map(it.operands(), this::term));
            }
            case Expr.Form it -> form(it);
            case Expr.Call it when it.isSimple() -> call(it.function(), Lists.map(it.arguments(), this::term));
            default -> throw new NotSimple();
        };
    }

    private static Term literal(Expr.Literal literal) {
        return switch (literal.kind()) {
            case NULL -> new SimpleRows.Constant(null, SqlType.UNKNOWN);
            case STRING -> new SimpleRows.Constant(literal.text(), SqlType.UNKNOWN);
            case BOOLEAN -> new SimpleRows.Constant(literal.text(), SqlType.BOOLEAN);
            case NUMBER -> {
                require(literal.text().matches("-?\\d{1,40}(\\.\\d{0,40})?"));
                int bits = literal.integerBits();
                yield new SimpleRows.Constant(
                        literal.text(),
                        bits < Integer.SIZE ? SqlType.INTEGER : bits < Long.SIZE ? SqlType.BIGINT : SqlType.NUMERIC);
            }
            case BITS -> throw new NotSimple();
        };
    }

    /** The name tells a built-in type from a domain over it. */
    private static Term cast(Term value, SqlType target, TypeName name) {
        require(
                name.names().size() == 2
                        ? name.names().getFirst().equals("pg_catalog")
                        : name.names().getFirst().matches("text|int[248]|numeric|varchar|bool"));
        require(isNumber(target) || isText(target) || target.is(SqlType.BOOLEAN));
        Term source = value.type().isOpen() ? as(value, target.unmodified()) : value;
        require(source.type().is(target)
                || (isNumber(source.type()) && !target.is(SqlType.BOOLEAN))
                || (isText(source.type()) && isText(target)));
        return apply(Operation.CAST, target, source);
    }

    private static Term operator(String symbol, List<Term> operands) {
        if (operands.size() == 1) {
            require(symbol.equals("-") && isNumber(operands.getFirst().type()));
            return apply(Operation.NEGATE, operands.getFirst().type().unmodified(), operands.getFirst());
        }
        Term left = operands.getFirst();
        Term right = operands.getLast();
        return switch (symbol) {
            case "+" -> arithmetic(Operation.ADD, operands);
            case "-" -> arithmetic(Operation.SUBTRACT, operands);
            case "*" -> arithmetic(Operation.MULTIPLY, operands);
            case "/" -> arithmetic(Operation.DIVIDE, operands);
            case "%" -> arithmetic(Operation.REMAINDER, operands);
            case "=" -> unified(Operation.EQUAL, operands, SqlType.BOOLEAN);
            case "<>" -> not(operator("=", operands));
            case "<" -> {
                require(isNumber(common(operands)));
                yield unified(Operation.LESS, operands, SqlType.BOOLEAN);
            }
            case ">" -> operator("<", List.of(right, left));
            case "<=" -> not(operator(">", operands));
            case ">=" -> not(operator("<", operands));
            case "||" -> {
                require(!isNumber(left.type()) || !isNumber(right.type()));
                yield apply(Operation.JOIN, SqlType.TEXT, printed(left), printed(right));
            }
            default -> throw new NotSimple();
        };
    }

    private Term form(Expr.Form form) {
        List<Expr> operands = form.operands();
        return switch (form.syntax()) {
            case AND -> new SimpleRows.Applied(Operation.AND, Lists.map(operands, this::truth), SqlType.BOOLEAN);
            case OR -> new SimpleRows.Applied(Operation.OR, Lists.map(operands, this::truth), SqlType.BOOLEAN);
            case NOT -> not(truth(operands.getFirst()));
            case IS_NULL -> apply(Operation.IS_NULL, SqlType.BOOLEAN, settled(term(operands.getFirst())));
            case IS_NOT_NULL -> not(form(new Expr.Form(Syntax.IS_NULL, operands)));
            case COALESCE -> unified(Operation.COALESCE, Lists.map(operands, this::term), null);
            case GREATEST -> arithmetic(Operation.GREATEST, Lists.map(operands, this::term));
            case LEAST -> arithmetic(Operation.LEAST, Lists.map(operands, this::term));
            case CASE -> choice(operands);
            default -> throw new NotSimple();
        };
    }

    private Term choice(List<Expr> operands) {
        IntPredicate isResult = i -> i % 2 == 1 || i == operands.size() - 1;
        List<Term> parts =
                Lists.generate(operands.size(), i -> isResult.test(i) ? term(operands.get(i)) : truth(operands.get(i)));
        List<Term> results = IntStream.range(0, parts.size())
                .filter(isResult)
                .mapToObj(parts::get)
                .toList();
        // PostgreSQL lets the ELSE choose the type first.
        SqlType type = common(Lists.concat(List.of(results.getLast()), results));
        return new SimpleRows.Applied(
                Operation.CASE,
                Lists.generate(parts.size(), i -> isResult.test(i) ? as(parts.get(i), type) : parts.get(i)),
                type);
    }

    private static Term call(String function, List<Term> given) {
        if (function.equals("concat")) {
            return new SimpleRows.Applied(Operation.CONCAT, Lists.map(given, SimpleRowsPlanner::printed), SqlType.TEXT);
        }
        require(!given.isEmpty());
        Term first = given.getFirst();
        return switch (function + given.size()) {
            case "upper1" -> onText(Operation.UPPER, given, SqlType.TEXT);
            case "lower1" -> onText(Operation.LOWER, given, SqlType.TEXT);
            case "length1", "char_length1" -> onText(Operation.LENGTH, given, SqlType.INTEGER);
            case "btrim1" -> onText(Operation.TRIM, given, SqlType.TEXT);
            case "left2" -> onText(Operation.LEFT, given, SqlType.TEXT);
            case "right2" -> onText(Operation.RIGHT, given, SqlType.TEXT);
            case "substr2", "substr3", "substring2", "substring3" -> onText(Operation.SUBSTRING, given, SqlType.TEXT);
            case "abs1" -> arithmetic(Operation.ABS, given);
            case "round1" -> call(function, List.of(first, new SimpleRows.Constant("0", SqlType.INTEGER)));
            case "round2" -> {
                // An integer would be rounded as a float.
                require(first.type().is(SqlType.NUMERIC)
                        && given.getLast().type().is(SqlType.INTEGER));
                yield new SimpleRows.Applied(Operation.ROUND, given, SqlType.NUMERIC);
            }
            default -> throw new NotSimple();
        };
    }

    /** A text, and perhaps positions in it. */
    private static Term onText(Operation operation, List<Term> given, SqlType result) {
        require(isText(given.getFirst().type())
                && Lists.rest(given).stream().allMatch(it -> it.type().is(SqlType.INTEGER)));
        return new SimpleRows.Applied(operation, given, result);
    }

    private static Term arithmetic(Operation operation, List<Term> operands) {
        require(isNumber(common(operands)));
        return unified(operation, operands, null);
    }

    /** With no result, it has the operands' type. */
    private static Term unified(Operation operation, List<Term> operands, @Nullable SqlType result) {
        SqlType type = common(operands);
        return new SimpleRows.Applied(
                operation, Lists.map(operands, it -> as(it, type)), result == null ? type : result);
    }

    /** The widest of numbers, or the first of texts. */
    private static SqlType common(List<Term> terms) {
        List<SqlType> types = terms.stream()
                .map(term -> term.type().unmodified())
                .filter(type -> !type.isOpen())
                .toList();
        require(!types.isEmpty());
        if (types.stream().allMatch(SimpleRowsPlanner::isNumber)) {
            return Collections.max(types, Comparator.comparingInt(NUMBERS::indexOf));
        }
        require(types.stream().allMatch(SimpleRowsPlanner::isText)
                || types.stream().allMatch(SqlType.BOOLEAN::is));
        return types.getFirst();
    }

    private static Term as(Term term, SqlType type) {
        if (term instanceof SimpleRows.Constant constant && constant.type().isOpen()) {
            return new SimpleRows.Constant(constant.text(), type);
        }
        return term.type().is(type) ? term : apply(Operation.CAST, type, term);
    }

    private static Term settled(Term term) {
        return term.type().isOpen() ? as(term, SqlType.TEXT) : term;
    }

    private static Term printed(Term term) {
        require(term.type().isOpen() || isText(term.type()) || isNumber(term.type()));
        return as(term, SqlType.TEXT);
    }

    private Term truth(Expr expr) {
        Term term = term(expr);
        require(term.type().isOpen() || term.type().is(SqlType.BOOLEAN));
        return as(term, SqlType.BOOLEAN);
    }

    private static Term not(Term truth) {
        return apply(Operation.NOT, SqlType.BOOLEAN, truth);
    }

    private static Term apply(Operation operation, SqlType type, Term... operands) {
        return new SimpleRows.Applied(operation, List.of(operands), type);
    }

    private static boolean isNumber(SqlType type) {
        return NUMBERS.contains(type.unmodified());
    }

    /** Not {@code char}, whose padding some operations ignore. */
    private static boolean isText(SqlType type) {
        return type.is(SqlType.TEXT) || type.is(SqlType.VARCHAR);
    }

    private static void require(boolean simple) {
        if (!simple) {
            throw new NotSimple();
        }
    }
}
