package dev.blindfold.server.ddl;

import dev.blindfold.server.definition.Definition;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.Name;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names of users' objects that a statement has changed or removed, for expressions that PostgreSQL printed before it. */
final class MovedNames {
    private static final String NAME = "\"(?:[^\"]|\"\")*+\"|\\w++";

    /** A string, a name with its schema, or another name. */
    private static final Pattern PART =
            Pattern.compile("'(?:[^']|'')*+'|(" + NAME + ")\\.(" + NAME + "|[-+*/<>=~!@#%^&|`?]++)|" + NAME);

    private final SchemaWork work;
    private final List<Definition> lost;
    private final Set<Name> present;
    private final Map<Name, Name> moved = new HashMap<>();

    MovedNames(SchemaWork work, List<Definition> before, List<Definition> after) {
        this.work = work;
        Map<Integer, Definition> now = new HashMap<>();
        after.forEach(it -> now.put(it.oid(), it));
        present = after.stream().flatMap(MovedNames::namesOf).collect(Collectors.toSet());
        lost = before.stream().filter(it -> !isKept(it, now.get(it.oid()))).toList();
        for (Definition old : lost) {
            Definition successor = now.get(old.oid());
            if (successor != null) {
                Name to = successor.name();
                namesOf(old)
                        .filter(name -> !isAmbiguous(name))
                        .forEach(name ->
                                moved.put(name, name.equals(old.name()) ? to : new Name(to.schema(), name.name())));
            }
        }
    }

    private static boolean isKept(Definition old, @Nullable Definition now) {
        return now != null && now.name().equals(old.name()) && labelsOf(now).containsAll(labelsOf(old));
    }

    private static Set<String> labelsOf(Definition object) {
        return object.types().values().stream()
                .flatMap(it -> it.labels().stream())
                .collect(Collectors.toSet());
    }

    /** The objects that are no longer there under their names, or with all their values. */
    List<Definition> lost() {
        return lost;
    }

    /** Whether an overload has kept the name, so that text does not say which of them it means. */
    boolean isAmbiguous(Name name) {
        return present.contains(name);
    }

    String inText(String printed) {
        return PART.matcher(printed).replaceAll(part -> Matcher.quoteReplacement(successor(part)));
    }

    /** Also in a string, which is how a text search configuration is named. */
    static boolean mentions(String printed, Definition object) {
        String bare = printed.replace("\"", "");
        return namesOf(object)
                .map(name -> Pattern.compile(
                        "(?<![\\w$])" + Pattern.quote(name.schema() + "." + name.name()) + "(?![\\w$])"))
                .anyMatch(use -> use.matcher(bare).find());
    }

    private String successor(MatchResult part) {
        Name to = part.group(1) == null ? null : moved.get(new Name(unquoted(part.group(1)), unquoted(part.group(2))));
        if (to == null) {
            return part.group();
        }
        return spelled(String.valueOf(to.schema())) + "."
                + (part.group(2).matches(NAME) ? spelled(to.name()) : to.name());
    }

    private String spelled(String name) {
        return work.texts("SELECT pg_catalog.quote_ident($1)", name).getFirst();
    }

    private static String unquoted(String name) {
        return name.startsWith("\"") ? name.substring(1, name.length() - 1).replace("\"\"", "\"") : name;
    }

    private static Stream<Name> namesOf(Definition object) {
        return Stream.of(
                        Stream.of(object.name()),
                        object.members().stream()
                                .map(it -> new Name(object.name().schema(), it)),
                        object.types().keySet().stream())
                .flatMap(names -> names);
    }
}
