package dev.blindfold.server.cell;

import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.aes.Mode;
import dev.blindfold.crypto.deterministic.AesSiv;
import dev.blindfold.crypto.order.Boldyreva;
import dev.blindfold.crypto.order.Clww;
import dev.blindfold.crypto.order.OrderPreserving;
import dev.blindfold.crypto.randomized.Aead;
import dev.blindfold.crypto.randomized.EncryptThenMac;
import dev.blindfold.crypto.randomized.XAesGcm;
import dev.blindfold.crypto.search.CounterTags;
import dev.blindfold.crypto.search.KeywordTokens;
import dev.blindfold.crypto.search.TextTokens;
import dev.blindfold.crypto.search.TrigramTokens;
import dev.blindfold.crypto.sign.RecordMac;
import dev.blindfold.crypto.sign.SigningKey;
import dev.blindfold.crypto.total.TotalCipher;
import dev.blindfold.sql.catalog.KeyRef;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The symmetric schemes of one key, each under its own subkey and made when first used. The purposes are stored format. */
final class Schemes {
    private static final int BOLDYREVA_BLOCK = Long.BYTES;

    final Lazy<Codec> codec;
    final Lazy<RecordMac> bindings;
    final Lazy<KeywordTokens> words;
    final Lazy<TrigramTokens> grams;
    final Lazy<TextTokens> lower;
    final Lazy<TextTokens> upper;
    final Lazy<CounterTags> lookup;
    final Lazy<CounterTags> range;
    final Lazy<TextTokens> paths;
    final Lazy<OrderPreserving> ranks;
    final Lazy<OrderPreserving> boldyrevaRanks;

    private final Map<Integer, TotalCipher> totals = new ConcurrentHashMap<>();
    private final Secret root;
    private final CellOptions options;

    Schemes(KeyRef key, Secret root, CellOptions options, @Nullable SigningKey signer) {
        this.root = root;
        this.options = options;
        codec = new Lazy<>(() -> switch (key.format()) {
            case RANDOMIZED -> new RandomizedCodec(key, options.pad(), randomized(), signer);
            case DETERMINISTIC -> comparable(key, null);
            case ORDERED -> comparable(key, new Clww(subkey("clww", 1)));
            case ORDERED_BOLDYREVA -> comparable(key, new Boldyreva(subkey("boldyreva", 1), BOLDYREVA_BLOCK));
            case SPLICED -> throw new IllegalStateException("a spliced value is kept in pages");
        });
        bindings = new Lazy<>(() -> new RecordMac(subkey("bind", 1)));
        words = new Lazy<>(() -> new KeywordTokens(subkey("words", 1)));
        grams = new Lazy<>(() -> new TrigramTokens(subkey("grams", 1)));
        lower = new Lazy<>(() -> new TextTokens(subkey("lower", 1)));
        upper = new Lazy<>(() -> new TextTokens(subkey("upper", 1)));
        lookup = new Lazy<>(() -> new CounterTags(subkey("lookup", 1)));
        range = new Lazy<>(() -> new CounterTags(subkey("range", 1)));
        paths = new Lazy<>(() -> new TextTokens(subkey("paths", 1)));
        ranks = new Lazy<>(() -> new Clww(subkey("rank clww", 1)));
        boldyrevaRanks = new Lazy<>(() -> new Boldyreva(subkey("rank boldyreva", 1), BOLDYREVA_BLOCK));
    }

    TotalCipher totals(int limbs) {
        return totals.computeIfAbsent(limbs, _ -> new TotalCipher(subkey("total " + limbs, 1), limbs));
    }

    private Aead randomized() {
        return switch (options.cipher()) {
            case GCM -> new XAesGcm(subkey("gcm", 1));
            case CTR -> new EncryptThenMac(subkey("ctr", 2), Mode::ctr);
            case CBC -> new EncryptThenMac(subkey("cbc", 2), Mode::cbc);
            case CPCBC -> new EncryptThenMac(subkey("cpcbc", 2), aes -> Mode.cpcbc(aes, options.lanes()));
        };
    }

    private Codec comparable(KeyRef key, @Nullable OrderPreserving order) {
        return new ComparableCodec(key, options.pad(), new AesSiv(subkey("siv", 2)), order);
    }

    private Secret subkey(String purpose, int aesKeys) {
        return root.derive("blindfold 1 cell " + purpose, aesKeys * options.aesBytes());
    }
}
