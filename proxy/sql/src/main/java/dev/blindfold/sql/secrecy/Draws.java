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
import java.util.Optional;
import java.util.Set;

/** The calls that draw a random value for an encrypted column. The database would know what it had drawn. */
public final class Draws {
    private static final Set<String> BUILT_IN =
            Set.of("random", "random_normal", "gen_random_uuid", "uuidv4", "uuidv7", "array_sample", "array_shuffle");

    /** PostgreSQL's strong source of randomness, which every version has. */
    private static final Expr UUID = Expr.Call.of("pg_catalog", "gen_random_uuid");

    /** The bytes that follow a UUID's version and variant are wholly random. */
    private static final int UUID_TAIL = 7;

    /** pgcrypto's own limit. */
    private static final int MOST_BYTES = 1024;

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

    /** What the trusted side runs in place of a call of pgcrypto or uuid-ossp, which it may not have. */
    public Optional<Expr> standIn(Expr.Call call) {
        String name = call.name().getLast();
        if (!call.isSimple() || (!isBuiltin(call) && describer.randomness(name) != Describer.Randomness.COMPILED)) {
            return Optional.empty();
        }
        if (call.arguments().isEmpty()) {
            return Optional.of(UUID)
                    .filter(_ -> Set.of("gen_random_uuid", "uuid_generate_v4", "uuidv4")
                            .contains(name));
        }
        return name.equals("gen_random_bytes")
                        && call.arguments().size() == 1
                        && call.arguments().getFirst() instanceof Expr.Literal count
                        && count.text().matches("[1-9]\\d{0,3}")
                ? Optional.of(Integer.parseInt(count.text()))
                        .filter(bytes -> bytes <= MOST_BYTES)
                        .map(Draws::bytes)
                : Optional.empty();
    }

    private static Expr bytes(int count) {
        if (count > UUID_TAIL) {
            int half = Math.ceilDiv(count, 2 * UUID_TAIL) * UUID_TAIL;
            return Expr.Operator.of(bytes(half), "||", bytes(count - half));
        }
        return Expr.Call.of(
                "pg_catalog",
                "substr",
                Expr.Call.of("pg_catalog", "uuid_send", UUID),
                Expr.Literal.number(16 - count + 1));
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
