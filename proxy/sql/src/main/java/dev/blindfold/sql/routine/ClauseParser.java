package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads the parts that PL/pgSQL's statements are made of: SQL, targets, declarations and cursors' arguments. */
final class ClauseParser {
    private final Tokens tokens;
    private final Declarations declared;
    private Sql.Conflict conflict = Sql.Conflict.ERROR;

    ClauseParser(Tokens tokens, Declarations declared) {
        this.tokens = tokens;
        this.declared = declared;
    }

    /** The options before the first block. */
    void options() {
        while (tokens.accept("#")) {
            boolean isConflict = tokens.next().equals("variable_conflict");
            if (isConflict && !tokens.at("error", "use_variable", "use_column")) {
                throw tokens.error("syntax error");
            }
            String value = tokens.next();
            conflict = isConflict ? Sql.Conflict.valueOf(value.toUpperCase(Locale.ROOT)) : conflict;
        }
    }

    Sql statement(String text) {
        return new Sql(ParsedStatement.parse(text), declared.names(), conflict);
    }

    /** Reads up to one of the words, and leaves that. */
    Sql expression(String... ends) {
        String text = tokens.until(ends);
        if (text.isEmpty()) {
            throw tokens.error("missing expression");
        }
        return statement("SELECT " + text);
    }

    /** What follows EXECUTE, where nothing can stand between the string and USING. */
    Step.Dynamic dynamic(String end) {
        return new Step.Dynamic(expression(end, "using"), tokens.accept("using") ? expressions(end) : List.of());
    }

    List<Sql> expressions(String... ends) {
        String[] orComma = Stream.concat(Stream.of(ends), Stream.of(",")).toArray(String[]::new);
        List<Sql> values = new ArrayList<>();
        do {
            values.add(expression(orComma));
        } while (tokens.accept(","));
        return values;
    }

    /** The variable that the next tokens name, with nothing after it. They are left unread if they name none. */
    Optional<Variable> variable() {
        int start = tokens.position();
        if (!tokens.atName()) {
            return Optional.empty();
        }
        List<String> dotted = tokens.dottedName();
        Optional<Names.Found> found = declared.find(dotted).filter(it -> it.parts() == dotted.size());
        if (found.isEmpty()) {
            tokens.moveTo(start);
        }
        return found.map(Names.Found::variable);
    }

    Variable cursor() {
        return variable().orElseThrow(() -> unknown(tokens.dottedName()));
    }

    /** Whether an assignment comes next. */
    boolean atAssignment() {
        int ahead = 1;
        while (tokens.peek(ahead).equals(".")) {
            ahead += 2;
        }
        return tokens.atName() && Set.of(":=", "=", "[").contains(tokens.peek(ahead));
    }

    Place place() {
        List<String> dotted = tokens.dottedName();
        Names.Found found = declared.find(dotted).orElseThrow(() -> unknown(dotted));
        if (found.variable().constant()) {
            throw new SqlException("22005", "variable \"" + found.variable().name() + "\" is declared CONSTANT");
        }
        List<Place.Part> path =
                new ArrayList<>(Lists.map(dotted.subList(found.parts(), dotted.size()), Place.Field::new));
        while (tokens.at("[", ".")) {
            if (tokens.next().equals(".")) {
                path.add(new Place.Field(tokens.name()));
            } else {
                Sql index = expression("]", ":");
                path.add(tokens.accept(":") ? new Place.Slice(index, expression("]")) : new Place.Subscript(index));
                tokens.expect("]");
            }
        }
        return new Place(found.variable(), path);
    }

    List<Place> places() {
        List<Place> places = new ArrayList<>();
        do {
            places.add(place());
        } while (tokens.accept(","));
        return places;
    }

    /** One item after DECLARE. An alias declares nothing new. */
    Optional<Step.Declaration> declaration() {
        int line = tokens.line();
        int start = tokens.position();
        String name = tokens.name();
        if (declared.names().hasInThisBlock(name)) {
            tokens.moveTo(start);
            throw tokens.error("duplicate declaration");
        }
        if (tokens.accept("alias", "for")) {
            declared.alias(
                    name,
                    variable()
                            .orElseThrow(() -> new SqlException(
                                    SqlState.UNDEFINED_OBJECT,
                                    "variable \"" + String.join(".", tokens.dottedName()) + "\" does not exist")));
            tokens.expect(";");
            return Optional.empty();
        }
        String scroll = scroll();
        if (tokens.accept("cursor")) {
            return Optional.of(new Step.Declaration(line, declared.add(name, boundCursor(scroll)), null));
        }
        boolean constant = tokens.accept("constant");
        Variable.Type type = type(";", "collate", "not", "default", ":=", "=");
        if (tokens.accept("collate")) {
            type = new Variable.Collated(type, tokens.dottedName());
        }
        boolean notNull = tokens.accept("not", "null");
        Sql initial = tokens.accept("default") || tokens.accept(":=") || tokens.accept("=") ? expression(";") : null;
        tokens.expect(";");
        if (notNull && initial == null) {
            throw new SqlException(
                    "22004", "variable \"" + name + "\" must have a default value, since it's declared NOT NULL");
        }
        return Optional.of(new Step.Declaration(line, declared.add(name, type, constant, notNull), initial));
    }

    String scroll() {
        return tokens.accept("scroll") ? "SCROLL" : tokens.accept("no", "scroll") ? "NO SCROLL" : "";
    }

    /** The values, by position or by name, that follow a bound cursor's name. */
    Step.Bound arguments(Variable cursor) {
        List<String> names = Lists.map(((Variable.Cursor) cursor.type()).arguments(), Variable::name);
        if (tokens.accept("(") == names.isEmpty()) {
            throw cursorError(
                    names.isEmpty() ? "cursor \"%s\" has no arguments" : "cursor \"%s\" has arguments", cursor);
        }
        SortedMap<Integer, Sql> values = new TreeMap<>();
        while (values.size() < names.size()) {
            int index = values.size();
            if (Set.of(":=", "=>").contains(tokens.peek(1))) {
                String name = tokens.name();
                tokens.next();
                index = names.indexOf(name);
                if (index < 0) {
                    throw new SqlException(
                            SqlState.SYNTAX_ERROR,
                            "cursor \"%s\" has no argument named \"%s\"".formatted(cursor.name(), name));
                }
            }
            if (values.put(index, expression(",", ")")) != null) {
                throw new SqlException(
                        SqlState.SYNTAX_ERROR,
                        "value for parameter \"%s\" of cursor \"%s\" specified more than once"
                                .formatted(names.get(index), cursor.name()));
            }
            boolean closed = tokens.next().equals(")");
            if (closed != (values.size() == names.size())) {
                throw cursorError((closed ? "not enough" : "too many") + " arguments for cursor \"%s\"", cursor);
            }
        }
        return new Step.Bound(cursor, List.copyOf(values.values()));
    }

    private Variable.Cursor boundCursor(String scroll) {
        Names outer = declared.enter("");
        List<Variable> arguments = new ArrayList<>();
        if (tokens.accept("(")) {
            do {
                arguments.add(declared.add(tokens.name(), type(",", ")")));
            } while (tokens.next().equals(","));
        }
        if (!tokens.accept("is")) {
            tokens.expect("for");
        }
        Sql query = statement(tokens.until(";"));
        tokens.expect(";");
        declared.leave(outer);
        return new Variable.Cursor(arguments, query, scroll);
    }

    private Variable.Type type(String... ends) {
        int start = tokens.position();
        List<String> dotted = tokens.dottedName();
        if (!tokens.accept("%")) {
            tokens.moveTo(start);
            String spelling = tokens.until(ends);
            return spelling.equalsIgnoreCase("record") ? Declarations.RECORD : new Variable.Spelled(spelling);
        }
        boolean row = tokens.next().equals("rowtype");
        boolean array = !tokens.until(ends).isEmpty();
        if (row) {
            return new Variable.Spelled(Name.of(dotted).sql() + (array ? "[]" : ""));
        }
        Optional<Names.Found> found = declared.find(dotted);
        if (found.isPresent()) {
            return new Variable.OfVariable(
                    found.get().variable(), found.get().parts() < dotted.size() ? dotted.getLast() : null, array);
        }
        if (dotted.size() == 1) {
            throw new SqlException(SqlState.UNDEFINED_OBJECT, "variable \"" + dotted.getFirst() + "\" does not exist");
        }
        return new Variable.OfColumn(Name.of(dotted.subList(0, dotted.size() - 1)), dotted.getLast(), array);
    }

    private static SqlException cursorError(String message, Variable cursor) {
        return new SqlException(SqlState.SYNTAX_ERROR, message.replace("%s", cursor.name()));
    }

    private static SqlException unknown(List<String> dotted) {
        return new SqlException(SqlState.SYNTAX_ERROR, "\"" + String.join(".", dotted) + "\" is not a known variable");
    }
}
