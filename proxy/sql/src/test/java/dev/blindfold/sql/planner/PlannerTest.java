package dev.blindfold.sql.planner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.sql.batch.Batchable;
import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.plan.Plan;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Golden plans, made with no database. Each paragraph of {@code plans.txt} is a query, the types of its fetch and of its
 * outputs, and then its nodes and what it must have read before it has a row.
 */
class PlannerTest {
    static Stream<String> paragraphs() throws IOException {
        try (InputStream in = requireNonNull(PlannerTest.class.getResourceAsStream("plans.txt"))) {
            return Stream.of(new String(in.readAllBytes(), UTF_8).strip().split("\n\n"));
        }
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("paragraphs")
    void makesTheGoldenPlan(String paragraph) {
        List<String> lines = new ArrayList<>(paragraph.lines().limit(2).toList());
        String[] types = lines.getLast().split(" -> ", 2);
        ParsedStatement parsed = ParsedStatement.parse(lines.getFirst());
        MemoryCatalog catalog = new MemoryCatalog();
        Bound bound = Binder.bind(StatementBuilder.statement(parsed.node()), List.of(), catalog, new Errors(parsed));
        Planned planned = Planner.plan(bound, List.of(), catalog, new RecordedDescriber(types[0], types[1]));
        if (planned.plan() instanceof Plan.Finished finished) {
            lines.addAll(planned.explanation().nodes(requireNonNull(planned.reason())));
            Plan.Flow flow = finished.flow();
            lines.add(
                    flow == null || flow.need() == Batchable.Need.ALL
                            ? "needs all its rows"
                            : "needs a %s of fetch %d".formatted(flow.need(), flow.piece()));
        } else {
            lines.add("runs in the database");
        }
        assertThat(String.join("\n", lines).replace("\"", "").replace("public.", ""))
                .isEqualTo(paragraph);
    }
}
