package dev.blindfold.pgwire.scram;

import com.ongres.stringprep.Tables;
import java.text.Normalizer;
import java.util.Arrays;

/**
 * A password as libpq prepares it for SCRAM. That departs from RFC 4013, and so from the libraries: characters are
 * checked before they are normalized, and a password that fails a check is used as it stands.
 */
final class SaslPrep {
    private SaslPrep() {}

    static String of(String password) {
        int[] mapped = password.codePoints()
                .map(each -> Tables.prohibitionNonAsciiSpace(each) ? ' ' : each)
                .filter(each -> !Tables.mapToNothing(each))
                .toArray();
        return mapped.length == 0 || Arrays.stream(mapped).anyMatch(SaslPrep::isProhibited) || mixesDirections(mapped)
                ? password
                : Normalizer.normalize(new String(mapped, 0, mapped.length), Normalizer.Form.NFKC);
    }

    private static boolean isProhibited(int character) {
        return Tables.unassignedCodePoints(character)
                || Tables.prohibitionAsciiControl(character)
                || Tables.prohibitionNonAsciiControl(character)
                || Tables.prohibitionPrivateUse(character)
                || Tables.prohibitionNonCharacterCodePoints(character)
                || Tables.prohibitionSurrogateCodes(character)
                || Tables.prohibitionInappropriatePlainText(character)
                || Tables.prohibitionInappropriateCanonicalRepresentation(character)
                || Tables.prohibitionChangeDisplayProperties(character)
                || Tables.prohibitionTaggingCharacters(character);
    }

    private static boolean mixesDirections(int[] text) {
        return Arrays.stream(text).anyMatch(Tables::bidirectionalPropertyRorAL)
                && (Arrays.stream(text).anyMatch(Tables::bidirectionalPropertyL)
                        || !Tables.bidirectionalPropertyRorAL(text[0])
                        || !Tables.bidirectionalPropertyRorAL(text[text.length - 1]));
    }
}
