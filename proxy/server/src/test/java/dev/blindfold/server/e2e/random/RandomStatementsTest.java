package dev.blindfold.server.e2e.random;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.server.e2e.Twins;
import dev.blindfold.server.e2e.random.Referee.Verdict;
import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Random schemas, labels and statements, compared with plain PostgreSQL while the wire is watched. For a longer run,
 * set the system properties {@code blindfold.random.statements} and {@code blindfold.random.seed}.
 */
class RandomStatementsTest {
    private static final int STATEMENTS = Integer.getInteger("blindfold.random.statements", 1_000);
    private static final long SEED = Long.getLong("blindfold.random.seed", 1);
    private static final int PER_SCHEMA = Math.clamp(STATEMENTS / 6, 500, 2_000);

    /** Past this many statements, the optimizing compiler pays for itself. */
    private static final int LONG_RUN = 5_000;

    private static final List<String> MODES =
            List.of("preferQueryMode=extended", "prepareThreshold=-1", "preferQueryMode=extendedForPrepared");

    private final Referee.Score score = new Referee.Score();

    @Test
    void agreeWithPlainPostgresql() throws SQLException {
        try (Stack stack = Stack.start()) {
            if (STATEMENTS > LONG_RUN) {
                stack.proxy().withJvmOptions("-XX:+UseSerialGC", "-Xmx512m").restart();
            }
            for (long seed = SEED; score.statements < STATEMENTS && score.wrong.size() < 30; seed++) {
                try (Twins twins = new Twins(stack, MODES.get((int) (seed % MODES.size())))) {
                    runSchema(new Referee(twins, seed, score));
                }
                if (STATEMENTS > LONG_RUN) {
                    System.out.printf(
                            "%d done, %d wrong, %d refused%n", score.statements, score.wrong.size(), score.refused());
                }
            }
        } finally {
            report();
        }
        assertThat(score.wrong).isEmpty();
        assertThat(score.refused() + score.errors)
                .as("statements that compared no rows")
                .isLessThan(STATEMENTS / 10);
    }

    /** Stops once the two sides may hold different rows. */
    private void runSchema(Referee referee) {
        Twins twins = referee.twins();
        Dice dice = new Dice(referee.seed(), twins.schema());
        Schema schema = new Schema(twins, dice, referee);
        for (int i = 0; i < PER_SCHEMA; i++) {
            if (dice.percent(80)) {
                read(referee, dice, schema);
            } else if (!write(referee, dice, schema)) {
                break;
            }
        }
        twins.same("DROP TABLE t0, t1, t2 CASCADE");
        twins.same("DROP TABLE IF EXISTS v0, v1, v2, v3");
        twins.same("DROP SCHEMA " + twins.schema() + " CASCADE");
    }

    private static void read(Referee referee, Dice dice, Schema schema) {
        List<Object> parameters = new ArrayList<>();
        Queries queries = schema.queries(parameters);
        String sql = dice.percent(5)
                ? queries.nested()
                : queries.query(dice.below(3)).sql();
        if (dice.percent(98)) {
            referee.check(sql, parameters);
            return;
        }
        String first = Twins.isOrdered(sql) ? "FETCH 2 FROM rows" : "FETCH ALL FROM rows";
        referee.checkAll(
                List.of("BEGIN", "DECLARE rows CURSOR FOR " + sql, first, "FETCH ALL FROM rows", "COMMIT"), parameters);
    }

    private boolean write(Referee referee, Dice dice, Schema schema) {
        List<Object> parameters = new ArrayList<>();
        Term.Table table = schema.anyTable();
        Changes changes = new Changes(dice, schema.queries(parameters), table);
        List<String> statements = dice.percent(4) ? changes.underCursor() : List.of(changes.any());
        if (referee.checkAll(statements, parameters) == Verdict.WRONG) {
            return false;
        }
        if (referee.check("SELECT * FROM " + table.name(), List.of()) != Verdict.SAME) {
            score.wrong.add("after " + statements);
            System.out.println(score.wrong.getLast());
            return false;
        }
        // That look at the rows is no random statement.
        score.statements--;
        return true;
    }

    private void report() {
        System.out.printf(
                "%d statements: %d wrong, %d refused (%.3f%%), %d failed alike on both sides, %d matched the statement's description,"
                        + " %d met another broken constraint first%n",
                score.statements,
                score.wrong.size(),
                score.refused(),
                100.0 * score.refused() / score.statements,
                score.errors,
                score.described,
                score.reordered);
        score.refusals.forEach((why, count) -> System.out.printf("%7d %s%n", count, why));
    }
}
