package dev.blindfold.server.e2e.random;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.server.e2e.Answer;
import dev.blindfold.server.e2e.Twins;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/**
 * Runs the same random statements after each of several changes that should not bear on them. No answer may change, and
 * no refusal appear. For a longer run, set {@code blindfold.irrelevant.statements} and {@code blindfold.seed}.
 */
class IrrelevantChangesTest {
    private static final int STATEMENTS = Integer.getInteger("blindfold.irrelevant.statements", 40);
    private static final long SEED = Long.getLong("blindfold.seed", 1);
    private static final int ROWS = 6;
    private static final Pattern PLACEHOLDER = Pattern.compile("\\?(\\d+)\\?");

    /** A line with {@code @table} runs for each table. */
    private static final List<String> CHANGES = List.of("""
            CREATE EXTENSION citext
            CREATE EXTENSION ltree
            """, """
            CREATE TYPE odd AS ENUM ('one')
            CREATE FUNCTION lower(odd) RETURNS int RETURN 0
            CREATE FUNCTION length(odd) RETURNS int RETURN 0
            CREATE FUNCTION abs(odd) RETURNS int RETURN 0
            CREATE FUNCTION either(odd, odd) RETURNS odd RETURN $1
            CREATE FUNCTION alike(odd, odd) RETURNS boolean RETURN true
            CREATE AGGREGATE sum(odd) (STYPE = odd, SFUNC = either)
            CREATE OPERATOR + (LEFTARG = odd, RIGHTARG = odd, FUNCTION = either)
            CREATE OPERATOR = (LEFTARG = odd, RIGHTARG = odd, FUNCTION = alike)
            """, """
            CREATE FUNCTION idle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN IF TG_OP = ''DELETE'' THEN RETURN OLD; END IF; RETURN NEW; END'
            CREATE TRIGGER early BEFORE INSERT OR UPDATE OR DELETE ON @table FOR EACH ROW EXECUTE FUNCTION idle()
            CREATE TRIGGER late AFTER INSERT OR UPDATE OR DELETE ON @table EXECUTE FUNCTION idle()
            """, """
            CREATE VIEW all_of_@table AS TABLE @table
            CREATE VIEW text_of_@table AS SELECT id, concat(k0, k1, k2, k3) FROM @table
            """, """
            CREATE TABLE apart (word text)
            SECURITY LABEL FOR blindfold ON COLUMN apart.word IS 'equality'
            ALTER TABLE apart ENABLE ROW LEVEL SECURITY
            CREATE POLICY own ON apart USING (word = current_setting('apart.word'))
            """, """
            CREATE SCHEMA further
            CREATE TABLE further.@table (id text, k0 text)
            SET search_path = nowhere, @schema, further, public, pg_catalog
            """);

    private record Sample(String sql, List<Object> parameters) {
        static Sample of(String template, List<Object> values) {
            return new Sample(
                    PLACEHOLDER.matcher(template).replaceAll("?"),
                    PLACEHOLDER
                            .matcher(template)
                            .results()
                            .map(match -> values.get(Integer.parseInt(match.group(1))))
                            .toList());
        }

        Answer run(Twins twins) {
            return twins.throughProxy(sql, parameters.toArray());
        }
    }

    private final List<Term.Table> tables = new ArrayList<>();

    @Test
    void changeNoAnswer() throws SQLException {
        try (Twins twins = new Twins(Stack.shared())) {
            Dice dice = new Dice(SEED, twins.schema());
            Schema.prepare(twins);
            List.of("t0", "t1").forEach(name -> tables.add(create(twins, dice, name)));
            List<Sample> samples = Lists.generate(STATEMENTS, _ -> sample(dice));
            List<List<Answer>> before = Lists.map(samples, sample -> outcome(twins, sample));
            assertThat(before).filteredOn(it -> it.getFirst().state().isEmpty()).hasSizeGreaterThan(STATEMENTS * 3 / 4);

            List<String> changes = new ArrayList<>(CHANGES);
            Collections.shuffle(changes, new Random(SEED));
            for (String change : changes) {
                apply(twins, change);
                SoftAssertions.assertSoftly(softly -> {
                    for (int i = 0; i < STATEMENTS; i++) {
                        if (!before.get(i).getFirst().isRefusal()) {
                            List<Answer> after = outcome(twins, samples.get(i));
                            softly.assertThat(comparable(after))
                                    .as(
                                            "%s%n%s%nafter %s",
                                            samples.get(i), after.getFirst().message(), change)
                                    .isEqualTo(comparable(before.get(i)));
                        }
                    }
                });
            }
        }
    }

    private static Term.Table create(Twins twins, Dice dice, String name) {
        List<Kind> kinds = Kind.COMMON;
        List<Term> columns = Lists.generate(kinds.size(), i -> new Term("k" + i, kinds.get(i), dice.percent(70)));
        twins.same(columns.stream()
                .map(column -> ", " + column.sql() + " " + column.kind().type(dice))
                .collect(Collectors.joining("", "CREATE TABLE " + name + " (id integer PRIMARY KEY", ")")));
        columns.stream()
                .filter(Term::secret)
                .forEach(column ->
                        twins.label(name + "." + column.sql(), column.kind().label(dice)));
        Term.Table table = new Term.Table(name, Lists.concat(List.of(new Term("id", Kind.SMALL, false)), columns));
        for (int id = 0; id < ROWS; id++) {
            List<Object> values = new ArrayList<>();
            Sample.of(new Changes(dice, new Queries(dice, List.of(table), List.of(), values), table).insert(id), values)
                    .run(twins);
        }
        return table;
    }

    private Sample sample(Dice dice) {
        List<Object> values = new ArrayList<>();
        Queries queries = new Queries(dice, tables, List.of(), values);
        return Sample.of(
                dice.percent(25)
                        ? new Changes(dice, queries, dice.pick(tables)).any()
                        : queries.query(dice.below(3)).sql(),
                values);
    }

    /** The answer, and then the tables as a write left them. The write is undone. */
    private List<Answer> outcome(Twins twins, Sample sample) {
        twins.throughProxy("BEGIN");
        List<Answer> answers = new ArrayList<>(List.of(sample.run(twins)));
        if (!sample.sql().startsWith("SELECT")) {
            tables.forEach(table -> answers.add(twins.throughProxy(
                    "SELECT " + String.join(", ", Lists.map(table.columns(), Term::sql)) + " FROM " + table.name())));
        }
        twins.throughProxy("ROLLBACK");
        return answers;
    }

    private void apply(Twins twins, String change) {
        change.replace("@schema", twins.schema())
                .lines()
                .flatMap(line -> tables.stream()
                        .map(table -> line.replace("@table", table.name()))
                        .distinct())
                .forEach(sql ->
                        assertThat(twins.throughProxy(sql).message()).as(sql).isEmpty());
    }

    private static List<Answer> comparable(List<Answer> answers) {
        return Lists.map(answers, answer -> answer.comparable(false));
    }
}
