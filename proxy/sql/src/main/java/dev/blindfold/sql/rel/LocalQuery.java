package dev.blindfold.sql.rel;

import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.ClockWords;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Has the finishing database type its query, and refuses one that would mean something else in the real database. */
record LocalQuery(Query query, List<SqlType> types, Describer describer, Obstacle reason) {
    /** What the lack of a user's operator, cast, collation or search configuration looks like, or of newer syntax. */
    private static final Set<String> LACKING =
            Set.of("42883", "42704", "42501", "3F000", "42846", "42804", "42725", "42601");

    private static final int MOST_PROBES = 32;

    Description describe(Printed text) {
        Description description;
        try {
            description = describer.inFinisher(text, types);
        } catch (SqlException error) {
            if (LACKING.contains(error.state()) && databaseAccepts()) {
                throw reason.refusal("The statement uses something that only the database has: " + error.text() + ".");
            }
            // A table's row is an anonymous record here.
            if (error.text().equals("record type has not been registered")) {
                throw reason.refusal(
                        "A field of a whole row that a subquery returns cannot be read outside the database.");
            }
            throw error;
        }
        List<Expr> words = Trees.inventory(query).expressions().stream()
                .filter(it -> it instanceof Expr.Literal literal
                        && literal.kind() == Expr.Literal.Kind.STRING
                        && ClockWords.areIn(literal.text()))
                .distinct()
                .toList();
        if (!words.isEmpty() && !refuseIfDated(words)) {
            words.stream().limit(MOST_PROBES).forEach(word -> refuseIfDated(List.of(word)));
        }
        return description;
    }

    /** The parameters' types, had these been left for this query to choose. Empty if there are none, or it cannot. */
    Optional<List<SqlType>> typesIfOpen(Printed text, Set<Integer> open) {
        if (open.isEmpty()) {
            return Optional.empty();
        }
        try {
            return Optional.of(describer
                    .inFinisher(
                            text,
                            Lists.generate(types.size(), i -> open.contains(i) ? SqlType.UNSPECIFIED : types.get(i)))
                    .parameters());
        } catch (SqlException _) {
            return Optional.empty();
        }
    }

    /** The query reads no table, and is sent without its constants. */
    private boolean databaseAccepts() {
        try {
            describer.inDatabase(withLiterals(Expr.Literal::blank), types);
            return true;
        } catch (SqlException _) {
            return false;
        }
    }

    /**
     * Such words would be read by another transaction's clock. Parameters in their places show what types they have.
     * False if one has no single type, as in {@code concat('now')}, where it stays text.
     */
    private boolean refuseIfDated(List<Expr> words) {
        Map<Expr, Expr> parameters = new HashMap<>();
        words.forEach(word -> parameters.put(word, new Expr.Param(types.size() + parameters.size(), Position.NONE)));
        List<SqlType> found;
        try {
            found = describer
                    .inFinisher(
                            withLiterals(it -> parameters.getOrDefault(it, it)),
                            Lists.concat(types, Collections.nCopies(words.size(), SqlType.UNSPECIFIED)))
                    .parameters();
        } catch (SqlException _) {
            return false;
        }
        if (found.stream().skip(types.size()).anyMatch(ClockWords::matterTo)) {
            throw reason.refusal(
                    "A quoted 'now' or 'today' cannot be read outside the database. Write now() or current_date.");
        }
        return true;
    }

    private Printed withLiterals(Function<Expr.Literal, Expr> change) {
        return Printer.print(
                new TreeMapper() {
                    @Override
                    public Expr expr(Expr expr) {
                        return expr instanceof Expr.Literal it ? change.apply(it) : super.expr(expr);
                    }
                }.query(query));
    }
}
