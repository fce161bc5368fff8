package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** The calls that draw a random value for an encrypted column. The database would know what it had drawn. */
public final class Draws {
    private static final Set<String> BUILT_IN =
            Set.of("random", "random_normal", "gen_random_uuid", "uuidv4", "uuidv7", "array_sample", "array_shuffle");

    private final Catalog catalog;
    private final Describer describer;
    private final Lineage lineage;
    private final Secrets secrets;
    private final Set<Expr> seen = Collections.newSetFromMap(new IdentityHashMap<>());

    public Draws(Catalog catalog, Describer describer, Lineage lineage, Secrets secrets) {
        this.catalog = catalog;
        this.describer = describer;
        this.lineage = lineage;
        this.secrets = secrets;
    }

    /** Makes secret each such call that bears on a value to be stored. */
    public void conceal(Expr stored, EncryptedColumn column) {
        for (Deque<Expr> pending = new ArrayDeque<>(List.of(stored)); !pending.isEmpty(); ) {
            Expr expr = pending.pop();
            if (!seen.add(expr)) {
                continue;
            }
            pending.addAll(Trees.children(expr));
            switch (expr) {
                case Expr.Call it when isRandom(it) -> secrets.concealDraw(it, column);
                case Expr.Column it -> pending.addAll(lineage.of(it));
                case Expr.Star it ->
                    pending.addAll(secrets.columnsOf(it.qualifier().getFirst()));
                case Expr.Subquery it -> pending.addAll(Flow.sources(it));
                default -> {}
            }
        }
    }

    private boolean isRandom(Expr.Call call) {
        String name = call.name().getLast();
        return BUILT_IN.contains(name) || (!isBuiltin(call) && describer.randomness(name) != Describer.Randomness.NONE);
    }

    private boolean isBuiltin(Expr.Call call) {
        return call.name().getFirst().equals("blindfold")
                || catalog.routine(Name.of(call.name()))
                        .map(routine -> routine.builtin())
                        .orElse(true);
    }
}
