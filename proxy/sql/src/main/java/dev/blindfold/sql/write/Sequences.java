package dev.blindfold.sql.write;

import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** The sequences that a write uses, by their names without schemas and in lower case. */
public final class Sequences {
    private final Analysis analysis;
    private final Write write;

    Sequences(Analysis analysis, Write write) {
        this.analysis = analysis;
        this.write = write;
    }

    /** Those that an expression passes to a function as literals. */
    public static Set<String> given(String function, Expr value) {
        return Trees.inventory(value).expressions().stream()
                .filter(it -> it instanceof Expr.Call call && call.function().equals(function))
                .flatMap(call -> Trees.inventory(call).expressions().stream())
                .filter(Expr.Literal.class::isInstance)
                .map(name ->
                        ((Expr.Literal) name).text().replaceAll(".*\\.|\"", "").toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
    }

    /** Whether a query may read the last value of a sequence that the statement draws from. */
    boolean readsOwnDraws(Query query) {
        return Trees.inventory(query).expressions().stream()
                .anyMatch(it -> it instanceof Expr.Call call
                        && (call.function().equals("lastval")
                                || (call.function().equals("currval") && mayBeDrawn(call))));
    }

    private boolean mayBeDrawn(Expr.Call read) {
        Set<String> drawn = new HashSet<>();
        analysis.writeFacts(analysis.bound().table(write.table()))
                .sequences()
                .values()
                .forEach(names -> names.forEach(name -> drawn.add(name.toLowerCase(Locale.ROOT))));
        return !(read.arguments().getFirst() instanceof Expr.Literal)
                || drawn.containsAll(given("currval", read))
                || analysis.inventory().writes().size() > 1
                || analysis.inventory().expressions().stream()
                        .anyMatch(it ->
                                it instanceof Expr.Call call && call.function().equals("nextval"));
    }
}
