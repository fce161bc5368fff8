package dev.blindfold.server.e2e.random;

import dev.blindfold.server.e2e.Answer;
import dev.blindfold.server.e2e.Twins;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs statements on both twins, and judges the proxy's answers. */
record Referee(Twins twins, long seed, Score score) {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\?(\\d+)\\?");

    /** These pick one of several equal values, and 1.5 and 1.50 are equal. */
    private static final Pattern PICKS =
            Pattern.compile("DISTINCT|GROUP BY|UNION|INTERSECT|EXCEPT|ORDER BY|FETCH|min\\(|max\\(| v\\d ");

    private static final Pattern CONSTRAINT = Pattern.compile("(?s).*constraint \"((t\\d)_\\w+)\".*");

    enum Verdict {
        SAME,
        FAILED_ALIKE,
        REFUSED,
        WRONG
    }

    /** The count over all schemas. */
    static final class Score {
        final Map<String, Integer> refusals = new TreeMap<>();

        final List<String> wrong = new ArrayList<>();
        int statements;
        int errors;
        int described;
        int reordered;

        int refused() {
            return refusals.values().stream().mapToInt(Integer::intValue).sum();
        }
    }

    Verdict check(String template, List<Object> values) {
        List<Object> parameters = PLACEHOLDER
                .matcher(template)
                .results()
                .map(match -> values.get(Integer.parseInt(match.group(1))))
                .toList();
        String sql = PLACEHOLDER.matcher(template).replaceAll("?");
        score.statements++;
        Answer answer;
        try {
            answer = twins.throughProxy(sql, parameters.toArray());
        } catch (AssertionError leak) {
            return wrong(sql, parameters, leak.getMessage(), "no leak");
        }
        if (answer.isRefusal()) {
            if (score.refusals.merge(reason(answer), 1, Integer::sum) == 1) {
                System.out.printf("%nseed %d: %s%n  refused: %s%n", seed, sql, reason(answer));
            }
            return Verdict.REFUSED;
        }
        Answer expected = Answer.of(twins.plain(), sql, parameters);
        if (!expected.columns().isEmpty() && !expected.columns().equals(answer.columns())) {
            score.described++;
            expected = expected.describedBy(twins.plain(), sql, parameters);
        }
        boolean ordered = Twins.isOrdered(sql);
        score.errors += expected.state().isEmpty() ? 0 : 1;
        if (answer.comparable(ordered).equals(expected.comparable(ordered))
                || (PICKS.matcher(sql).find()
                        && withoutScales(answer)
                                .comparable(ordered)
                                .equals(withoutScales(expected).comparable(ordered)))) {
            return expected.state().isEmpty() ? Verdict.SAME : Verdict.FAILED_ALIKE;
        }
        if (brokeAnotherConstraint(answer, expected, sql, parameters)) {
            score.reordered++;
            return Verdict.FAILED_ALIKE;
        }
        return wrong(
                sql,
                parameters,
                answer.comparable(ordered) + answer.message(),
                expected.comparable(ordered) + expected.message());
    }

    /** Runs the statements of a transaction, and rolls it back unless all succeed. */
    Verdict checkAll(List<String> templates, List<Object> values) {
        for (String template : templates) {
            Verdict verdict = check(template, values);
            if (verdict != Verdict.SAME) {
                twins.same("ROLLBACK");
                return verdict;
            }
        }
        return Verdict.SAME;
    }

    /** Where rows break two constraints, either may be met first. PostgreSQL must meet the proxy's once its own is gone. */
    private boolean brokeAnotherConstraint(Answer answer, Answer expected, String sql, List<Object> parameters) {
        Matcher broken = CONSTRAINT.matcher(expected.message());
        if (!answer.state().startsWith("23") || !broken.find()) {
            return false;
        }
        Answer.of(twins.plain(), "ROLLBACK; BEGIN", List.of());
        Answer.of(twins.plain(), broken.replaceFirst("ALTER TABLE $2 DROP CONSTRAINT $1 CASCADE"), List.of());
        Answer without = Answer.of(twins.plain(), sql, parameters);
        Answer.of(twins.plain(), "ROLLBACK", List.of());
        return without.state().equals(answer.state());
    }

    private Verdict wrong(String sql, List<Object> parameters, String given, String expected) {
        score.wrong.add("%nseed %d: %s%n  with %s%n  gave     %s%n  expected %s%n"
                .formatted(seed, sql, Arrays.deepToString(parameters.toArray()), given, expected));
        System.out.println(score.wrong.getLast());
        return Verdict.WRONG;
    }

    private static String reason(Answer refusal) {
        return String.join(
                        " ",
                        refusal.message()
                                .lines()
                                .filter(line -> !line.contains("Position:"))
                                .toList())
                .replaceAll("[tv]\\d\\.\\w+|\\bk\\d+", "_");
    }

    private static Answer withoutScales(Answer answer) {
        UnaryOperator<String> strip =
                text -> text != null && text.matches("-?\\d+\\.\\d+") ? text.replaceAll("\\.?0*$", "") : text;
        return new Answer(
                answer.columns(),
                Lists.map(answer.rows(), row -> Lists.map(row, strip)),
                answer.count(),
                answer.state(),
                answer.message());
    }
}
