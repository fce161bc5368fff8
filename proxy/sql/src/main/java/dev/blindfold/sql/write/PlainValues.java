package dev.blindfold.sql.write;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.secrecy.Flow;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Keeps secrets out of the plain columns that a staged write stores. */
final class PlainValues {
    private PlainValues() {}

    /** The destinations are the columns that take the source's outputs, by position. */
    static void require(Analysis analysis, Write write, Query source, Map<Integer, Relation.Column> destinations) {
        Relation table = analysis.bound().table(write.table());
        List<Expr> secrets = new ArrayList<>();
        destinations.forEach((index, column) -> {
            if (column.encrypted() != null) {
                secrets.addAll(Lineage.outputs(source, index));
            }
        });
        Set<Expr> harmless = new HashSet<>(Counters.of(source, secrets, analysis));
        if (write instanceof Write.Insert insert && insert.onConflict() != null) {
            // What is proposed for a plain column has been through this test.
            table.columns().stream()
                    .filter(column -> column.encrypted() == null)
                    .forEach(column -> harmless.add(
                            Expr.Column.of(requireNonNull(insert.onConflict()).excluded(), column.name())));
        }
        destinations.forEach((index, column) -> {
            if (column.encrypted() == null) {
                Lineage.outputs(source, index).stream()
                        .forEach(value -> analysis.secrets()
                                .influence(value, harmless, PlainValues::withoutChoices)
                                .ifPresent(secret -> {
                                    throw Writes.intoPlainColumn(secret, table, column.name());
                                }));
            }
        });
    }

    /** A condition on secrets may choose among plain values, as WHERE chooses among rows. */
    private static Expr withoutChoices(Expr value) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr part) {
                boolean chooses = part instanceof Expr.Subquery it
                        ? it.kind() == Expr.Subquery.Use.SCALAR || it.kind() == Expr.Subquery.Use.ARRAY
                        : part instanceof Expr.Form form && form.syntax().shape() == Syntax.Shape.CASE;
                return chooses ? new Expr.Form(Syntax.ROW, exprs(Flow.sources(part))) : super.expr(part);
            }
        }.expr(value);
    }
}
