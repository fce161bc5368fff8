package dev.blindfold.server.advice;

import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Name;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Gives one key name to each set of columns that statements compare with each other. */
final class SharedKeys {
    private static final int LONGEST_STEM = 50;

    private final Map<Choice, Set<Choice>> partners = new LinkedHashMap<>();
    private final Set<String> taken = new HashSet<>();
    private final Collection<Choice> all;

    SharedKeys(Collection<Choice> all) {
        this.all = all;
        all.stream().flatMap(it -> Stream.ofNullable(it.label().key())).forEach(taken::add);
    }

    void join(Choice one, Choice other) {
        partners.computeIfAbsent(one, _ -> new LinkedHashSet<>()).add(other);
        partners.computeIfAbsent(other, _ -> new LinkedHashSet<>()).add(one);
    }

    void name() {
        Set<Choice> done = new HashSet<>();
        for (Choice first : all) {
            if (!partners.containsKey(first) || !done.add(first)) {
                continue;
            }
            List<Choice> group = new ArrayList<>(List.of(first));
            for (int i = 0; i < group.size(); i++) {
                partnersOf(group.get(i)).stream().filter(done::add).forEach(group::add);
            }
            String name = group.stream()
                    .flatMap(it -> Stream.ofNullable(it.label().key()))
                    .findFirst()
                    .orElseGet(() -> freeName(first.column()));
            group.forEach(it -> share(it, name));
        }
    }

    private void share(Choice choice, String name) {
        String cause = "compared with "
                + partnersOf(choice).stream()
                        .map(it -> it.column().toString())
                        .distinct()
                        .collect(Collectors.joining(", "));
        choice.need(Capability.EQUALITY, "its shared key");
        choice.shareKey(name);
        choice.remark((name.equals(choice.label().key()) ? "" : "would gain by ") + "key=" + name + ": " + cause);
    }

    private Set<Choice> partnersOf(Choice choice) {
        return partners.getOrDefault(choice, Set.of());
    }

    private String freeName(TableColumn column) {
        String stem = Name.cut(column.toString().toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "_"), LONGEST_STEM);
        String name = stem;
        for (int number = 2; !taken.add(name); number++) {
            name = stem + "_" + number;
        }
        return name;
    }
}
