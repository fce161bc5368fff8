package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.catalog.StoredPolicy;
import dev.blindfold.server.lookup.PolicyLookup;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.sql.bind.SessionCalls;
import dev.blindfold.sql.bind.SettingCall;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.CallResult;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.SessionCall;
import dev.blindfold.sql.catalog.StoredView;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a policy that runs on ciphertext compares cells with, where that depends on the session: a setting, the role or the
 * time. The proxy encrypts it before a statement, and the policy takes it from a setting that only the proxy can write.
 */
public final class PolicyValues {

    private PolicyValues() {}

    /** Prepares the database for a statement that has made these look-ups. */
    static void supply(Context context, Lookups lookups) {
        SessionCatalog catalog = context.catalog();
        catalog.settings().release();
        if (lookups.relations().isEmpty() && lookups.usersRoutines().isEmpty()) {
            return;
        }
        if (catalog.rowSecurity().areAny()) {
            Set<Integer> opened = lookups.relations().stream()
                    .filter(relation -> !isReplaced(relation))
                    .map(Relation::oid)
                    .collect(Collectors.toSet());
            supply(context, new PolicyLookup.Reach(opened, lookups.usersRoutines(), false));
        }
    }

    public static void supply(Context context, PolicyLookup.Reach reach) {
        PolicyLookup policies = context.catalog().rowSecurity();
        List<String> reached = context.catalog().policiesReached(reach);
        for (String id : reached.isEmpty() ? reached : policies.unsupplied(reached)) {
            policies.find(id).ifPresent(policy -> supply(context, id, policy));
        }
    }

    static CallResult result(Context context, SessionCall call) {
        Value.Scalar value = context.routines().evaluate(call);
        return new CallResult(Lists.ifPresent(value.bytes(), bytes -> new String(bytes, UTF_8)), value.secret());
    }

    private static boolean isReplaced(Relation relation) {
        StoredView view = relation.view();
        return view != null && view.expanded() && view.direct().containsAll(view.granted());
    }

    /** An error waits until the policy is used, since it may be for another role or another command. */
    private static void supply(Context context, String id, StoredPolicy policy) {
        PolicyLookup policies = context.catalog().rowSecurity();
        policies.requireOwnOperators(policy.definition().query());
        Query query = (Query) WrittenQuery.parse(policy.definition().query()).tree();
        List<Expr> parts = Trees.inventory(query).expressions();
        List<SettingCall> calls =
                parts.stream().flatMap(part -> SettingCall.of(part).stream()).toList();
        List<String> read = Stream.concat(
                        calls.stream().map(SettingCall::name).filter(Objects::nonNull), Settings.NAMES.stream())
                .distinct()
                .toList();
        boolean steady =
                policy.trustedCalls().isEmpty() && parts.stream().allMatch(part -> isSteady(part, context.catalog()));
        try {
            policies.supply(id, read, steady, texts(context, query, policy, calls), List.of());
        } catch (SqlException e) {
            boolean quotesNoValue = e.state().startsWith("42") || e.state().equals(SqlState.FEATURE_NOT_SUPPORTED);
            String message = quotesNoValue
                    ? e.text()
                    : "a value that a policy compares with an encrypted column cannot be computed";
            try {
                policies.supply(id, read, false, List.of(), List.of(e.state(), message));
            } catch (SqlException _) {
                // The error was the database's, and has ended the transaction.
                throw e;
            }
        }
    }

    private static List<@Nullable String> texts(
            Context context, Query query, StoredPolicy policy, List<SettingCall> calls) {
        SessionCatalog catalog = context.catalog();
        SequencedMap<String, EncryptedColumn> columns = new LinkedHashMap<>();
        List<Parameter> settings = new ArrayList<>();
        for (String name : policy.heldSettings()) {
            String value = catalog.heldValue(name).orElse(null);
            if (value == null && calls.stream().anyMatch(call -> name.equals(call.name()) && call.isStrict())) {
                throw new SqlException(
                        SqlState.UNDEFINED_OBJECT, "unrecognized configuration parameter \"" + name + "\"");
            }
            columns.put(
                    name,
                    catalog.heldSettings()
                            .getOrDefault(name, catalog.encryptedColumns().getFirst()));
            settings.add(Parameter.from(value));
        }
        Map<String, @Nullable EncryptedColumn> routines = new HashMap<>();
        policy.trustedCalls()
                .forEach(name -> routines.put(name, policy.secretCalls().contains(name) ? catalog.heldFor() : null));
        OpenCondition open = new OpenCondition(context, query, columns, routines);
        for (Expr.Call call : open.calls()) {
            CallResult result = result(context, SessionCalls.making(call, catalog));
            if (result.secret() != null && !open.isSecret(settings.size())) {
                throw SqlException.refusal(
                        "a policy uses a value of encrypted column "
                                + result.secret().name() + " from " + call.function() + "() in the clear",
                        "Label the column that the policy compares it with.");
            }
            settings.add(Parameter.from(result.text()));
        }
        Planned planned = open.plan()
                .orElseThrow(() -> SqlException.refusal(
                        "a policy over encrypted columns cannot run any more", "Drop it, and make it again."));
        List<@Nullable String> texts = new ArrayList<>();
        new Execution(context, ParsedStatement.EMPTY, planned, settings)
                .parameters((Plan.Direct) planned.plan())
                .forEach(value -> texts.add(text(context, value)));
        return texts;
    }

    public static @Nullable String text(Context context, Parameter value) {
        return Lists.ifPresent(
                value.bytes(),
                bytes -> new String(
                        value.binary() ? context.values().print(new Datum(value.type(), bytes)) : bytes, UTF_8));
    }

    /** Whether the node gives the same for as long as the role and the settings stay. */
    private static boolean isSteady(Expr expr, Catalog catalog) {
        return switch (expr) {
            case Expr.Keyword it -> OpenCondition.ROLES.contains(it.word());
            case Expr.Call it ->
                SettingCall.of(it)
                        .map(call -> call.name() != null)
                        .orElseGet(() -> catalog.routine(Name.of(it.name()))
                                .filter(routine ->
                                        routine.meantBy(it.inputs().size()).volatility() == 'i')
                                .isPresent());
            default -> true;
        };
    }
}
