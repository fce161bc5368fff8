package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Rows that agree on a table's primary key agree on all its columns, so those need no comparing. */
public record PrimaryKeys(Analysis analysis) {
    private static final Pattern NO_EQUALITY = Pattern.compile(
            "pg_catalog\\.(json|jsonpath|xml|point|line|lseg|box|path|polygon|circle|refcursor|txid_snapshot|pg_snapshot)");

    public static boolean lacksEquality(SqlType type) {
        return BuiltinTypes.isBuiltin(type)
                && NO_EQUALITY.matcher(BuiltinTypes.spelling(type)).matches();
    }

    /** The columns of an alias's primary key, if it is a table that has one. */
    public List<Expr> of(String alias) {
        return analysis.primaryKey(alias).stream()
                .sorted()
                .<Expr>map(name -> Expr.Column.of(alias, name))
                .toList();
    }

    /** Whether the database cannot tell a column's values apart, and need not, given these other keys. */
    public boolean isHiddenAndDetermined(Expr key, List<Expr> keys) {
        if (!(key instanceof Expr.Column column)) {
            return false;
        }
        EncryptedColumn it =
                analysis.bound().column(column).map(Relation.Column::encrypted).orElse(null);
        if (it == null
                || (it.key().format().isComparable() && !it.facets().contains(Facet.WRITTEN))
                || !BuiltinTypes.isBuiltin(it.type())
                || lacksEquality(BuiltinTypes.elementOf(it.type()).orElse(it.type()))) {
            return false;
        }
        Set<String> primary = analysis.primaryKey(column.alias());
        return !primary.isEmpty()
                && !primary.contains(column.name())
                && primary.stream().map(column::sibling).allMatch(keys::contains);
    }

    /** The same SELECT without such columns among its keys. DISTINCT then becomes GROUP BY, where PostgreSQL allows that. */
    Query.Select withoutDetermined(Query.Select select, Query query) {
        List<Expr> outputs = Target.values(select.targets());
        boolean distinct = select.distinctOn() != null && select.distinctOn().isEmpty();
        if (!distinct && select.groupBy().isEmpty()) {
            return select;
        }
        List<Expr> written =
                select.groupBy().isEmpty() ? Lists.generate(outputs.size(), Expr.Ordinal::new) : select.groupBy();
        List<Expr> keys = Lists.map(written, select::resolve);
        List<Expr> kept = written.stream()
                .filter(key -> !isHiddenAndDetermined(select.resolve(key), keys))
                .toList();
        if (kept.size() == written.size()
                || Trees.inventory(query).expressions().stream().anyMatch(PrimaryKeys::usesGroupingSets)) {
            return select;
        }
        if (!select.groupBy().isEmpty()) {
            return new Query.Select(
                    select.distinctOn(),
                    select.targets(),
                    select.from(),
                    select.where(),
                    kept,
                    select.having(),
                    Map.of());
        }
        Effects effects = analysis.effects();
        boolean sameRows = select.having() == null
                && query.locks().isEmpty()
                && query.order().stream().allMatch(key -> outputs.contains(select.resolve(key.value())))
                && outputs.stream()
                        .noneMatch(it ->
                                Trees.contains(it, effects::spansRows) || effects.isVolatile(Trees.inventory(it)));
        return sameRows
                ? new Query.Select(null, select.targets(), select.from(), select.where(), kept, null, Map.of())
                : select;
    }

    private static boolean usesGroupingSets(Expr expr) {
        return expr instanceof Expr.Form form && (form.syntax().isGroupingSet() || form.syntax() == Syntax.GROUPING);
    }
}
