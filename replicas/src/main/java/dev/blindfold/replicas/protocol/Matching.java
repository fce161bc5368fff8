package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;
import java.util.List;
import java.util.stream.Stream;

/** The tuples of a type that meet every condition. */
public record Matching(String type, List<Condition> conditions) {
    /** How tokens are compared, as unsigned bytes. The symbol is the stored form. */
    public enum Comparison {
        EQUAL("="),
        UNEQUAL("<>"),
        LESS("<"),
        AT_MOST("<="),
        GREATER(">"),
        AT_LEAST(">="),
        /** The field has all of the tokens as words. Every other comparison has one token. */
        WORDS("%");

        private final String symbol;

        Comparison(String symbol) {
            this.symbol = symbol;
        }

        public String symbol() {
            return symbol;
        }

        static Comparison of(String symbol) {
            return Stream.of(values())
                    .filter(it -> it.symbol.equals(symbol))
                    .findFirst()
                    .orElseThrow(() -> new MalformedException("no such comparison"));
        }
    }

    public record Condition(int field, Comparison comparison, List<ByteString> tokens) {
        public Condition {
            if (tokens.isEmpty() || (comparison != Comparison.WORDS && tokens.size() > 1)) {
                throw new MalformedException("a condition has the wrong number of tokens");
            }
        }

        ByteString encode() {
            return Protobuf.writer()
                    .put(1, field)
                    .put(2, comparison.symbol)
                    .putAll(3, tokens)
                    .bytes();
        }

        static Condition decode(Protobuf from) {
            return new Condition((int) from.number(1), Comparison.of(from.text(2)), from.all(3));
        }
    }

    public Matching {
        SpaceCommand.requireName(type);
        if (conditions.size() > SpaceLimits.FIELDS) {
            throw new MalformedException("too many conditions");
        }
    }

    ByteString encode() {
        return Protobuf.writer()
                .put(1, type)
                .putAll(2, conditions, Condition::encode)
                .bytes();
    }

    static Matching decode(Protobuf from) {
        return new Matching(from.text(1), from.all(2, Condition::decode));
    }
}
