package dev.blindfold.sql.write;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import java.util.Collections;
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

    /**
     * The columns of a new row whose defaults use sequences, if one of them reads what another has drawn and the proxy has
     * to know any. It then evaluates them all, row by row.
     */
    Set<String> tiedDefaults(Set<String> given, Set<String> known) {
        WriteFacts facts = analysis.writeFacts(analysis.bound().table(write.table()));
        Set<String> using = new HashSet<>();
        boolean reads = false;
        for (String column :
                known.isEmpty() ? Set.<String>of() : facts.defaults().keySet()) {
            if (!given.contains(column)
                    && !facts.columns(WriteFacts.Mark.GENERATED).contains(column)) {
                Set<String> called =
                        Spellings.functions(ParsedStatement.parse(
                                        "SELECT " + facts.defaults().get(column)))
                                .stream()
                                .map(Name::name)
                                .collect(Collectors.toSet());
                boolean readsLast = called.contains("currval") || called.contains("lastval");
                reads |= readsLast;
                if (readsLast || called.contains("nextval") || facts.sequences().containsKey(column)) {
                    using.add(column);
                }
            }
        }
        return reads && !Collections.disjoint(known, using) ? using : Set.of();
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
