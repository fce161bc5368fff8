package dev.blindfold.server.workload;

import dev.blindfold.server.policy.DottedName;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The schemas that a workload's statements put on a search path. */
final class SearchPaths {
    private static final Pattern SETTING = Pattern.compile(
            "(?i)\\bSET\\s+(?:(?:LOCAL|SESSION)\\s+)?(?:\"?search_path\"?\\s*(?:=|TO\\b)|SCHEMA(?=\\s*'))([^;]*)"
                    + "|\\bset_config\\s*\\(\\s*'search_path'\\s*,\\s*('[^']*')");

    private static final Pattern NAME = Pattern.compile(DottedName.PART);

    private final Set<String> schemas = new HashSet<>();

    void read(String sql) {
        for (Matcher setting = SETTING.matcher(sql); setting.find(); ) {
            String path = setting.group(setting.group(1) == null ? 2 : 1);
            NAME.matcher(path).results().map(MatchResult::group).forEach(name -> {
                schemas.add(DottedName.read(name));
                // In SET, a string is a name that does not fold.
                if (path.contains("'" + name + "'")) {
                    schemas.add(name);
                }
            });
        }
    }

    boolean includes(String schema) {
        return schemas.contains(schema);
    }
}
