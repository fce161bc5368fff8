package dev.blindfold.sql.routine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.parse.SecretKeys;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.SecretCopy;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds, without running a routine, the plain columns to which it writes secrets. A variable counts as secret throughout if
 * it is anywhere. Dynamic SQL, and statements that cannot be bound without their variables' types, are passed over.
 */
public final class SecretCopies {
    private static final Set<String> ROWS = Set.of("new", "old");
    private static final Set<String> TO_JSON = Set.of("to_jsonb", "to_json", "row_to_json");

    /** @param document whether it is a row as JSON, of which only the encrypted columns' fields are secret */
    private record Mark(EncryptedColumn column, boolean document) {}

    /** A statement of some code, with parameters in place of its variables. */
    public record Part(ParsedStatement source, Bound bound) {}

    private final Map<ParsedStatement, Part> bindings = new LinkedHashMap<>();
    private final Catalog catalog;
    private final @Nullable Relation table;
    private final Set<String> transitions;
    private final List<Relation.Column> secretColumns;
    private final Map<Reference, Mark> marks = new LinkedHashMap<>();
    private final Set<SecretCopy> found = new LinkedHashSet<>();

    private SecretCopies(Catalog catalog, @Nullable Relation table, Set<String> transitions) {
        this.catalog = catalog;
        this.table = table;
        this.transitions = transitions;
        secretColumns = table == null
                ? List.of()
                : table.columns().stream().filter(it -> it.encrypted() != null).toList();
    }

    public static List<SecretCopy> inRoutine(Code code, Catalog catalog) {
        return new SecretCopies(catalog, null, Set.of()).search(code);
    }

    public static List<SecretCopy> inTrigger(Trigger trigger, Relation table, Catalog catalog) {
        return of(trigger, table, catalog).search(trigger.function());
    }

    /** The statements that the search would look at. */
    public static List<Part> statementsOf(Code code, Catalog catalog) {
        return new SecretCopies(catalog, null, Set.of()).partsOf(code);
    }

    public static List<Part> statementsOf(Trigger trigger, Relation table, Catalog catalog) {
        return of(trigger, table, catalog).partsOf(trigger.function());
    }

    private List<Part> partsOf(Code code) {
        search(code);
        return List.copyOf(bindings.values());
    }

    private static SecretCopies of(Trigger trigger, Relation table, Catalog catalog) {
        Set<String> transitions = Stream.of(trigger.oldTable(), trigger.newTable())
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
        return new SecretCopies(catalog, table, transitions);
    }

    private List<SecretCopy> search(Code code) {
        List<Use> uses = Program.of(code).uses().stream()
                .filter(use ->
                        use.role() != Use.Role.COMMAND && use.sql().statement().isRowStatement())
                .toList();
        for (int before = -1; before < marks.size(); ) {
            before = marks.size();
            uses.forEach(this::study);
        }
        return List.copyOf(found);
    }

    private void study(Use use) {
        Variables variables = new Variables(use.sql().names());
        Bound bound;
        try {
            ParsedStatement source = use.sql().statement();
            bound = Binder.bindUnprobed(variables.statement(source.tree()), List.of(), catalog, new Errors(source));
            bindings.put(source, new Part(source, bound));
        } catch (SqlException e) {
            if (!e.state().startsWith("42") && !e.state().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
                throw e;
            }
            if (use.role() == Use.Role.VALUE) {
                variables.given.values().stream()
                        .findFirst()
                        .ifPresent(column -> mark(referenceTo(use.into().getFirst()), column, false));
            }
            return;
        }
        Statement statement = bound.statement();
        Trees.Inventory parts = Trees.inventory(statement);
        Secrets secrets = new Secrets(
                bound,
                new Effects(catalog),
                parts,
                new Lineage(parts),
                new Provenance(true, variables.given, null, variables.documents));
        found.addAll(SecretCopy.in(bound, parts, secrets));
        List<String> names = OutputSecrets.names(statement);
        boolean intoRecord = use.into().size() == 1 && names.size() > 1;
        for (int i = 0; i < names.size() && (intoRecord || i < use.into().size()); i++) {
            Reference target = intoRecord
                    ? referenceTo(use.into().getFirst()).field(names.get(i))
                    : referenceTo(use.into().get(i));
            for (Expr output : Lineage.outputs(statement, i)) {
                secrets.origin(output)
                        .ifPresent(column -> mark(
                                target,
                                column,
                                output instanceof Expr.Param it && variables.documents.containsKey(it.index())));
            }
        }
    }

    private void mark(Reference target, EncryptedColumn column, boolean document) {
        if (table != null && isRow(target) && !target.fields().isEmpty()) {
            table.column(target.name())
                    .filter(it -> it.encrypted() == null)
                    .ifPresent(it -> found.add(new SecretCopy(column, table, it.name())));
        } else {
            marks.putIfAbsent(target, new Mark(column, document));
        }
    }

    /** A row is secret if a field is, and a field if its row is. */
    private Optional<Mark> markOf(Reference reference) {
        if (isRow(reference)) {
            return secretColumns.stream()
                    .filter(it -> reference.fields().isEmpty() || it.name().equals(reference.name()))
                    .findFirst()
                    .map(it -> new Mark(requireNonNull(it.encrypted()), false));
        }
        return marks.entrySet().stream()
                .filter(it ->
                        it.getKey().variable().slot() == reference.variable().slot()
                                && (it.getKey().fields().isEmpty()
                                        || reference.fields().isEmpty()
                                        || it.getKey().equals(reference)))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    private boolean isRow(Reference reference) {
        return table != null && ROWS.contains(reference.variable().name());
    }

    private static Reference referenceTo(Place place) {
        String field = place.field();
        return new Reference(place.variable(), field == null ? List.of() : List.of(field));
    }

    /** Puts parameters for variables, and the trigger's table for its transition tables. */
    private final class Variables extends TreeMapper {
        private final Names names;
        private final Map<Integer, EncryptedColumn> given = new HashMap<>();
        private final Map<Integer, SecretKeys> documents = new HashMap<>();
        private List<Relation.Column> inserted = List.of();
        private int parameters;

        Variables(Names names) {
            this.names = names;
        }

        @Override
        public Write write(Write write) {
            inserted = catalog.relation(write.table().relation())
                    .map(Relation::columns)
                    .orElse(List.of());
            return super.write(write);
        }

        @Override
        public From from(From from) {
            return table != null
                            && from instanceof From.Table it
                            && it.relation().schema() == null
                            && transitions.contains(it.relation().name())
                    ? new From.Table(
                            table.name(),
                            false,
                            requireNonNullElse(
                                    it.alias(), From.Alias.of(it.relation().name())),
                            null,
                            it.at())
                    : super.from(from);
        }

        @Override
        public Query query(Query query) {
            return super.query(query.withBody(
                    switch (query.body()) {
                        case Query.Select it ->
                            it.withTargets(it.targets().stream()
                                    .flatMap(target -> fields(target.value()).map(target::with))
                                    .toList());
                        case Query.Rows it ->
                            new Query.Rows(Lists.map(
                                    it.rows(),
                                    row -> row.stream().flatMap(this::fields).toList()));
                        case Query.SetOperation it -> it;
                    }));
        }

        @Override
        public Expr expr(Expr expr) {
            Set<String> left = new HashSet<>(Lists.map(secretColumns, Relation.Column::name));
            if (isRowDocument(expr, left)) {
                return parameter(secretColumns.stream()
                        .filter(it -> left.contains(it.name()))
                        .findFirst()
                        .map(it -> new Mark(requireNonNull(it.encrypted()), true)));
            }
            return referenceIn(expr).map(it -> parameter(markOf(it))).orElseGet(() -> super.expr(expr));
        }

        /** As {@code to_jsonb(NEW) - 'mail'} is. Takes the keys that it leaves out from the set. */
        private boolean isRowDocument(Expr expr, Set<String> keys) {
            return switch (expr) {
                case Expr.Cast it -> it.type().names().getLast().startsWith("json") && isRowDocument(it.value(), keys);
                case Expr.Operator it
                when it.symbol().equals("-")
                        && it.operands().size() == 2
                        && it.operands().getLast() instanceof Expr.Literal key -> {
                    keys.remove(key.text());
                    yield isRowDocument(it.operands().getFirst(), keys);
                }
                case Expr.Call it ->
                    TO_JSON.contains(it.function())
                            && referenceIn(it.arguments().getFirst())
                                    .filter(row -> isRow(row) && row.fields().isEmpty())
                                    .isPresent();
                default -> false;
            };
        }

        private Expr parameter(Optional<Mark> mark) {
            int index = parameters++;
            mark.ifPresent(it -> given.put(index, it.column()));
            if (mark.filter(Mark::document).isPresent()) {
                documents.put(
                        index, new SecretKeys(Set.copyOf(Lists.map(secretColumns, Relation.Column::name)), Set.of()));
            }
            return new Expr.Param(index, Position.NONE);
        }

        /** Spells out {@code variable.*}. Any row but the trigger's is taken to be one of the table that it goes into. */
        private Stream<Expr> fields(Expr item) {
            Reference row = item instanceof Expr.Star ? referenceIn(item).orElse(null) : null;
            if (row == null) {
                return Stream.of(item);
            }
            return (table != null && isRow(row) ? table.columns() : inserted)
                    .stream().map(column -> Expr.Column.of(row.variable().name(), column.name()));
        }

        private Optional<Reference> referenceIn(Expr expr) {
            List<String> dotted = switch (expr) {
                case Expr.Column it -> it.names();
                case Expr.Star it -> it.qualifier();
                case Expr.Param it -> List.of("$" + (it.index() + 1));
                default -> List.of();
            };
            return Optional.of(dotted)
                    .filter(it -> !it.isEmpty())
                    .flatMap(it -> names.find(it, _ -> true))
                    .map(it -> new Reference(
                            it.variable(),
                            dotted.stream().skip(it.parts()).limit(1).toList()));
        }
    }
}
