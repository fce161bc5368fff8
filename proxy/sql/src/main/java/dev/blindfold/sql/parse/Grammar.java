package dev.blindfold.sql.parse;

import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The SQL of one major version of PostgreSQL. The parser is the newest's, and is held back for the others. */
public enum Grammar {
    V15(15, ""),
    V16(16, "absent format indent json json_array json_arrayagg json_object json_objectagg keys scalar system_user"),
    /** {@code json()} stands for json anywhere but in IS JSON and FORMAT JSON. */
    V17(
            17,
            "conditional empty error json() json_exists json_query json_scalar json_serialize json_table json_value keep"
                    + " merge_action nested omit path plan quotes source string target unconditional"),
    V18(18, "enforced objects period virtual");

    private static final Pattern MAJOR = Pattern.compile("\\d{1,3}");

    // A process serves one database.
    private static volatile Grammar current = V18;

    private final int major;
    private final String newKeywords;

    Grammar(int major, String newKeywords) {
        this.major = major;
        this.newKeywords = newKeywords;
    }

    /** The grammar of the database, in which all text is parsed unless it says otherwise. */
    public static Grammar current() {
        return current;
    }

    /** Called with the version that the database reports whenever the proxy connects anew, so that an upgrade is noticed. */
    public static void follow(String serverVersion) {
        Matcher major = MAJOR.matcher(serverVersion);
        current = major.lookingAt() ? of(Integer.parseInt(major.group())) : V18;
    }

    /** The nearest to that major version. */
    public static Grammar of(int major) {
        return Arrays.stream(values())
                .filter(each -> each.major >= major)
                .findFirst()
                .orElse(V18);
    }

    public int major() {
        return major;
    }

    /** The keywords of later versions, which are names in this one. Each has a space on either side. */
    String laterKeywords() {
        return Arrays.stream(values())
                .filter(each -> each.major > major)
                .map(each -> each.newKeywords)
                .collect(Collectors.joining(" ", " ", " "));
    }
}
