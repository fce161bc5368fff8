package dev.blindfold.server.relabel;

import dev.blindfold.server.code.CodeForecast;
import dev.blindfold.server.policy.DottedName;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What applying a policy would do.
 *
 * @param unusable the code that could run on neither side
 * @param notes the entries that would have no effect
 */
public record PolicyPlan(
        List<Blocker> blockers,
        List<Follower> followers,
        List<CodeForecast.Verdict> moving,
        List<CodeForecast.Verdict> unusable,
        List<Rewrite> rewrites,
        List<String> notes) {
    /** A refusal, and the columns whose labels would meet it. */
    public record Blocker(Set<TableColumn.Id> columns, String problem, String wayOut) {}

    /**
     * A column that the policy does not list, and that would need a label.
     *
     * @param automatic whether the proxy would give it the label by itself
     */
    public record Follower(TableColumn column, Label label, String reason, boolean automatic) {}

    /**
     * The work on one table.
     *
     * @param labels by column
     * @param rows an estimate, or negative if there is none
     * @param remade the views above it
     */
    public record Rewrite(
            Name table, SequencedMap<String, Label> labels, long rows, long bytes, int indexes, Set<String> remade) {}

    /** A heading, and under it items that each have a first line and perhaps more. */
    public record Section(String title, List<List<String>> items) {}

    /** Those that have any item. */
    public List<Section> sections() {
        return Stream.of(
                        new Section(
                                "Blockers",
                                Lists.map(blockers, it -> List.of(it.problem(), "Way out: " + it.wayOut()))),
                        new Section("Other columns that need a label", Lists.map(followers, PolicyPlan::describe)),
                        new Section("Code that moves to the proxy", Lists.map(moving, PolicyPlan::describe)),
                        new Section("Code whose use would be refused", Lists.map(unusable, PolicyPlan::describe)),
                        new Section("Tables to rewrite", Lists.map(rewrites, PolicyPlan::describe)),
                        new Section("Lines with no effect", Lists.map(notes, List::of)))
                .filter(section -> !section.items().isEmpty())
                .toList();
    }

    public String summary() {
        if (!blockers.isEmpty()) {
            return "The policy cannot be applied: " + count(blockers.size(), "blocker") + ".";
        }
        int columns = rewrites.stream().mapToInt(it -> it.labels().size()).sum();
        return columns == 0
                ? "Nothing blocks, and there is nothing to encrypt."
                : "Nothing blocks: %s of %s would be encrypted."
                        .formatted(count(columns, "column"), count(rewrites.size(), "table"));
    }

    private static List<String> describe(Follower it) {
        return List.of(
                it.column().fullName() + " = " + LabelParser.print(it.label()),
                it.reason() + (it.automatic() ? "; the proxy labels it by itself" : "; add this line to the policy"));
    }

    private static List<String> describe(CodeForecast.Verdict it) {
        return List.of(it.code(), it.reason());
    }

    private static List<String> describe(Rewrite it) {
        List<String> lines = new ArrayList<>();
        lines.add(DottedName.print(it.table()) + ": "
                + (it.bytes() == 0
                        ? "empty"
                        : "%s%s with %s"
                                .formatted(
                                        it.rows() < 0 ? "" : "about " + count(it.rows(), "row") + ", ",
                                        size(it.bytes()),
                                        it.indexes() == 1 ? "1 index" : it.indexes() + " indexes")));
        it.labels().forEach((column, label) -> lines.add(DottedName.print(column) + " = " + LabelParser.print(label)));
        if (!it.remade().isEmpty()) {
            lines.add("views made again: " + String.join(", ", it.remade()));
        }
        return lines;
    }

    private static String size(long bytes) {
        return bytes < 10L << 20
                ? (bytes >> 10) + " kB"
                : bytes < 10L << 30 ? (bytes >> 20) + " MB" : (bytes >> 30) + " GB";
    }

    private static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }
}
