package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Typing;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.ParameterTypes;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.plan.TableFacts;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.secrecy.Draws;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Everything known about one bound statement, shared by all attempts to plan it. */
public final class Analysis {
    /** Plans {@code SELECT constant} for a constant that Java does not evaluate itself. */
    public interface ConstantPlanner {
        Source.Computed plan(Expr constant, EncryptedColumn purpose, Analysis analysis);
    }

    private final Bound bound;
    private final Describer describer;
    private final Effects effects;
    private final Trees.Inventory inventory;
    private final Lineage lineage;
    private final Secrets secrets;
    private final ParameterTypes parameters;
    private final Constants constants;
    private final Draws draws;
    private final Catalog catalog;
    private final Map<String, StagedTable> staged = new LinkedHashMap<>();
    private final Map<Integer, Source> reaches = new HashMap<>();
    private boolean metRepetition;
    private boolean estimates;

    public Analysis(
            Bound bound, Catalog catalog, List<SqlType> declared, Describer describer, ConstantPlanner planner) {
        this.describer = describer;
        this.bound = bound;
        this.catalog = catalog;
        effects = new Effects(catalog);
        inventory = Trees.inventory(bound.statement());
        bound.checks().values().forEach(checks -> checks.forEach(check -> inventory.expr(check.condition())));
        lineage = new Lineage(inventory);
        secrets = new Secrets(bound, effects, inventory, lineage, describer.provenance());
        draws = new Draws(catalog, describer, lineage, secrets);
        for (Write write : inventory.writes()) {
            for (Write.Assignment stored : Writes.stored(write)) {
                Optional.ofNullable(bound.written(write, stored.column()).encrypted())
                        .ifPresent(column -> draws.conceal(stored.value(), column));
            }
        }
        int used = inventory.expressions().stream()
                .mapToInt(it -> it instanceof Expr.Param param ? param.index() + 1 : 0)
                .max()
                .orElse(0);
        parameters = new ParameterTypes(declared, used);
        constants = new Constants(effects, parameters, (constant, purpose) -> planner.plan(constant, purpose, this));
    }

    /** An encrypted column, the statement's if it has one, for a refusal that concerns none in particular. */
    public EncryptedColumn anyColumn() {
        return bound.tables().values().stream()
                .flatMap(table -> table.columns().stream())
                .map(Relation.Column::encrypted)
                .filter(Objects::nonNull)
                .findFirst()
                .or(secrets::anyReason)
                .orElseGet(describer::anyColumn);
    }

    /** From now on, a statement may read these rows. */
    public void stage(StagedTable rows) {
        staged.put(rows.name(), rows);
    }

    void noteReach(Source.Reach reach) {
        reaches.put(reach.parameter(), reach);
    }

    /** The size of a {@link BucketWindow}: a parameter while its probe is planned, and afterwards what that finds. */
    Source sizeIn(Expr.Param size) {
        return reaches.getOrDefault(size.index(), new Source.Argument(size.index()));
    }

    /** Whether the statement locks or writes rows, which may then be newer than its snapshot. */
    public boolean locksOrWrites() {
        return !inventory.writes().isEmpty()
                || inventory.queries().stream().anyMatch(query -> !query.locks().isEmpty());
    }

    void noteRepetition() {
        metRepetition = true;
    }

    /** Whether some attempt has stopped at an obstacle that {@link #estimate} may remove. */
    public boolean metRepetition() {
        return metRepetition;
    }

    /** From now on, a write is not staged merely to give each row its own ciphertext; see {@link Spread}. */
    public void estimate() {
        estimates = true;
    }

    boolean estimates() {
        return estimates;
    }

    public WriteFacts writeFacts(Relation relation) {
        return describer.writeFacts(relation.oid());
    }

    public Describer.Tables tables(Describer.Work work) {
        return describer.tables(work);
    }

    /** The primary key of an alias's table. A plan that asks holds only while the answer does. */
    Set<String> primaryKey(String alias) {
        Relation table = bound.tables().get(alias);
        return table != null && table.isTable() ? describer.primaryKey(table.oid()) : Set.of();
    }

    /** Empty unless the alias is a table whose size is known. */
    Optional<TableFacts> statistics(String alias) {
        return Optional.ofNullable(bound.tables().get(alias))
                .filter(Relation::isTable)
                .map(table -> describer.statistics(table.oid()))
                .filter(facts -> facts.rows() >= 0);
    }

    public Draws draws() {
        return draws;
    }

    boolean hasFixedTimeZone() {
        return describer.hasFixedTimeZone();
    }

    public Collection<StagedTable> staged() {
        return staged.values();
    }

    Optional<StagedTable> staged(String name) {
        return Optional.ofNullable(staged.get(name));
    }

    /** A type's name for a cast, whatever the search path. */
    public TypeName nameOf(SqlType type) {
        return BuiltinTypes.isBuiltin(type) ? Unnesting.nameOf(type) : Typing.nameOf(type, catalog);
    }

    public Catalog catalog() {
        return catalog;
    }

    public Describer describer() {
        return describer;
    }

    public Bound bound() {
        return bound;
    }

    public Effects effects() {
        return effects;
    }

    public Trees.Inventory inventory() {
        return inventory;
    }

    public Lineage lineage() {
        return lineage;
    }

    public Secrets secrets() {
        return secrets;
    }

    public ParameterTypes parameters() {
        return parameters;
    }

    public Constants constants() {
        return constants;
    }
}
