package dev.blindfold.sql.bind;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Insertion;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.parse.FromBuilder;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds what any statement names, from the parser's own tree. This decides whether a statement concerns the proxy at
 * all, so it must not depend on the proxy understanding its syntax.
 */
public final class References {
    /** An array type's name of this length may have been cut, so it does not show its element's. */
    private static final int CUT_NAME_BYTES = 60;

    private static final Set<String> WRITES = Set.of("InsertStmt", "UpdateStmt", "MergeStmt");

    private final Catalog catalog;
    private final Errors errors;
    private boolean encrypted;
    private boolean changesSettings;
    private boolean effects;
    private boolean namesRelation;
    private boolean seeds;

    /** Only a write shows which fields of {@link PopulatedRows} are secret. */
    private boolean writesEncrypted;

    private References(Catalog catalog, Errors errors) {
        this.catalog = catalog;
        this.errors = errors;
    }

    /** Throws if a relation does not exist, or if the statement would reach ciphertext by a way that is not seen. */
    static References of(Node statement, Catalog catalog, Errors errors) {
        References references = new References(catalog, errors);
        statement.walk(node -> references.writesEncrypted |= WRITES.contains(node.type())
                && catalog.relation(node.child("relation").relationName())
                        .filter(Relation::isEncrypted)
                        .isPresent());
        references.visit(statement, Set.of());
        return references;
    }

    public static References of(ParsedStatement statement, Catalog catalog) {
        return of(statement.node(), catalog, new Errors(statement));
    }

    public boolean usesEncryptedTable() {
        return encrypted;
    }

    /** Whether it calls something that could change the search path or another setting. */
    public boolean mayChangeSettings() {
        return changesSettings;
    }

    /** Whether it calls something that could leave work to commit, as {@code pg_notify} does. */
    public boolean mayHaveEffects() {
        return effects || changesSettings;
    }

    public boolean namesRelation() {
        return namesRelation;
    }

    /** Whether it calls something that could set the seed of {@code random()}. */
    public boolean maySeed() {
        return seeds;
    }

    private void visit(Node node, Set<String> outerCtes) {
        Set<String> ctes = with(node, outerCtes);
        if (writesEncrypted && node.is("RangeFunction") && populatesRows(node)) {
            visit(firstCall(node).children("args").getLast(), ctes);
            return;
        }
        if (node.isRelation()) {
            relation(node, ctes);
        } else if (node.has("funcname")) {
            routine(node);
        } else if (node.has("typemod") && node.has("names")) {
            rowType(Name.of(node.names("names")));
        }
        if (node.is("InsertStmt")
                || (node.is("MergeStmt")
                        && node.children("mergeWhenClauses").stream()
                                .anyMatch(when -> when.text("commandType").equals("CMD_INSERT")))) {
            catalog.relation(node.child("relation").relationName())
                    .filter(target -> !target.isEncrypted() || node.is("MergeStmt"))
                    .ifPresent(References::refuseHiddenDefaults);
        }
        triggers(node);
        if (node.is("InsertStmt") || node.is("UpdateStmt") || node.is("MergeStmt")) {
            catalog.relation(node.child("relation").relationName())
                    .filter(target -> !target.isEncrypted())
                    .ifPresent(view -> refuseUnseenRules(node, view));
        }
        for (String field : node.fields().keySet()) {
            if (!field.equals("withClause") && !field.equals("lockedRels") && !field.equals("intoClause")) {
                // The target of a write is a table even where a CTE has its name.
                boolean target = field.equals("relation") && node.type().endsWith("Stmt");
                changesSettings |= target && node.child(field).text("relname").equals("pg_settings");
                node.children(field).forEach(child -> visit(child, target ? Set.of() : ctes));
            }
        }
    }

    private boolean populatesRows(Node item) {
        return PopulatedRows.FUNCTIONS
                        .matcher(String.join(".", firstCall(item).names("funcname")))
                        .matches()
                && firstCall(item).children("args").stream()
                        .limit(1)
                        .filter(base -> base.is("TypeCast"))
                        .flatMap(base ->
                                catalog.relation(Name.of(base.child("typeName").names("names"))).stream())
                        .anyMatch(Relation::isEncrypted)
                && PopulatedRows.spelledOut(FromBuilder.functions(item), catalog)
                        .isPresent();
    }

    private static Node firstCall(Node item) {
        return item.children("functions").getFirst().children("items").getFirst();
    }

    /** A write that fires a trigger in the proxy concerns it, even if the table is plain. */
    private void triggers(Node node) {
        Set<Trigger.Event> events = switch (node.type()) {
            case "InsertStmt" ->
                node.has("onConflictClause")
                        ? Set.of(Trigger.Event.INSERT, Trigger.Event.UPDATE)
                        : Set.of(Trigger.Event.INSERT);
            case "CopyStmt" -> node.flag("is_from") ? Set.of(Trigger.Event.INSERT) : Set.of();
            case "UpdateStmt" -> Set.of(Trigger.Event.UPDATE);
            case "DeleteStmt" -> Set.of(Trigger.Event.DELETE);
            case "MergeStmt" -> Set.of(Trigger.Event.INSERT, Trigger.Event.UPDATE, Trigger.Event.DELETE);
            default -> Set.of();
        };
        if (!events.isEmpty()) {
            catalog.relation(node.child("relation").relationName()).stream()
                    .flatMap(table -> table.triggers().stream())
                    .filter(trigger -> trigger.isCascading()
                            ? events.stream().anyMatch(event -> trigger.isFor(event, targets(node)))
                            : !Collections.disjoint(trigger.events(), events))
                    .forEach(trigger -> {
                        trigger.requireSound();
                        encrypted = true;
                    });
        }
    }

    private Set<String> with(Node node, Set<String> outer) {
        Node with = node.optionalChild("withClause");
        if (with == null) {
            return outer;
        }
        Set<String> ctes = new HashSet<>(outer);
        if (with.flag("recursive")) {
            with.children("ctes").forEach(cte -> ctes.add(cte.text("ctename")));
        }
        for (Node cte : with.children("ctes")) {
            visit(cte, ctes);
            ctes.add(cte.text("ctename"));
        }
        return ctes;
    }

    private void relation(Node node, Set<String> ctes) {
        Name name = node.relationName();
        if (name.schema() == null && ctes.contains(name.name())) {
            return;
        }
        Relation relation =
                catalog.relation(name).orElseThrow(() -> errors.noRelation(name, new Position(node.location())));
        refuseHazard("relation " + name, relation.hazard());
        namesRelation = true;
        encrypted |= relation.isEncrypted() || !catalog.policies(relation).isEmpty();
    }

    private void routine(Node node) {
        Name name = Name.of(node.names("funcname"));
        if ("blindfold".equals(name.schema()) && Set.of("has_words", "product").contains(name.name())) {
            return;
        }
        if (List.of(SettingCall.READ, SettingCall.SET).contains(name.name()) && node.has("args")) {
            setting(name.name(), node.children("args").getFirst());
        }
        // Its arguments could be meant for an encrypted column, so a misspelt call is not forwarded either.
        Optional<Routine> routine = catalog.routine(name);
        if (routine.isEmpty() && catalog.type(name.sql()).isEmpty()) {
            List<Node> arguments = node.children("args");
            if (name.schema() == null
                    && arguments.size() == 1
                    && arguments.getFirst().is("ColumnRef")) {
                // It may be a row's field, written as a call.
                return;
            }
            throw errors.at(
                    new Position(node.location()), SqlState.UNDEFINED_FUNCTION, "function " + name + " does not exist");
        }
        if (routine.isEmpty()) {
            rowType(name);
        }
        routine.ifPresent(found -> {
            refuseHazard("routine " + name, found.hazard());
            changesSettings |= name.name().equals("set_config") || (!found.builtin() && found.volatility() == 'v');
            // A stable function may call a volatile one.
            effects |= found.builtin() ? found.volatility() == 'v' : found.volatility() != 'i';
            seeds |= found.overloads().stream().anyMatch(Overload::seeds)
                    || (name.name().equals("set_config")
                            && node.children("args").stream()
                                    .anyMatch(it -> it.is("A_Const")
                                            && it.has("sval")
                                            && it.child("sval").text("sval").equalsIgnoreCase("seed")));
        });
    }

    /** A held setting is secret, and a statement that does nothing but set or read settings has not come this way. */
    private void setting(String function, Node argument) {
        Map<String, EncryptedColumn> held = catalog.heldSettings();
        Node bare = argument.is("TypeCast") ? argument.child("arg") : argument;
        String name = bare.has("sval") ? bare.child("sval").text("sval").toLowerCase(Locale.ROOT) : "";
        if (held.containsKey(name) && function.equals(SettingCall.READ)) {
            encrypted |= catalog.heldValue(name).isPresent();
        } else if (held.containsKey(name) || (bare.is("ParamRef") && !held.isEmpty())) {
            throw SqlException.refusal(
                    "this call of " + function
                            + " may concern a setting that a policy compares with an encrypted column",
                    "Call it in a SELECT of its own, with no FROM and no subquery.");
        }
    }

    /** A value of an encrypted table's row type would carry plaintext where cells belong. */
    private void rowType(Name name) {
        if ("pg_catalog".equals(name.schema())
                || catalog.type(name.sql()).filter(BuiltinTypes::isBuiltin).isPresent()) {
            return;
        }
        if (catalog.relation(name).filter(Relation::isEncrypted).isPresent()) {
            throw SqlException.refusal(
                    "the row type of encrypted table " + name + " cannot be used", "List the columns and their types.");
        }
        if (name.name().startsWith("_") && name.name().length() > 1) {
            if (name.name().getBytes(UTF_8).length >= CUT_NAME_BYTES) {
                throw SqlException.refusal(
                        "type " + name + " may be the array of an encrypted table's row type",
                        "Write the element's type, followed by [].");
            }
            // That is how the type of its arrays is named.
            rowType(new Name(name.schema(), name.name().substring(1)));
        }
    }

    /** Such a view may show no encrypted column at all, and then this cannot wait for binding. */
    static void refuseHiddenDefaults(Relation view) {
        for (String column : view.insertion().hidden()) {
            throw SqlException.refusal(
                    "INSERT through view " + view.name().name()
                            + " cannot apply the default or the checks of encrypted column " + column
                            + ", which the view leaves out",
                    "Add the column to the view, or insert into the table.");
        }
    }

    /** The statement would be relayed, and so get past the checks and generated columns of the view's table. */
    private static void refuseUnseenRules(Node write, Relation view) {
        Insertion reach = view.insertion();
        if (!reach.rules().isEmpty()
                && !write.is("DeleteStmt")
                && (!write.is("UpdateStmt")
                        || write.children("targetList").stream()
                                .anyMatch(target -> reach.ruled().contains(target.text("name"))))) {
            throw SqlException.refusal(
                    "a write through view %s cannot apply %s, which uses encrypted columns that the view leaves out"
                            .formatted(
                                    view.name().name(), reach.rules().getFirst().name()),
                    "Add those columns to the view, or write to the table.");
        }
    }

    private static void refuseHazard(String what, @Nullable String hazard) {
        if (hazard != null) {
            throw SqlException.refusal(
                    what + " cannot be used through the proxy: " + hazard,
                    "The proxy must see every statement that handles an encrypted column.");
        }
    }

    /** All the columns that a write may assign, and some more names. */
    private static Set<String> targets(Node write) {
        Set<String> names = new HashSet<>();
        write.walk(node -> names.add(node.is("ResTarget") && node.has("name") ? node.text("name") : ""));
        return names;
    }
}
