package dev.blindfold.server.view;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.catalog.SealedViews;
import dev.blindfold.server.catalog.StoredPolicy;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.code.Relocation;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.bind.SettingCall;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Reprinted;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.plan.ParameterTypes;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.planner.Outline;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.rewrite.Views;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A condition of a policy that uses an encrypted column or a held setting. The database gets it rewritten for ciphertext
 * where that can be done, so that row security stays PostgreSQL's own. Otherwise it gets a condition that only a proxy's
 * statement passes, and the proxy applies the real one.
 */
final class PolicyCondition {
    private static final String PROBE = "pg_temp.\"bf$policy\"";

    /** PostgreSQL takes a subquery in a policy of a table that its own policies read for endless recursion. */
    private static final String READS_ITSELF =
            "SELECT FROM pg_policy WHERE polrelid = $1::oid AND strpos(concat(polqual, polwithcheck), ':relid ' || $1::oid || ' ') > 0";

    private final SchemaWork work;
    private final StoredQuery stored;
    private final From.Table from;
    private final Relation table;

    private PolicyCondition(SchemaWork work, StoredQuery stored) {
        this.work = work;
        this.stored = stored;
        from = (From.Table) select(stored.query()).from().getFirst();
        table = stored.bound().table(from);
    }

    /** Empty if the database can have it as written. */
    static Optional<PolicyCondition> of(SchemaWork work, WrittenQuery condition) {
        SessionCatalog catalog = work.context().catalog();
        boolean trusted = condition.mayCallTrusted(catalog);
        if (!condition.references(catalog).usesEncryptedTable()
                && !trusted
                && !condition.mentions(catalog.heldSettings().keySet())) {
            return Optional.empty();
        }
        StoredQuery stored = new StoredQuery(condition.bindUnexpanded(catalog));
        boolean secret = trusted
                || !stored.encryptedColumns().isEmpty()
                || stored.readsStub()
                || SettingCall.readBy(stored.query()).stream().anyMatch(catalog.heldSettings()::containsKey);
        return Optional.of(stored).filter(_ -> secret).map(it -> new PolicyCondition(work, it));
    }

    /** Gives a site its condition anew, as labels and held settings now stand. */
    static void place(SchemaWork work, PolicySite site, ViewDefinition definition) {
        again(
                work,
                site,
                definition,
                query -> of(work, query)
                        .ifPresentOrElse(
                                it -> it.place(site, definition.searchPath(), definition.original()),
                                () -> site.set(work, Reprinted.expression(requireNonNull(definition.original())))));
    }

    /** Refuses what could run neither in the database nor in the proxy, and changes nothing. */
    static void rehearse(SchemaWork work, PolicySite site, ViewDefinition definition) {
        again(
                work,
                site,
                definition,
                query -> of(work, query).ifPresent(it -> {
                    it.stored.requireLasting("policies");
                    it.plan(PolicyInputs.of(work, it.stored.query()));
                }));
    }

    private static void again(
            SchemaWork work, PolicySite site, ViewDefinition definition, Consumer<WrittenQuery> step) {
        try {
            StoredQuery.with(work, definition, query -> {
                step.accept(query);
                return true;
            });
        } catch (SqlException e) {
            throw e.with(SqlException.MESSAGE, "policy " + site.policy() + " cannot be made again: " + e.text());
        }
    }

    /** To be called under the search path that is given. With no text to show, it makes one. */
    void place(PolicySite site, String searchPath, @Nullable String shown) {
        stored.requireLasting("policies");
        stored.encryptedColumns().forEach(work::requireAccess);
        if (Trees.contains(condition(stored.query()), new Effects(work.context().catalog())::spansRows)) {
            throw new SqlException(
                    SqlState.GROUPING_ERROR, "aggregate functions are not allowed in policy expressions");
        }
        work.runEdited("CREATE VIEW " + PROBE + " AS " + stored.outline(work));
        ViewDefinition definition = stored.with(new ViewLists().query(stored.query()))
                .definition(work, work.oidOf(PROBE), searchPath, true);
        work.execute("DROP VIEW " + PROBE);
        Query query = (Query) WrittenQuery.parse(definition.query()).tree();

        PolicyInputs inputs = PolicyInputs.of(work, query);
        Optional<Planned> planned = plan(inputs);
        if (planned.isEmpty()) {
            announce(site);
        }
        String id =
                Objects.requireNonNullElseGet(site.id(), () -> UUID.randomUUID().toString());
        Expr test = planned.map(it -> rewritten(id, it)).orElseGet(() -> once(call("policy_gate")));
        // The outline is never run. It makes the policy depend on what its condition uses.
        Expr outline = condition(Outline.typed(stored.bound(), StoredQuery.planning(work)::typeName));
        site.set(
                work,
                text(Expr.Form.of(
                        Syntax.AND,
                        call("policy", Expr.Literal.string(id)),
                        test,
                        Expr.Form.of(Syntax.OR, Expr.Literal.TRUE, outline))));
        StoredQuery qualified = StoredQuery.bind(work, query);
        Object bearing = work.context().catalog().rowSecurity().bearingOnCode();
        save(
                work,
                id,
                new StoredPolicy(
                                new ViewDefinition("", searchPath, planned.isEmpty()),
                                inputs.settings(),
                                inputs.trustedCalls(),
                                inputs.secretCalls())
                        .withTexts(
                                definition.query(),
                                shown != null
                                        ? shown
                                        : PolicyText.of(work, qualified, table, text(condition(qualified.query())))));
        // A routine that reads a setting which is now held has to move before the next condition calls it.
        if (!bearing.equals(work.context().catalog().rowSecurity().bearingOnCode())) {
            Relocation.reconsider(work);
        }
    }

    /** Empty if the proxy has to apply it. */
    private Optional<Planned> plan(PolicyInputs inputs) {
        if (inputs.open().callsForEachRow()) {
            throw SqlException.refusal(
                    "a policy cannot give a row's values to a routine that runs on the trusted side",
                    "Make its body SELECT EXISTS (SELECT FROM ... WHERE column = argument AND ...), or have it return the allowed values: col IN (SELECT allowed()).");
        }
        Optional<Planned> planned =
                stored.readsStub() ? Optional.empty() : inputs.open().plan();
        if (planned.isEmpty()) {
            inputs.open().requireFinishing();
        }
        return planned;
    }

    /** A text that has no constant but the names of settings holds no secret, and so can be searched. */
    static void save(SchemaWork work, String id, StoredPolicy policy) {
        SealedViews seals = work.context().catalog().sealedViews();
        String shown = requireNonNull(policy.definition().original());
        boolean secret = PolicyText.hasValues(
                (Query) WrittenQuery.parse(policy.definition().query()).tree());
        work.editor()
                .define(
                        StoredPolicy.QUERY,
                        Map.of(id, seals.seal(policy.definition().query())));
        work.editor().define(StoredPolicy.TEXT, Map.of(id, secret ? seals.seal(shown) : shown));
        work.editor().define(StoredPolicy.FACTS, Map.of(id, policy.facts()));
    }

    /** The text of a stored condition, as a policy of its table reads it. */
    static String textOf(SchemaWork work, StoredQuery stored) {
        return new PolicyCondition(work, stored).text(condition(stored.query()));
    }

    private Expr rewritten(String id, Planned planned) {
        Plan.Direct plan = (Plan.Direct) planned.plan();

        List<SqlType> types = new ParameterTypes(planned.parameters(), 0).ofSlots(plan.slots());
        return condition((Query) ViewBody.filled(plan, index -> {
            Slot slot = plan.slots().get(index);
            if (Views.isFixed(slot)) {
                Plan.Direct alone = new Plan.Direct(plan.tree(), plan.text(), List.of(slot), List.of(), 0);
                return ViewBody.constant(
                        work.context(),
                        new Execution(work.context(), ParsedStatement.EMPTY, planned, List.of())
                                .parameters(alone)
                                .getFirst());
            }
            TypeName type = StoredQuery.planning(work).typeName(types.get(index));
            // The outer cast keeps ANY from taking an array's subquery for one of rows.
            return new Expr.Cast(
                    once(new Expr.Cast(
                            call("policy_value", Expr.Literal.string(id), Expr.Literal.number(index)), type)),
                    type);
        }));
    }

    /** A subquery has a value computed once for a statement, and not for each row. */
    private Expr once(Expr value) {
        return work.query(READS_ITSELF, SchemaWork.oid(table.oid())).isEmpty()
                ? Expr.Subquery.of(
                        Expr.Subquery.Use.SCALAR,
                        Query.of(Query.Select.of(List.of(new Target(value, "value")), List.of(), null)))
                : value;
    }

    /** Plans that other sessions hold take the table for one that the database guards. */
    private void announce(PolicySite site) {
        work.editor().begin(List.of(table.oid()));
        work.context()
                .notice(
                        "NOTICE",
                        new SqlException(
                                "00000",
                                "policy %s cannot run on ciphertext, so the proxy applies it, and no index of %s helps with it"
                                        .formatted(site.policy(), table.name().name())));
    }

    /** A policy knows its table's row by the table's present name, which a subquery may have taken as an alias. */
    private String text(Expr condition) {
        String name = table.name().name();
        if (!name.equals(from.name())
                && Trees.inventory(condition).leaves().stream()
                        .anyMatch(leaf -> leaf.name().equals(name))) {
            throw SqlException.refusal(
                    "a policy over encrypted columns of " + name + " has that name as an alias",
                    "Drop the policy, and make it again.");
        }
        Expr renamed = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return switch (expr) {
                    case Expr.Column it when it.alias().equals(from.name()) -> Expr.Column.of(name, it.name());
                    case Expr.Star it
                    when it.qualifier().contains(from.name()) -> new Expr.Star(List.of(name), it.at());
                    default -> super.expr(expr);
                };
            }
        }.expr(condition);
        String sql = Printer.print(Query.of(Query.Select.of(List.of(), List.of(), renamed)))
                .sql();
        return sql.substring(sql.indexOf("WHERE ") + "WHERE ".length());
    }

    private static Expr call(String function, Expr... arguments) {
        return Expr.Call.of("blindfold", function, arguments);
    }

    private static Expr condition(Query query) {
        return requireNonNull(select(query).where());
    }

    private static Query.Select select(Query query) {
        return (Query.Select) query.body();
    }
}
