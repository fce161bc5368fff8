package dev.blindfold.server.code;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.server.definition.OperatorPath;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.server.table.RowRules;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Scratch;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.ddl.CodeStatement;
import dev.blindfold.sql.ddl.CreateRoutine;
import dev.blindfold.sql.ddl.CreateTrigger;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows one statement of the schema: vouches for the code that it makes, and moves the code that it affects. */
public final class CodeChange {
    private final SchemaWork work;
    private final SessionCatalog catalog;
    private final CodeStatement statement;
    private final Map<Name, Object> encrypted;
    private final boolean labelled;
    private final Relocation relocation;
    private final Set<String> changed = new HashSet<>();
    private final List<Name> trustedCalls = new ArrayList<>();
    private @Nullable Vouched vouched;

    /** Call it before the statement runs. */
    public CodeChange(SchemaWork work, CodeStatement statement) {
        this.work = work;
        this.statement = statement;
        catalog = work.context().catalog();
        encrypted = catalog.encryptedRelations();
        labelled = !encrypted.isEmpty() || catalog.bodies().areNeeded();
        boolean makesCode = statement instanceof CreateRoutine || statement instanceof CreateTrigger;
        relocation = new Relocation(
                work,
                makesCode && work.context().identity().isAdmin()
                        ? Relocation.Authority.ADOPTS
                        : Relocation.Authority.VOUCHED);
    }

    /** Runs the statement if it makes a routine or a trigger, and otherwise leaves it to the caller. Returns the tag. */
    public String run(Supplier<String> otherwise) {
        switch (statement) {
            case CreateRoutine it -> {
                return labelled ? create(it) : work.forward(it.source());
            }
            case CreateTrigger it -> {
                return labelled ? create(it) : work.forward(it.source());
            }
            case CodeStatement.Block it -> {
                if (it.body().toLowerCase(Locale.ROOT).contains("setseed")) {
                    catalog.noteSeed();
                }
            }
            case CodeStatement.Reshaping it ->
                vouched = Vouched.before(work, it.ofRoutines() ? List.of("") : List.of(), true);
            case CodeStatement.Label _ -> {}
            case CodeStatement.Other it -> it.calls().forEach(name -> judgeCall(name, it.isPlanned()));
        }
        return otherwise.get();
    }

    /** Call it once the statement has run, and its columns have their labels. */
    public void settle() {
        if (vouched != null) {
            changed.addAll(vouched.follow());
        }
        if (statement instanceof CodeStatement.Reshaping(var _, CodeStatement.ColumnRename column)
                && column != null
                && labelled) {
            renameInConditions(column);
        }
        Map<Name, Object> now = catalog.encryptedRelations();
        if (statement instanceof CodeStatement.Label && !now.equals(encrypted)) {
            // The change of the columns has seen to it.
            return;
        }
        Stream.concat(encrypted.keySet().stream(), now.keySet().stream())
                .filter(name -> !Objects.equals(encrypted.get(name), now.get(name)))
                .forEach(name -> changed.add(name.name()));
        if (labelled != (!now.isEmpty() || catalog.bodies().areNeeded())) {
            relocation.settleAll();
        } else if (!changed.isEmpty()) {
            relocation.settle(changed);
        }
        for (Name name : trustedCalls) {
            if (isTrusted(name) && !isOnlyInProxysDefaults(name)) {
                throw SqlException.refusal(
                        "this statement would have the database call routine " + name
                                + ", which handles encrypted columns",
                        "Only the proxy can run it. Call it from a trigger or from the application.");
            }
        }
        if (statement instanceof CreateTrigger it && labelled) {
            requireToFire(it);
        }
        relocation.reportAdopted();
    }

    private void judgeCall(Name name, boolean isPlanned) {
        catalog.routine(name).map(Routine::hazard).ifPresent(reason -> {
            throw Verdicts.refusal("routine " + name, reason);
        });
        if (!isPlanned && isTrusted(name)) {
            trustedCalls.add(name);
            changed.add(name.name());
        }
    }

    /** The proxy makes the calls of an encrypted column's default, and the database has no such default. */
    private boolean isOnlyInProxysDefaults(Name routine) {
        String pinned = """
                SELECT FROM pg_depend JOIN pg_proc p ON refclassid = p.tableoid AND refobjid = p.oid
                WHERE proname = $1 AND classid IN ('pg_attrdef'::regclass, 'pg_constraint'::regclass, 'pg_class'::regclass)""";
        return catalog.encryptedColumns().stream()
                        .anyMatch(column -> column.defaultSql() != null
                                && column.defaultSql().contains(routine.name()))
                && work.query(pinned, routine.name()).isEmpty();
    }

    private boolean isTrusted(Name name) {
        return catalog.routine(name).stream()
                .flatMap(it -> it.overloads().stream())
                .anyMatch(it -> it.trusted() != null);
    }

    private String create(CreateRoutine routine) {
        List<String> name = List.of(routine.name().name());
        Set<String> versions = StoredRoutine.named(database(), name).stream()
                .map(it -> it.oid() + " " + it.version())
                .collect(Collectors.toSet());
        Vouched before = Vouched.before(work, name, false);
        // The database would bind an SQL body to cells.
        boolean unchecked = routine.language().equals("sql")
                && catalog.bodies().ofNew(routine.outline(), routine.types()).isPresent();
        String body = unchecked && routine.isUnquoted() ? routine.qualifiedBody(catalog) : routine.body();
        Optional<String> edited = routine.edited(catalog, unchecked);
        Supplier<String> send = () -> edited.map(work::runEdited).orElseGet(() -> work.forward(routine.source()));
        String tag = unchecked ? new Placeholders(work).unchecked(send) : send.get();
        before.follow();
        for (StoredRoutine made : StoredRoutine.named(database(), name)) {
            boolean isWritten =
                    made.code().body().equals(body) || !made.code().language().matches("sql|plpgsql");
            if (!versions.contains(made.oid() + " " + made.version())
                    && (isWritten || (routine.isUnquoted() && !unchecked))) {
                work.editor().vouch(Map.of(Vouchers.keyOf(made), Vouchers.KEPT));
                if (unchecked && routine.isUnquoted()) {
                    OperatorPath.requireSameUnderIt(
                            database(),
                            catalog,
                            made.toString(),
                            Verdicts.footprint(made.code()),
                            Lists.map(made.code().arguments(), Code.Argument::type));
                    relocation.vouchNamesakes(made, catalog.vouchers());
                    new Placeholders(work).place(made, true);
                    relocation.parked(made, Vouchers.keyOf(made), Vouchers.MOVED);
                }
            }
        }
        changed.addAll(name);
        return tag;
    }

    private String create(CreateTrigger trigger) {
        Relation table = catalog.relation(trigger.table()).orElse(null);
        if (table == null) {
            return work.forward(trigger.source());
        }
        vouched = Vouched.before(work, List.of(), true);
        boolean parks = trigger.testsRows() && table.isEncrypted();
        String tag = parks
                ? work.runEdited(trigger.withCondition(Placeholders.conditionFor(conditionOf(trigger, table))))
                : work.forward(trigger.source());
        vouched.follow();
        vouched = null;
        for (StoredTrigger made : StoredTrigger.on(database(), List.of(table.oid()))) {
            if (made.name().equals(trigger.name()) && made.moved()) {
                relocation.parked(made, Vouchers.keyOf(made), Vouchers.KEPT);
            } else if (made.name().equals(trigger.name())) {
                work.editor().vouch(Map.of(Vouchers.keyOf(made), Vouchers.KEPT));
            }
        }
        changed.add(table.name().name());
        return tag;
    }

    /** PostgreSQL judges and spells the WHEN on a plain twin of the table. */
    private @Nullable String conditionOf(CreateTrigger trigger, Relation table) {
        Set<String> generated = new HashSet<>(catalog.writeFacts(table.oid()).columns(WriteFacts.Mark.GENERATED));
        RowRules.generated(work, table).forEach(rule -> generated.add(rule.name()));
        String columns = table.columns().stream()
                .map(column -> Name.quote(column.name()) + " " + catalog.spelling(column.type())
                        + (generated.contains(column.name()) ? " GENERATED ALWAYS AS (NULL) STORED" : ""))
                .collect(Collectors.joining(", "));
        return Scratch.after(
                        work,
                        columns,
                        trigger.on(Scratch.TABLE),
                        oid -> StoredTrigger.on(database(), List.of(Integer.parseUnsignedInt(oid)))
                                .getFirst()
                                .declared())
                .condition();
    }

    private void requireToFire(CreateTrigger made) {
        catalog.relation(made.table()).stream()
                .flatMap(table -> table.triggers().stream())
                .filter(trigger -> trigger.name().equals(made.name()) && trigger.hazard() != null)
                .findFirst()
                .ifPresent(trigger -> {
                    throw SqlException.refusal(
                            "trigger " + made.name() + " is refused: " + trigger.hazard(),
                            "A trigger that handles encrypted columns needs a PL/pgSQL function that was made through the proxy.");
                });
    }

    /** A placeholder carries its WHEN as text, which the database does not follow. */
    private void renameInConditions(CodeStatement.ColumnRename column) {
        Placeholders placeholders = new Placeholders(work);
        List<Integer> tables =
                catalog.relation(column.table()).map(it -> work.tree(it.oid())).orElse(List.of());
        for (StoredTrigger trigger : StoredTrigger.on(database(), tables)) {
            String condition = trigger.declared().condition();
            if (condition != null
                    && trigger.moved()
                    && !trigger.isCopy()
                    && catalog.vouchers().cover(trigger)) {
                placeholders.putBack(
                        placeholders.lift(trigger),
                        CreateTrigger.renaming(condition, column.from(), column.to()),
                        true);
                Map<String, @Nullable String> entries = new HashMap<>();
                entries.put(Vouchers.keyOf(trigger), null);
                StoredTrigger.on(database(), List.of(trigger.relation())).stream()
                        .filter(it -> it.name().equals(trigger.name()))
                        .forEach(it -> entries.put(Vouchers.keyOf(it), Vouchers.KEPT));
                work.editor().vouch(entries);
            }
        }
    }

    private SqlChannel database() {
        return work.context().database();
    }
}
