package dev.blindfold.server.e2e.traffic;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.UUID;

/** The values for a workload's placeholders. All sets have the same lengths, order and pattern of matches. */
record SecretSet(int shift) {
    private static final String[] TEXTS = {"abbe fig", "cold mare", "elk pine", "fig omen", "glad hill", "lime arch"};

    /** A placeholder is a letter for the type, and a digit for the rank. */
    Object value(String placeholder) {
        int rank = placeholder.charAt(1) - '0';
        return switch (placeholder.charAt(0)) {
            case 't' -> shifted(TEXTS[rank]);
            case 'w' -> shifted(TEXTS[rank].substring(0, 3));
            case 'p' -> "%" + shifted(TEXTS[rank].substring(0, 3)) + "%";
            case 'i' -> 31_013 + 20_011 * shift + 907 * rank;
            case 'n' -> BigDecimal.valueOf(412_037 + 130_021L * shift + 7_103L * rank, 2);
            case 'd' -> LocalDate.of(1961 + 23 * shift, 2 + shift, 3).plusDays(401L * rank);
            case 'b' -> (rank + shift) % 2 == 0;
            case 'u' -> new UUID(0x1357_9bdf_0246_8aceL + shift, rank);
            default -> throw new IllegalArgumentException(placeholder);
        };
    }

    private String shifted(String text) {
        StringBuilder shifted = new StringBuilder();
        text.chars().forEach(letter -> shifted.append((char) (letter == ' ' ? letter : letter + 5 * shift)));
        return shifted.toString();
    }
}
