package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.catalog.Signature;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds which calls of a statement mean routines of the trusted side, and writes out their arguments in full. */
public final class Callees {
    private static final String AMBIGUOUS_FUNCTION = "42725";

    /** Calls are copied with their trees, and their positions are not. */
    private final IdentityHashMap<Position, Callee> found = new IdentityHashMap<>();

    private final Catalog catalog;
    private final char kind;

    /** The kind is {@code f}, or {@code p} where the outermost call is that of a CALL. */
    public Callees(Catalog catalog, char kind) {
        this.catalog = catalog;
        this.kind = kind;
    }

    /** Whether the statement, or an expanded view that it reads, calls a name that some such routine has. */
    public static boolean mayBeIn(ParsedStatement statement, Catalog catalog) {
        return mayBeIn(statement.node(), catalog);
    }

    static boolean mayBeIn(Node statement, Catalog catalog) {
        return namedIn(statement, catalog)
                .anyMatch(it -> it.overloads().stream().anyMatch(each -> each.trusted() != null));
    }

    /** The database has only a placeholder to run, which must not be sent the arguments. */
    public static void refuseIn(ParsedStatement statement, Catalog catalog) {
        namedIn(statement.node(), catalog)
                .filter(it -> it.overloads().stream().allMatch(each -> each.trusted() != null))
                .forEach(it -> {
                    throw refusal(requireNonNull(it.overloads().getFirst().trusted()), "in this kind of statement");
                });
    }

    public static SqlException refusal(Code code, String where) {
        return SqlException.refusal(
                "routine " + code.name().name() + " runs on the trusted side, and cannot be called " + where,
                "Call it in the select list or the FROM clause of a query of its own.");
    }

    public boolean isEmpty() {
        return found.isEmpty();
    }

    public @Nullable Callee of(Expr expr) {
        return expr instanceof Expr.Call call ? found.get(call.at()) : null;
    }

    /** Those of all the calls in a tree. */
    public List<Callee> in(Trees.Inventory tree) {
        return tree.expressions().stream()
                .flatMap(it -> Stream.ofNullable(of(it)))
                .toList();
    }

    /** If the call means such a routine: the same call, with one argument of the right type for each that it takes. */
    Optional<Expr> resolve(Expr.Call call, Arguments typing, Binder binder) {
        List<Overload> overloads =
                catalog.routine(Name.of(call.name())).map(Routine::overloads).orElse(List.of());
        if (overloads.stream().allMatch(it -> it.trusted() == null)) {
            return Optional.empty();
        }
        List<Signature> signatures = Lists.map(overloads, it -> kind == 'p' ? signature(it) : it.signature());
        Candidates candidates = Candidates.of(signatures, call.arguments(), call.style() == Expr.Call.Style.VARIADIC);
        List<Integer> types = Lists.map(call.arguments(), it -> typeOf(value(it), typing));
        Set<Integer> all = new HashSet<>(types);
        candidates.all().forEach(it -> all.addAll(it.parameters()));
        Coercions coercions = new Coercions(catalog.traits(all));
        Candidates exact = candidates.exactly(types);
        List<Candidates.Candidate> best = (exact.isEmpty() ? candidates.closest(types, coercions) : exact).all();
        if (best.isEmpty() && candidates.all().stream().anyMatch(it -> takesOtherRow(it, types))) {
            throw SqlException.refusal(
                    "routine " + call.function()
                            + " runs on the trusted side, where a row cannot stand for one of another table",
                    "Pass ROW(...) with the columns that it takes.");
        }
        if (best.size() != 1) {
            String written = "%s %s(%s)"
                    .formatted(
                            kind == 'p' ? "procedure" : "function",
                            String.join(".", call.name()),
                            String.join(", ", Lists.map(types, type -> nameOf(SqlType.of(type)))));
            throw best.isEmpty()
                    ? binder.errors().at(call.at(), SqlState.UNDEFINED_FUNCTION, written + " does not exist")
                    : binder.errors().at(call.at(), AMBIGUOUS_FUNCTION, written + " is not unique");
        }
        Candidates.Candidate chosen = best.getFirst();
        Code declared = overloads.get(signatures.indexOf(chosen.signature())).trusted();
        if (declared == null) {
            return Optional.empty();
        }
        if (declared.isTrigger()) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "trigger functions can only be called as triggers");
        }
        if ((declared.kind() == 'p' && kind != 'p') || !(call.isSimple() || call.style() == Expr.Call.Style.VARIADIC)) {
            throw binder.errors()
                    .at(
                            call.at(),
                            SqlState.WRONG_OBJECT_TYPE,
                            declared.name().name()
                                    + (declared.kind() == 'p' ? " is a procedure" : " is not an aggregate function"));
        }
        Code code = new Polymorphism(catalog, coercions, binder.typing(), chosen.parameters(), types).applyTo(declared);
        Position at = new Position(call.at().offset());
        found.put(at, Callee.of(code, catalog));
        if (!code.result().is(Code.RECORD)
                && code.passed().stream().anyMatch(it -> Callee.isComposite(it.type(), catalog))) {
            binder.typing().define(at, code.result());
        }
        boolean gathers = chosen.signature().variadic() != 0;
        return Optional.of(new Expr.Call(
                call.name(),
                arguments(call, code, binder),
                gathers ? Expr.Call.Style.VARIADIC : Expr.Call.Style.PLAIN,
                List.of(),
                null,
                null,
                at));
    }

    /** PostgreSQL converts a child's row to its parent's. */
    private boolean takesOtherRow(Candidates.Candidate candidate, List<Integer> types) {
        return IntStream.range(0, types.size())
                .mapToObj(i -> List.of(types.get(i), candidate.parameters().get(i)))
                .anyMatch(pair -> !pair.getFirst().equals(pair.getLast())
                        && pair.stream().allMatch(type -> Callee.isComposite(SqlType.of(type), catalog)));
    }

    private List<Expr> arguments(Expr.Call call, Code code, Binder binder) {
        List<Expr> positional = call.arguments().stream()
                .filter(it -> !(it instanceof Expr.Named))
                .toList();
        return Lists.generate(code.passed().size(), i -> {
            Code.Argument argument = code.passed().get(i);
            Expr value = i >= positional.size()
                    ? call.arguments().stream()
                            .filter(it -> it instanceof Expr.Named named
                                    && named.name().equals(argument.name()))
                            .map(Callees::value)
                            .findFirst()
                            .orElseGet(() -> binder.in(Scope.EMPTY)
                                    .expr(ExpressionBuilder.parse(requireNonNull(argument.defaultSql()))))
                    : argument.mode() == 'v' && call.style() != Expr.Call.Style.VARIADIC
                            ? new Expr.Form(Syntax.ARRAY, positional.subList(i, positional.size()))
                            : positional.get(i);
            if (argument.mode() == 'o' && Trees.inventory(value).parameters().isEmpty()) {
                // What stands for an OUT argument is not evaluated.
                value = Expr.Literal.NULL;
            }
            // A row is converted field by field when it is passed, so that each field keeps its own secrecy.
            return argument.type().is(Code.RECORD) || Callee.isComposite(argument.type(), catalog)
                    ? value
                    : binder.typing().cast(value, argument.type());
        });
    }

    private int typeOf(Expr value, Arguments typing) {
        Callee callee = of(value);
        if (value instanceof Expr.Form form
                && form.syntax() == Syntax.COALESCE
                && form.operands().getFirst() instanceof Expr.Star row) {
            return Optional.ofNullable(typing.tables().get(row.qualifier().getFirst()))
                    .flatMap(table -> catalog.type(table.name().sql()))
                    .orElse(Code.RECORD)
                    .oid();
        }
        return callee != null ? callee.code().result().oid() : typing.typeOf(value);
    }

    private String nameOf(SqlType type) {
        return BuiltinTypes.isBuiltin(type) ? BuiltinTypes.displayName(type) : catalog.spelling(type);
    }

    private static Expr value(Expr argument) {
        return argument instanceof Expr.Named named ? named.value() : argument;
    }

    /** CALL names a procedure's OUT arguments too. */
    private static Signature signature(Overload overload) {
        Signature it = overload.signature();
        Code code = overload.trusted();
        return code == null || code.kind() != 'p'
                ? it
                : new Signature(
                        false,
                        it.schema(),
                        it.place(),
                        Lists.map(code.passed(), argument -> argument.type().oid()),
                        Lists.map(code.passed(), Code.Argument::name),
                        it.variadic(),
                        it.defaults());
    }

    private static Stream<Routine> namedIn(Node statement, Catalog catalog) {
        return namedIn(statement, catalog, new HashSet<>());
    }

    /** A recursive view's query has the view's own name. */
    private static Stream<Routine> namedIn(Node statement, Catalog catalog, Set<Integer> seen) {
        Set<Name> names = new HashSet<>();
        Set<Name> relations = new HashSet<>();
        statement.walk(node -> {
            if (node.has("funcname")) {
                names.add(Name.of(node.names("funcname")));
            } else if (node.is("RangeVar")) {
                relations.add(node.relationName());
            }
        });
        names.addAll(calledAsColumns(statement, catalog));
        Stream<Routine> inViews = relations.stream()
                .flatMap(name ->
                        catalog.relation(name).filter(view -> seen.add(view.oid())).map(Relation::expansion).stream())
                .flatMap(query -> namedIn(ParsedStatement.parse(query).node(), catalog, seen));
        return Stream.concat(
                names.stream()
                        .filter(name -> !"blindfold".equals(name.schema()))
                        .flatMap(name -> catalog.routine(name).stream()),
                inViews);
    }

    /** {@code t.f} means {@code f(t)} where the table has no such column. */
    private static Set<Name> calledAsColumns(Node statement, Catalog catalog) {
        List<Node> tables = new ArrayList<>();
        List<List<String>> columns = new ArrayList<>();
        statement.walk(node -> {
            if (node.is("RangeVar")) {
                tables.add(node);
            }
            if (node.is("ColumnRef")
                    && node.children("fields").size() == 2
                    && node.children("fields").getLast().is("String")) {
                columns.add(node.names("fields"));
            }
        });
        Set<Name> names = new HashSet<>();
        for (Node table : tables) {
            String alias = table.has("alias") ? table.child("alias").text("aliasname") : table.text("relname");
            catalog.relation(table.relationName())
                    .filter(Relation::isEncrypted)
                    .ifPresent(relation -> columns.stream()
                            .filter(it -> it.getFirst().equals(alias)
                                    && relation.column(it.getLast()).isEmpty())
                            .forEach(it -> names.add(new Name(null, it.getLast()))));
        }
        return names;
    }
}
