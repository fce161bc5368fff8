package dev.blindfold.replicas.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.blindfold.client.space.Field;
import dev.blindfold.client.space.Match;
import dev.blindfold.client.space.Operation;
import dev.blindfold.client.space.TupleType;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.order.Clww;
import dev.blindfold.crypto.search.KeywordTokens;
import dev.blindfold.crypto.search.TextTokens;
import dev.blindfold.replicas.protocol.Entry;
import dev.blindfold.replicas.protocol.Matching;
import dev.blindfold.replicas.protocol.SpaceLimits;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** The tokens by which replicas match one field. They leak what the labels of the same names leak. */
final class FieldTokens {
    private static final int KEY_BYTES = 32;

    private final Field field;
    private final int position;
    private final String place;
    private final UnaryOperator<byte[]> comparable;
    private final TextTokens words;

    FieldTokens(TupleType type, int position, Secret seed) {
        field = type.fields().get(position);
        this.position = position;
        place = type.place(position);
        words = new TextTokens(seed.derive("words " + position, KEY_BYTES));
        if (!field.encrypted()) {
            comparable = UnaryOperator.identity();
        } else if (field.allows(Operation.ORDER)) {
            comparable = new Clww(seed.derive("order " + position, KEY_BYTES))::encrypt;
        } else {
            comparable = new TextTokens(seed.derive("equality " + position, KEY_BYTES))::of;
        }
    }

    List<Entry.Token> of(Object value) throws SQLException {
        List<Entry.Token> tokens = new ArrayList<>();
        if (field.allows(Operation.EQUALITY)) {
            ByteString token = comparable(value);
            if (token.size() > SpaceLimits.TOKEN_BYTES) {
                int most = (field.encrypted() ? SpaceLimits.TOKEN_BYTES / Byte.SIZE : SpaceLimits.TOKEN_BYTES) - 1;
                throw new SQLException(place + " is (" + field + "), which holds at most " + most + " bytes", "54000");
            }
            tokens.add(new Entry.Token(position, false, token));
        }
        if (field.allows(Operation.SEARCH)) {
            words(value).forEach(word -> tokens.add(new Entry.Token(position, true, word)));
        }
        return tokens;
    }

    Matching.Condition condition(Match.Relation relation, Object value) {
        Matching.Comparison comparison = switch (relation) {
            case EQUAL -> Matching.Comparison.EQUAL;
            case UNEQUAL -> Matching.Comparison.UNEQUAL;
            case LESS -> Matching.Comparison.LESS;
            case AT_MOST -> Matching.Comparison.AT_MOST;
            case GREATER -> Matching.Comparison.GREATER;
            case AT_LEAST -> Matching.Comparison.AT_LEAST;
            case WORDS -> Matching.Comparison.WORDS;
            case ANY -> throw new IllegalArgumentException("a wildcard is no condition");
        };
        return new Matching.Condition(
                position, comparison, relation == Match.Relation.WORDS ? words(value) : List.of(comparable(value)));
    }

    private ByteString comparable(Object value) {
        return ByteString.copyFrom(comparable.apply(SortableValues.encode(field.kind(), value)));
    }

    /** Sorted, to hide where a word stands. A last sigma has two small forms, and either matches, as in the proxy. */
    private List<ByteString> words(Object text) {
        return KeywordTokens.words((String) text).stream()
                .map(word -> word.endsWith("ς") ? word.substring(0, word.length() - 1) + "σ" : word)
                .map(word -> ByteString.copyFrom(words.of(word.getBytes(UTF_8))))
                .distinct()
                .sorted(ByteString.unsignedLexicographicalComparator())
                .toList();
    }
}
