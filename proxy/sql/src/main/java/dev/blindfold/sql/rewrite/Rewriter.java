package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Copies;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One attempt to rewrite a statement or a part of it. The classes beside it each take a kind of node. */
public final class Rewriter {
    /** One value can need a slot for each companion, so the size of a statement does not bound these. */
    private static final long MOST_SLOTS = Runtime.getRuntime().maxMemory() / 2400;

    /** A CTE as its readers see it. */
    record CteShape(List<String> columns, Layout layout) {}

    /** While an assignment's value is rewritten: its column, and how many copies of a constant that needs. */
    private record Pooling(EncryptedColumn column, Supplier<Copies> copies) {}

    private final Analysis analysis;
    private final boolean lenient;
    private final Map<Slot, Expr.Param> slots = new LinkedHashMap<>();
    private final Map<Expr.Column, Operand> columns = new HashMap<>();
    private final Map<String, CteShape> ctes = new HashMap<>();
    private final ExpressionRewriter exprs = new ExpressionRewriter(this);
    private final BoundReads boundReads;
    private final Set<String> locked = new HashSet<>();
    private final Set<String> scanned = new HashSet<>();
    private boolean readsLedger = true;
    private int counter;
    private int pools;
    private @Nullable Pooling pooling;

    public Rewriter(Analysis analysis) {
        this(analysis, false);
    }

    private Rewriter(Analysis analysis, boolean lenient) {
        this.analysis = analysis;
        this.lenient = lenient;
        boundReads = new BoundReads(analysis, lenient);
    }

    /**
     * What the database cannot do in a query, leaving aside the rechecks of LIKE, ranks, buckets and paths, and arithmetic on a returned row, which
     * {@code blindfold.finish = off} still allows.
     */
    public static @Nullable Obstacle heavyObstacle(Analysis analysis, Statement statement) {
        try {
            new Rewriter(analysis, true).plan(statement);
            return null;
        } catch (Obstacle obstacle) {
            return obstacle;
        }
    }

    /** For a condition that the database is to keep, such as a policy's. It also tests rows that are not stored yet. */
    public static Rewriter forDefinition(Analysis analysis) {
        Rewriter rewriter = new Rewriter(analysis);
        rewriter.readsLedger = false;
        rewriter.boundReads.trustAlways();
        return rewriter;
    }

    public static boolean canPlan(Analysis analysis, Statement statement) {
        try {
            Rewriter rewriter = new Rewriter(analysis);
            rewriter.results(rewriter.project(statement));
            return true;
        } catch (Obstacle _) {
            return false;
        }
    }

    public Plan.Direct plan(Statement statement) {
        Projection<?> projection = project(statement);
        Layout layout = results(projection);
        return direct(projection.build(layout), layout);
    }

    /** Lays out what the client is to get: ciphertext only as far as it is needed for decrypting. */
    Layout results(Projection<?> projection) {
        return Layout.of(Lists.map(projection.outputs(), output -> switch (output) {
            case Operand.Encrypted it -> it.bare();
            case Operand.Computed it -> it;
            case Operand.Constant it when secrets().reasonWithin(it.expr()) != null -> echo(it.expr());
            default -> new Operand.Plain(exprs.plain(output, "returning this expression"));
        }));
    }

    /** A secret constant in the select list goes to the client without passing through the database. */
    private Operand echo(Expr constant) {
        EncryptedColumn column = requireNonNull(secrets().reasonWithin(constant));
        Constants.Typed value = analysis.constants().simple(constant, SqlType.TEXT);
        if (value == null) {
            throw Obstacle.of(column, "returning a value that is compared", null);
        }
        return new Operand.Computed(
                column,
                "a secret constant",
                Formula.combining(new Formula.Constant(value.source()), value.type(), List.of()));
    }

    Plan.Direct direct(Statement tree, Layout layout) {
        List<Optional<Formula<Integer>>> outputs = Lists.map(
                layout.shape(),
                operand -> Optional.ofNullable(
                                switch (operand) {
                                    case Operand.Encrypted it -> it.formula(layout.exprs());
                                    case Operand.Computed it -> it.formula();
                                    default -> null;
                                })
                        .map(formula -> formula.map(ordinal -> ((Expr.Ordinal) ordinal).index())));
        With with = tree.with();
        for (StagedTable rows : analysis.staged()) {
            if (ctes.containsKey(rows.name())) {
                with = rows.definition(cte(rows.name()), Trees.inventory(tree)).and(with);
            }
        }
        Statement whole = tree instanceof Write write
                ? write.withReturning(with, write.returning())
                : ((Query) tree).withWith(with);
        Numbering numbered = Numbering.of(whole, List.copyOf(slots.keySet()));
        return new Plan.Direct(
                numbered.tree(),
                Printer.print(numbered.tree()),
                numbered.slots(),
                outputs,
                layout.exprs().size());
    }

    Projection<?> project(Statement statement) {
        return switch (statement) {
            case Query query -> new QueryRewriter(this).project(query);
            case Write write -> new WriteRewriter(this, write).project();
        };
    }

    /** Equal slots share a parameter, so that equal expressions stay equal, as GROUP BY needs. */
    Expr slot(Slot slot) {
        if (slots.size() > MOST_SLOTS) {
            throw SqlException.tooLarge();
        }
        return slots.computeIfAbsent(slot, _ -> new Expr.Param(slots.size(), Position.NONE));
    }

    /** Says what a column of a derived table or the like stands for. */
    void define(Expr.Column column, Operand operand) {
        columns.put(column, operand);
    }

    void define(String alias, List<String> names, List<Operand> operands) {
        for (int i = 0; i < names.size(); i++) {
            define(Expr.Column.of(alias, names.get(i)), operands.get(i));
        }
    }

    boolean isDefined(Expr.Column column) {
        return columns.containsKey(column);
    }

    /** Says that an alias stands for stored rows, as the statement's snapshot has them. */
    void scan(String alias) {
        scanned.add(alias);
    }

    /** The same of a write's target, for its WHERE alone. RETURNING and ON CONFLICT see newer rows. */
    <T extends @Nullable Object> T whileScanning(String alias, Supplier<T> rewriting) {
        scanned.add(alias);
        try {
            return rewriting.get();
        } finally {
            scanned.remove(alias);
        }
    }

    /** Whether the snapshot's ledger has the tags of an alias's rows. */
    boolean findsByTags(String alias) {
        return readsLedger && scanned.contains(alias);
    }

    /** Says that the statement locks or changes the rows of an alias. */
    void lock(String alias) {
        locked.add(alias);
    }

    boolean isLocked(String alias) {
        return locked.contains(alias);
    }

    /** The columns of an alias, even of one that planning has added to the statement. */
    List<Expr> columnsOf(String alias) {
        List<Expr> known = secrets().columnsOf(alias);
        return known.isEmpty()
                ? columns.keySet().stream()
                        .filter(column -> column.alias().equals(alias))
                        .map(Expr.class::cast)
                        .toList()
                : known;
    }

    Operand column(Expr.Column reference) {
        Operand defined = columns.get(reference);
        if (defined != null) {
            return defined instanceof Operand.Plain(Expr.Column it)
                    ? new Operand.Plain(new Expr.Column(it.names(), reference.at()))
                    : defined;
        }
        return analysis.bound()
                .column(reference)
                .map(column -> stored(column, reference.spelled()))
                .map(value ->
                        value instanceof Operand.Encrypted it && it.column().isBound()
                                ? boundReads.proving(it, reference)
                                : value)
                .orElseGet(() -> new Operand.Plain(reference.spelled()));
    }

    static Operand stored(Relation.Column column, Expr.Column reference) {
        if (column.encrypted() == null) {
            return new Operand.Plain(reference);
        }
        Map<Facet, Expr> facets = new EnumMap<>(Map.of(Facet.CELL, reference));
        column.companions().forEach((facet, name) -> facets.put(facet, Expr.Column.of(reference.alias(), name)));
        // A MAC is of no use in another row.
        facets.remove(Facet.BIND);
        return new Operand.Encrypted(column.encrypted(), column.type(), column.type(), facets, true);
    }

    /** Encrypts a constant. A value that is stored is checked against the column's constraints, too. */
    Map<Facet, Expr> seal(EncryptedColumn column, Source value, Set<Facet> facets, boolean stored) {
        Copies copies = pooling != null && pooling.column().equals(column)
                ? pooling.copies().get()
                : Copies.ONE;
        return facetsOf(new Slot.Sealing(
                column, value, facets, stored || !copies.equals(Copies.ONE) ? ++counter : 0, copies, false, List.of()));
    }

    /** Encrypts a constant for the one row that has this identity. */
    Map<Facet, Expr> sealBound(EncryptedColumn column, Source value, List<Source> identity) {
        return facetsOf(new Slot.Sealing(column, value, column.facets(), ++counter, Copies.ONE, false, identity));
    }

    /** Encrypts a constant for rows that may never come, so that a failed check is an error only if one does. */
    Map<Facet, Expr> sealForRows(EncryptedColumn column, Source value, Copies copies) {
        Slot.Sealing sealing =
                new Slot.Sealing(column, value, column.facets(), ++counter, copies, column.isChecked(), List.of());
        Map<Facet, Expr> sealed = facetsOf(sealing);
        if (sealing.hasVerdict()) {
            Expr rejection = Expr.Call.of(
                    "blindfold", "reject", Expr.Literal.string(column.table()), slot(new Slot.Verdict(sealing)));
            sealed.computeIfPresent(Facet.CELL, (_, cell) -> Expr.Form.of(Syntax.COALESCE, rejection, cell));
        }
        return sealed;
    }

    /** Rewrites a value, with each constant that it may choose for the column sealed once for each row. */
    Operand pooled(Expr value, EncryptedColumn column, Supplier<Copies> copies) {
        pooling = new Pooling(column, copies);
        try {
            return exprs.operand(value);
        } finally {
            pooling = null;
        }
    }

    private Map<Facet, Expr> facetsOf(Slot.Sealing sealing) {
        Map<Facet, Expr> sealed = new EnumMap<>(Facet.class);
        for (Facet facet : sealing.facets()) {
            sealed.put(
                    facet,
                    unpack(
                            facet,
                            facet.isRandomized() && !sealing.copies().equals(Copies.ONE)
                                    ? Expr.Call.of(
                                            "blindfold",
                                            "draw",
                                            slot(new Slot.Pool(sealing, facet)),
                                            Expr.Literal.number(++pools))
                                    : slot(new Slot.Sealed(sealing, facet))));
        }
        return sealed;
    }

    /** A facet as it is stored, from the bytea in which it travels. */
    static Expr unpack(Facet facet, Expr bytes) {
        if (facet.isNumber()) {
            return new Expr.Cast(
                    Expr.Call.of("pg_catalog", "encode", bytes, Expr.Literal.string("escape")), TypeName.of(facet));
        }
        return facet.isTokenSet()
                ? Expr.Call.of("blindfold", "tokens", bytes, Expr.Literal.number(facet.tokenWidth()))
                : bytes;
    }

    String newAlias() {
        return Facet.HIDDEN_PREFIX + "t" + ++counter;
    }

    void declare(String cte, CteShape shape) {
        ctes.put(cte, shape);
    }

    CteShape cte(String name) {
        if (!ctes.containsKey(name)) {
            analysis.staged(name).ifPresent(rows -> declare(name, rows.shape(this)));
        }
        return requireNonNull(ctes.get(name));
    }

    BoundReads boundReads() {
        return boundReads;
    }

    ExpressionRewriter exprs() {
        return exprs;
    }

    Analysis analysis() {
        return analysis;
    }

    Secrets secrets() {
        return analysis.secrets();
    }

    Effects effects() {
        return analysis.effects();
    }

    boolean isLenient() {
        return lenient;
    }

    /** Types a constant that meets an encrypted column, and is evaluated once for the whole statement. */
    Constants.Typed constant(Expr constant, SqlType context, EncryptedColumn column) {
        if (!(constant instanceof Expr.Literal || constant instanceof Expr.Param)) {
            Trees.Inventory parts = Trees.inventory(constant);
            if (effects().isVolatile(parts)) {
                throw Obstacle.of(column, "a volatile function", null);
            }
            if (parts.expressions().stream().anyMatch(Expr.Collate.class::isInstance)) {
                throw Obstacle.of(column, "COLLATE", null);
            }
        }
        return analysis.constants().compile(constant, context, column);
    }
}
