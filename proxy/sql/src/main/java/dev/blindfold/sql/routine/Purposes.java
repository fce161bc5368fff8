package dev.blindfold.sql.routine;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.parse.SecretKeys;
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
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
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

    /**
     * What one study shares with those of the routines that are called.
     *
     * @param encrypted the tables that an EXECUTE may name, where its name is not known
     */
    private record Search(Catalog catalog, Supplier<Collection<Name>> encrypted, Set<Integer> callers) {}

    private final Catalog catalog;
    private final Search search;

    /** Whether a value is marked for what it meets in an EXECUTE, here or in a routine that is called. */
    private final boolean throughCommands;

    private final Map<Reference, EncryptedColumn> marks = new HashMap<>();

    /** The marked ones that are not just JSON documents with some secret fields. */
    private final Set<Reference> whole = new HashSet<>();

    private SecretKeys keys = new SecretKeys(Set.of(), Set.of());
    private final Map<Code, Purposes> callees = new HashMap<>();

    /** The column that what the routine returns is meant for. */
    private @Nullable EncryptedColumn result;

    private Purposes(Search search, boolean throughCommands) {
        this.catalog = search.catalog();
        this.search = search;
        this.throughCommands = throughCommands;
    }

    /** The function gives the text of a call's argument by its slot, or null. It is asked for those that make names. */
    public static Purposes of(
            Code code,
            Program program,
            Catalog catalog,
            Supplier<Collection<Name>> encrypted,
            IntFunction<@Nullable String> arguments) {
        return of(code, program, new Search(catalog, encrypted, new HashSet<>()), arguments, false);
    }

    /**
     * What follows from one call alone.
     *
     * @param arguments those that are secret, by their places
     * @param result the column that the call's result meets
     */
    static Purposes ofCall(
            Code code, Catalog catalog, Map<Integer, EncryptedColumn> arguments, @Nullable EncryptedColumn result) {
        Program program = Program.of(code);
        Purposes found = new Purposes(new Search(catalog, List::of, new HashSet<>(Set.of(code.oid()))), false);
        found.result = result;
        Map<Integer, EncryptedColumn> slots = new HashMap<>();
        arguments.forEach((place, column) -> slots.put(Program.slotOf(code, place), column));
        for (Variable variable : program.variables()) {
            boolean isOutput = variable.slot() < code.arguments().size()
                    && code.arguments().get(variable.slot()).isOutput();
            EncryptedColumn column = isOutput && result != null ? result : slots.get(variable.slot());
            if (column != null) {
                found.mark(new Reference(variable, List.of()), column, false);
            }
        }
        found.settle(Lists.map(program.uses(), found::study));
        return found;
    }

    /** The column that a field of the variable is meant for; with null, that the variable or any field in it is. */
    public @Nullable EncryptedColumn of(int slot, @Nullable String field) {
        return marks.entrySet().stream()
                .filter(it -> covers(it.getKey(), slot, field))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    }

    /** For a variable that holds JSON, of which only some fields are meant for encrypted columns: those. */
    public @Nullable SecretKeys keysOf(int slot) {
        return whole.stream().anyMatch(it -> covers(it, slot, null)) ? null : keys;
    }

    /**
     * An EXECUTE protects its own values, and a secret makes all the literals of its string secret. So what a value meets
     * there counts only if another statement may send the value too.
     */
    private static Purposes of(
            Code code,
            Program program,
            Search search,
            IntFunction<@Nullable String> arguments,
            boolean throughCommands) {
        Purposes direct = new Purposes(search, false);
        if (!search.callers().add(code.oid())) {
            return direct;
        }
        List<Studied> written = Lists.map(program.uses(), direct::study);
        direct.settle(written);
        List<List<Studied>> senders = new ArrayList<>(
                Lists.map(written.stream().filter(direct::maySend).toList(), List::of));
        List<Step.Dynamic> commands =
                program.steps().stream().flatMap(Purposes::commandOf).toList();
        boolean loops = program.steps().stream().anyMatch(Step.Loop.class::isInstance);
        Purposes found = direct;
        if ((throughCommands || senders.size() + commands.size() * (loops ? 2 : 1) > 1)
                && (!commands.isEmpty() || !direct.callees.isEmpty())) {
            Purposes all = new Purposes(search, true);
            List<Studied> forms = new ArrayList<>();
            for (Step.Dynamic command : commands) {
                List<StaticForm> ways = StaticForm.of(
                        command, program, slot -> direct.of(slot, null) == null ? arguments.apply(slot) : null);
                List<Studied> studied = ways.stream().flatMap(all::study).toList();
                forms.addAll(studied);
                // Each turn of a loop may name another table.
                senders.addAll(Collections.nCopies(
                        loops && ways.stream().anyMatch(StaticForm::hasGaps) ? 2 : 1,
                        Lists.concat(
                                studied,
                                ways.stream()
                                        .flatMap(it -> it.ofValues().stream())
                                        .map(all::study)
                                        .toList())));
            }
            all.settle(Lists.concat(written, forms));
            long exposing = senders.stream()
                    .filter(sender -> sender.stream()
                            .flatMap(it -> it.parameters().stream())
                            .anyMatch(it -> all.markOf(it).isPresent()
                                    && direct.markOf(it).isEmpty()))
                    .count();
            found = throughCommands || exposing > 1 ? all : direct;
        }
        search.callers().remove(code.oid());
        return found;
    }

    private static Stream<Step.Dynamic> commandOf(Step step) {
        Step.Source source = switch (step) {
            case Step.Run it -> it.source();
            case Step.ReturnQuery it -> it.source();
            case Step.Open it -> it.source();
            case Step.Loop it -> it.course() instanceof Step.Rows rows ? rows.source() : null;
            default -> null;
        };
        return source instanceof Step.Dynamic it ? Stream.of(it) : Stream.empty();
    }

    /** An expression of variables and PostgreSQL's own functions is computed on the trusted side. */
    private boolean maySend(Studied it) {
        if (it.parameters().isEmpty() || it.use().role() == Use.Role.STATEMENT || it.bound() == null) {
            return !it.parameters().isEmpty();
        }
        return !it.bound().tables().isEmpty()
                || Trees.inventory(it.bound().statement()).expressions().stream()
                        .anyMatch(expr -> expr instanceof Expr.Call call
                                && catalog.routine(Name.of(call.name()))
                                        .filter(routine -> !routine.builtin())
                                        .isPresent());
    }

    private void settle(List<Studied> all) {
        for (int before = -1; before < size(); ) {
            before = size();
            all.forEach(this::spread);
        }
    }

    /** A name that is not known may be any encrypted one. If no statement can be made out, any value may meet one. */
    private Stream<Studied> study(StaticForm form) {
        Optional<Use> whole = form.whole();
        if (whole.isPresent()) {
            return whole.stream().map(this::study);
        }
        Map<String, Use> guesses = new LinkedHashMap<>();
        EncryptedColumn any = null;
        for (Name table : search.encrypted().get()) {
            for (Relation.Column column :
                    catalog.relation(table).map(Relation::columns).orElse(List.of())) {
                if (column.encrypted() != null) {
                    any = column.encrypted();
                    form.with(table, column.name())
                            .ifPresent(it -> guesses.put(it.sql().statement().sql(), it));
                }
            }
        }
        EncryptedColumn named = any;
        return guesses.isEmpty()
                ? form.ofValues().stream().map(it -> new Studied(it, study(it).parameters(), null, named))
                : guesses.values().stream().map(this::study).filter(it -> it.bound() != null);
    }

    private int size() {
        return marks.size()
                + whole.size()
                + keys.fields().size()
                + keys.containers().size();
    }

    private void mark(Reference reference, EncryptedColumn column, boolean partly) {
        marks.putIfAbsent(reference, column);
        if (!partly || !reference.fields().isEmpty()) {
            whole.add(reference);
        }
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
            Substitution text = Substitution.of(use.sql(), catalog, this::shapeOf);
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

    private Shape shapeOf(Reference reference) {
        SqlType type = typeOf(reference);
        List<Callee.Column> fields = Callee.fieldsOf(type, catalog);
        return BuiltinTypes.isPortable(type)
                ? Shape.SCALAR
                : fields.isEmpty()
                        ? Shape.UNKNOWN
                        : new Shape.Row(Lists.map(fields, Callee.Column::name), false, null, false);
    }

    /** As far as the declaration tells. */
    private SqlType typeOf(Reference reference) {
        SqlType type = switch (reference.variable().type()) {
            case Variable.Known it -> it.type();
            case Variable.Spelled it -> catalog.type(it.spelling()).orElse(SqlType.UNSPECIFIED);
            default -> SqlType.UNSPECIFIED;
        };
        for (String field : reference.fields()) {
            type = Callee.fieldsOf(type, catalog).stream()
                    .filter(it -> it.name().equals(field))
                    .map(Callee.Column::type)
                    .findFirst()
                    .orElse(SqlType.UNSPECIFIED);
        }
        return type.is(Code.RECORD) ? SqlType.UNSPECIFIED : type.unmodified();
    }

    private void spread(Studied it) {
        List<Reference> targets = Lists.map(
                it.use().into(),
                place -> new Reference(
                        place.variable(),
                        Optional.ofNullable(place.field()).stream().toList()));
        Map<Integer, EncryptedColumn> given = new HashMap<>();
        Map<Integer, SecretKeys> documents = new HashMap<>();
        Set<Integer> subscripts =
                it.bound() == null ? Set.of() : subscripts(it.bound().statement());
        for (int i = 0; i < it.parameters().size(); i++) {
            Reference parameter = it.parameters().get(i);
            Optional<EncryptedColumn> column = markOf(parameter);
            if (column.isPresent() && !subscripts.contains(i)) {
                given.put(i, column.get());
                if (keysOf(parameter.variable().slot()) != null) {
                    documents.put(i, keys);
                }
            }
        }
        // A message and a command's text go to no column.
        if (it.named() == null
                && (it.use().role() == Use.Role.MESSAGE || it.use().role() == Use.Role.COMMAND)) {
            return;
        }
        Optional<EncryptedColumn> returned =
                Optional.ofNullable(result).filter(_ -> it.use().role() == Use.Role.RESULT);
        if (it.bound() == null) {
            Stream.concat(
                            Optional.ofNullable(it.named()).or(() -> returned).stream(),
                            Lists.concat(it.parameters(), targets).stream().flatMap(each -> markOf(each).stream()))
                    .findFirst()
                    .ifPresent(column ->
                            Lists.concat(it.parameters(), targets).forEach(each -> mark(each, column, false)));
            return;
        }
        Statement statement = it.bound().statement();
        Trees.Inventory parts = Trees.inventory(statement);
        Secrets secrets = new Secrets(
                it.bound(),
                new Effects(catalog),
                parts,
                new Lineage(parts),
                new Provenance(true, given, null, documents));
        secrets.addKeys(keys);
        List<String> names = OutputSecrets.names(statement);
        for (int i = 0; i < names.size() && returned.isPresent(); i++) {
            Lineage.outputs(statement, i).forEach(output -> secrets.conceal(output, returned.get()));
        }
        boolean intoRecord = targets.size() == 1 && names.size() > 1;
        for (int i = 0; i < names.size() && (intoRecord || i < targets.size()); i++) {
            Reference target = intoRecord ? targets.getFirst().field(names.get(i)) : targets.get(i);
            for (Expr output : Lineage.outputs(statement, i)) {
                markOf(target)
                        .ifPresent(column ->
                                conceal(output, column, keysOf(target.variable().slot()), secrets));
                secrets.origin(output).ifPresent(column -> mark(target, column, secrets.isPartlySecret(output)));
            }
        }
        parts.expressions().forEach(expr -> concealArguments(expr, secrets));
        for (Expr expr : parts.expressions()) {
            if (expr instanceof Expr.Param param && !subscripts.contains(param.index())) {
                Optional.ofNullable(secrets.reason(param))
                        .ifPresent(column ->
                                mark(it.parameters().get(param.index()), column, secrets.isPartlySecret(param)));
            }
        }
        keys = secrets.keys();
    }

    /** The parameters that only pick an element. One counter often goes over a plain array and a secret one. */
    private static Set<Integer> subscripts(Statement statement) {
        List<Expr> all = Trees.inventory(statement).expressions();
        return all.stream()
                .filter(Expr.Path.class::isInstance)
                .flatMap(it -> ((Expr.Path) it).steps().stream())
                .flatMap(step -> step.lower() instanceof Expr.Param it
                        ? Stream.of(it)
                        : step.upper() instanceof Expr.Param it ? Stream.of(it) : Stream.<Expr.Param>empty())
                .map(Expr.Param::index)
                .filter(index -> all.stream()
                                .filter(it -> it instanceof Expr.Param param && param.index() == index)
                                .count()
                        == 1)
                .collect(Collectors.toSet());
    }

    static void conceal(Expr value, EncryptedColumn column, @Nullable SecretKeys keys, Secrets secrets) {
        if (keys == null) {
            secrets.conceal(value, column);
        } else {
            secrets.addKeys(keys);
            secrets.concealKeys(value, column);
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
                Purposes inside = callees.computeIfAbsent(
                        code, _ -> of(code, Program.of(code), search, _ -> null, throughCommands));
                EncryptedColumn column = place < 0 ? null : inside.of(Program.slotOf(code, place), null);
                if (column != null) {
                    conceal(argument, column, inside.keysOf(Program.slotOf(code, place)), secrets);
                }
            }
        }
    }

    private Optional<EncryptedColumn> markOf(Reference reference) {
        return Optional.ofNullable(of(
                reference.variable().slot(),
                reference.fields().isEmpty() ? null : reference.fields().getFirst()));
    }

    /** A row is marked if a field is, and a field if its row is. */
    private static boolean covers(Reference marked, int slot, @Nullable String field) {
        return marked.variable().slot() == slot
                && (marked.fields().isEmpty()
                        || field == null
                        || marked.fields().getFirst().equals(field));
    }
}
