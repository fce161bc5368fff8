package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.Concealed;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.parse.SecretKeys;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the literals and parameters that are stored in, compared with or combined with an encrypted column, however
 * many derived tables lie between. It does not depend on how the statement will be run, so any plan can be checked
 * against it.
 */
public final class Secrets {
    private final Bound bound;
    private final Provenance given;
    private final Effects effects;
    private final Lineage lineage;
    private final Map<Expr.Column, EncryptedColumn> derived = new HashMap<>();
    private final IdentityHashMap<Expr, Optional<EncryptedColumn>> origins = new IdentityHashMap<>();
    private final Set<Expr> visited = Collections.newSetFromMap(new IdentityHashMap<>());
    private final IdentityHashMap<Expr, EncryptedColumn> literals = new IdentityHashMap<>();
    private final Map<Integer, EncryptedColumn> parameters = new HashMap<>();

    /** The names of the JSON fields that are secret, and of those that hold such a field. */
    private final Set<String> secretFields = new HashSet<>();

    private final Set<String> containerFields = new HashSet<>();

    /** The values that those fields are taken from; NULL for one that is not in the statement. */
    private final Set<Expr> secretParents = new HashSet<>();

    /** The parameters that are secret as a whole, and not just in some fields. */
    private final Set<Integer> wholeParameters = new HashSet<>();

    /** Calls are copied with their trees, and their positions are not. */
    private final IdentityHashMap<Position, EncryptedColumn> draws = new IdentityHashMap<>();

    private @Nullable EncryptedColumn lastReason;

    public Secrets(Bound bound, Effects effects, Trees.Inventory inventory, Lineage lineage) {
        this(bound, effects, inventory, lineage, Provenance.CLIENT);
    }

    /** What the provenance makes secret counts as a value of its column. */
    public Secrets(Bound bound, Effects effects, Trees.Inventory inventory, Lineage lineage, Provenance given) {
        this.given = given;
        this.bound = bound;
        this.effects = effects;
        this.lineage = lineage;
        given.documents().values().forEach(this::addKeys);
        traceDerivedColumns();
        inventory
                .expressions()
                .forEach(expr -> given(expr).ifPresent(column -> {
                    if (isGivenDocument(expr)) {
                        concealKeys(expr, column);
                    } else {
                        conceal(expr, column);
                    }
                }));
        given.concealed().documents().values().forEach(this::addKeys);
        inventory.expressions().forEach(leaf -> inherit(leaf, given.concealed()));
        inventory.writes().forEach(this::concealWritten);
        inventory.expressions().stream()
                .filter(expr -> givenField(expr).isEmpty())
                .forEach(expr -> Flow.meetings(expr).forEach(this::meet));
        for (Query query : inventory.queries()) {
            for (int i = query.body() instanceof Query.Select
                            ? 0
                            : query.names().size();
                    i-- > 0; ) {
                meet(Lineage.outputs(query, i));
            }
        }
    }

    /** An encrypted column whose values flow into the expression's. */
    public Optional<EncryptedColumn> origin(Expr expr) {
        Optional<EncryptedColumn> known = origins.get(expr);
        if (known == null) {
            known = givenField(expr).filter(this::isPlain).isPresent()
                    ? Optional.empty()
                    : switch (expr) {
                        case Expr.Column it ->
                            bound.column(it)
                                    .map(Relation.Column::encrypted)
                                    .or(() -> Optional.ofNullable(derived.get(it)));
                        case Expr.Star it ->
                            firstOrigin(columnsOf(it.qualifier().getFirst()));
                        case Expr.Param _, Expr.Literal _ -> given(expr);
                        default -> firstOrigin(Flow.sources(expr));
                    };
            origins.put(expr, known);
        }
        return known;
    }

    /** The encrypted column that makes this very literal or {@linkplain Draws draw}, or this parameter, secret. */
    public @Nullable EncryptedColumn reason(Expr leaf) {
        return switch (leaf) {
            case Expr.Param it -> parameters.get(it.index());
            case Expr.Call it -> draws.get(it.at());
            default -> literals.get(leaf);
        };
    }

    void concealDraw(Expr.Call call, EncryptedColumn column) {
        draws.put(call.at(), column);
    }

    /** The same for any literal or parameter inside a constant. */
    public @Nullable EncryptedColumn reasonWithin(Expr constant) {
        EncryptedColumn reason = reason(constant);
        for (Iterator<Expr> children = Trees.children(constant).iterator(); reason == null && children.hasNext(); ) {
            reason = reasonWithin(children.next());
        }
        return reason;
    }

    /** An encrypted column, or one that makes a constant secret, that has any bearing on the expression's value. */
    public Optional<EncryptedColumn> influence(Expr expr) {
        return influence(expr, Set.of(), UnaryOperator.identity());
    }

    /** The same, without looking behind some derived columns, and only at what a function keeps of each expression. */
    public Optional<EncryptedColumn> influence(Expr expr, Set<Expr> harmless, UnaryOperator<Expr> kept) {
        Deque<Expr> pending = new ArrayDeque<>(List.of(expr));
        Set<Expr> seen = new HashSet<>(harmless);
        while (!pending.isEmpty()) {
            for (Expr part : Trees.inventory(kept.apply(withoutPlainFields(pending.pop())))
                    .expressions()) {
                Optional<EncryptedColumn> found = origin(part).or(() -> Optional.ofNullable(reason(part)));
                if (found.isPresent()) {
                    return found;
                }
                if (part instanceof Expr.Column column && seen.add(column)) {
                    pending.addAll(lineage.of(column));
                } else if (part instanceof Expr.Star row && seen.add(row)) {
                    pending.addAll(columnsOf(row.qualifier().getFirst()));
                }
            }
        }
        return Optional.empty();
    }

    private Expr withoutPlainFields(Expr expr) {
        return secretFields.isEmpty()
                ? expr
                : new TreeMapper() {
                    @Override
                    public Expr expr(Expr part) {
                        return JsonField.of(part, lineage)
                                .filter(Secrets.this::isPlain)
                                .<Expr>map(field -> new Expr.Form(Syntax.ROW, field.others()))
                                .orElseGet(() -> super.expr(part));
                    }
                }.expr(expr);
    }

    private boolean isPlain(JsonField field) {
        // Names tell fields apart at any depth, but positions only within one array.
        boolean positions = Stream.of(field.path(), secretFields, containerFields)
                .flatMap(Collection::stream)
                .anyMatch(JsonField::isPosition);
        return Collections.disjoint(secretFields, field.path())
                && !containerFields.contains(field.name())
                && (!positions || Set.of(field.parent()).containsAll(secretParents))
                && field.documents().stream()
                        .noneMatch(document -> document instanceof Expr.Param it
                                ? wholeParameters.contains(it.index())
                                : visited.contains(document));
    }

    /** The JSON fields that have been found secret. */
    public SecretKeys keys() {
        return new SecretKeys(secretFields, containerFields);
    }

    public void addKeys(SecretKeys keys) {
        secretFields.addAll(keys.fields());
        secretParents.add(Expr.Literal.NULL);
        containerFields.addAll(keys.containers());
    }

    /** Whether it is a JSON parameter, or a part of one, in which no more than {@link #keys} are secret. */
    public boolean isPartlySecret(Expr expr) {
        return JsonField.inside(expr, lineage)
                .filter(part -> part.documents().getFirst() instanceof Expr.Param it
                        && !wholeParameters.contains(it.index())
                        && Collections.disjoint(secretFields, part.containers()))
                .isPresent();
    }

    /** Makes the {@link #keys} in a JSON value secret, or the whole of it if it is not taken from one document. */
    public void concealKeys(Expr expr, EncryptedColumn column) {
        lastReason = column;
        JsonField.inside(expr, lineage)
                .ifPresentOrElse(
                        part -> {
                            containerFields.addAll(part.containers());
                            mark(part.documents().getFirst(), column);
                        },
                        () -> conceal(expr, column));
    }

    private boolean isGivenDocument(Expr expr) {
        return expr instanceof Expr.Param it && given.documents().containsKey(it.index());
    }

    private Optional<JsonField> givenField(Expr expr) {
        return given.documents().isEmpty()
                ? Optional.empty()
                : JsonField.of(expr, lineage)
                        .filter(it -> it.isOfOneDocument()
                                && isGivenDocument(it.documents().getFirst()));
    }

    /** The columns that the whole row of an alias has. */
    public List<Expr> columnsOf(String alias) {
        Relation table = bound.tables().get(alias);
        return table != null
                ? Lists.map(table.columns(), column -> Expr.Column.of(alias, column.name()))
                : lineage.definitions().keySet().stream()
                        .filter(column -> column.alias().equals(alias))
                        .map(Expr.class::cast)
                        .toList();
    }

    /** Some column that makes a constant secret. */
    public Optional<EncryptedColumn> anyReason() {
        return Optional.ofNullable(lastReason).or(given::secret);
    }

    private Optional<EncryptedColumn> given(Expr leaf) {
        return Optional.ofNullable(
                switch (leaf) {
                    case Expr.Param it -> given.parameters().get(it.index());
                    case Expr.Literal it when it.at().offset() == Position.HELD.offset() -> effects.heldFor();
                    case Expr.Literal it
                    when it.kind() != Expr.Literal.Kind.NULL && it.at().offset() >= 0 -> given.literals();
                    default -> null;
                });
    }

    private void inherit(Expr leaf, Concealed concealed) {
        EncryptedColumn column = switch (leaf) {
            case Expr.Param it -> concealed.parameters().get(it.index());
            case Expr.Literal it -> concealed.literals().get(it.at().offset());
            default -> null;
        };
        if (column != null
                && leaf instanceof Expr.Param it
                && concealed.documents().containsKey(it.index())) {
            concealKeys(leaf, column);
        } else if (column != null) {
            conceal(leaf, column);
        }
    }

    /** Repeats until nothing is added, since a recursive CTE feeds its own columns. */
    private void traceDerivedColumns() {
        int before;
        do {
            before = derived.size();
            origins.clear();
            lineage.definitions()
                    .forEach((column, exprs) -> firstOrigin(exprs).ifPresent(it -> derived.putIfAbsent(column, it)));
        } while (derived.size() > before);
    }

    private Optional<EncryptedColumn> firstOrigin(List<Expr> exprs) {
        for (Expr expr : exprs) {
            Optional<EncryptedColumn> origin = origin(expr);
            if (origin.isPresent()) {
                return origin;
            }
        }
        return Optional.empty();
    }

    private void meet(List<Expr> operands) {
        if (operands.size() > 1) {
            firstOrigin(operands).ifPresent(column -> operands.forEach(operand -> conceal(operand, column)));
        }
    }

    private void concealWritten(Write write) {
        Writes.stored(write).forEach(stored -> {
            Relation.Column target = bound.written(write, stored.column());
            if (target.encrypted() != null) {
                conceal(stored.value(), target.encrypted());
            }
        });
    }

    private void mark(Expr leaf, EncryptedColumn column) {
        if (leaf instanceof Expr.Param it) {
            parameters.putIfAbsent(it.index(), column);
        } else if (!leaf.equals(Expr.Literal.NULL)) {
            literals.put(leaf, column);
        }
    }

    /** Makes secret whatever flows into the expression. */
    public void conceal(Expr expr, EncryptedColumn column) {
        lastReason = column;
        if (!visited.add(expr)) {
            return;
        }
        JsonField field = JsonField.of(expr, lineage).orElse(null);
        if (field != null) {
            secretFields.add(field.name());
            containerFields.addAll(field.containers());
            secretParents.add(field.parent());
            field.documents().forEach(document -> mark(document, column));
            field.others().forEach(other -> conceal(other, column));
            return;
        }
        switch (expr) {
            case Expr.Literal _ -> mark(expr, column);
            case Expr.Param it -> {
                wholeParameters.add(it.index());
                mark(expr, column);
            }
            case Expr.Column it -> lineage.of(it).forEach(definition -> conceal(definition, column));
            case Expr.Star it -> columnsOf(it.qualifier().getFirst()).forEach(each -> conceal(each, column));
            default -> {
                // In a routine most operands are constants, and a test there is no more a part of the value than
                // elsewhere.
                boolean chooses = given.inRoutine() && expr instanceof Expr.Form it && it.syntax() == Syntax.CASE;
                boolean whole = effects.isConstant(expr) && !(expr instanceof Expr.Call) && !chooses;
                (whole ? Trees.children(expr) : Flow.sources(expr)).forEach(source -> conceal(source, column));
            }
        }
    }
}
