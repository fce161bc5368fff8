package dev.blindfold.server.advice;

import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A proposed policy file. It holds names and counts, and never a value.
 *
 * @param basis what it was made from
 * @param warnings what it may have missed
 */
public record Advice(String basis, List<String> warnings, List<Entry> entries) {
    /** A name may hold anything, and must not end its comment or its line. */
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\u2028\\u2029\\uFFFD]");

    /** A line of the file. That of a blocked column, which cannot have the label, is a comment. */
    public record Entry(String column, String label, String reason, List<String> comments, boolean blocked) {
        private Stream<String> lines() {
            boolean unfit = UNPRINTABLE.matcher(column).find();
            return Stream.concat(
                    Stream.of((blocked || unfit ? "# " : "") + column + " = " + label + "  # " + reason),
                    Lists.concat(
                                    unfit ? List.of("a line cannot hold its name: use SECURITY LABEL") : List.of(),
                                    comments)
                            .stream()
                            .map(comment -> "#     " + comment));
        }
    }

    public String text() {
        List<String> lines = new ArrayList<>(List.of("# " + basis));
        warnings.forEach(warning -> lines.add("# Warning: " + warning + "."));
        lines.add(
                entries.isEmpty()
                        ? "# No column looks personal."
                        : "# Add and remove lines as you see fit, save this as the home's file policy, and run `blindfold policy plan`.");
        String table = "";
        for (Entry entry : entries) {
            String next = entry.column().substring(0, entry.column().lastIndexOf('.'));
            if (!next.equals(table)) {
                lines.add("");
                table = next;
            }
            entry.lines().forEach(lines::add);
        }
        return lines.stream()
                .map(line -> UNPRINTABLE.matcher(line).replaceAll("?") + "\n")
                .collect(Collectors.joining());
    }
}
