package dev.blindfold.server.verify;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * The inference attacks of Naveed, Kamara and Wright, and one on lengths. The attacker knows the values of one half of the
 * rows, as public statistics would tell them, but not which cells hold them. Each attack gives the share of the other
 * half that it gets exactly right.
 */
final class Attacks {
    /** How far from the value at a cell's own place in the order the cumulative attack looks for a better one. */
    private static final int NEIGHBOURS = 32;

    /**
     * One row.
     *
     * @param value stands for the plaintext; consecutive integers and dates have consecutive numbers
     * @param cell numbers the distinct stored forms from 1, in the order of their bytes
     */
    record Row(long value, long cell, int length) {}

    /** A value or a cell, with its share of the rows, and the share of all before it. */
    private record Bar(long item, double share, double before) {
        double distance(Bar other) {
            return Math.pow(share - other.share, 2) + Math.pow(before + share - other.before - other.share, 2);
        }
    }

    private final List<Row> known;
    private final List<Row> hidden;

    /** The rows are in random order. */
    Attacks(List<Row> rows) {
        known = rows.subList(0, rows.size() / 2);
        hidden = rows.subList(rows.size() / 2, rows.size());
    }

    int targets() {
        return hidden.size();
    }

    /** With no dump: the commonest value, for every row. */
    double guessing() {
        long commonest = byFrequency(known, Row::value).getFirst();
        return score(_ -> OptionalLong.of(commonest));
    }

    /** The commonest value of those that are stored at this length. */
    double lengths() {
        Map<Integer, Long> commonest = new HashMap<>();
        byLength(known)
                .forEach((length, rows) ->
                        commonest.put(length, byFrequency(rows, Row::value).getFirst()));
        return score(row -> guess(commonest, row.length()));
    }

    /** Among those of one length, the n-th commonest cell is the n-th commonest value. */
    double frequency() {
        Map<Integer, List<Row>> statistics = byLength(known);
        Map<Long, Long> guesses = new HashMap<>();
        byLength(hidden)
                .forEach((length, rows) -> pair(
                        byFrequency(rows, Row::cell),
                        byFrequency(statistics.getOrDefault(length, List.of()), Row::value),
                        guesses));
        return score(row -> guess(guesses, row.cell()));
    }

    /** The n-th smallest cell is the n-th smallest value: of those known, or of all from the least on, if that does better. */
    double sorting() {
        Map<Long, Long> guesses = new HashMap<>();
        pair(
                inOrder(hidden, Row::cell).stream().map(Bar::item).toList(),
                inOrder(known, Row::value).stream().map(Bar::item).toList(),
                guesses);
        Row least = known.stream().min(Comparator.comparingLong(Row::cell)).orElseThrow();
        return Math.max(
                score(row -> guess(guesses, row.cell())),
                score(row -> OptionalLong.of(least.value() + row.cell() - least.cell())));
    }

    /** A cell is the value that is nearest to it in frequency and in cumulative frequency. */
    double cumulative() {
        List<Bar> values = inOrder(known, Row::value);
        Map<Long, Long> guesses = new HashMap<>();
        int place = 0;
        for (Bar cell : inOrder(hidden, Row::cell)) {
            while (place + 1 < values.size() && values.get(place + 1).before() <= cell.before()) {
                place++;
            }
            guesses.put(
                    cell.item(),
                    values
                            .subList(Math.max(0, place - NEIGHBOURS), Math.min(values.size(), place + NEIGHBOURS))
                            .stream()
                            .min(Comparator.comparingDouble(cell::distance))
                            .orElseThrow()
                            .item());
        }
        return score(row -> guess(guesses, row.cell()));
    }

    private double score(Function<Row, OptionalLong> attack) {
        return (double) hidden.stream()
                        .filter(row -> attack.apply(row).equals(OptionalLong.of(row.value())))
                        .count()
                / hidden.size();
    }

    /** Ties go by the rows' random order, which the two halves do not share. */
    private static List<Long> byFrequency(List<Row> rows, ToLongFunction<Row> item) {
        return rows.stream()
                .collect(Collectors.groupingBy(item::applyAsLong, LinkedHashMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .sorted(Map.Entry.<Long, Long>comparingByValue().reversed())
                .map(Map.Entry::getKey)
                .toList();
    }

    /** The cells' order is the values', so it sorts those too. */
    private static List<Bar> inOrder(List<Row> rows, ToLongFunction<Row> item) {
        List<Bar> bars = new ArrayList<>();
        double before = 0;
        for (List<Row> equal : rows.stream()
                .collect(Collectors.groupingBy(Row::cell, TreeMap::new, Collectors.toList()))
                .values()) {
            bars.add(new Bar(item.applyAsLong(equal.getFirst()), (double) equal.size() / rows.size(), before));
            before += bars.getLast().share();
        }
        return bars;
    }

    private static Map<Integer, List<Row>> byLength(List<Row> rows) {
        return rows.stream().collect(Collectors.groupingBy(Row::length));
    }

    private static void pair(List<Long> cells, List<Long> values, Map<Long, Long> guesses) {
        for (int i = 0; i < Math.min(cells.size(), values.size()); i++) {
            guesses.put(cells.get(i), values.get(i));
        }
    }

    private static <K> OptionalLong guess(Map<K, Long> guesses, K seen) {
        return guesses.containsKey(seen) ? OptionalLong.of(requireNonNull(guesses.get(seen))) : OptionalLong.empty();
    }
}
