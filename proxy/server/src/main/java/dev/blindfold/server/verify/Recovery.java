package dev.blindfold.server.verify;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Collectors;

/**
 * How much of a column the {@link Attacks} recover.
 *
 * @param attacks the share of the rows that each gets right, by its name
 * @param better names a label against which they would do no better than guessing, if they do now
 * @param fullestBucket under {@code range}, the share of the rows that one bucket holds
 * @param frequentTokens under {@code json}, how many tokens are in many documents, but not in nearly all
 */
public record Recovery(
        int rows,
        double guessing,
        Map<String, Double> attacks,
        Optional<String> better,
        OptionalDouble fullestBucket,
        long frequentTokens) {
    /** An attack has to beat guessing by this much, and by more than chance would. */
    private static final double MARGIN = 0.05;

    /** @param longest the length of the longest value, in bytes */
    static Recovery of(
            Exposure exposure, Attacks attacks, int longest, OptionalDouble fullestBucket, long frequentTokens) {
        EncryptedColumn column = exposure.column();
        Map<String, Double> shares = new LinkedHashMap<>();
        shares.put("length", attacks.lengths());
        if (Exposure.repeatingFacet(column).isPresent()) {
            shares.put("frequency", attacks.frequency());
        }
        if (column.key().format().isOrdered() || column.facets().contains(Facet.RANK)) {
            shares.put("sorting", attacks.sorting());
            shares.put("cumulative", attacks.cumulative());
        }
        double guessing = attacks.guessing();
        double bar = guessing + Math.max(MARGIN, 1.5 / Math.sqrt(attacks.targets()));
        return new Recovery(
                attacks.targets(),
                guessing,
                shares,
                Collections.max(shares.values()) <= bar
                        ? Optional.empty()
                        : Optional.of("The label '%s' would do better%s."
                                .formatted(
                                        QuieterLabel.of(column, attacks.lengths() > bar ? longest : 0),
                                        exposure.proviso())),
                fullestBucket,
                frequentTokens);
    }

    public List<String> lines() {
        List<String> lines = new ArrayList<>();
        lines.add("  recovered from a dump, of %d rows: %s; guessing %s"
                .formatted(
                        rows,
                        attacks.entrySet().stream()
                                .map(attack -> attack.getKey() + " " + percent(attack.getValue()))
                                .collect(Collectors.joining(", ")),
                        percent(guessing)));
        fullestBucket.ifPresent(share ->
                lines.add("  the fullest bucket, which a range fetches whole: " + percent(share) + " of the rows"));
        warnings().forEach(warning -> lines.add("  WARNING: " + warning));
        return lines;
    }

    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        better.ifPresent(advice -> warnings.add(
                "a dump gives away %s of the rows. %s".formatted(percent(Collections.max(attacks.values())), advice)));
        if (frequentTokens > 0) {
            warnings.add(frequentTokens
                    + " keys or scalars can be guessed from their frequencies. Leave their paths out of paths=.");
        }
        return warnings;
    }

    private static String percent(double share) {
        return String.format(Locale.ROOT, "%.1f%%", 100 * share);
    }
}
