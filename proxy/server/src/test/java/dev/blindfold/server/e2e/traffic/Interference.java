package dev.blindfold.server.e2e.traffic;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds where traffic depends on secrets. Two runs with the same secrets, and new tables and keys, show what to mask:
 * ciphertexts, and the numbers of objects. A run with other secrets, made between them, must agree with them in all else.
 */
final class Interference {
    private static final Pattern BETWEEN_WORDS = Pattern.compile("[^\\p{Alnum}]+");

    private Interference() {}

    static List<String> between(Transcript first, Transcript other, Transcript again) {
        List<String> found = new ArrayList<>();
        Set<String> missing = new TreeSet<>(first.others());
        missing.retainAll(again.others());
        missing.removeAll(other.others());
        missing.forEach(sent -> found.add("only one set of secrets sends " + sent));
        for (int i = 0; i < first.exchanges().size(); i++) {
            List<String> a = first.exchanges().get(i);
            List<String> b = i < other.exchanges().size() ? other.exchanges().get(i) : List.of("");
            List<String> c = i < again.exchanges().size() ? again.exchanges().get(i) : List.of("");
            if (a.size() != b.size() || a.size() != c.size()) {
                found.add("the runs part at%n%s%n%s%n%s".formatted(a, b, c));
                return found;
            }
            for (int at = 0; at < a.size(); at++) {
                if (!agree(a.get(at), b.get(at), c.get(at))) {
                    found.add("%s%n  has %s or %s".formatted(a.getFirst(), a.get(at), b.get(at)));
                }
            }
        }
        if (other.exchanges().size() > first.exchanges().size()) {
            found.add("one run goes on with " + other.exchanges().getLast());
        }
        return found;
    }

    /** Text is masked word by word, and of other bytes that vary only the length counts. */
    private static boolean agree(String first, String other, String again) {
        if (first.equals(again)) {
            return first.equals(other);
        }
        if (!Stream.of(first, other, again).allMatch(value -> value.matches("[\\p{Print}\\s]*"))) {
            return first.length() != again.length() || first.length() == other.length();
        }
        String[] a = BETWEEN_WORDS.split(first, -1);
        String[] b = BETWEEN_WORDS.split(other, -1);
        String[] c = BETWEEN_WORDS.split(again, -1);
        if (a.length != c.length || a.length != b.length) {
            return a.length != c.length;
        }
        for (int i = 0; i < a.length; i++) {
            if (a[i].equals(c[i]) && !a[i].equals(b[i])) {
                return false;
            }
        }
        return true;
    }
}
