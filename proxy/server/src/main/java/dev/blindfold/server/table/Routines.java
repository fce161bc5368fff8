package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Refuses code that would handle an encrypted column inside the database, where the proxy cannot rewrite it. */
public final class Routines {
    private static final Pattern OWN_NAME =
            Pattern.compile("(?i)\\bblindfold\"?\\s*\\.|\\bbf\\$|\\bschema\\s+(if\\s+exists\\s+)?\"?blindfold\\b");

    /** Narrows the search only: the catalog judges each of these. */
    private static final String NAMING = """
            SELECT DISTINCT p.oid FROM tree JOIN pg_class c ON c.oid = tree.oid, pg_proc p
            JOIN pg_language l ON l.oid = p.prolang
            WHERE p.oid >= 16384 AND p.pronamespace <> 'blindfold'::regnamespace AND l.lanname IN ('sql', 'plpgsql')
              AND NOT pg_is_other_temp_schema(p.pronamespace)
              AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e')
              AND lower(c.relname) = ANY (regexp_split_to_array(lower(p.prosrc), '[^[:alnum:]_$]+'))""";

    private Routines() {}

    /** Judges the code that a statement carries, and the routines that it calls. */
    public static void refuseHazards(Context context, ParsedStatement statement) {
        Node node = statement.node();
        if (node.is("DoStmt")) {
            if (option(node, "args", "as").orElse("").toLowerCase(Locale.ROOT).contains("setseed")) {
                context.catalog().noteSeed();
            }
            refuseCode(
                    context,
                    "the DO block",
                    option(node, "args", "language").orElse("plpgsql"),
                    option(node, "args", "as").orElse(""));
        } else if (node.is("CreateFunctionStmt")) {
            refuseCode(
                    context,
                    "routine " + node.names("funcname").getLast(),
                    option(node, "options", "language").orElse("sql"),
                    option(node, "options", "as").orElseGet(statement::sql));
        }
        Set<Name> called = new LinkedHashSet<>();
        node.walk(part -> {
            if (part.is("FuncCall")) {
                called.add(Name.of(part.names("funcname")));
            }
        });
        for (Name name : called) {
            // The planner rewrites the proxy's own functions.
            if (!"blindfold".equals(name.schema())) {
                context.catalog().routine(name).map(Routine::hazard).ifPresent(reason -> {
                    throw refusal("routine " + name, reason);
                });
            }
        }
    }

    public static void refuseTriggers(SchemaWork work, int table) {
        work.context().catalog().bodies().ofRelation(table).ifPresent(reason -> {
            throw refusal("the trigger", reason);
        });
    }

    /** After CREATE OR REPLACE: the triggers that run a routine of this name now do something else. */
    public static void refuseTriggersRunning(SchemaWork work, String routine) {
        String tables = "SELECT DISTINCT tgrelid FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE proname = $1";
        work.query(tables, routine).forEach(table -> refuseTriggers(work, table.integer(0)));
    }

    /** After a table's first label: a routine that names the table could never be called again. */
    public static void refuseThoseNaming(SchemaWork work, TableColumn column) {
        for (Row routine : work.query(
                SchemaWork.TREE + NAMING, SchemaWork.oid(column.table().oid()))) {
            work.context()
                    .catalog()
                    .bodies()
                    .ofRoutines(List.of(routine.integer(0)))
                    .ifPresent(reason -> {
                        throw refusal("the label of column " + column, reason);
                    });
        }
    }

    static SqlException refusal(String what, String reason) {
        return SqlException.refusal(
                what + " is refused: " + reason,
                "Code in the database sees only ciphertext. Send its statements from the application instead.");
    }

    private static void refuseCode(Context context, String what, String language, String body) {
        if (OWN_NAME.matcher(body).find()) {
            throw refusal(what, "it names the proxy's own objects");
        }
        context.catalog().bodies().ofCode(language, body).ifPresent(reason -> {
            throw refusal(what, reason);
        });
    }

    private static Optional<String> option(Node statement, String list, String name) {
        return statement.children(list).stream()
                .filter(option -> option.text("defname").equals(name))
                .map(option -> option.names("arg").getFirst())
                .findFirst();
    }
}
