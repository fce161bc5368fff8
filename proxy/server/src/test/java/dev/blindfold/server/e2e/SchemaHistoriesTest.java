package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import dev.blindfold.testkit.Tap;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random histories of DDL, labels, savepoints, settings and writes, each ending with a dump and a restore. Every step
 * does what it does on PostgreSQL, or is refused and changes nothing. {@code -Dhistories.seed}, {@code .count} and
 * {@code .steps} ask for others.
 */
class SchemaHistoriesTest {
    private static final long SEED = Long.getLong("histories.seed", 1);
    private static final int STEPS = Integer.getInteger("histories.steps", 50);

    private static final String RELATIONS =
            "SELECT relname FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'v') ORDER BY 1";

    private static final List<String> DEFINITIONS = List.of(
            """
            SELECT table_name, column_name, data_type, character_maximum_length, is_nullable, column_default, generation_expression
            FROM information_schema.columns WHERE table_schema = current_schema() ORDER BY table_name, ordinal_position""", """
            SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint
            WHERE connamespace = current_schema()::regnamespace AND contype <> 'n' ORDER BY 1, 2""", "SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = current_schema() ORDER BY 1");

    @ParameterizedTest
    @MethodSource("seeds")
    void aSchemaLivesAsOnPostgres(long seed) throws SQLException {
        try (Twins twins = new Twins(Stack.shared(), "currentSchema=@schema", "prepareThreshold=0")) {
            History history = new History(twins);
            SchemaSteps steps = new SchemaSteps(seed, twins.plain());
            steps.table().forEach(history::step);
            for (int step = 0; step < STEPS; step++) {
                if (steps.below(8) == 0) {
                    history.control(steps.below(4));
                }
                history.step(steps.next());
            }
            history.finish();
            assertThat(history.refusals).as("refusals").hasSizeLessThan(STEPS / 5 + 1);
        }
    }

    static LongStream seeds() {
        return LongStream.range(SEED, SEED + Integer.getInteger("histories.count", 1));
    }

    private static final class History {
        private final Twins twins;
        private final List<String> done = new ArrayList<>();
        private final List<String> refusals = new ArrayList<>();
        private boolean inBlock;

        History(Twins twins) {
            this.twins = twins;
            twins.stack().tap().drain();
        }

        void step(String sql) {
            if (inBlock) {
                same("SAVEPOINT step");
            }
            done.add(sql);
            Answer answer = Answer.of(twins.proxied(), sql, List.of());
            if (answer.isRefusal()) {
                refusals.add(sql + ": " + answer.message());
            } else if (sql.startsWith("SECURITY LABEL")) {
                assertThat(answer.message()).as(this::story).isEmpty();
            } else {
                require(answer, Answer.of(twins.plain(), sql, List.of()));
            }
            if (inBlock) {
                same(answer.state().isEmpty() ? "RELEASE step" : "ROLLBACK TO step");
            }
            compareRows();
        }

        void control(int choice) {
            String sql = inBlock
                    ? List.of("SAVEPOINT mark", "ROLLBACK TO mark", "COMMIT", "ROLLBACK")
                            .get(choice)
                    : "BEGIN; SAVEPOINT mark";
            done.add(sql);
            same(sql);
            inBlock = !inBlock || choice < 2;
        }

        void finish() {
            if (inBlock) {
                control(2);
            }
            DEFINITIONS.forEach(this::same);
            // A restored definition is read anew, which can change how it prints.
            for (Database database :
                    List.of(twins.stack().plain(), twins.stack().proxied())) {
                done.add("a dump and a restore");
                String dump = Tools.run("pg_dump", database, "", "--no-owner", "--schema", twins.schema());
                Tools.psql(database, "DROP SCHEMA " + twins.schema() + " CASCADE;\n" + dump);
            }
            DEFINITIONS.forEach(this::same);
            compareRows();
        }

        private void compareRows() {
            Answer.of(twins.plain(), RELATIONS, List.of()).rows().forEach(row -> same("TABLE " + row.getFirst()));
            Tap.Traffic sent = twins.stack().tap().drain();
            assertThat(sent.contains("Hush") || sent.contains("hush"))
                    .as(() -> "a leak in " + story())
                    .isFalse();
        }

        private void same(String sql) {
            require(Answer.of(twins.proxied(), sql, List.of()), Answer.of(twins.plain(), sql, List.of()));
        }

        private void require(Answer answer, Answer expected) {
            assertThat(answer.comparable(false))
                    .as(() -> answer.message() + " / " + expected.message() + " in " + story())
                    .isEqualTo(expected.comparable(false));
        }

        private String story() {
            return "this history:\n" + String.join(";\n", done);
        }
    }
}
