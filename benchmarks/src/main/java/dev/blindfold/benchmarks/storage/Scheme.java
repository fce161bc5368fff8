package dev.blindfold.benchmarks.storage;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.IndexOptions;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A mode and a signature at a strength, which is a label. */
record Scheme(Label.Cipher cipher, Label.Signature signature, int strength) {
    static final List<Label.Cipher> MODES = List.of(Label.Cipher.CBC, Label.Cipher.CTR, Label.Cipher.GCM);

    /** Each mode with each signature, and last the default, which is not signed. */
    static List<Scheme> at(int strength, List<Label.Cipher> modes) {
        List<Scheme> schemes = new ArrayList<>();
        for (Label.Cipher cipher : modes) {
            schemes.add(new Scheme(cipher, Label.Signature.RSA, strength));
            schemes.add(new Scheme(cipher, Label.Signature.ECDSA, strength));
        }
        schemes.add(new Scheme(Label.Cipher.GCM, Label.Signature.NONE, strength));
        return schemes;
    }

    boolean isSigned() {
        return signature != Label.Signature.NONE;
    }

    String title() {
        return cipher
                + switch (signature) {
                    case RSA -> "-RSA";
                    case ECDSA -> "-ECC";
                    case NONE -> " unsigned";
                };
    }

    String label() {
        return LabelParser.print(new Label(
                Set.of(Capability.STORE),
                null,
                Label.Order.BITS,
                strength,
                cipher,
                1,
                signature,
                null,
                List.of(),
                IndexOptions.NONE));
    }
}
