package dev.blindfold.sql.ddl;

import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.Locale;
import java.util.Set;

/** Keeps the value of a held setting out of definitions. */
public final class HeldSettingUses {
    private HeldSettingUses() {}

    /** Refuses the SET clause of a role, a database or a routine, which the database would keep in the clear. */
    public static void refuseAssignments(ParsedStatement statement, Set<String> held) {
        statement.node().walk(node -> {
            if (node.text("kind").equals("VAR_SET_VALUE")
                    && held.contains(node.text("name").toLowerCase(Locale.ROOT))) {
                throw refusal(node.text("name"));
            }
        });
    }

    public static SqlException refusal(String setting) {
        return SqlException.refusal(
                "a policy compares setting \"" + setting
                        + "\" with an encrypted column, so it cannot be given a value in this way",
                "Use SET or set_config once connected.");
    }
}
