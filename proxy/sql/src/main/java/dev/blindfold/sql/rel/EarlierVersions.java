package dev.blindfold.sql.rel;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A locking fetch gives the newest version of a row that another transaction has changed since the snapshot. PostgreSQL
 * takes such a row only if both versions meet the conditions, so those that are finished need the earlier one too. It
 * comes from a lateral subquery, whose row the database keeps when it tests a locked row again.
 */
final class EarlierVersions {
    private final Splitter splitter;
    private final Analysis analysis;

    /** For each column of a locking fetch that a condition reads, the one that has its earlier value. */
    private final Map<Expr, Expr> earlier = new HashMap<>();

    private final List<Expr> changed = new ArrayList<>();

    private EarlierVersions(Splitter splitter) {
        this.splitter = splitter;
        this.analysis = splitter.analysis();
    }

    /** The conditions of the finishing query, and after them what tests the earlier versions. */
    static List<Expr> alsoTested(Splitter splitter, List<Fetch> fetches, List<Expr> conditions) {
        EarlierVersions versions = new EarlierVersions(splitter);
        List<Expr> repeatable = conditions.stream()
                .filter(it -> !versions.analysis.effects().isVolatile(Trees.inventory(it)))
                .toList();
        fetches.stream().filter(fetch -> !fetch.locked().isEmpty()).forEach(fetch -> versions.add(fetch, repeatable));
        if (versions.earlier.isEmpty()) {
            return conditions;
        }
        TreeMapper before = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Column ? versions.earlier.getOrDefault(expr, expr) : super.expr(expr);
            }
        };
        Expr test = Expr.Form.of(Syntax.CASE, any(versions.changed), all(before.exprs(repeatable)), Expr.Literal.TRUE);
        return Lists.concat(conditions, List.of(test));
    }

    private void add(Fetch fetch, List<Expr> conditions) {
        List<Expr> read = conditions.stream()
                .flatMap(condition -> Trees.inventory(condition).expressions().stream())
                .filter(expr -> expr instanceof Expr.Column it && it.alias().equals(fetch.name()))
                .distinct()
                .toList();
        if (read.isEmpty()) {
            return;
        }
        String alias = fetch.name() + "earlier";
        boolean addressed = fetch.locked().stream().allMatch(this::hasAddresses);
        List<Expr> addresses = addressed ? Lists.map(fetch.locked(), name -> Expr.Column.of(name, "ctid")) : List.of();
        List<Expr> kept = Lists.concat(addresses, Lists.map(read, fetch::remote));
        List<Expr> copies = Lists.generate(kept.size(), i -> Expr.Column.of(alias, "c" + i));
        for (int i = 0; i < kept.size(); i++) {
            analysis.lineage().define((Expr.Column) copies.get(i), kept.get(i));
        }
        // Most rows have not changed, and need not be sent twice.
        Expr moved = addressed
                ? any(Lists.generate(addresses.size(), i -> Expr.Operator.of(copies.get(i), "<>", addresses.get(i))))
                : Expr.Literal.TRUE;
        List<Expr> values = Lists.map(
                copies.subList(addresses.size(), copies.size()),
                copy -> Expr.Form.of(Syntax.CASE, moved, copy, Expr.Literal.NULL));
        if (!fetch.tryTo(query -> beside(query, alias, kept), values, splitter::canRun)) {
            throw splitter.refusal("A locked row could not be tested as it was before another transaction changed it.");
        }
        changed.add(fetch.column(moved));
        for (int i = 0; i < read.size(); i++) {
            earlier.put(read.get(i), fetch.column(values.get(i)));
        }
    }

    private boolean hasAddresses(String alias) {
        Relation table = analysis.bound().tables().get(alias);
        return table != null && table.isTable() && !analysis.writeFacts(table).has(WriteFacts.Trait.ADDRESS_DENIED);
    }

    /** OFFSET keeps the subquery from being merged into the query. */
    private static Query beside(Query fetch, String alias, List<Expr> kept) {
        Query copy = new Query(
                With.NONE,
                Query.Select.of(Lists.generate(kept.size(), i -> new Target(kept.get(i), "c" + i)), List.of(), null),
                List.of(),
                new Query.Limit(null, Expr.Literal.number(0), false),
                List.of());
        From lateral = new From.Derived(copy, true, new From.Alias(alias, copy.names()));
        Query.Select select = (Query.Select) fetch.body();
        return fetch.withBody(
                Query.Select.of(select.targets(), Lists.concat(select.from(), List.of(lateral)), select.where()));
    }

    private static Expr any(List<Expr> tests) {
        return tests.size() == 1 ? tests.getFirst() : new Expr.Form(Syntax.OR, tests);
    }

    private static Expr all(List<Expr> tests) {
        return tests.size() == 1 ? tests.getFirst() : new Expr.Form(Syntax.AND, tests);
    }
}
