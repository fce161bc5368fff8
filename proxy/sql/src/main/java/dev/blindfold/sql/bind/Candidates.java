package dev.blindfold.sql.bind;

import static dev.blindfold.sql.bind.Coercions.UNKNOWN;

import dev.blindfold.sql.catalog.Signature;
import dev.blindfold.sql.catalog.TypeTraits;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The overloads that a call could mean, and the choice among them by the rules of PostgreSQL's "Type Conversion". */
record Candidates(List<Candidate> all) {
    private static final char STRING = 'S';

    /** An overload, with the type of the parameter that each argument goes to. */
    record Candidate(Signature signature, List<Integer> parameters) {}

    /** An array after VARIADIC is passed whole. */
    static Candidates of(List<Signature> overloads, List<Expr> arguments, boolean passesArray) {
        List<Candidate> all = new ArrayList<>();
        Map<List<Integer>, Integer> ranks = new HashMap<>();
        for (Signature overload : overloads.stream()
                .sorted(Comparator.comparingInt(Candidates::rank))
                .toList()) {
            parameters(overload, arguments, passesArray)
                    .filter(it -> ranks.computeIfAbsent(it, _ -> rank(overload)) == rank(overload))
                    .ifPresent(it -> all.add(new Candidate(overload, it)));
        }
        return new Candidates(all);
    }

    /** Of two that take the same types, the earlier schema's hides the other, and then the one that is not variadic. */
    private static int rank(Signature overload) {
        return 2 * overload.place() + (overload.variadic() == 0 ? 0 : 1);
    }

    private static Optional<List<Integer>> parameters(Signature overload, List<Expr> arguments, boolean passesArray) {
        int count = overload.parameters().size();
        boolean gathers = overload.variadic() != 0 && !passesArray;
        if (!overload.takes(arguments.size()) || (arguments.size() > count && !gathers)) {
            return Optional.empty();
        }
        List<Integer> places = Lists.generate(
                arguments.size(),
                i -> arguments.get(i) instanceof Expr.Named it
                        ? gathers ? -1 : overload.names().indexOf(it.name())
                        : i);
        if (places.contains(-1)
                || !IntStream.range(0, count - overload.defaults()).allMatch(places::contains)) {
            return Optional.empty();
        }
        return Optional.of(Lists.map(
                places,
                i -> gathers && i >= count - 1
                        ? overload.variadic()
                        : overload.parameters().get(i)));
    }

    Candidates where(Predicate<Candidate> test) {
        return new Candidates(all.stream().filter(test).toList());
    }

    Candidates ofUsers() {
        return where(it -> !it.signature().builtin());
    }

    boolean isEmpty() {
        return all.isEmpty();
    }

    Candidates exactly(List<Integer> arguments) {
        return where(it -> it.parameters().equals(arguments));
    }

    /** For an operator, an untyped operand first tries the other one's type. */
    Candidates forOperands(List<Integer> operands, Coercions coercions) {
        List<Integer> known = operands.stream().filter(it -> it != UNKNOWN).toList();
        Candidates exact = exactly(operands);
        if (operands.size() == 2 && known.size() == 1) {
            exact = exactly(Collections.nCopies(2, known.getFirst()))
                    .or(exactly(Collections.nCopies(2, coercions.base(known.getFirst()))));
        }
        return exact.isEmpty() ? closest(operands, coercions) : exact;
    }

    /** Without an exact match. None are left if none fit, and several if the call is ambiguous. */
    Candidates closest(List<Integer> arguments, Coercions coercions) {
        List<Integer> bases = Lists.map(arguments, coercions::base);
        Candidates fitting = where(it -> coercions.allFit(arguments, it.parameters()))
                .most(it -> typed(bases, i -> it.parameters().get(i).equals(bases.get(i))))
                .most(it -> typed(bases, i -> {
                    TypeTraits parameter = coercions.traits(it.parameters().get(i));
                    return it.parameters().get(i).equals(bases.get(i))
                            || (parameter.preferred()
                                    && parameter.category()
                                            == coercions.traits(bases.get(i)).category());
                }));
        if (fitting.all.size() <= 1 || !bases.contains(UNKNOWN)) {
            return fitting;
        }
        Candidates left = fitting.byCategories(bases, coercions).or(fitting);
        List<Integer> known =
                bases.stream().filter(it -> it != UNKNOWN).distinct().toList();
        Candidates alike = left.where(it -> known.size() == 1
                && coercions.allFit(Collections.nCopies(bases.size(), known.getFirst()), it.parameters()));
        return alike.all.size() == 1 ? alike : left;
    }

    /** An untyped argument is taken for a string if any candidate wants one, and else for what they all want. */
    private Candidates byCategories(List<Integer> arguments, Coercions coercions) {
        Candidates kept = this;
        for (int i = 0; i < arguments.size(); i++) {
            if (arguments.get(i) != UNKNOWN) {
                continue;
            }
            int place = i;
            List<TypeTraits> wanted =
                    Lists.map(all, it -> coercions.traits(it.parameters().get(place)));
            Set<Character> categories =
                    wanted.stream().map(TypeTraits::category).collect(Collectors.toSet());
            if (categories.size() > 1 && !categories.contains(STRING)) {
                return this;
            }
            char category =
                    categories.contains(STRING) ? STRING : wanted.getFirst().category();
            boolean preferred = wanted.stream().anyMatch(it -> it.category() == category && it.preferred());
            kept = kept.where(it -> {
                TypeTraits parameter = coercions.traits(it.parameters().get(place));
                return parameter.category() == category && (parameter.preferred() || !preferred);
            });
        }
        return kept;
    }

    private static long typed(List<Integer> arguments, IntPredicate test) {
        return IntStream.range(0, arguments.size())
                .filter(i -> arguments.get(i) != UNKNOWN)
                .filter(test)
                .count();
    }

    private Candidates most(ToLongFunction<Candidate> score) {
        long best = all.stream().mapToLong(score).max().orElse(0);
        return where(it -> score.applyAsLong(it) == best);
    }

    private Candidates or(Candidates other) {
        return isEmpty() ? other : this;
    }
}
