package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.RowChange;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.command.SetConstraints;
import dev.blindfold.sql.command.Setting;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a routine's statements name, found without a catalog.
 *
 * @param pieces its SQL, with the statements that its EXECUTEs are known to run
 * @param assigned the variables and fields that it sets
 * @param written the relations that it may change
 * @param types the types that it names, which may be tables' row types
 * @param columnTypes the columns whose types it takes
 * @param settings the names of the settings that it reads or sets, in lower case
 * @param unseen what it does that its text does not show, if anything
 * @param notifies whether it has a RAISE that is no error
 * @param isUnquoted whether the database keeps it bound, and so prints a comparison of cells with casts
 * @param isRead false if it could not be parsed, so that every word of it stands for a name of every kind
 */
public record Footprint(
        List<Piece> pieces,
        List<Place> assigned,
        Set<Name> relations,
        Set<Name> written,
        Set<Name> routines,
        Set<Name> types,
        List<Variable.OfColumn> columnTypes,
        Set<String> settings,
        @Nullable String unseen,
        boolean isRead,
        boolean notifies,
        boolean isUnquoted) {
    /** The statements that make or run code, which only the proxy can judge. */
    private static final Set<String> HANDLE_CODE = Set.of(
            "CreateFunctionStmt", "AlterFunctionStmt", "CreateTrigStmt", "DoStmt", "SecLabelStmt", "ExecuteStmt");

    private static final Set<String> SHAPES =
            Set.of("CreateStmt", "AlterTableStmt", "RenameStmt", "AlterObjectSchemaStmt");

    private static final Set<String> WRITES =
            Set.of("InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "CopyStmt", "TruncateStmt");

    /**
     * One statement, or an expression as a SELECT.
     *
     * @param variables null in the string of an EXECUTE, which sees none
     * @param isResult whether the routine returns it
     */
    public record Piece(ParsedStatement statement, @Nullable Names variables, boolean isResult, Set<Name> relations) {}

    /** The writes that its statements make by themselves. */
    public Set<RowChange> changes() {
        Set<RowChange> changes = new LinkedHashSet<>();
        if (written.isEmpty()) {
            return changes;
        }
        pieces().forEach(piece -> piece.statement().node().walk(node -> {
            Set<String> columns = Stream.of(
                            List.of(node), node.children("onConflictClause"), node.children("mergeWhenClauses"))
                    .flatMap(List::stream)
                    .flatMap(clause -> clause.children("targetList").stream())
                    .map(target -> target.text("name"))
                    .collect(Collectors.toSet());
            for (Trigger.Event event : eventsOf(node)) {
                node.children("relation").forEach(it -> changes.add(new RowChange(it.text("relname"), event, columns)));
            }
        }));
        return changes;
    }

    /** The relations that its statements read with their snapshots: all but the targets of INSERT. */
    public Set<Name> read() {
        List<Name> read = new ArrayList<>();
        List<Name> filled = new ArrayList<>();
        pieces().forEach(piece -> piece.statement().node().walk(node -> {
            if (node.isRelation()) {
                read.add(node.relationName());
            } else if (node.is("InsertStmt")) {
                filled.add(node.child("relation").relationName());
            }
        }));
        filled.forEach(read::remove);
        return Set.copyOf(read);
    }

    /** The kinds of write that it may make, to any table. */
    public Set<Trigger.Event> events() {
        Set<Trigger.Event> events = EnumSet.noneOf(Trigger.Event.class);
        pieces().forEach(piece -> piece.statement().node().walk(node -> events.addAll(eventsOf(node))));
        return isRead() ? events : EnumSet.allOf(Trigger.Event.class);
    }

    private static Set<Trigger.Event> eventsOf(Node statement) {
        return switch (statement.type()) {
            case "InsertStmt" ->
                statement.has("onConflictClause")
                        ? Set.of(Trigger.Event.INSERT, Trigger.Event.UPDATE)
                        : Set.of(Trigger.Event.INSERT);
            case "UpdateStmt" -> Set.of(Trigger.Event.UPDATE);
            case "DeleteStmt" -> Set.of(Trigger.Event.DELETE);
            case "MergeStmt", "CopyStmt", "TruncateStmt" -> EnumSet.allOf(Trigger.Event.class);
            default -> Set.of();
        };
    }

    /** The permanent tables that it may make or alter, or give their names. */
    public Set<Name> shaped() {
        Set<Name> shaped = new LinkedHashSet<>();
        pieces().forEach(piece -> piece.statement().node().walk(node -> {
            // An INTO clause has no type of its own in CREATE TABLE AS.
            Node table = SHAPES.contains(node.type()) ? node.optionalChild("relation") : node.optionalChild("rel");
            if (table != null && !table.text("relpersistence").equals("t")) {
                shaped.add(new Name(null, table.text("relname")));
                Optional.ofNullable(node.optionalText("newname")).ifPresent(name -> shaped.add(new Name(null, name)));
            }
        }));
        return shaped;
    }

    /** Its SET CONSTRAINTS. RESET ALL counts as one for all, since the proxy has to keep its deferred calls across that. */
    public List<SetConstraints> constraintModes() {
        List<SetConstraints> modes = new ArrayList<>();
        for (Piece piece : pieces) {
            if (piece.statement().is(StatementKind.SET_CONSTRAINTS)) {
                modes.add(SetConstraints.of(piece.statement()));
            } else if (Setting.resetsAll(piece.statement())) {
                modes.add(new SetConstraints(List.of(), true));
            }
        }
        return modes;
    }

    public boolean calls(String routine) {
        return routines.stream().anyMatch(it -> it.name().equals(routine));
    }

    /** What is known are the values of a trigger's own variables, by {@link CommandText#ofTrigger}. */
    public static Footprint of(Code code, Map<String, String> known) {
        Program program;
        try {
            if (!Set.of("sql", "plpgsql").contains(code.language())) {
                return ofWords(code.body());
            }
            program = Program.of(code);
        } catch (SqlException _) {
            return ofWords(code.body());
        }
        return new Collector().collect(code, program, known);
    }

    public static Footprint of(ParsedStatement statement) {
        Collector collector = new Collector();
        collector.add(statement, null, false);
        return collector.result(false);
    }

    private static Footprint ofWords(String body) {
        Set<Name> words = new HashSet<>();
        for (String word : body.split("[^\\p{L}\\p{N}_]+", -1)) {
            words.add(new Name(null, word));
            words.add(new Name(null, word.toLowerCase(Locale.ROOT)));
        }
        return new Footprint(
                List.of(), List.of(), words, words, words, Set.of(), List.of(), Set.of(), null, false, false, false);
    }

    private static final class Collector {
        private final List<Piece> pieces = new ArrayList<>();
        private final List<Place> assigned = new ArrayList<>();
        private final Set<Name> relations = new LinkedHashSet<>();
        private final Set<Name> written = new LinkedHashSet<>();
        private final Set<Name> routines = new LinkedHashSet<>();
        private final Set<Name> types = new LinkedHashSet<>();
        private final List<Variable.OfColumn> columnTypes = new ArrayList<>();
        private final Set<String> settings = new HashSet<>();
        private @Nullable String unseen;
        private boolean notifies;

        Footprint collect(Code code, Program program, Map<String, String> known) {
            CommandText commands = new CommandText(code, program, known);
            for (Use use : program.uses()) {
                add(use.sql().statement(), use.sql().names(), use.role() == Use.Role.RESULT);
                assigned.addAll(use.into());
                if (use.role() == Use.Role.COMMAND) {
                    commands.statements(use.sql())
                            .ifPresentOrElse(
                                    found -> found.forEach(statement -> add(statement, null, false)),
                                    () -> unseen = "runs dynamic SQL, which could reach encrypted columns");
                }
            }
            notifies = program.steps().stream()
                    .anyMatch(
                            step -> step instanceof Step.Raise it && !it.level().equals("exception"));
            assigned.addAll(CommandText.filledOtherwise(program));
            program.variables().forEach(variable -> type(variable.type()));
            code.arguments().stream()
                    .map(Code.Argument::defaultSql)
                    .filter(Objects::nonNull)
                    .forEach(sql -> add(ParsedStatement.parse("SELECT " + sql), null, false));
            if (Stream.of(relations, routines, types).flatMap(Set::stream).anyMatch(Collector::isOurs)) {
                unseen = "names the proxy's own objects";
            }
            return result(code.isUnquoted());
        }

        private Footprint result(boolean isUnquoted) {
            return new Footprint(
                    pieces,
                    assigned,
                    relations,
                    written,
                    routines,
                    types,
                    columnTypes,
                    settings,
                    unseen,
                    true,
                    notifies,
                    isUnquoted);
        }

        private static boolean isOurs(Name name) {
            return "blindfold".equals(name.schema())
                    || name.name().equals("blindfold")
                    || name.name().startsWith(Facet.HIDDEN_PREFIX);
        }

        private void type(Variable.Type type) {
            switch (type) {
                case Variable.Spelled it -> {
                    try {
                        ParsedStatement.parse("SELECT NULL::" + it.spelling())
                                .node()
                                .walk(this::name);
                    } catch (SqlException _) {
                        // The database cannot compile the routine either.
                    }
                }
                case Variable.OfColumn it -> columnTypes.add(it);
                case Variable.Collated it -> type(it.type());
                case Variable.Known _, Variable.OfVariable _, Variable.Cursor _ -> {}
            }
        }

        private void add(ParsedStatement statement, @Nullable Names variables, boolean isResult) {
            Set<Name> named = new LinkedHashSet<>();
            statement.node().walk(node -> {
                if (node.isRelation()) {
                    named.add(node.relationName());
                } else if (node.has("removeType") || node.has("objtype")) {
                    named.addAll(objectsOf(node));
                }
                if (HANDLE_CODE.contains(node.type()) || (node.is("RenameStmt") && !node.has("relation"))) {
                    unseen = "makes or runs other code";
                }
                if (WRITES.contains(node.type())) {
                    Lists.concat(node.children("relation"), node.children("relations"))
                            .forEach(target -> written.add(target.relationName()));
                }
                name(node);
            });
            relations.addAll(named);
            pieces.add(new Piece(statement, variables, isResult, named));
        }

        /** DROP and COMMENT spell their objects as lists of words, any of which may be a table's name. */
        private static List<Name> objectsOf(Node statement) {
            List<Name> words = new ArrayList<>();
            statement.walk(node -> {
                if (node.is("String")) {
                    words.add(new Name(null, node.text("sval")));
                }
            });
            return words;
        }

        private void name(Node node) {
            if (node.has("funcname")) {
                Name routine = Name.of(node.names("funcname"));
                routines.add(routine);
                if (Set.of("set_config", "current_setting").contains(routine.name())) {
                    node.children("args").stream()
                            .limit(1)
                            .filter(it -> it.is("A_Const") && it.has("sval"))
                            .forEach(it -> setting(
                                    it.child("sval").text("sval"),
                                    routine.name().equals("set_config")));
                }
            } else if (node.has("typemod") && node.has("names")) {
                Name type = Name.of(node.names("names"));
                types.add(type);
                // That is how the type of its arrays is named.
                types.add(new Name(type.schema(), type.name().replaceFirst("^_+", "")));
            } else if (node.is("VariableSetStmt")) {
                setting(node.text("name"), true);
            }
        }

        private void setting(String name, boolean changes) {
            if (changes || name.contains(".")) {
                settings.add(name.toLowerCase(Locale.ROOT));
            }
        }
    }
}
