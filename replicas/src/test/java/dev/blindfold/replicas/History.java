package dev.blindfold.replicas;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What concurrent clients asked and were told. It is linearizable if the operations can be put in one order that keeps
 * each after all that had returned when it was called, and in which a plain list gives the same answers. The search is
 * Wing and Gong's, with the dead ends remembered.
 */
final class History {
    enum Verb {
        OUT,
        RDP,
        INP,
        IN,
        RD_ALL,
        IN_ALL,
        RD_SUM;

        boolean takes() {
            return this == INP || this == IN || this == IN_ALL;
        }
    }

    /** A tuple is one number. OUT adds the operand, and the rest are about the tuples that are at least the operand. */
    record Step(Verb verb, long operand, List<Long> answer, long called, long returned) {
        /** The space after this step, unless the answer is wrong for the space before it. */
        Optional<List<Long>> applyTo(List<Long> space) {
            List<Long> matches =
                    space.stream().filter(tuple -> tuple >= operand).toList();
            List<Long> right = switch (verb) {
                case OUT -> List.of();
                case RDP, INP, IN -> matches.stream().limit(1).toList();
                case RD_ALL, IN_ALL -> matches;
                case RD_SUM -> List.of(matches.stream().reduce(0L, Long::sum));
            };
            List<Long> after = new ArrayList<>(space);
            if (verb == Verb.OUT) {
                after.add(operand);
            } else if (verb.takes()) {
                after.removeAll(right);
            }
            return right.equals(answer) ? Optional.of(after) : Optional.empty();
        }
    }

    private record Point(BitSet placed, List<Long> space) {}

    private History() {}

    static boolean isLinearizable(List<Step> unsorted) {
        List<Step> steps =
                unsorted.stream().sorted(Comparator.comparingLong(Step::called)).toList();
        Set<Point> seen = new HashSet<>();
        Deque<Point> open = new ArrayDeque<>(List.of(new Point(new BitSet(), List.of())));
        while (!open.isEmpty()) {
            Point point = open.pop();
            if (point.placed().cardinality() == steps.size()) {
                return true;
            }
            long firstReturn = Long.MAX_VALUE;
            for (int i = point.placed().nextClearBit(0);
                    i < steps.size() && steps.get(i).called() < firstReturn;
                    i = point.placed().nextClearBit(i + 1)) {
                firstReturn = Math.min(firstReturn, steps.get(i).returned());
                BitSet placed = (BitSet) point.placed().clone();
                placed.set(i);
                steps.get(i)
                        .applyTo(point.space())
                        .map(space -> new Point(placed, space))
                        .filter(seen::add)
                        .ifPresent(open::push);
            }
        }
        return false;
    }
}
