package dev.blindfold.server.advice;

import dev.blindfold.server.policy.DottedName;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.demand.Demands;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** One column of the advice, with all that speaks for each word of its label. */
final class Choice {
    private static final int MOST_CAUSES = 4;

    private final TableColumn column;
    private final String reason;
    private final Map<Capability, Set<String>> words = new EnumMap<>(Capability.class);
    private final Set<String> remarks = new LinkedHashSet<>();
    private final Set<String> blockers = new LinkedHashSet<>();
    private final boolean fewValues;
    private Label base;

    /** The base is the label that the user has chosen already, or else {@code store}. */
    Choice(TableColumn column, String reason, Label base, boolean fewValues) {
        this.fewValues = fewValues;
        this.column = column;
        this.reason = reason;
        this.base = base;
    }

    TableColumn column() {
        return column;
    }

    boolean isBlocked() {
        return !blockers.isEmpty();
    }

    void need(Capability word, String cause) {
        words.computeIfAbsent(word, _ -> new LinkedHashSet<>()).add(cause);
    }

    void shareKey(String name) {
        if (base.key() == null && column.encrypted() == null) {
            base = base.withKey(name);
        }
    }

    void remark(String text) {
        remarks.add(text);
    }

    void block(String problem) {
        blockers.add(problem);
    }

    /** A column that is encrypted keeps its label, since the policy file would not change it. */
    Label label() {
        Label label = base;
        for (Capability word : column.encrypted() == null ? needed().keySet() : Set.<Capability>of()) {
            if (!serves(label, word) && LabelParser.combines(label, word)) {
                // The database would scan for a common value anyway.
                String option = word == Capability.LOOKUP && fewValues ? ", index=off" : "";
                label = LabelParser.parse(LabelParser.print(label) + ", " + word.word() + option);
            }
        }
        return label;
    }

    /** Its line of the policy file, and the comments under it, which are not marked as such. */
    Advice.Entry entry(Name table) {
        Label label = label();
        List<String> comments = new ArrayList<>(Lists.map(List.copyOf(blockers), it -> "blocked: " + it));
        needed().forEach((word, causes) ->
                comments.add((serves(label, word) ? "" : "would gain by ") + word.word() + ": "
                        + causes.stream().limit(MOST_CAUSES).collect(Collectors.joining("; "))
                        + (causes.size() > MOST_CAUSES ? "; and " + (causes.size() - MOST_CAUSES) + " more" : "")));
        comments.addAll(remarks);
        return new Advice.Entry(
                DottedName.print(table) + "." + DottedName.print(column.name()),
                LabelParser.print(label),
                reason,
                comments,
                isBlocked());
    }

    /** Without the words that another includes, whose causes go to that one. */
    private Map<Capability, Set<String>> needed() {
        Map<Capability, Set<String>> needed = new EnumMap<>(Capability.class);
        words.forEach((word, causes) -> {
            Capability strongest = word;
            for (Capability other : words.keySet()) {
                strongest = Demands.includes(other, strongest) ? other : strongest;
            }
            needed.computeIfAbsent(strongest, _ -> new LinkedHashSet<>()).addAll(causes);
        });
        return needed;
    }

    private static boolean serves(Label label, Capability word) {
        return label.capabilities().stream().anyMatch(it -> Demands.includes(it, word));
    }
}
