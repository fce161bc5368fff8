package dev.blindfold.server.policy;

import dev.blindfold.sql.catalog.Name;
import java.util.Locale;
import java.util.regex.Pattern;

/** How the policy file and users' rights spell names: as SQL does, with dots between the parts. */
public final class DottedName {
    /** A regular expression for one part, with no group. */
    public static final String PART = "(?:\"(?:[^\"]|\"\")+\"|[\\p{L}_][\\p{L}\\p{M}\\p{N}_$]*)";

    public static final String DOT = "\\s*\\.\\s*";

    private static final Pattern CAPITALS = Pattern.compile("[A-Z]+");

    private DottedName() {}

    /** The name that the database would store: only ASCII letters fold, and a long one is cut. */
    public static String read(String part) {
        String name = part.startsWith("\"")
                ? part.substring(1, part.length() - 1).replace("\"\"", "\"")
                : CAPITALS.matcher(part).replaceAll(upper -> upper.group().toLowerCase(Locale.ROOT));
        return Name.cut(name, Name.MOST_BYTES);
    }

    public static String print(Name table) {
        return (table.schema() == null ? "" : print(table.schema()) + ".") + print(table.name());
    }

    public static String print(String name) {
        return name.matches("[a-z_][a-z0-9_$]*") ? name : '"' + name.replace("\"", "\"\"") + '"';
    }
}
