package dev.blindfold.sql.routine;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the variables whose values may be stored in, compared with or combined with an encrypted column anywhere in a
 * routine. A client's value in one of them is secret from the start, or an earlier statement could send what a later one
 * encrypts.
 */
public final class Purposes {
    /** A piece of SQL; {@code bound} is null if it cannot be bound without the types that only running it gives. */
    private record Studied(
            Use use,
            List<Reference> parameters,
            @Nullable Bound bound,
            @Nullable EncryptedColumn named) {}

    private final Catalog catalog;
    private final Set<Integer> callers;
    private final Map<Reference, EncryptedColumn> marks = new HashMap<>();
    private final Map<Code, Purposes> callees = new HashMap<>();

    private Purposes(Catalog catalog, Set<Integer> callers) {
        this.catalog = catalog;
        this.callers = callers;
    }

    public static Purposes of(Code code, Program program, Catalog catalog) {
        return of(code, program, catalog, new HashSet<>());
    }

    /** The column that the variable, or a field in it, is meant for. */
    public @Nullable EncryptedColumn of(int slot) {
        return marks.entrySet().stream()
                .filter(it -> it.getKey().variable().slot() == slot)
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    }

    private static Purposes of(Code code, Program program, Catalog catalog, Set<Integer> callers) {
        Purposes found = new Purposes(catalog, callers);
        if (!callers.add(code.oid())) {
            return found;
        }
        List<Studied> all = Lists.map(program.uses(), found::study);
        for (int before = -1; before < found.marks.size(); ) {
            before = found.marks.size();
            all.forEach(found::spread);
        }
        callers.remove(code.oid());
        return found;
    }

    private Studied study(Use use) {
        List<EncryptedColumn> named = new ArrayList<>();
        use.sql().statement().node().walk(node -> {
            if (node.isRelation()) {
                catalog.relation(node.relationName()).stream()
                        .flatMap(relation -> relation.columns().stream())
                        .flatMap(column -> Stream.ofNullable(column.encrypted()))
                        .forEach(named::add);
            }
        });
        List<Reference> parameters = List.of();
        Bound bound = null;
        try {
            Substitution text = Substitution.of(
                    use.sql(), catalog, it -> BuiltinTypes.isPortable(typeOf(it)) ? Shape.SCALAR : Shape.UNKNOWN);
            parameters = text.parameters();
            ParsedStatement statement = ParsedStatement.parse(text.sql());
            Node node = statement.node();
            bound = Binder.bindUnprobed(
                    node.is("CallStmt") ? CallPlanner.asQuery(node) : StatementBuilder.statement(node),
                    Lists.map(parameters, this::typeOf),
                    catalog,
                    new Errors(statement));
        } catch (SqlException e) {
            if (e.state().equals(SqlState.DATA_CORRUPTED)) {
                throw e;
            }
        }
        return new Studied(use, parameters, bound, named.isEmpty() ? null : named.getFirst());
    }

    private SqlType typeOf(Reference reference) {
        return reference.fields().isEmpty() && reference.variable().type() instanceof Variable.Known(SqlType type)
                ? type
                : SqlType.UNSPECIFIED;
    }

    private void spread(Studied it) {
        List<Reference> targets = Lists.map(
                it.use().into(),
                place -> new Reference(
                        place.variable(),
                        Optional.ofNullable(place.field()).stream().toList()));
        Map<Integer, EncryptedColumn> given = new HashMap<>();
        for (int i = 0; i < it.parameters().size(); i++) {
            int index = i;
            markOf(it.parameters().get(i)).ifPresent(column -> given.put(index, column));
        }
        // A message and a command's text go to no column.
        if (it.named() == null
                && (it.use().role() == Use.Role.MESSAGE || it.use().role() == Use.Role.COMMAND)) {
            return;
        }
        if (it.bound() == null) {
            Stream.concat(
                            Stream.ofNullable(it.named()),
                            Lists.concat(it.parameters(), targets).stream().flatMap(each -> markOf(each).stream()))
                    .findFirst()
                    .ifPresent(column ->
                            Lists.concat(it.parameters(), targets).forEach(each -> marks.putIfAbsent(each, column)));
            return;
        }
        Statement statement = it.bound().statement();
        Trees.Inventory parts = Trees.inventory(statement);
        Secrets secrets = new Secrets(
                it.bound(), new Effects(catalog), parts, new Lineage(parts), new Provenance(true, given, null));
        List<String> names = OutputSecrets.names(statement);
        boolean intoRecord = targets.size() == 1 && names.size() > 1;
        for (int i = 0; i < names.size() && (intoRecord || i < targets.size()); i++) {
            Reference target = intoRecord ? targets.getFirst().field(names.get(i)) : targets.get(i);
            for (Expr output : Lineage.outputs(statement, i)) {
                markOf(target).ifPresent(column -> secrets.conceal(output, column));
                secrets.origin(output).ifPresent(column -> marks.putIfAbsent(target, column));
            }
        }
        parts.expressions().forEach(expr -> concealArguments(expr, secrets));
        for (Expr expr : parts.expressions()) {
            if (expr instanceof Expr.Param param) {
                Optional.ofNullable(secrets.reason(param))
                        .ifPresent(column -> marks.putIfAbsent(it.parameters().get(param.index()), column));
            }
        }
    }

    private void concealArguments(Expr expr, Secrets secrets) {
        if (!(expr instanceof Expr.Call call)) {
            return;
        }
        for (Overload overload :
                catalog.routine(Name.of(call.name())).map(Routine::overloads).orElse(List.of())) {
            Code code = overload.trusted();
            for (int i = 0;
                    code != null
                            && !code.passed().isEmpty()
                            && i < call.arguments().size();
                    i++) {
                Expr argument = call.arguments().get(i);
                int place = argument instanceof Expr.Named named
                        ? Lists.map(code.passed(), Code.Argument::name).indexOf(named.name())
                        : Math.min(i, code.passed().size() - 1);
                Purposes inside = callees.computeIfAbsent(code, _ -> of(code, Program.of(code), catalog, callers));
                EncryptedColumn column = place < 0 ? null : inside.of(Program.slotOf(code, place));
                if (column != null) {
                    secrets.conceal(argument, column);
                }
            }
        }
    }

    /** A row is marked if a field is, and a field if its row is. */
    private Optional<EncryptedColumn> markOf(Reference reference) {
        return marks.entrySet().stream()
                .filter(it ->
                        it.getKey().variable().slot() == reference.variable().slot()
                                && (it.getKey().fields().isEmpty()
                                        || reference.fields().isEmpty()
                                        || it.getKey()
                                                .fields()
                                                .getFirst()
                                                .equals(reference.fields().getFirst())))
                .map(Map.Entry::getValue)
                .findFirst();
    }
}
