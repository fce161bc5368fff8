package dev.blindfold.replicas.state;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.Matching;
import dev.blindfold.replicas.protocol.Matching.Comparison;
import dev.blindfold.replicas.protocol.Matching.Condition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds a selection's tuples, oldest first: the narrowest condition gives candidates, and each is tested against the
 * rest. Every client waits while one request runs, and a queue's statistics are always stale, so the statements leave
 * PostgreSQL no choice of plan.
 */
record Search(LedgerSql sql, Matching selection) {
    /** How many of the oldest tuples are tried before all the matches of a range are sorted. */
    private static final int FRONT = 32;

    /** Conditions with this many matches are not told apart. */
    private static final int MANY = 1000;

    private static final int WORDS_WEIGHED = 8;

    /** Rows named c, with an id each. The text ends in a condition, and the order is by age. */
    private record Candidates(String from, List<Object> parameters, String order) {}

    void all(Consumer<Tuples.Held> action) {
        run(candidates(lead()), "", action);
    }

    Optional<Tuples.Held> oldest() {
        Optional<Condition> lead = lead();
        Optional<Tuples.Held> early = lead.filter(it -> !isExact(it)).flatMap(_ -> first(front()));
        return early.or(() -> first(candidates(lead)));
    }

    private Optional<Tuples.Held> first(Candidates candidates) {
        List<Tuples.Held> found = new ArrayList<>();
        run(candidates, " LIMIT 1", found::add);
        return found.stream().findFirst();
    }

    /** The condition, or word, with the fewest matches. */
    private Optional<Condition> lead() {
        List<Condition> leads = selection.conditions().stream()
                .filter(it -> it.comparison() != Comparison.UNEQUAL)
                .flatMap(it -> it.tokens().stream()
                        .limit(WORDS_WEIGHED)
                        .map(token -> new Condition(it.field(), it.comparison(), List.of(token))))
                .distinct()
                .toList();
        if (leads.size() < 2) {
            return leads.stream().findFirst();
        }
        Map<Condition, Long> counts = leads.stream().collect(Collectors.toMap(it -> it, this::count));
        return leads.stream()
                .min(Comparator.<Condition>comparingLong(it -> counts.getOrDefault(it, 0L))
                        .thenComparing(it -> !isExact(it)));
    }

    private long count(Condition lead) {
        Candidates tokens = tokens(lead);
        return sql.first(
                        "SELECT count(*) FROM (SELECT FROM " + tokens.from() + " ORDER BY " + tokens.order() + " LIMIT "
                                + MANY + ") some_of",
                        row -> row.getLong(1),
                        tokens.parameters().toArray())
                .orElseThrow();
    }

    private Candidates candidates(Optional<Condition> lead) {
        if (lead.isEmpty()) {
            return new Candidates("replica.tuples c WHERE c.type = ?", List.of(selection.type()), "c.id");
        }
        Candidates tokens = tokens(lead.get());
        // No index gives the order of a sum, so none is walked in the hope of an early match.
        return isExact(lead.get())
                ? tokens
                : sorted(
                        "SELECT DISTINCT c.id + 0 AS id FROM " + tokens.from() + " ORDER BY 1 OFFSET 0",
                        tokens.parameters());
    }

    private Candidates front() {
        return sorted(
                "SELECT id FROM replica.tuples WHERE type = ? ORDER BY id LIMIT " + FRONT, List.of(selection.type()));
    }

    private static Candidates sorted(String ids, List<Object> parameters) {
        return new Candidates("(" + ids + ") c WHERE true", parameters, "c.id");
    }

    /** In the order of the primary key, which for one token is by age. With "=", the index on id could give that too. */
    private Candidates tokens(Condition lead) {
        ByteString token = lead.tokens().getFirst();
        return new Candidates(
                "replica.tokens c WHERE c.type = ? AND c.field = ? AND c.word = ? AND c.token "
                        + (isExact(lead) ? "BETWEEN ? AND ?" : lead.comparison().symbol() + " ?"),
                Stream.<Object>concat(
                                Stream.of(selection.type(), lead.field(), lead.comparison() == Comparison.WORDS),
                                isExact(lead) ? Stream.of(token, token) : Stream.of(token))
                        .toList(),
                "c.token, c.id");
    }

    private void run(Candidates candidates, String limit, Consumer<Tuples.Held> action) {
        StringBuilder query = new StringBuilder(
                        "SELECT c.id, coalesce((SELECT entry FROM replica.tuples WHERE type = ? AND id = c.id), '') FROM ")
                .append(candidates.from());
        List<Object> parameters = new ArrayList<>(List.of(selection.type()));
        parameters.addAll(candidates.parameters());
        for (Condition each : selection.conditions()) {
            String own = " FROM replica.tokens WHERE id = c.id AND field = ?";
            if (each.comparison() == Comparison.WORDS) {
                List<ByteString> words = each.tokens().stream().distinct().toList();
                query.append(" AND (SELECT count(*) = ?" + own + " AND type = ? AND word AND token = ANY (?))");
                parameters.addAll(List.of(words.size(), each.field(), selection.type(), LedgerSql.array(words)));
            } else {
                query.append(
                        " AND (SELECT bool_or(token " + each.comparison().symbol() + " ?)" + own + " AND NOT word)");
                parameters.addAll(List.of(each.tokens().getFirst(), each.field()));
            }
        }
        sql.each(
                query + " ORDER BY " + candidates.order() + limit,
                parameters,
                row -> new Tuples.Held(selection.type(), row.getLong(1), LedgerSql.bytes(row, 2)),
                action);
    }

    private static boolean isExact(Condition lead) {
        return lead.comparison() == Comparison.EQUAL || lead.comparison() == Comparison.WORDS;
    }
}
