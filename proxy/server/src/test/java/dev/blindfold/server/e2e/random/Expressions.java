package dev.blindfold.server.e2e.random;

import dev.blindfold.server.e2e.Twins;
import java.util.List;

/**
 * Random expressions over the columns in scope. A constant gets a mark exactly when it meets a secret term, so a mark
 * on the wire is a leak. Parameters are written as {@code ?n?} until the statement is complete.
 */
final class Expressions {
    private final Dice dice;
    private final Queries queries;
    private final List<Object> parameters;

    Expressions(Dice dice, Queries queries, List<Object> parameters) {
        this.dice = dice;
        this.queries = queries;
        this.parameters = parameters;
    }

    Term term(List<Term> scope, int depth) {
        return around(dice.pick(scope), scope, depth);
    }

    /** Something of the same kind to set against a term: a constant or another expression. */
    Term partner(Term term, List<Term> scope, int depth) {
        List<Term> alike =
                scope.stream().filter(other -> other.kind() == term.kind()).toList();
        return alike.isEmpty() || dice.percent(60)
                ? new Term(constant(term), term.kind(), false)
                : around(dice.pick(alike), scope, depth);
    }

    String constant(Term against) {
        return dice.percent(3) ? "NULL" : spell(against.kind().value(dice, against.secret()));
    }

    String condition(List<Term> scope, int depth) {
        Term term = term(scope, depth - 1);
        String left = term.sql();
        return switch (dice.below(depth > 0 ? 20 : 12)) {
            case 0, 1, 2 -> left + " = " + partner(term, scope, depth - 1).sql();
            case 3, 4 ->
                left
                        + dice.pick(" < ", " <= ", " > ", " >= ", " <> ", " IS DISTINCT FROM ")
                        + partner(term, scope, depth - 1).sql();
            case 5 -> left + dice.pick(" IS NULL", " IS NOT NULL");
            case 6 -> left + dice.pick(" IN (", " NOT IN (") + constant(term) + ", " + constant(term) + ")";
            case 7 ->
                left + dice.pick(" BETWEEN ", " NOT BETWEEN ", " BETWEEN SYMMETRIC ") + constant(term) + " AND "
                        + constant(term);
            case 8 -> constant(term) + dice.pick(" = ", " < ") + left;
            case 9, 10 -> special(term);
            case 11 -> {
                Term second = term(scope, 0);
                yield "(%s, %s) %s (%s, %s)"
                        .formatted(left, second.sql(), dice.pick("=", ">", "<="), constant(term), constant(second));
            }
            case 12, 13, 14, 15 ->
                "(" + condition(scope, depth - 1) + dice.pick(" AND ", " OR ") + condition(scope, depth - 1) + ")";
            case 16 -> "NOT (" + condition(scope, depth - 1) + ")";
            case 17 ->
                dice.pick("EXISTS", "NOT EXISTS") + " ("
                        + queries.correlated(scope, null, false).sql() + ")";
            default ->
                left + dice.pick(" IN (", " NOT IN (", " > ANY (", " <= ALL (")
                        + queries.correlated(scope, term.kind(), false).sql() + ")";
        };
    }

    Term aggregate(List<Term> scope) {
        Term term = term(scope, dice.below(2));
        String filter = dice.percent(15) ? " FILTER (WHERE " + condition(scope, 0) + ")" : "";
        if (term.kind().isNumber() && dice.percent(60)) {
            String function = dice.pick("sum", "sum", "avg");
            return new Term(function + "(" + term.sql() + ")" + filter, Kind.DECIMAL, term.secret());
        }
        if (term.kind().hasExtremes() && dice.percent(60)) {
            return new Term(dice.pick("min(", "max(") + term.sql() + ")" + filter, term.kind(), term.secret());
        }
        return new Term(
                dice.pick("count(*)", "count(" + term.sql() + ")", "count(DISTINCT " + term.sql() + ")") + filter,
                Kind.BIG,
                false);
    }

    /** Every window function here gives tied rows the same result, since their order is not defined. */
    Term window(List<Term> scope) {
        String over = " OVER ("
                + (dice.percent(50) ? "PARTITION BY " + dice.pick(scope).sql() : "") + " ORDER BY "
                + dice.pick(scope).sql() + dice.pick("", " DESC") + ")";
        Term aggregate = aggregate(scope);
        return aggregate.sql().contains("DISTINCT") || dice.percent(40)
                ? new Term(dice.pick("rank()", "dense_rank()") + over, Kind.BIG, false)
                : new Term(aggregate.sql() + over, aggregate.kind(), aggregate.secret());
    }

    String spell(Object value) {
        if (value instanceof Kind.Spelt(String text, String type)) {
            return spell(text) + "::" + type;
        }
        if (dice.percent(35)) {
            return bind(value);
        }
        return switch (value) {
            case String text -> "'" + text.replace("'", "''") + "'";
            case Number _, Boolean _ -> "(" + value + ")";
            case java.time.LocalDate _ -> "date '" + value + "'";
            default -> "timestamp '" + value + "'";
        };
    }

    String bind(Object value) {
        parameters.add(value);
        return "?" + (parameters.size() - 1) + "?";
    }

    private Term around(Term term, List<Term> scope, int depth) {
        if (depth <= 0 || dice.percent(60)) {
            return term;
        }
        Term other = partner(term, scope, depth - 1);
        boolean both = term.secret() || other.secret();
        return switch (dice.below(9)) {
            case 0 ->
                new Term(
                        dice.pick("COALESCE(", "COALESCE(", "GREATEST(", "LEAST(") + term.sql() + ", " + other.sql()
                                + ")",
                        term.kind(),
                        both);
            case 1 -> new Term("NULLIF(" + term.sql() + ", " + other.sql() + ")", term.kind(), both);
            case 2 ->
                new Term(
                        "CASE WHEN " + condition(scope, depth - 1) + " THEN " + term.sql() + " ELSE " + other.sql()
                                + " END",
                        term.kind(),
                        both);
            case 3 -> new Term("CASE " + term.sql() + " WHEN " + other.sql() + " THEN 1 ELSE 0 END", Kind.SMALL, false);
            case 4 -> {
                Term inner = queries.correlated(scope, term.kind(), true);
                yield new Term("(" + inner.sql() + ")", inner.kind(), inner.secret());
            }
            default -> computed(term, other, both);
        };
    }

    private Term computed(Term term, Term other, boolean both) {
        String sql = term.sql();
        return switch (term.kind()) {
            case SMALL ->
                dice.percent(15)
                        ? new Term("halved(" + sql + ")", Kind.SMALL, term.secret())
                        : new Term("(" + sql + dice.pick(" + ", " - ", " * ") + other.sql() + ")", Kind.SMALL, both);
            case BIG, DECIMAL ->
                dice.percent(50)
                        ? new Term("(" + sql + dice.pick(" + ", " - ") + other.sql() + ")", term.kind(), both)
                        : new Term(
                                dice.pick("(" + sql + " * 2)", "abs(" + sql + ")", "(-" + sql + ")"),
                                term.kind(),
                                term.secret());
            case TEXT ->
                switch (dice.below(4)) {
                    case 3 -> apply(term, Kind.TEXT, "masked(%s)", "unaccent(%s)", "encode(digest(%s, 'sha1'), 'hex')");
                    case 0 -> new Term("(" + sql + " || " + other.sql() + ")", Kind.TEXT, both);
                    case 1 -> new Term("length(" + sql + ")", Kind.SMALL, term.secret());
                    default -> new Term(dice.pick("lower(", "upper(", "btrim(") + sql + ")", Kind.TEXT, term.secret());
                };
            case DATE ->
                dice.percent(50)
                        ? new Term("(" + sql + " + 1)", Kind.DATE, term.secret())
                        : new Term(sql + "::timestamp", Kind.TIMESTAMP, term.secret());
            case TIMESTAMP -> new Term(sql + "::date", Kind.DATE, term.secret());
            case FLAG -> new Term("(NOT " + sql + ")", Kind.FLAG, term.secret());
            case FLOAT -> apply(term, Kind.FLOAT, "abs(%s)");
            case PADDED, CASELESS, UUID, ENUM -> apply(term, Kind.TEXT, "%s::text", "lower(%s::text)");
            case BYTES -> apply(term, Kind.TEXT, "encode(%s, 'hex')", "md5(%s)");
            case TIME -> apply(term, Kind.TIME, "(%s + interval '4 hours')");
            case INSTANT -> apply(term, Kind.TIMESTAMP, "(%s AT TIME ZONE 'Asia/Tokyo')", "%s::timestamp");
            case INTERVAL -> apply(term, Kind.INTERVAL, "(-%s)");
            case INET -> apply(term, Kind.TEXT, "host(%s)");
            case ARRAY ->
                dice.percent(50)
                        ? apply(term, Kind.TEXT, "(%s)[1]", "array_to_string(%s, '/')")
                        : new Term("(" + sql + " || " + other.sql() + ")", Kind.ARRAY, both);
            case COMPOSITE -> apply(term, Kind.TEXT, "(%s).street", "(%s).feel::text");
            case JSON -> apply(term, Kind.TEXT, "(%s ->> 'name')");
            case HSTORE -> apply(term, Kind.TEXT, "(%s -> 'name')");
        };
    }

    private Term apply(Term term, Kind result, String... forms) {
        return new Term(dice.pick(forms).formatted(term.sql()), result, term.secret());
    }

    /** The conditions that only some kinds have. */
    private String special(Term term) {
        String mark = term.secret() ? Twins.WORD : "";
        return switch (term.kind()) {
            case TEXT ->
                switch (dice.below(5)) {
                    case 4 -> "similarity(" + term.sql() + ", " + constant(term) + ") > 0.5";
                    case 0 ->
                        "blindfold.has_words(" + term.sql() + ", "
                                + spell(dice.pick("oak ", "ASH ", "tree elm ") + mark) + ")";
                    case 1 -> "lower(" + term.sql() + ") = lower(" + spell(Kind.TEXT.value(dice, term.secret())) + ")";
                    default ->
                        term.sql()
                                + dice.pick(" LIKE ", " ILIKE ", " NOT LIKE ")
                                + spell(dice.pick("%oak%", "ash%", "_sh%", "%50\\%%", "%", "É%") + mark);
                };
            case SMALL ->
                term.sql()
                        + dice.pick(
                                " < 1.5",
                                " = 2.0",
                                " >= -0.5",
                                " < 3000000000",
                                " = ANY (" + spell(1) + "::integer || ARRAY[0, 3])");
            case BIG ->
                term.sql()
                        + dice.pick(" = ANY (", " <> ALL (")
                        + bind(new long[] {
                            (Long) Kind.BIG.value(dice, term.secret()), (Long) Kind.BIG.value(dice, term.secret())
                        })
                        + ")";
            case DATE -> term.sql() + dice.pick(" < ", " = ", " >= ") + spell(Kind.TIMESTAMP.value(dice, true));
            case FLAG -> dice.pick(term.sql(), term.sql() + " IS NOT TRUE");
            case DECIMAL, TIMESTAMP, BYTES, UUID, TIME -> term.sql() + " > " + constant(term);
            case FLOAT -> term.sql() + dice.pick(" = '-0'", " < 1", " >= 0.75");
            case PADDED ->
                term.sql() + dice.pick(" = 'Oak%s '", " LIKE 'Oak%s%%'").formatted(mark);
            case INSTANT -> term.sql() + dice.pick(" > date '1999-12-31'", " = '1999-12-31 06:00Z'", " < now()");
            case INTERVAL -> term.sql() + dice.pick(" = '1 day'", " < '1 day 12:00'");
            case INET -> term.sql() + dice.pick(" <<= '10.0.0.0/8'", " > '10.0.0.0'");
            case ENUM -> term.sql() + dice.pick(" > 'calm'", " IN ('sad', 'Wild')", " = ANY ('{glad,angry}')");
            case CASELESS ->
                term.sql()
                        + dice.pick(" = 'OAK%s'", " < 'oak%s'", " LIKE '%%K%s'", " = 'oak%s'::text")
                                .formatted(mark);
            case ARRAY -> term.sql() + dice.pick(" @> ", " && ") + constant(term);
            case COMPOSITE -> "(" + term.sql() + dice.pick(").feel > 'calm'", ").floor IS NULL");
            case JSON, HSTORE -> term.sql() + " @> " + constant(term);
        };
    }
}
