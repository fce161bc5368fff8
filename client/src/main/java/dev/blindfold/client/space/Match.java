package dev.blindfold.client.space;

import org.jspecify.annotations.Nullable;

/** One position of a template. */
public final class Match {
    /** How a field is tested. */
    public enum Relation {
        ANY("*", null),
        EQUAL("=", Operation.EQUALITY),
        UNEQUAL("<>", Operation.EQUALITY),
        LESS("<", Operation.ORDER),
        AT_MOST("<=", Operation.ORDER),
        GREATER(">", Operation.ORDER),
        AT_LEAST(">=", Operation.ORDER),
        WORDS("%", Operation.SEARCH);

        final String symbol;
        final @Nullable Operation needs;

        Relation(String symbol, @Nullable Operation needs) {
            this.symbol = symbol;
            this.needs = needs;
        }
    }

    /** Matches every value. */
    public static final Match ANY = new Match(Relation.ANY, "");

    final Relation relation;
    final Object value;

    Match(Relation relation, Object value) {
        this.relation = relation;
        this.value = Tuple.of(value).values().getFirst();
    }

    public static Match not(Object value) {
        return new Match(Relation.UNEQUAL, value);
    }

    public static Match lessThan(Object value) {
        return new Match(Relation.LESS, value);
    }

    public static Match atMost(Object value) {
        return new Match(Relation.AT_MOST, value);
    }

    public static Match greaterThan(Object value) {
        return new Match(Relation.GREATER, value);
    }

    public static Match atLeast(Object value) {
        return new Match(Relation.AT_LEAST, value);
    }

    /** Matches a text that has all of these words, in any case. */
    public static Match words(String words) {
        if (words.codePoints().noneMatch(Character::isLetterOrDigit)) {
            throw new IllegalArgumentException("% needs at least one word");
        }
        return new Match(Relation.WORDS, words);
    }
}
