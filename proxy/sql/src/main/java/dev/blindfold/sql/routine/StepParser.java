package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads PL/pgSQL's statements. The SQL in them goes to PostgreSQL's own parser. */
final class StepParser {
    private static final Set<String> OPTIONS =
            Set.of("errcode", "message", "detail", "hint", "column", "constraint", "datatype", "table", "schema");

    /** A block or a loop around the place in hand. */
    private record Enclosing(String label, boolean isLoop) {}

    private final Code code;
    private final Tokens tokens;
    private final Declarations declared;
    private final ClauseParser clauses;
    private final Deque<Enclosing> enclosing = new ArrayDeque<>();

    StepParser(Code code) {
        this.code = code;
        tokens = new Tokens(code.body());
        declared = new Declarations(code);
        clauses = new ClauseParser(tokens, declared);
    }

    Program program() {
        clauses.options();
        Step.Line body = block(label());
        tokens.accept(";");
        if (!tokens.atEnd()) {
            throw tokens.error("syntax error");
        }
        return new Program(declared.all(), declared.names(), body);
    }

    private String label() {
        if (!tokens.accept("<<")) {
            return "";
        }
        String label = tokens.name();
        tokens.expect(">>");
        return label;
    }

    private Step.Line block(String label) {
        Names outer = declared.enter(label);
        enclosing.push(new Enclosing(label, false));
        List<Step.Declaration> declarations = new ArrayList<>();
        while (tokens.accept("declare")) {
            while (!tokens.at("begin", "declare")) {
                clauses.declaration().ifPresent(declarations::add);
            }
        }
        int line = tokens.line();
        tokens.expect("begin");
        List<Step.Line> body = lines();
        Step.Catch handling = tokens.accept("exception") ? handling() : null;
        tokens.expect("end");
        close(label, outer);
        return new Step.Line(line, "statement block", new Step.Block(label, declarations, body, handling));
    }

    private void close(String label, Names outer) {
        String repeated = tokens.atName() ? tokens.name() : label;
        if (!repeated.equals(label)) {
            throw new SqlException(
                    SqlState.SYNTAX_ERROR,
                    label.isEmpty()
                            ? "end label \"" + repeated + "\" specified for unlabeled block"
                            : "end label \"" + repeated + "\" differs from block's label \"" + label + "\"");
        }
        enclosing.pop();
        declared.leave(outer);
    }

    private Step.Catch handling() {
        Variable state = declared.add("sqlstate", Declarations.TEXT, true, false);
        Variable message = declared.add("sqlerrm", Declarations.TEXT, true, false);
        List<Step.Handler> handlers = new ArrayList<>();
        do {
            tokens.expect("when");
            List<String> conditions = new ArrayList<>();
            do {
                String name = tokens.name();
                conditions.addAll(
                        name.equals("sqlstate")
                                ? List.of(state())
                                : name.equals(Conditions.OTHERS) ? List.of(name) : Conditions.named(name));
            } while (tokens.accept("or"));
            tokens.expect("then");
            handlers.add(new Step.Handler(conditions, lines()));
        } while (tokens.at("when"));
        return new Step.Catch(state, message, handlers);
    }

    private String state() {
        String state = tokens.string();
        if (!Conditions.isState(state)) {
            throw tokens.error("invalid SQLSTATE code");
        }
        return state;
    }

    private List<Step.Line> lines() {
        List<Step.Line> lines = new ArrayList<>();
        while (clauses.atAssignment() || !tokens.at("end", "exception", "when", "else", "elsif", "elseif")) {
            if (!tokens.accept("null", ";")) {
                lines.add(line());
                tokens.expect(";");
            }
        }
        return lines;
    }

    private Step.Line line() {
        String label = label();
        int line = tokens.line();
        if (clauses.atAssignment() && label.isEmpty()) {
            Place target = clauses.place();
            if (!tokens.accept(":=")) {
                tokens.expect("=");
            }
            return new Step.Line(line, "assignment", new Step.Assign(target, clauses.expression(";")));
        }
        if (tokens.at("declare", "begin")) {
            return block(label);
        }
        if (tokens.at("loop", "while", "for", "foreach") || !label.isEmpty()) {
            return loop(line, label);
        }
        int start = tokens.position();
        String word = tokens.next();
        Step step = switch (word) {
            case "if" -> ifThen();
            case "case" -> caseWhen();
            case "exit", "continue" -> leave(word);
            case "return" -> returning();
            case "raise" -> raise();
            case "assert" ->
                new Step.Assert(clauses.expression(";", ","), tokens.accept(",") ? clauses.expression(";") : null);
            case "perform" -> new Step.Perform(clauses.expression(";"));
            case "call", "do" -> new Step.Call(clauses.statement(word + " " + tokens.until(";")));
            case "execute" -> execute();
            case "get" -> diagnostics();
            case "open" -> open();
            case "fetch", "move" -> fetch(word.equals("fetch"));
            case "close" -> new Step.Close(clauses.cursor());
            case "commit", "rollback" ->
                new Step.End(
                        word.equals("commit"), !tokens.accept("and", "no", "chain") && tokens.accept("and", "chain"));
            default -> sql(start);
        };
        String what = switch (step) {
            case Step.Run(Step.Static _, var _, var _) -> "SQL statement";
            case Step.ReturnNext _ -> "RETURN NEXT";
            case Step.ReturnQuery _ -> "RETURN QUERY";
            case Step.Diagnostics it -> it.stacked() ? "GET STACKED DIAGNOSTICS" : "GET DIAGNOSTICS";
            default -> word.toUpperCase(Locale.ROOT);
        };
        return new Step.Line(line, what, step);
    }

    private Step ifThen() {
        List<Step.Branch> branches = new ArrayList<>();
        do {
            branches.add(branch(clauses.expression("then")));
        } while (tokens.accept("elsif") || tokens.accept("elseif"));
        List<Step.Line> otherwise = tokens.accept("else") ? lines() : List.of();
        tokens.expect("end", "if");
        return new Step.Choice(null, branches, otherwise);
    }

    private Step caseWhen() {
        Step.Assign subject = null;
        if (!tokens.at("when")) {
            Sql value = clauses.expression("when");
            subject = new Step.Assign(
                    Place.of(declared.add("case " + declared.all().size(), Declarations.OPEN)), value);
        }
        List<Step.Branch> branches = new ArrayList<>();
        while (tokens.accept("when")) {
            branches.add(branch(
                    subject == null
                            ? clauses.expression("then")
                            : clauses.statement("SELECT %s IN (%s)"
                                    .formatted(
                                            Name.quote(
                                                    subject.target().variable().name()),
                                            tokens.until("then")))));
        }
        List<Step.Line> otherwise = tokens.accept("else") ? lines() : null;
        tokens.expect("end", "case");
        return new Step.Choice(subject, branches, otherwise);
    }

    private Step.Branch branch(Sql condition) {
        tokens.expect("then");
        return new Step.Branch(condition, lines());
    }

    private Step.Line loop(int line, String label) {
        Names outer = declared.enter(label);
        enclosing.push(new Enclosing(label, true));
        Step.Course course = tokens.accept("while")
                ? new Step.While(clauses.expression("loop"))
                : tokens.accept("for") ? forIn() : tokens.accept("foreach") ? forEach() : new Step.While(null);
        tokens.expect("loop");
        List<Step.Line> body = lines();
        tokens.expect("end", "loop");
        close(label, outer);
        String what = switch (course) {
            case Step.While it -> it.condition() == null ? "LOOP" : "WHILE";
            case Step.Range _ -> "FOR with integer loop variable";
            case Step.Elements _ -> "FOREACH over array";
            case Step.Rows(var _, Step.Static _) -> "FOR over SELECT rows";
            case Step.Rows(var _, Step.Dynamic _) -> "FOR over EXECUTE statement";
            case Step.Rows(var _, Step.Bound _) -> "FOR over cursor";
        };
        return new Step.Line(line, what, new Step.Loop(label, course, body));
    }

    /** Only what follows IN tells whether the loop declares its variable. */
    private Step.Course forIn() {
        int targets = tokens.position();
        String name = tokens.name();
        tokens.until("in");
        tokens.expect("in");
        int start = tokens.position();
        Optional<Variable> cursor = clauses.variable().filter(it -> it.type() instanceof Variable.Cursor);
        if (cursor.isPresent()) {
            Step.Bound source = clauses.arguments(cursor.get());
            return new Step.Rows(List.of(Place.of(declared.add(name, Declarations.RECORD))), source);
        }
        tokens.moveTo(start);
        Step.Source source;
        if (tokens.accept("execute")) {
            source = clauses.dynamic("loop");
        } else {
            boolean reverse = tokens.accept("reverse");
            String first = tokens.until("loop", "..");
            if (tokens.accept("..")) {
                Sql from = clauses.statement("SELECT " + first);
                Sql to = clauses.expression("loop", "by");
                Sql by = tokens.accept("by") ? clauses.expression("loop") : null;
                return new Step.Range(declared.add(name, Declarations.INTEGER), from, to, by, reverse);
            }
            source = new Step.Static(clauses.statement(first));
        }
        int end = tokens.position();
        tokens.moveTo(targets);
        List<Place> into = clauses.places();
        tokens.moveTo(end);
        return new Step.Rows(into, source);
    }

    private Step.Course forEach() {
        List<Place> into = clauses.places();
        if (tokens.at("slice") && !tokens.peek(1).matches("\\d{1,9}")) {
            throw tokens.error("syntax error");
        }
        int slice = tokens.accept("slice") ? Integer.parseInt(tokens.next()) : 0;
        tokens.expect("in", "array");
        return new Step.Elements(into, slice, clauses.expression("loop"));
    }

    private Step leave(String word) {
        boolean continues = word.equals("continue");
        String label = tokens.at(";", "when") ? "" : tokens.name();
        Optional<Enclosing> target = enclosing.stream()
                .filter(it -> label.isEmpty() ? it.isLoop() : it.label().equals(label))
                .findFirst();
        if (target.isEmpty() && !label.equals(code.name().name())) {
            throw new SqlException(
                    SqlState.SYNTAX_ERROR,
                    !label.isEmpty()
                            ? "there is no label \"" + label
                                    + "\" attached to any block or loop enclosing this statement"
                            : continues
                                    ? "CONTINUE cannot be used outside a loop"
                                    : "EXIT cannot be used outside a loop, unless it has a label");
        }
        if (continues && target.filter(Enclosing::isLoop).isEmpty()) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "block label \"" + label + "\" cannot be used in CONTINUE");
        }
        return new Step.Leave(continues, label, tokens.accept("when") ? clauses.expression(";") : null);
    }

    private Step returning() {
        if (tokens.at("next", "query")
                && (code.returnsSet() || declared.find(List.of(tokens.peek(0))).isEmpty())) {
            String word = tokens.next();
            if (!code.returnsSet()) {
                throw new SqlException(
                        SqlState.DATATYPE_MISMATCH,
                        "cannot use RETURN " + word.toUpperCase(Locale.ROOT) + " in a non-SETOF function");
            }
            return word.equals("query")
                    ? new Step.ReturnQuery(query())
                    : new Step.ReturnNext(tokens.at(";") && !code.outputs().isEmpty() ? null : value("RETURN NEXT"));
        }
        boolean takesNone = code.returnsSet()
                || code.result().is(Code.VOID)
                || !code.outputs().isEmpty();
        return new Step.Return(takesNone && tokens.at(";") ? null : value("RETURN"));
    }

    private Sql value(String statement) {
        String where = code.kind() == 'p'
                ? "a procedure"
                : code.returnsSet() && statement.equals("RETURN")
                        ? "function returning set"
                        : !code.outputs().isEmpty()
                                ? "function with OUT parameters"
                                : code.result().is(Code.VOID) ? "function returning void" : null;
        if (where != null) {
            throw new SqlException(
                    code.kind() == 'p' ? SqlState.SYNTAX_ERROR : SqlState.DATATYPE_MISMATCH,
                    statement + " cannot have a parameter in " + where);
        }
        return clauses.expression(";");
    }

    private Step.Source query() {
        return tokens.accept("execute") ? clauses.dynamic(";") : new Step.Static(clauses.statement(tokens.until(";")));
    }

    private Step raise() {
        String level =
                tokens.at("debug", "log", "info", "notice", "warning", "exception") ? tokens.next() : "exception";
        String condition = null;
        String format = null;
        List<Sql> arguments = List.of();
        if (tokens.at(Token.Kind.STRING)) {
            format = tokens.string();
            arguments = tokens.accept(",") ? clauses.expressions(";", "using") : arguments;
            long wanted =
                    format.replace("%%", "").chars().filter(it -> it == '%').count();
            if (wanted != arguments.size()) {
                throw new SqlException(
                        SqlState.SYNTAX_ERROR,
                        "too " + (wanted > arguments.size() ? "few" : "many") + " parameters specified for RAISE");
            }
        } else if (tokens.accept("sqlstate")) {
            condition = state();
        } else if (!tokens.at(";", "using")) {
            condition = tokens.name();
            Conditions.named(condition);
        }
        List<Step.Option> options = new ArrayList<>();
        while (tokens.accept(options.isEmpty() ? "using" : ",")) {
            if (!OPTIONS.contains(tokens.peek(0))) {
                throw tokens.error("unrecognized RAISE statement option");
            }
            String name = tokens.next();
            if (!tokens.accept(":=")) {
                tokens.expect("=");
            }
            options.add(new Step.Option(name, clauses.expression(";", ",")));
        }
        return new Step.Raise(level, condition, format, arguments, options);
    }

    private Step execute() {
        Sql text = clauses.expression(";", "into", "using");
        List<Place> into = List.of();
        List<Sql> using = List.of();
        boolean strict = false;
        while (!tokens.at(";")) {
            if (into.isEmpty() && tokens.accept("into")) {
                strict = tokens.accept("strict");
                into = clauses.places();
            } else {
                tokens.expect("using");
                using = clauses.expressions(";", "into");
            }
        }
        return new Step.Run(new Step.Dynamic(text, using), into, strict);
    }

    /** An SQL statement, with an INTO clause anywhere in it. */
    private Step sql(int start) {
        tokens.moveTo(start);
        boolean hasOwnInto = tokens.at("import");
        boolean makesRoutine = tokens.at("create")
                && Stream.of(1, 3).map(tokens::peek).anyMatch(Set.of("function", "procedure")::contains);
        String before = "";
        List<Place> into = List.of();
        boolean strict = false;
        String previous = "";
        int from = start;
        for (int depth = 0; depth > 0 || !tokens.at(";"); ) {
            if (tokens.atEnd()) {
                throw tokens.error("unexpected end of function definition");
            }
            String word = tokens.next();
            boolean opens = word.equals("(") || (makesRoutine && (word.equals("begin") || word.equals("case")));
            depth += opens ? 1 : word.equals(")") || (makesRoutine && word.equals("end")) ? -1 : 0;
            if (word.equals("into") && !hasOwnInto && !previous.equals("insert") && !previous.equals("merge")) {
                if (!into.isEmpty()) {
                    throw tokens.error("INTO specified more than once");
                }
                before = tokens.text(start, tokens.position() - 1) + " ";
                strict = tokens.accept("strict");
                into = clauses.places();
                from = tokens.position();
            }
            previous = word;
        }
        return new Step.Run(
                new Step.Static(clauses.statement(before + tokens.text(from, tokens.position()))), into, strict);
    }

    private Step diagnostics() {
        boolean stacked = !tokens.accept("current") && tokens.accept("stacked");
        tokens.expect("diagnostics");
        List<Step.Diagnostic> items = new ArrayList<>();
        do {
            Place target = clauses.place();
            if (!tokens.accept(":=")) {
                tokens.expect("=");
            }
            items.add(new Step.Diagnostic(target, tokens.name()));
        } while (tokens.accept(","));
        return new Step.Diagnostics(stacked, items);
    }

    private Step open() {
        Variable cursor = clauses.cursor();
        if (cursor.type() instanceof Variable.Cursor bound) {
            return new Step.Open(cursor, bound.scroll(), clauses.arguments(cursor));
        }
        String scroll = clauses.scroll();
        tokens.expect("for");
        return new Step.Open(cursor, scroll, query());
    }

    private Step fetch(boolean returnsRow) {
        int start = tokens.position();
        boolean bare = clauses.variable().isPresent() && tokens.at("into", ";");
        tokens.moveTo(start);
        String direction =
                tokens.at("next", "prior", "first", "last", "absolute", "relative", "forward", "backward") && !bare
                        ? tokens.next()
                        : "";
        direction += tokens.accept("all") ? " all" : "";
        Sql count = bare || tokens.at("from", "in") || (!direction.isEmpty() && atLastName())
                ? null
                : clauses.expression("from", "in");
        if (tokens.at("from", "in")) {
            tokens.next();
        }
        Variable cursor = clauses.cursor();
        if (!returnsRow) {
            return new Step.Fetch(cursor, direction, count, List.of());
        }
        if (direction.endsWith("all")
                || (count != null && !direction.equals("absolute") && !direction.equals("relative"))) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "FETCH statement cannot return multiple rows");
        }
        tokens.expect("into");
        return new Step.Fetch(cursor, direction, count, clauses.places());
    }

    private boolean atLastName() {
        return tokens.atName() && Set.of("into", ";").contains(tokens.peek(1));
    }
}
