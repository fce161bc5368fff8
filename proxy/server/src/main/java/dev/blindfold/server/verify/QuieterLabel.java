package dev.blindfold.server.verify;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import java.util.EnumSet;
import java.util.Set;

/** The label nearest to a column's own under which a dump shows neither equal values nor order. */
final class QuieterLabel {
    private static final int PAD_STEP = 16;

    private QuieterLabel() {}

    /** @param longest how many bytes values are to be padded to at least, or 0 to leave their padding alone */
    static String of(EncryptedColumn column, int longest) {
        Label old = column.label();
        Set<Capability> words = EnumSet.of(Capability.STORE);
        for (Capability word : old.capabilities()) {
            words.add(
                    switch (word) {
                        case EQUALITY -> Capability.LOOKUP;
                        case ORDER -> Capability.RANGE;
                        case SEARCH, LIKE, NOCASE, JSON -> Capability.STORE;
                        default -> word;
                    });
        }
        Label label = Exposure.repeatingFacet(column).isEmpty()
                ? old
                : old.withWords(words).withOwnKey();
        int pad = Math.min(Math.ceilDiv(longest, PAD_STEP) * PAD_STEP, LabelParser.MOST_PAD);
        return LabelParser.print(longest == 0 ? label : label.withPad(pad));
    }
}
