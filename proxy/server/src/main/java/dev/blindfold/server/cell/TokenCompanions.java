package dev.blindfold.server.cell;

import dev.blindfold.crypto.search.KeywordTokens;
import dev.blindfold.crypto.search.TextTokens;
import dev.blindfold.crypto.search.TrigramTokens;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Values;
import java.util.Map;

/** The schemes that store keyed tokens of a text. */
final class TokenCompanions {
    private TokenCompanions() {}

    record Words(KeywordTokens tokens) implements Companion {
        @Override
        public Map<Facet, byte[]> seal(Datum value, Values values) {
            return Map.of(Facet.WORDS, tokens.of(Datums.text(value)));
        }

        /** Tokens that every value with all these words has. */
        @Override
        public byte[] sought(Datum words, Values values) {
            return tokens.requiredBy(Datums.text(words));
        }
    }

    record Grams(TrigramTokens tokens, Collation collation) implements Companion {
        @Override
        public Map<Facet, byte[]> seal(Datum value, Values values) {
            return Map.of(Facet.GRAMS, tokens.of(Datums.text(value)));
        }

        /**
         * Tokens, perhaps none, that every match of a pattern has, whose escape is the backslash. This holds for LIKE and
         * ILIKE, over the value and over its {@code lower} and {@code upper}.
         */
        @Override
        public byte[] sought(Datum pattern, Values values) {
            // A nondeterministic collation can match texts that share no letters.
            return collation.deterministic() ? tokens.requiredBy(Datums.text(pattern)) : new byte[0];
        }
    }

    record Folded(Facet facet, TextTokens tokens, Collation collation) implements Companion {
        @Override
        public Map<Facet, byte[]> seal(Datum value, Values values) {
            Datum folded = facet == Facet.LOWER ? values.lower(value, collation) : values.upper(value, collation);
            return Map.of(facet, sought(folded, values));
        }

        /** The token of a value that folds to exactly this text. */
        @Override
        public byte[] sought(Datum text, Values values) {
            return tokens.of(text.bytes());
        }
    }
}
