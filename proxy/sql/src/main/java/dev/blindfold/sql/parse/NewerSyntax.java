package dev.blindfold.sql.parse;

import static dev.blindfold.sql.parse.Grammar.V16;
import static dev.blindfold.sql.parse.Grammar.V17;
import static dev.blindfold.sql.parse.Grammar.V18;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives an older server's own error for syntax that it lacks, which rewriting a statement could hide from it. Left out
 * are syntax that needs a new keyword, which {@link Grammar} hides, and statements that are always sent as written.
 */
final class NewerSyntax {
    private static final Set<String> QUERY_STARTS = Set.of("select", "values", "table", "with");

    private final ParsedStatement statement;
    private final Grammar grammar;
    private @Nullable List<Token> tokens;

    private NewerSyntax(ParsedStatement statement, Grammar grammar) {
        this.statement = statement;
        this.grammar = grammar;
    }

    static void reject(ParsedStatement statement, Grammar grammar) {
        if (grammar != V18) {
            NewerSyntax syntax = new NewerSyntax(statement, grammar);
            syntax.checkNumbers();
            statement.node().walk(syntax::check);
        }
    }

    private void checkNumbers() {
        byte[] source = statement.source();
        scan().forEach(token -> {
            if (token.kind() == Token.Kind.NUMBER && lacks(V16) && !Numerals.isPlain(source, token)) {
                throw near("trailing junk after numeric literal", token);
            }
            Token next = token.kind() == Token.Kind.PARAMETER ? new Lexer(source, token.end()).next() : null;
            if (next != null && next.kind() == Token.Kind.WORD && next.start() == token.end()) {
                throw near("trailing junk after parameter", new Token(token.kind(), token.start(), next.end()));
            }
        });
    }

    private void check(Node node) {
        if (node.has("returningClause")) {
            returning(node, node.child("returningClause"));
        }
        switch (node.type()) {
            case "RangeSubselect" -> {
                if (lacks(V16) && !node.has("alias")) {
                    throw withoutAlias(node.child("subquery"));
                }
            }
            case "FuncCall" -> {
                if (node.text("funcformat").equals("COERCE_SQL_SYNTAX")
                        && node.names("funcname").getLast().equals("timezone")
                        && node.children("args").size() == 1) {
                    since(V17, firstLocation(node), "at", "local");
                }
            }
            case "Constraint" -> constraint(node);
            case "ColumnDef" -> {
                if (node.has("storage_name")) {
                    since(V16, node.location() + 1, "storage");
                }
            }
            case "AlterTableCmd" -> {
                switch (node.text("subtype")) {
                    case "AT_SetStorage" -> since(V16, 0, "set", "storage", "default");
                    case "AT_SetStatistics" -> since(V17, 0, "set", "statistics", "default");
                    case "AT_SetAccessMethod" -> since(V17, 0, "access", "method", "default");
                    case "AT_SetExpression" -> since(V17, 0, "set", "expression");
                    default -> {}
                }
            }
            case "CreateStatsStmt" -> {
                if (lacks(V16) && !node.has("defnames")) {
                    throw syntaxError(2);
                }
            }
            case "CopyStmt" -> since(V17, 0, "force", "null", "*");
            default -> {}
        }
    }

    private void returning(Node write, Node clause) {
        if (lacks(V17) && write.is("MergeStmt")) {
            throw syntaxError(lastBefore(firstLocation(clause), i -> word(i).equals("returning")));
        }
        if (clause.has("options")) {
            since(V18, 0, "returning", "with");
        }
    }

    private void constraint(Node node) {
        int start = node.location();
        if (node.flag("without_overlaps")) {
            since(V18, start, "without");
        }
        if (lacks(V18) && node.text("generated_kind").equals("v")) {
            throw syntaxError(afterParentheses(start));
        }
        if (node.text("contype").equals("CONSTR_NOTNULL")) {
            if (node.has("keys")) {
                since(statement.node().is("AlterDomainStmt") ? V17 : V18, start, "not");
            } else if (node.flag("is_no_inherit")) {
                since(V18, start, "null", "no");
            }
        }
    }

    private SqlException withoutAlias(Node query) {
        int first = lastBefore(firstLocation(query) + 1, i -> QUERY_STARTS.contains(word(i)));
        while (word(first - 1).equals("(")) {
            first--;
        }
        boolean values = query.has("valuesLists");
        return at(tokens().get(first).start(), (values ? "VALUES" : "subquery") + " in FROM must have an alias")
                .with(SqlException.HINT, "For example, FROM (" + (values ? "VALUES" : "SELECT") + " ...) [AS] foo.");
    }

    private boolean lacks(Grammar version) {
        return grammar.major() < version.major();
    }

    /** Before that version, the last of these words is an error, where they first follow the location. */
    private void since(Grammar version, int location, String... words) {
        for (int i = 0; lacks(version) && i < tokens().size(); i++) {
            int first = i;
            if (tokens().get(i).start() >= location
                    && IntStream.range(0, words.length).allMatch(n -> words[n].equals(word(first + n)))) {
                throw syntaxError(i + words.length - 1);
            }
        }
    }

    private int lastBefore(int location, IntPredicate wanted) {
        return IntStream.range(0, tokens().size())
                .filter(i -> tokens().get(i).start() < location && wanted.test(i))
                .max()
                .orElse(0);
    }

    private int afterParentheses(int location) {
        int i = lastBefore(location + 1, _ -> true);
        for (int depth = 0; !(word(i).equals(")") && --depth == 0); i++) {
            depth += word(i).equals("(") ? 1 : 0;
        }
        return i + 1;
    }

    private int firstLocation(Node node) {
        int[] least = {statement.end()};
        node.walk(each -> least[0] = each.location() > 0 ? Math.min(least[0], each.location()) : least[0]);
        return least[0];
    }

    private String word(int index) {
        return index < 0 || index >= tokens().size()
                ? ""
                : tokens().get(index).text(statement.source()).toLowerCase(Locale.ROOT);
    }

    private List<Token> tokens() {
        if (tokens == null) {
            tokens = scan().toList();
        }
        return tokens;
    }

    /** With the semicolon that ends the statement, which an error may name. */
    private Stream<Token> scan() {
        Lexer lexer = new Lexer(statement.source(), statement.start());
        return Stream.generate(lexer::next).takeWhile(Objects::nonNull).takeWhile(it -> it.start() <= statement.end());
    }

    private SqlException syntaxError(int index) {
        return index < tokens().size()
                ? near("syntax error", tokens().get(index))
                : at(statement.end(), "syntax error at end of input");
    }

    private SqlException near(String problem, Token token) {
        return at(token.start(), problem + " at or near \"" + token.text(statement.source()) + "\"");
    }

    private SqlException at(int location, String message) {
        return new SqlException(SqlState.SYNTAX_ERROR, message)
                .with(SqlException.POSITION, Integer.toString(statement.position(location)));
    }
}
